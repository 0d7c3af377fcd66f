#!/usr/bin/env bash
# Builds the Python package's compiled module into python/scree/, for the tests and the benchmarks.
# It needs scripts/setup.sh --tests.
set -euo pipefail
cd "$(dirname "$0")/.."

VIRTUAL_ENV=$PWD/.venv .venv/bin/maturin develop --release --locked --skip-install
