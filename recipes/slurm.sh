#!/usr/bin/env bash
# Submits a sweep as a Slurm job array, and a job that merges its shards once all have ended well.
#
#   recipes/slurm.sh SCENARIO SHARDS OUT [FLAGS FOR SWEEP...]
#
# The report goes to OUT, and the shards and logs below it. Every node must have quotasim and see this folder. Choose
# the partition and the time limit with $SBATCH_PARTITION and $SBATCH_TIMELIMIT, and each shard's cores with $CORES.
# A shard that is requeued, or submitted again after its time ran out, resumes.
set -euo pipefail

usage="usage: $0 SCENARIO SHARDS OUT [FLAGS FOR SWEEP...]"
scenario=${1:?$usage} shards=${2:?$usage} out=${3:?$usage}
shift 3
[[ $shards =~ ^[1-9][0-9]*$ ]] || { echo "$usage" >&2; exit 2; }
quotasim=${QUOTASIM:-quotasim}
mkdir -p "$out/logs"

array=$(sbatch --parsable --job-name quotasim-sweep --array "1-$shards" --cpus-per-task "${CORES:-1}" --requeue \
    --output "$out/logs/shard-%a.log" /dev/stdin "$shards" "$out" "$quotasim" sweep "$scenario" "$@" <<'JOB'
#!/bin/sh
shards=$1 out=$2
shift 2
has_threads=
for flag; do case $flag in --threads | --threads=*) has_threads=yes ;; esac; done
[ -n "$has_threads" ] || set -- "$@" --threads "$SLURM_CPUS_PER_TASK"
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
    --out "$out/shard-$SLURM_ARRAY_TASK_ID-of-$shards"
JOB
)

sbatch --job-name quotasim-merge --dependency "afterok:${array%%;*}" --kill-on-invalid-dep yes \
    --output "$out/logs/merge.log" /dev/stdin "$shards" "$out" "$quotasim" <<'JOB'
#!/bin/sh
exec "$3" merge "$2"/shard-*-of-"$1" --out "$2"
JOB
