// What the idioms share. Each is a kernel NAME beside its fix NAME_fixed, listed in idioms.json.
// They are compiled and read, never run, and have no loops for a compiler to unroll.
#pragma once

#include <stdint.h>

#define IDIOM extern "C" __global__ void

constexpr unsigned THREADS = 256;

// One store and one load through the pointer under test, which the barrier keeps apart.
template <typename Pointer> __device__ __forceinline__ void exchange(Pointer tile, float *out) {
    tile[threadIdx.x] = static_cast<float>(blockIdx.x);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

template <typename T> __device__ __forceinline__ T *assume_global(T *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}
