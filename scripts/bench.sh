#!/usr/bin/env bash
# Measures Scree's speed, accuracy and memory on this machine, which should be otherwise idle.
# Usage: scripts/bench.sh [PART]...  With none named, it runs them all; --help lists them.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh --benchmarks
cargo build --release --locked
scripts/build-python.sh
SCREE="${CARGO_TARGET_DIR:-target}/release/scree" PYTHONPATH=python:scripts .venv/bin/python -m bench "$@"
