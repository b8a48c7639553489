#!/usr/bin/env bash
# Builds examples/aligned_shared.cu as it is and with its fix, then scans and times each.
# Usage: scripts/walkthrough.sh [ARCH]     The default is this machine's GPU. Needs build/addrbench.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
arch=${1:-native}
if [ ! -x build/addrbench ]; then
    echo "build/addrbench is missing; run make first" >&2
    exit 3
fi

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show nvcc -O2 -lineinfo "-arch=$arch" examples/aligned_shared.cu -o build/aligned_shared
show build/addrbench scan build/aligned_shared
show nvcc -O2 -lineinfo "-arch=$arch" -DFIXED examples/aligned_shared.cu -o build/aligned_shared_fixed
show build/addrbench scan --all --max-generic 0 build/aligned_shared_fixed
show build/aligned_shared
show build/aligned_shared_fixed
