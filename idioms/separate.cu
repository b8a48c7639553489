// Separate compilation: the function that takes the pointer is in separate_callees.cu.
#include "idiom.cuh"

__device__ void fill(float *tile, float value);
__device__ void fill_shared(float *tile, float value);

IDIOM separate_compilation(float *out, float value) {
    __shared__ float tile[THREADS];
    fill(tile, value);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

IDIOM separate_compilation_fixed(float *out, float value) {
    __shared__ float tile[THREADS];
    fill_shared(tile, value);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x ^ 1];
}
