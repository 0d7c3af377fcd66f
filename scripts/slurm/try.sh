#!/bin/bash
# Tries both job scripts against a one-node Slurm that it starts, in a temporary folder and in a
# network namespace of its own, and ends again. It needs root, a built scree and these packages:
#
#   apt-get install slurmctld slurmd slurm-client munge iproute2
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
SCREE=$(realpath "${SCREE:-$here/../../target/release/scree}")
export SCREE PATH=$PATH:/usr/sbin

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

if [[ ${1:-} != --inside ]]; then
    for program in "$SCREE" munged mungekey slurmctld slurmd sbatch mpirun ip unshare script; do
        command -v "$program" >/dev/null || fail "$program is missing; see the top of $0"
    done
    ((EUID == 0)) || fail "Slurm's daemons need root"
    # Variables of a real cluster must not lead the commands below to it.
    unset "${!SLURM_@}" "${!SBATCH_@}"
    exec unshare --net bash "$here/$(basename "$0")" --inside
fi

work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
export SLURM_CONF=$work/slurm.conf
daemons=()

finish() {
    local status=$?
    if ((status != 0)); then
        tail -n 20 ./*.log ./*.out >&2 || true
        timeout 10 scancel --partition=trial || true
    fi
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap finish EXIT

# Waits up to $1 seconds for the command that follows to succeed.
within() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out on: $*"
        sleep 0.5
    done
}

node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
field() { sed -n "s/^  \"$2\": \"\{0,1\}\([^\",]*\).*/\1/p" "$1/summary.json"; }

start_slurm() {
    local host
    host=$(hostname -s)
    ip link set lo up
    # The resolver ignores IPv4 unless there is an address other than 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    mkdir state spool
    cat >slurm.conf <<EOF
ClusterName=trial
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.sock,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=trial Nodes=$host Default=YES State=UP
EOF
    mungekey --create --keyfile=munge.key
    munged --foreground --key-file="$work/munge.key" --socket="$work/munge.sock" \
        --pid-file="$work/munged.pid" --seed-file="$work/munged.seed" >munged.log 2>&1 &
    daemons+=($!)
    within 20 test -S munge.sock
    slurmctld -D >slurmctld.log 2>&1 &
    daemons+=($!)
    slurmd -D >slurmd.log 2>&1 &
    daemons+=($!)
    within 60 node_is_idle
}

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader

cat >silo.toml <<'EOF'
format = 1
materials.graphite = { density = 1750, friction = 0.3 }
walls.silo = { material = "graphite", shape = "revolved", profile = [[0, 0], [0.3, 0], [0.3, 3]] }
regions.bed = { shape = "cylinder", radius = 0.3, z = [0, 2] }
particles.fuel = { material = "graphite", radius = 0.03, count = 1500, region = "bed" }
outlets.chute = { below = 0.1, rate = 300, to = "top" }
inlets.top.region = { shape = "cylinder", radius = 0.3, z = [1.5, 1.8] }
stages = [{ name = "refuel", until = { removed = 1500 } }]
EOF

start_slurm

# Slurm's shortest limit is a minute. This margin leaves each job about four seconds of it.
export SCREE_MARGIN=56

# Submits ever longer campaigns into the folder $1, until one is too long for a single job.
# Leaves that campaign's option in `campaign`, and the number of its requeues in `resumes`.
submit_until_requeued() {
    local out=$1 count
    shift
    for count in 1500 4500 13500 40500; do
        rm -rf "$out" "$out"-*.out
        campaign=(--set "stages.0.until.removed=$count")
        sbatch --quiet --time=1 --output="$out-%j.out" "$@" silo.toml "$out" "${campaign[@]}"
        within 900 queue_is_empty
        if resumes=$(cat "$out"-*.out | grep -c resuming); then
            return
        fi
    done
    fail "no job of $out was ever requeued"
}

submit_until_requeued refuel --ntasks=2 "$here/refuel.sbatch"
[[ $(field refuel status) == finished ]] || fail "the refuelling job did not finish"
mpirun -n 2 --oversubscribe "$SCREE" run silo.toml --out unbroken --threads 1 "${campaign[@]}" \
    2>unbroken.log
[[ $(field refuel state_hash) == "$(field unbroken state_hash)" ]] ||
    fail "the requeued run differs from an unbroken one"
echo "ok: the refuelling job ended on an unbroken run's hash (requeues: $resumes)"

export SCREE_FRICTIONS="0.2 0.5"
submit_until_requeued sweep --array=0-1 --ntasks=1 "$here/friction-sweep.sbatch"
for friction in 0.2 0.5; do
    [[ $(field "sweep/friction-$friction" status) == finished ]] ||
        fail "the sweep did not finish at friction $friction"
done
[[ $(field sweep/friction-0.2 state_hash) != "$(field sweep/friction-0.5 state_hash)" ]] ||
    fail "the sweep's frictions made no difference"
echo "ok: the sweep finished both frictions (requeues: $resumes)"

if srun --ntasks=2 --mpi=none "$SCREE" run silo.toml --out copies 2>copies.log; then
    fail "srun without MPI ran two copies"
fi
grep -q 'cannot reach each other' copies.log || fail "srun without MPI gave no reason"
echo "ok: srun without MPI is refused"

# Everything that is started from an interactive shell inherits that shell's step.
cat >interactive.sh <<END
((SLURM_PROCID == 0)) || exit 0
short=(--set 'stages.0={duration=0.01}')
"$SCREE" run silo.toml --out typed "\${short[@]}"
srun --overlap --ntasks=2 --mpi=pmix "$SCREE" run silo.toml --out step "\${short[@]}"
SCREE_MARGIN=0 sbatch --quiet --ntasks=2 "$here/refuel.sbatch" silo.toml job "\${short[@]}"
END
script --quiet --return --command "srun --ntasks=2 --mpi=pmix --pty bash interactive.sh" shell.log >/dev/null
within 120 queue_is_empty
for expected in typed:1 step:2 job:2; do
    [[ $(field "${expected%:*}" ranks) == "${expected#*:}" ]] ||
        fail "from an interactive shell, the run and its ranks are not $expected"
done
echo "ok: a command, a step and a job from an interactive shell have their ranks"
