#!/usr/bin/env bash
# Measures `addrbench scan` on a large library against the disassembler alone, and checks its raw
# opcode counts against a count of the disassembly. Exits with 1 if the counts differ, if the scan
# takes more than 1.2 times as long, or if its own memory reaches 200 MB.
# Usage: scripts/measure-scan.sh LIBRARY ARCH
set -euo pipefail
if [ $# -ne 2 ]; then
    echo "Usage: $0 LIBRARY ARCH" >&2
    exit 2
fi
library=$(realpath -- "$1")
arch=$2
root=$(realpath -- "$(dirname "$0")/..")
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$root/.deps/conda/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C TIMEFORMAT='%R %U %S'

disassemble() {
    cuobjdump --extract-elf all --gpu-architecture "$arch" "$library" >/dev/null
    for cubin in ./*.cubin; do
        nvdisasm --print-code "$cubin"
    done >listing
}

scan() {
    "$root/build/addrbench" scan --arch "$arch" --format json "$library" >rows.json &
    echo $! >pid
    wait $!
}

{ time disassemble 2>&3; } 3>&2 2>alone.time
{ time scan 2>&3; } 3>&2 2>scan.time &
timer=$!
# GNU time would report the largest of the children, which is nvdisasm.
peak_kb=0
while kill -0 $timer 2>/dev/null; do
    mark=$(awk '/^VmHWM/ { print $2 }' "/proc/$(cat pid 2>/dev/null)/status" 2>/dev/null || true)
    peak_kb=${mark:-$peak_kb}
    sleep 0.1
done
wait $timer

counted=$(grep -cE '^\s+/\*[0-9a-f]+\*/\s+(@!?U?P[0-9T]+ +)?(LD|ST|ATOM)[. ]' listing || true)
scanned=$(awk '$1 == "\"opcodes\":" { sum += $2 } END { print sum + 0 }' rows.json)
cat alone.time scan.time | awk -v counted="$counted" -v scanned="$scanned" -v peak_kb="$peak_kb" '
    { wall[NR] = $1; cpu[NR] = $2 + $3 }
    END {
        printf "wall time: %.1f s against %.1f s alone, ratio %.2f\n", wall[2], wall[1], wall[2] / wall[1]
        printf "CPU time: %.1f s against %.1f s alone, ratio %.2f\n", cpu[2], cpu[1], cpu[2] / cpu[1]
        printf "own peak memory: %.1f MB\n", peak_kb * 1024 / 1e6
        printf "LD, ST and ATOM opcodes: %d scanned, %d counted\n", scanned, counted
        exit !(scanned == counted && wall[2] <= 1.2 * wall[1] && cpu[2] <= 1.2 * cpu[1] &&
               peak_kb > 0 && peak_kb * 1024 < 200e6)
    }'
