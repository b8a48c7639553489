#!/usr/bin/env bash
# Runs every kernel, or those of the cases that $1 matches, under compute-sanitizer. Needs a GPU.
# TOOLS names the tools; racecheck is left out by default, as it takes too long on these loops.
# Instrumented times mean nothing, so the run goes to a scratch database and its controls may fail.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
filter=${1:-'^(?!host/)'}
status=0

for tool in ${TOOLS:-memcheck synccheck initcheck}; do
    compute-sanitizer --tool "$tool" --target-processes all --log-file "$scratch/log" \
        build/addrbench run --no-counters --db "$scratch/results.db" --filter "$filter" --format csv \
        >"$scratch/rows.csv" 2>"$scratch/messages" || [ $? -eq 1 ]
    passed=$(grep -c ',pass,' "$scratch/rows.csv" || true)
    if [ "$passed" -gt 0 ] && grep -Eq 'SUMMARY: 0 (errors|hazards)' "$scratch/log" &&
        ! grep ',invalid,' "$scratch/rows.csv"; then
        echo "$tool: clean over $passed variants"
    else
        head -n 40 "$scratch/log"
        tail -n 5 "$scratch/messages"
        status=1
    fi
done
exit "$status"
