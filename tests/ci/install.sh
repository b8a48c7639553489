#!/usr/bin/env bash
# Builds a fresh clone of HEAD, installs it and packs it, deletes the clone, and then uses the moved
# installation and the unpacked archive as a new user would, the manual in hand.
# shellcheck source=tests/ci/common.bash
. "$(dirname "$0")/common.bash"
need gnuplot gnuplot-nox fonts-dejavu-core
need groff groff-base
need sqlite3 sqlite3
export PATH=$PATH:$top/.deps/conda/bin
one_case='^load/shared/b32/latency$'

# use PROGRAM: with an empty database, from a folder that holds nothing.
use() (
    XDG_DATA_HOME=$(mktemp -d -p "$scratch")
    cd "$XDG_DATA_HOME"
    "$1" compare h100 h200 --format csv >rows.csv
    grep -q ',load/shared/b32/latency,generic,' rows.csv
    "$1" cite load/shared/b32/latency h100 | grep -q 'published run'
    "$1" report h100 h200 --out report
    [ -s report/index.html ]
    [ -n "$(find report -name '*.png' -size +0)" ]
    # The library that twin injects is found, and loads with nothing but the system's libraries.
    # shellcheck disable=SC2016
    "$1" twin -- sh -c 'LD_PRELOAD="/proc/self/fd/3" grep -q libaddrbench-twin /proc/self/maps 3<"$CUDA_INJECTION64_PATH"'
    status=0
    "$1" run --filter "$one_case" || status=$?
    [ $status = 0 ] || { [ $status = 3 ] && [ ! -e /dev/nvidiactl ]; }
) >"$log" 2>&1

echo "a fresh clone"
make -C clone bench FILTER="$one_case" "DB=$scratch/it's \$mine.db" >log 2>&1
# Without a GPU nothing is stored, and so no database is made.
[ -s "it's \$mine.db" ] || grep -qF "it's \$mine.db does not exist" log || fail "make bench did not use DB"
[ -s clone/build/report/index.html ]
use "$scratch/clone/build/addrbench"

cmake --install clone/build --prefix "$scratch/prefix" >log
cpack --config clone/build/CPackConfig.cmake -B "$scratch/packed" >log
diff -r --exclude=.keep clone/results/published prefix/share/addrbench/published
[ ! -d clone/idioms ] || diff -r clone/idioms prefix/share/addrbench/idioms
mkdir "unpacked é" links
tar -xzf packed/addrbench-*.tar.gz -C "unpacked é" --strip-components=1
mv prefix "moved prefix"
rm -rf clone packed

for place in "moved prefix" "unpacked é"; do
    echo "$place"
    ln -sf "$scratch/$place/bin/addrbench" links/addrbench
    use "$scratch/links/addrbench"
    ldd "$place/bin/addrbench" >log
    for library in glib jansson sqlite3 z.so benchmark; do
        ! grep "lib$library" log | grep -vF "$place/bin/../lib/addrbench/" ||
            fail "lib$library is not loaded from the installation"
    done
    for library in "$place"/lib/addrbench/lib*.so.*; do
        [ -s "$place/share/doc/addrbench/licences/${library##*/}/ORIGIN" ] || fail "$library has no licence"
    done
    grep -rq 'GNU LESSER GENERAL PUBLIC LICENSE' "$place"/share/doc/addrbench/licences/libglib* ||
        fail "GLib is without the text of the LGPL"
    for file in doc/addrbench/{LICENSE,CITATION.cff} man/man1/addrbench.1; do
        [ -s "$place/share/$file" ] || fail "$file is missing"
    done
done

echo "the manual's commands, with the unpacked archive"
"$top/tests/manual.sh" "unpacked é/bin/addrbench" >log 2>&1

echo "the man page has every command, each with its options"
page="moved prefix/share/man/man1/addrbench.1"
[ -z "$(groff -man -ww -z "$page" 2>&1 | tee log)" ]
common=$(sed -n '/^\.SH COMMON OPTIONS/,/^\.SH [^C]/{/^\.SH COMMANDS/q;p}' "$page")
for command in $(links/addrbench --help | awk '/^  [a-z]/ { print $1 }'); do
    section=$(awk -v name="$command" '/^\.S[SH] / { inside = $2 == name } inside' "$page")
    [ -n "$section" ] || fail "the man page lacks $command"
    for option in $(links/addrbench "$command" --help | grep -oE '^  --[a-z-]+'); do
        grep -qFe "$option" <<<"${common//\\/}${section//\\/}" || fail "the man page lacks $command $option"
    done
done
echo "Installation: all passed"
