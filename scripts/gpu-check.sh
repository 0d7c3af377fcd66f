#!/usr/bin/env bash
# Checks the CUDA back end on this machine's first GPU. It prints one table, and writes that, the
# time by kernel and every log to gpu-check.txt in the current folder. See docs/gpu.md.
#   scripts/gpu-check.sh                 build, then check
#   scripts/gpu-check.sh --stand-in      the same at small sizes with no GPU; nothing is timed
#   scripts/gpu-check.sh --bundle FILE   pack a .tar.gz for a node without Rust, HDF5 or MPI
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mode=${1-}
case "$mode:$#" in
:0 | --stand-in:1) ;;
--bundle:2) bundle=$(realpath -m -- "$2") ;;
*)
    sed -n '4,6s/^# *//p' "$0" >&2
    exit 2
    ;;
esac
work=$(mktemp -d) report=$PWD/gpu-check.txt failures=0
trap 'rm -rf "$work"' EXIT

# Sets $scree, $tests and $lattice.
build() {
    cd "$here/.."
    cargo build --release --locked --workspace "$@" --bin scree --test end_to_end --example lattice \
        --message-format json-render-diagnostics >"$work/build"
    built() { sed -n "s|.*\"executable\":\"\([^\"]*/$1\)\".*|\1|p" "$work/build" | tail -1; }
    scree=$(built scree) tests=$(built 'end_to_end-[0-9a-f]*') lattice=$(built lattice)
    scenes=$PWD/configs/benchmarks
}

if [[ $mode == --bundle ]]; then
    build --no-default-features
    mkdir -p "$work/scree-gpu-check/lib"
    cd "$work/scree-gpu-check"
    strip -o scree "$scree" && strip -o tests "$tests" && strip -o lattice "$lattice"
    cp -r "$scenes" "$here/gpu-check.sh" .
    # The C library must be the node's own, since its driver was linked against that.
    ldd scree tests lattice | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv)\.so/ { print $3 }' |
        sort -u | xargs cp -L -t lib
    tar -czf "$bundle" -C .. scree-gpu-check
    echo "$(du -h "$bundle" | cut -f1) in $bundle; unpack it and run scree-gpu-check/gpu-check.sh"
    exit
elif [[ -d $here/lib ]]; then
    scree=$here/scree tests=$here/tests lattice=$here/lattice scenes=$here/benchmarks
    export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
else
    build
fi

# The sizes, and the seconds that each check may take: 750 in all.
flow=() pebbles=420000 largest=50000000 patience=1
htr10=(--set stages.settle.duration=0.001) htr_pm=() warm=0.8 timed=0.5
if [[ $mode == --stand-in ]]; then
    stand_in=${CARGO_TARGET_DIR:-$here/../target}/tmp/stand-in
    make -s -j2 -C "$here/../gpu-kernels/stand-in" OUT="$(realpath -m "$stand_in")"
    export LD_LIBRARY_PATH=$stand_in/plain${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} SCREE_STAND_IN_DEVICES=1
    flow=(--set stages.flow.duration=0.12 --set outlets.sink.below=0) pebbles=500 largest=20000 patience=4
    chute=(--set "regions.loose_fill.profile=[[0, -0.5], [0.25, -0.5], [0.25, 0], [0, 0]]"
        --set particles.fuel.count=100 --set stages.fill.duration=0.2)
    htr10+=("${chute[@]}" --set particles.graphite.count=50) htr_pm+=("${chute[@]}") warm=0.02 timed=0.05
fi
export SCREE=$scree SCREE_TEST_GPU=real

# check NAME SECONDS COMMAND...: a row of the table, with the last line that the command printed.
check() {
    local name=$1 limit=$(($2 * patience)) log=$work/${1// /-}.log verdict=pass status=0
    shift 2
    echo "gpu-check: $name" >&2
    deadline=$((SECONDS + limit))
    "$@" >"$log" 2>&1 || status=$?
    case $status in
    0) ;;
    77) verdict=skipped ;;
    *) verdict=FAIL failures=$((failures + 1)) ;;
    esac
    ((SECONDS < deadline)) || echo "out of time after $limit s" >>"$log"
    printf '%-26s %-8s %s\n' "$name" "$verdict" "$(grep . "$log" | tail -1 | cut -c1-110)" >>"$work/table"
}

in_time() { timeout -k 2 $((deadline > SECONDS ? deadline - SECONDS : 1)) "$@"; }
holds() { awk "BEGIN { exit !($1) }"; }
summary() { sed -n "s/^ *\"$2\": \([^,]*\),*\$/\1/p" "$work/$1/summary.json"; }
measured() { sed -n "s/^$1 //p" "$work/lattice"; }
skip() { echo "$1" && return 77; }
untimed() { [[ $mode != --stand-in ]] || skip "ran; the stand-in's speed means nothing"; }
run() { in_time "$scree" run "$1" --out "$work/$2" "${@:3}"; }

# Fails unless each argument is part of a test's name, so that no renamed test drops out unseen.
exist() {
    local name
    for name; do
        [[ $("$tests" --list "$name") == *": test"* ]] || { echo "no test is named $name" && return 1; }
    done
}

# Ranks that share one GPU take turns at it, so only the short runs on two of them are made.
run_tests() { exist "$@" && in_time "$tests" --skip cases_that_cross_ranks --skip four_ranks "$@"; }

