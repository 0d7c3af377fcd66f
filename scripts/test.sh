#!/usr/bin/env bash
# Installs what is missing, builds Scree and runs all of its tests.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh --tests
cargo test --release --locked --no-fail-fast
scripts/build-python.sh
SCREE="${CARGO_TARGET_DIR:-target}/release/scree" .venv/bin/python -m pytest
