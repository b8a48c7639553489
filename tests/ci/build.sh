#!/usr/bin/env bash
# The build's own rules, on a fresh clone: versions, a failed configure, the offline kit, the RPATH and
# the layout. Needs the build of `make test`.
# shellcheck source=tests/ci/common.bash
. "$(dirname "$0")/common.bash"
build() { make -C clone CMAKE_FLAGS="${CMAKE_FLAGS:-} -DCMAKE_BUILD_TYPE=None"; }
keep_one_run

# stand_in PATH COMMAND: a program that does only this.
stand_in() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

XZ_OPT=-0 PATH=$PATH:$top/.deps/conda/bin clone/scripts/offline-kit.sh "$top/build" >"$log" 2>&1
mv clone/offline-kit.tar.xz .

# From here on nothing can be fetched, and the first version of each library to be found is too old.
stand_in offline/micromamba 'exit 1'
stand_in offline/apt-get 'exit 1'
while read -r _ _ _ header _; do
    install -D /dev/null "old/include/$header"
done < <(grep -v '^#' clone/cmake/libraries.txt)
export PATH=$scratch/offline:$PATH CMAKE_PREFIX_PATH=$scratch/old

echo "what is too old is named"
stand_in cuda-11/bin/nvcc 'echo "Cuda compilation tools, release 11.8, V11.8.89"'
stand_in cmake-3.16/cmake 'echo "cmake version 3.16.3"'
CUDA_HOME=$scratch/cuda-11 refuses "is of CUDA 11.8, and addrbench needs 12.0" build
PATH=$scratch/cmake-3.16:$PATH refuses "too old: cmake 3.20" build
refuses "glib 2.68, jansson" build
refuses "glib 2.68 or later was not found" cmake -S clone -B clone/build

echo "the offline kit builds, after configures that failed"
mv offline-kit.tar.xz clone
stand_in broken-cc 'exit 1'
refuses broken-cc make -C clone "CMAKE_FLAGS=-DCMAKE_C_COMPILER=$scratch/broken-cc"
build >"$log" 2>&1
ldd clone/build/addrbench >"$log"
grep -qF .deps/kit/glib/lib/libglib "$log" || fail "GLib is not the kit's"
clone/build/addrbench sass --filter '^load/shared/b32/latency$' >"$log" 2>&1
PATH=$scratch/clone/.deps/kit/bin:$PATH clone/build/addrbench report h100 --out report >"$log" 2>&1
[ -n "$(find report -name '*.png' -size +0)" ]

echo "no library is loaded from the current folder, and an archive has licences or is refused"
rpath() { objdump -p "$1" | awk '$1 ~ /^R(UN)?PATH$/ { print $2 }'; }
for program in clone/build/addrbench "$top"/build/{addrbench,lib/addrbench/*.so}; do
    [ ! -e "$program" ] || [[ ! $(rpath "$program") =~ (^:|::|:$) ]] || fail "$program has an empty RPATH entry"
done
pack() { cpack --config clone/build/CPackConfig.cmake -B packed; }
pack >"$log" 2>&1
tar -xzf packed/addrbench-*.tar.gz -C packed --strip-components=1
[ "$(rpath packed/bin/addrbench)" = "\$ORIGIN/../lib/addrbench" ] || fail "the archive's RPATH names the checkout"
grep -rq 'GNU LESSER GENERAL PUBLIC LICENSE' packed/share/doc/addrbench/licences/libglib*
rm -r clone/.deps/kit/jansson/licences
refuses "has the licence of $scratch/clone/.deps/kit/jansson" pack

echo "an include or a link against the layout fails the build"
printf '#include "kernels/case.h"\n' >clone/results/against.c
refuses "results/against.c:1: includes a header of kernels/" build
printf 'int main(void);\nint against(void) { return main(); }\n' >clone/results/against.c
refuses "results/ links to main, but bench/ is not below results/" build
printf 'int there(void);\nint back(void) { return there(); }\n' >clone/results/against.c
printf 'int back(void);\nint there(void) { return back(); }\n' >clone/results/there.c
refuses "files of results/ use each other in a circle" build
echo "Build rules: all passed"
