#!/usr/bin/env bash
# Runs a sweep as shards under GNU parallel, and merges them.
#
#   recipes/parallel.sh SCENARIO SHARDS OUT [FLAGS FOR SWEEP...]
#
# The report goes to OUT, and the shards below it. Each shard takes one thread unless the flags have `--threads`, and
# GNU parallel runs one shard for each core. Give it other options in $PARALLEL: with `--sshlogin a,b --workdir .` it
# uses other machines, which must have quotasim and see this folder at the same path.
set -euo pipefail

usage="usage: $0 SCENARIO SHARDS OUT [FLAGS FOR SWEEP...]"
scenario=${1:?$usage} shards=${2:?$usage} out=${3:?$usage}
shift 3
[[ $shards =~ ^[1-9][0-9]*$ ]] || { echo "$usage" >&2; exit 2; }
quotasim=${QUOTASIM:-quotasim}

threads=(--threads 1)
for flag in "$@"; do [[ $flag != --threads && $flag != --threads=* ]] || threads=(); done

# GNU parallel replaces {}, {.}, {#} and more in its command, but not in its input, so each job is one quoted input.
quote="'\\''"
for shard in $(seq "$shards"); do
    for word in "$quotasim" sweep "$scenario" "$@" ${threads[@]+"${threads[@]}"} \
        --shard "$shard/$shards" --out "$out/shard-$shard-of-$shards"; do
        printf "'%s' " "${word//\'/$quote}"
    done
    printf '\0'
done | parallel --null --halt soon,fail=1 > /dev/null

"$quotasim" merge "$out"/shard-*-of-"$shards" --out "$out"
