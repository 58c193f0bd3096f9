#!/usr/bin/env bash
# Runs a sweep as shards under GNU parallel, and merges them.
#
#   recipes/parallel.sh SCENARIO SHARDS OUT [FLAGS FOR SWEEP...]
#
# The report goes to OUT, and the shards below it. Each shard takes one thread, and GNU parallel runs one for each
# core. Give it other options in $PARALLEL: with `--sshlogin a,b --workdir .` it uses other machines, which must
# have quotasim and see this folder at the same path.
set -euo pipefail

usage="usage: $0 SCENARIO SHARDS OUT [FLAGS FOR SWEEP...]"
scenario=${1:?$usage} shards=${2:?$usage} out=${3:?$usage}
shift 3
[[ $shards =~ ^[1-9][0-9]*$ ]] || { echo "$usage" >&2; exit 2; }
quotasim=${QUOTASIM:-quotasim}

# GNU parallel's own {} would also match inside values such as `player_{n}`.
seq "$shards" | parallel --quote -I @SHARD@ --halt soon,fail=1 \
    "$quotasim" sweep "$scenario" "$@" --threads 1 --shard "@SHARD@/$shards" --out "$out/shard-@SHARD@-of-$shards" \
    > /dev/null

"$quotasim" merge "$out"/shard-*-of-"$shards" --out "$out"
