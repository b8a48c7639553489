#!/usr/bin/env bash
# Builds a fresh clone with CUDA 12.0, audits with it, and starts both that build and the one of
# `make test` on a double of the oldest driver that we claim.
# shellcheck source=tests/ci/common.bash
. "$(dirname "$0")/common.bash"
keep_one_run
old=$scratch/cuda-12.0
"$top/scripts/conda-install.sh" "$old" cuda-version=12.0 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev \
    cuda-driver-dev_linux-64 2>"$log"
# The oldest of these that can be had. Set-up would fetch the newest of CUDA 12.
"$top/scripts/conda-install.sh" "$old" --no-deps cuda-{nvdisasm,cuobjdump,nvml-dev,cupti,cupti-dev}=12.1 2>"$log"
# CUPTI's headers name types that came with 12.1, in the arguments of calls that we do not follow.
sed -i -E 's/\b(CUcoredumpSettings|CUmulticast\w+|cudaKernel_t)\b/int/' "$old"/targets/*/include/generated_cuda*_meta.h

echo "CUDA_HOME chooses the toolkit, and set-up fetches nothing that it has"
CUDA_HOME=$old make -C clone CMAKE_FLAGS="${CMAKE_FLAGS:-} -DADDRBENCH_WERROR=ON" >"$log" 2>&1
grep -qF "$old/" clone/build/compile_commands.json
[ ! -e clone/.deps/conda ]

for arch in sm_70 sm_90; do
    echo "ptxas 12.0 passes the audit for $arch"
    clone/build/addrbench sass --ptxas "$old/bin/ptxas" --arch $arch --format csv >rows.csv 2>"$log" ||
        { grep ,fail, rows.csv >>"$log" && false; }
    [ "$(grep -c ,pass, rows.csv)" -gt 700 ]
done

# make_driver [FUNCTION]: with the functions that CUDA 12.0's own stub of the driver has, but this one.
make_driver() {
    mkdir -p driver
    nm --dynamic --defined-only --portability "$old"/targets/*/lib/stubs/libcuda.so |
        awk -v without="${1:-}" '/^cu/ && $1 != without { print "__attribute__((weak)) int " $1 "() { return 0; }" }' >idle.c
    cc -shared -fPIC idle.c "$top/tests/fixtures/old_driver.c" -o driver/libcuda.so.1
}
doctor() { LD_LIBRARY_PATH=$scratch/driver "$1/build/addrbench" doctor --ptxas "$old/bin/ptxas" --format csv; }

echo "both builds bind only what the driver of CUDA 12.0 has"
make_driver cuEventElapsedTime
refuses "lacks cuEventElapsedTime:" doctor "$top"
make_driver
for tree in "$top" clone; do
    doctor "$tree" >"$log" 2>&1
    grep -q '^gpu 0,ok,.*(sm_70)' "$log"
done
grep -q '^counters,missing,.*built with CUDA 12.0.*12.6 Update 2' "$log"
echo "Old toolkit: all passed"
