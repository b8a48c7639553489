#!/usr/bin/env bash
# Gets what the build lacks: from an offline kit, from apt when root, or from conda-forge into
# .deps/conda. With --tests, also what the tests need. SETUP_WITH=conda leaves apt alone.
set -euo pipefail
cd "$(dirname "$0")/.."
deps=$PWD/.deps
export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$deps/kit/bin:$deps/conda/bin

for tool in "${CC:-cc}" "${CXX:-c++}" nvcc ptxas; do
    if ! command -v "${tool%% *}" >/dev/null; then
        echo "setup: $tool was not found. addrbench needs a C and C++ compiler, make, and the" \
            "CUDA toolkit (12.6 Update 2 or later) on the PATH or in CUDA_HOME." >&2
        exit 3
    fi
done
release=$(ptxas --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')

# A program or header; its Debian package ("-" if the toolkit should have it); its conda package.
needs=(
    "cmake cmake cmake"
    "gnuplot gnuplot-nox gnuplot"
    "glib-2.0/glib.h libglib2.0-dev glib"
    "jansson.h libjansson-dev jansson"
    "sqlite3.h libsqlite3-dev libsqlite"
    "benchmark/benchmark.h libbenchmark-dev benchmark"
    "nvdisasm - cuda-nvdisasm>=$release"
    "cuobjdump - cuda-cuobjdump>=$release"
    "nvml.h - cuda-nvml-dev"
)
[ "${1:-}" != --tests ] || needs+=("cmocka.h libcmocka-dev cmocka")

have() {
    [[ $1 == *.h ]] || { command -v "$1" >/dev/null; return; }
    local prefix
    for prefix in /usr /usr/local "${CUDA_HOME:-/usr/local/cuda}" "$(dirname "$(command -v nvcc)")/.." \
        "$deps"/kit/* "$deps"/conda "$deps"/conda/targets/*; do
        [ ! -f "$prefix/include/$1" ] || return 0
    done
    return 1
}

find_missing() {
    missing=() apt=() conda=()
    local need name debian forge
    for need in "${needs[@]}"; do
        read -r name debian forge <<<"$need"
        if ! have "$name"; then
            missing+=("$name") conda+=("$forge")
            [ "$debian" = - ] || apt+=("$debian")
        fi
    done
}

if [ -f offline-kit.tar.xz ] && [ ! "$deps/kit/stamp" -nt offline-kit.tar.xz ]; then
    echo "setup: unpacking offline-kit.tar.xz" >&2
    rm -rf "$deps/kit"
    mkdir -p "$deps/kit"
    tar -xf offline-kit.tar.xz -C "$deps/kit"
    touch "$deps/kit/stamp"
fi

find_missing
if [ ${#apt[@]} -gt 0 ] && [ "$(id -u)" = 0 ] && [ "${SETUP_WITH:-}" != conda ] && command -v apt-get >/dev/null; then
    echo "setup: installing ${apt[*]}" >&2
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${apt[@]}" fonts-dejavu-core; } >/dev/null || true
    find_missing
fi

manager=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ ${#conda[@]} -gt 0 ] && [ -n "$manager" ]; then
    echo "setup: installing ${conda[*]} into .deps/conda" >&2
    action=create
    [ ! -d "$deps/conda/conda-meta" ] || action=install
    "$manager" "$action" --yes --quiet --prefix "$deps/conda" --override-channels \
        --channel conda-forge "${conda[@]}" >&2 || true
    find_missing
fi

[ ${#missing[@]} -gt 0 ] || exit 0
{
    echo "setup: still missing: ${missing[*]}. Run one of these, then try again:"
    [ ${#apt[@]} -ne ${#missing[@]} ] || echo "  sudo apt-get install ${apt[*]}"
    echo "  micromamba create -p .deps/conda -c conda-forge ${conda[*]@Q}"
    echo "  make offline-kit    # on a connected machine; then copy offline-kit.tar.xz here"
} >&2
# Measuring needs neither of these two.
for name in "${missing[@]}"; do
    [[ $name =~ ^(gnuplot|cuobjdump)$ && ${1:-} != --tests ]] || exit 3
done
