#!/usr/bin/env bash
# Checks the layout and lints every tracked C, C++ and shell file, or just the C and C++ files that
# are named. Needs build/compile_commands.json with the tests in it, which `make test` leaves.
set -euo pipefail
cd "$(dirname "$0")/.."
files=("$@")
if [ $# -eq 0 ]; then
    mapfile -t files < <(git ls-files '*.c' '*.cc' '*.h' '*.cu' '*.cuh')
    git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck -x
fi
clang-format --dry-run --Werror "${files[@]}"
printf '%s\n' "${files[@]}" | grep -E '\.cc?$' |
    xargs -P "$(nproc)" -n 1 clang-tidy -p build --quiet 2> >(grep -v 'warnings\? generated' >&2)
