#!/usr/bin/env bash
# `make bench`: builds into $1, measures, and draws the charts. With no GPU it shows the published
# runs instead. ADDRBENCH_FILTER selects cases.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1
program=$build/addrbench
filter=()
[ -z "${ADDRBENCH_FILTER:-}" ] || filter=("--filter=$ADDRBENCH_FILTER")

has_gpu=true
if [ ! -e /dev/nvidiactl ] && [ ! -e /dev/dxg ]; then
    has_gpu=false
    echo "This machine has no NVIDIA GPU, so nothing will be measured. The published runs will be shown instead." >&2
fi
make --no-print-directory all BUILD="$build" >&2

# Charts are not worth failing for: the run is stored by now, and `report` says what it lacked.
draw() { "$program" report "$@" --out "$build/report" || [ $? -eq 3 ]; }

status=0
"$program" run "${filter[@]}" || status=$?
case $status in
0 | 1)
    draw latest
    exit "$status"
    ;;
3)
    mapfile -t published < <("$program" runs --format json | awk -F '"' '
        $2 == "id" { id = $4 } $2 == "origin" { origin = $4 }
        $2 == "superseded_by" && origin == "published" && $3 ~ /null/ { print id }')
    for id in "${published[@]}"; do
        printf '\nPUBLISHED RUN %s, NOT MEASURED ON THIS MACHINE\n' "$id"
        "$program" show "$id" "${filter[@]}"
    done
    draw "${published[@]}"
    echo "Nothing was measured here: the tables and charts above are from the published runs." >&2
    if $has_gpu; then exit 3; fi
    ;;
*) exit "$status" ;;
esac
