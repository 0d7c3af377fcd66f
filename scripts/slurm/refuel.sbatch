#!/bin/bash
# Runs a scene over as many jobs as it takes. Each checkpoints before its time limit and requeues.
#
#   sbatch [--nodes=N --time=T ...] refuel.sbatch SCENE OUT [options of scree run]
#
# SCREE          the program (scree)
# SCREE_LAUNCH   what starts the ranks (srun --mpi=pmix --kill-on-bad-exit)
# SCREE_MARGIN   seconds kept back from the time limit, for start-up and the checkpoint (300)
#
#SBATCH --job-name=refuel
#SBATCH --ntasks=32
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)); then
    echo "usage: sbatch refuel.sbatch SCENE OUT [options of scree run]" >&2
    exit 2
fi
scene=$1 out=$2
shift 2

# One task of an array has the array's own id, which would requeue them all.
job=${SLURM_JOB_ID:?submit this script with sbatch}
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi

# squeue prints the time left as [[days-]hours:]minutes:seconds, or a word if there is no limit.
left=$(squeue --noheader --jobs="$job" --format=%L)
if [[ $left =~ ^((([0-9]+)-)?([0-9]+):)?([0-9]+):([0-9]+)$ ]]; then
    hours=$((24 * 10#${BASH_REMATCH[3]:-0} + 10#${BASH_REMATCH[4]:-0}))
    seconds=$((3600 * hours + 60 * 10#${BASH_REMATCH[5]} + 10#${BASH_REMATCH[6]}))
    seconds=$((seconds - ${SCREE_MARGIN:-300}))
    if ((seconds < 1)); then
        echo "the job has only $left left; raise --time or lower SCREE_MARGIN" >&2
        exit 2
    fi
    printf -v walltime '%02d:%02d:%02d' $((seconds / 3600)) $((seconds / 60 % 60)) $((seconds % 60))
    set -- --walltime "$walltime" "$@"
fi

steps() {
    if [[ -f $out/summary.json ]]; then
        grep --max-count=1 '"steps"' "$out/summary.json" | tr -dc 0-9
    else
        echo 0
    fi
}

# A job that is submitted from the shell of `srun --pty` inherits the variables of that shell's step.
unset "${!SLURM_PTY_@}" SLURM_STEP_NUM_TASKS PMI_FD PMI_JOBID PMI_RANK PMI_SIZE PMIX_NAMESPACE PMIX_RANK

# Some versions of srun do not inherit this from sbatch.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
read -ra launch <<<"${SCREE_LAUNCH:-srun --mpi=pmix --kill-on-bad-exit}"
before=$(steps)
status=0
"${launch[@]}" "${SCREE:-scree}" run "$scene" --out "$out" --resume "$@" || status=$?

if ((status != 75)); then
    exit "$status"
fi
if [[ $(steps) == "$before" ]]; then
    echo "the job took no step in its time, so it is not requeued; raise --time" >&2
    exit 1
fi
scontrol requeue "$job"
