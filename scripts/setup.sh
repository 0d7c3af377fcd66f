#!/usr/bin/env bash
# Installs whatever is missing for building Scree on Debian or Ubuntu, or else says what that is.
# With --tests, also what its tests and linters need; the Python tools go into .venv/.
# With --benchmarks, LAMMPS as well.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1-}" in
"") for_tests=false ;;
--tests | --benchmarks) for_tests=true ;;
*)
    echo "usage: scripts/setup.sh [--tests | --benchmarks]" >&2
    exit 2
    ;;
esac

fail() {
    echo "setup: $*" >&2
    exit 1
}

packages=()
wanted=()

# Usage: need WHAT PACKAGES COMMAND...  Whatever makes the command succeed will do, such as a module.
need() {
    local names
    "${@:3}" >/dev/null 2>&1 && return
    wanted+=("$1")
    read -ra names <<<"$2"
    packages+=("${names[@]}")
}

has_hdf5() {
    [[ -d ${HDF5_DIR-} ]] || pkg-config --atleast-version=1.10.7 hdf5
}

# Neither libclang-cpp nor LLVM alone will do, and other packages bring those in.
has_libclang() {
    [[ -e ${LIBCLANG_PATH-} ]] || compgen -G '/usr/lib*/llvm*/lib*/libclang.so' ||
        compgen -G '/usr/lib*/libclang.so' || [[ -e $(llvm-config --libdir)/libclang.so ]]
}

has_mpi() {
    command -v mpicc && command -v mpirun
}

install_packages() {
    local as_root=()
    command -v apt-get >/dev/null || return 1
    if ((EUID != 0)); then
        as_root=(sudo)
        sudo -n true 2>/dev/null || { command -v sudo >/dev/null && sudo -v; } || return 1
    fi
    echo "setup: installing ${packages[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --no-install-recommends "${packages[@]}"
}

command -v cargo >/dev/null || fail "Scree needs Rust 1.95 or later: install it with rustup"

need "a C and C++ compiler" build-essential command -v g++
need pkg-config pkg-config command -v pkg-config
need "HDF5 1.10.7 or later (or set HDF5_DIR)" libhdf5-dev has_hdf5
need "an MPI with mpicc and mpirun" "libopenmpi-dev openmpi-bin" has_mpi
need "libclang (or set LIBCLANG_PATH)" libclang-dev has_libclang
if $for_tests; then
    need "Python 3.11 or later with venv" python3-venv python3 -c 'import ensurepip, tomllib'
fi
if [[ ${1-} == --benchmarks ]]; then
    need "LAMMPS as lmp" lammps command -v lmp
fi
if ((${#packages[@]})) && ! install_packages; then
    fail "these are missing, and could not be installed:
$(printf '  - %s\n' "${wanted[@]}")
On a cluster, load their modules (see \`module avail\`) and try again. On Debian or Ubuntu, have root run:
  apt-get install ${packages[*]}"
fi

# The copy of the list is made last, so an install that was cut short is done again.
if $for_tests && ! cmp -s scripts/requirements.txt .venv/requirements.txt; then
    echo "setup: installing the Python tools into .venv"
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt .venv/
fi
