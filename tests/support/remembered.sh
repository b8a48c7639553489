#!/usr/bin/env bash
# remembered.sh STORE SOURCE TOOL ARGUMENT...: runs nvcc or nvdisasm, unless it has succeeded before on the
# same input. Their start-up would otherwise be two thirds of the tests' time. addrbench's own work is
# never skipped. SOURCE is the checkout.
set -euo pipefail
store=$1 source=$2 tool=$3
shift 3
compiles=''
[[ $tool != */nvcc ]] || compiles=yes

# Temporary files have new names each time, so a file counts by what it holds.
output='' words=() previous=''
for word in "$@"; do
    if [ "$previous" = -o ]; then
        output=$word
    elif [ -f "$word" ]; then
        # nvcc writes a source's folder into line information. addrbench caches large listings itself.
        [[ $compiles && $word != /* && $* =~ -lineinfo|-G|-g( |$) ]] && exec "$tool" "$@"
        [[ ! $compiles && $(stat -Lc %s "$word") -gt 200000 ]] && exec "$tool" "$@"
        words+=("${compiles:+$word}$(sha256sum <"$word")")
    else
        words+=("$word")
    fi
    previous=$word
done
[[ $# -gt 1 && ! $* =~ -keep|-dryrun ]] || exec "$tool" "$@"

entry=$store/$({
    stat -Lc '%n %s %Y' "$tool"
    printf '%s\n' "${words[@]}"
    [ ! "$compiles" ] || find . "$source"/{examples,idioms,tests/fixtures} -regextype egrep -type f \
        -regex '.*\.(h|cuh?)' -print0 2>/dev/null | sort -z | xargs -0 cat
} | sha256sum | cut -c -64)

if [ ! -d "$entry" ]; then
    draft=$(mktemp -d -p "$store")
    trap 'rm -rf "$draft"' EXIT
    mkdir "$draft/files"
    find . -maxdepth 1 -type f -printf '%P %C@\n' | sort >"$draft/before"
    "$tool" "$@" >"$draft/out" || { status=$? && cat "$draft/out" && exit $status; }
    if [ "$output" ]; then
        cp "$output" "$draft/output"
    elif [ "$compiles" ]; then
        find . -maxdepth 1 -type f -printf '%P %C@\n' | sort | comm -13 "$draft/before" - |
            sed 's/ [^ ]*$//' | xargs -r -d '\n' cp -t "$draft/files"
    fi
    mv -T "$draft" "$entry" 2>/dev/null || rm -r "$draft" # another test was quicker
fi
[ ! "$output" ] || cp --remove-destination "$entry/output" "$output"
[ ! "$compiles" ] || cp -r "$entry/files/." .
exec cat "$entry/out"