small_block() {
    in_time "$lattice" 1000 2 | tee "$work/lattice" && measured gpu
}

sanitize() {
    local tool
    tool=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer) || true
    [[ $tool && $mode != --stand-in ]] || skip "needs compute-sanitizer and a real GPU" || return
    # An array that grows is copied whole, with the gaps that were never written.
    local options=(--tool "$1" --error-exitcode 9)
    [[ $1 != initcheck ]] || options+=(--check-api-memory-access no)
    local names=(a_seam_has_no_races contacts_and_their_survey bodies_come_and_go
        the_points_of_every_pair a_stirred_bed_has_no_races)
    exist "${names[@]}" &&
        SCREE_TEST_BACKEND=cuda in_time "$tool" "${options[@]}" "$tests" --test-threads 1 "${names[@]}"
}

flow() {
    local backend
    for backend in cpu cuda; do
        run "$scenes/bed_flow.toml" $backend --backend $backend "${flow[@]}" || return
    done
    local cpu gpu energy overlap
    cpu=$(summary cpu removed) gpu=$(summary cuda removed) overlap=$(summary cuda max_overlap)
    energy=$(awk "BEGIN { print $(summary cuda kinetic_energy) / $(summary cpu kinetic_energy) }")
    printf "%d out against the CPU's %d, %.2f of its kinetic energy; overlap %.2g (target 0.001)\n" \
        "$gpu" "$cpu" "$energy" "$overlap"
    holds "$cpu >= 20 && $gpu <= 1.1 * $cpu && $gpu >= 0.9 * $cpu && $energy > 0.75 && $energy < 1.25" &&
        holds "$overlap < 0.002 && $(summary cuda escaped) == 0"
}

# pace NAME OPTION...: fills a bundled core on the GPU and begins to refuel it. From there the
# CPU, the GPU, and the GPU with its kernels timed, each go on for the same time.
pace() {
    local name=$1 scene=$work/$1.toml
    "$scree" init "$name" "$work" &&
        run "$scene" "$name" --backend cuda --set fuel.exposure=1 --set "stages.refuel.duration=$warm" "${@:2}" ||
        return
    printf '[[stages]]\nname = "timed"\nduration = %s\n' $timed >>"$scene"
    go_on() { cp -r "$work/$name" "$work/$name-$1" && run "$scene" "$name-$1" --resume --backend "$2"; }
    go_on cuda cuda && go_on cpu cpu && SCREE_CUDA_PROFILE=1 go_on profile cuda 2>&1 | tee "$work/profile" || return
    { printf '\nTime by kernel: %s\n' "$name" && grep '^kernel ' "$work/profile"; } >>"$work/kernels" || return

    each_second() { awk "BEGIN { print ($(summary "$name-$1" "$2") - $(summary "$name" "$2")) / $timed }"; }
    local overlap gpu
    overlap=$(summary "$name-cuda" final_overlap) gpu=$(each_second cuda stepping_seconds)
    echo "$(each_second cuda removed) drawn a second; overlap $overlap; $(summary "$name-cuda" escaped) escaped"
    holds "$(each_second cuda removed) > 0 && $overlap < 0.005 && $(summary "$name-cuda" escaped) == 0" &&
        untimed || return
    printf 'a simulated second takes %.3f s in %.0f steps; on %d threads of the CPU %.3f s in %.0f\n' \
        "$gpu" "$(each_second cuda steps)" "$(summary "$name-cpu" threads)" \
        "$(each_second cpu stepping_seconds)" "$(each_second cpu steps)"
    holds "$gpu <= 1"
}

sweep_rate() {
    in_time "$lattice" $pebbles >"$work/lattice" && untimed || return
    echo "$(measured sweep_microseconds) us, $(measured sweep_share_of_copy) of" \
        "$(measured copy_gigabytes_per_second) GB/s (target 0.5); search $(measured search_microseconds) us"
    holds "$(measured sweep_share_of_copy) >= 0.5"
}

largest_block() {
    in_time "$lattice" $largest 2 >"$work/lattice" || return
    echo "$(measured contacts) contacts, $(measured bytes_per_body) bytes a sphere"
}

: >"$work/kernels"
check "kernels load" 30 small_block
if ((failures == 0)); then
    check "same as the CPU" 30 run_tests gpu::agreement
    check "known answers, resumes" 90 run_tests gpu::runs
    check "shapes, laws, joints" 40 run_tests gpu::shapes gpu::general
    check "10000 pebbles drain" 40 flow
    for tool in memcheck initcheck racecheck synccheck; do
        check "sanitizer $tool" 25 sanitize $tool
    done
    check "htr10 refuels" 60 pace htr10 "${htr10[@]}"
    check "htr-pm refuels" 300 pace htr-pm "${htr_pm[@]}"
    check "sweep bandwidth" 10 sweep_rate
    check "$largest spheres fit" 50 largest_block
fi
cat "$work/table"
{
    "$scree" --version
    date -u
    uname -srm
    grep -m1 'model name' /proc/cpuinfo || true
    [[ $mode == --stand-in ]] && echo "No GPU: this is the stand-in, whose times mean nothing." || nvidia-smi || true
    echo
    cat "$work/table" "$work/kernels"
    echo
    (cd "$work" && tail -n +1 -- *.log)
} >"$report" 2>&1
echo "All of it is in $report"
((failures == 0))
