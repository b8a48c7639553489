#!/usr/bin/env bash
# Packs the libraries, headers and tools that the build in $1 found into offline-kit.tar.xz, which
# scripts/setup.sh unpacks on a machine with no network.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=$1/CMakeCache.txt
kit=$(mktemp -d)
trap 'rm -rf "$kit"' EXIT
mkdir -p "$kit"/{bin,nvml/include,gnuplot/fonts}

found() { sed -n "s/^$1:[A-Z]*=//p" "$cache"; }
PATH=$(dirname "$(found NVCC)"):$PATH:$PWD/.deps/conda/bin

# What a program or library loads, but for the system's C and C++ run-times, which the box has its
# own of.
needed() {
    ldd "$1" | awk '$2 == "=>" { print $3 }' |
        { grep -Ev '^(/usr)?/lib.*/(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s))\.so' || true; }
}

# conda's C++ run-time does travel, with the link that the linker looks for.
copy_needed() {
    needed "$1" | xargs -r -d '\n' cp -L -t "$2"
    [ ! -e "$2/libstdc++.so.6" ] || ln -s libstdc++.so.6 "$2/libstdc++.so"
}

# Each library gets a prefix of its own. Sharing one would let the kit's header of a library shadow
# the box's, where the box has that library in another version.
pack() {
    local name=$1 library soname
    shift
    library=$(found "${name}_LIBRARY")
    soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
    mkdir -p "$kit/$name"/{include,lib}
    cp -RL "$@" "$kit/$name/include"
    cp -L "$library" "$kit/$name/lib/$soname"
    ln -s "$soname" "$kit/$name/lib/$(basename "$library")"
    copy_needed "$library" "$kit/$name/lib"
    # For an archive that is built from the kit, which is where a missing one is refused.
    needed "$library" | xargs -d '\n' scripts/copy-licences.sh "$kit/$name/licences" "${library%/*}/$soname" || true
}

pack glib "$(found glib_INCLUDE)/glib-2.0"
pack jansson "$(found jansson_INCLUDE)"/jansson*.h
pack sqlite "$(found sqlite_INCLUDE)/sqlite3.h"
# Some systems keep zconf.h in a folder for the processor type.
zconf=$(found zlib_INCLUDE)/zconf.h
[ -e "$zconf" ] || zconf=$(found zlib_INCLUDE)/$(cc -print-multiarch)/zconf.h
pack zlib "$(found zlib_INCLUDE)/zlib.h" "$zconf"
pack benchmark "$(found benchmark_INCLUDE)/benchmark"
pack cmocka "$(found cmocka_INCLUDE)"/cmocka*.h
cp -RL "$(dirname "$(found glib_LIBRARY)")/glib-2.0" "$kit/glib/lib"
cp -L "$(found NVML_INCLUDE)/nvml.h" "$kit/nvml/include"

for tool in nvdisasm cuobjdump; do
    cp -L "$(command -v "$tool")" "$kit/bin"
done

cp -L "$(command -v gnuplot)" "$kit/gnuplot/gnuplot"
copy_needed "$(command -v gnuplot)" "$kit/gnuplot"
find /usr/share/fonts .deps/conda/fonts -name DejaVuSans.ttf -exec cp {} "$kit/gnuplot/fonts" \; 2>/dev/null || true
cat >"$kit/gnuplot/fonts.conf" <<'END'
<fontconfig>
  <dir prefix="relative">fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
END
cat >"$kit/bin/gnuplot" <<'END'
#!/bin/sh
home=$(dirname "$0")/../gnuplot
LD_LIBRARY_PATH=$home FONTCONFIG_FILE=$home/fonts.conf exec "$home/gnuplot" "$@"
END
chmod +x "$kit/bin/gnuplot"

XZ_OPT="-T0 -3 ${XZ_OPT:-}" tar -cJf offline-kit.tar.xz --owner=0 --group=0 -C "$kit" .
echo "Wrote offline-kit.tar.xz ($(du -h offline-kit.tar.xz | cut -f1)). Copy it with this folder to" \
    "the offline machine, and run make bench there."
