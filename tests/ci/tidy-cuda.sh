#!/usr/bin/env bash
# Runs clang-tidy over the CUDA sources. Before version 22 it searches CUDA's own headers too, and
# discards what it finds there, which takes a minute for CUB alone. So 22 is fetched into .deps/tidy,
# and runs the checks that the installed version runs on the C.
set -euo pipefail
cd "$(dirname "$0")/../.."
toolkit=$(dirname "$(dirname "$(realpath "$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc)")")")
tidy=.deps/tidy/bin/clang-tidy
[ -x $tidy ] || scripts/conda-install.sh "$PWD/.deps/tidy" clang-tools=22 clang-22

checks='-*',$(clang-tidy --list-checks | awk 'NR > 1 { print $1 }' | paste -sd ,)
checks+=,clang-analyzer-security.VAList,'clang-diagnostic-*' # the former was clang-analyzer-valist.*
# Each kernel declares its own extern __shared__ array, and takes its arguments by value.
checks+=,-readability-redundant-declaration,-performance-unnecessary-value-param
# Kernels index with 32 bits, as CUDA code does. Wider arithmetic would change what they measure.
checks+=,-bugprone-implicit-widening-of-multiplication-result,-bugprone-narrowing-conversions

# Version 22 lacks cert-dcl21-cpp: a postfix ++ or -- returns a constant.
! git grep -nP '^(?!\s*(\w+ )*const\b).*operator\s*(\+\+|--)\s*\(.*\bint\b' '*.cu' '*.cuh' || exit 1

# The reports' kernels are kept as they were written, since tests name their lines.
git ls-files -z '*.cu' ':!tests/fixtures/scan/reports' | xargs -0 -P "$(nproc)" -I {} $tidy --quiet "--checks=$checks" {} -- \
    -x cuda -std=c++17 --cuda-host-only "--cuda-path=$toolkit" -Wno-unknown-cuda-version -isystem "$toolkit/include/cccl"
