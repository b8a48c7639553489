// The functions that separate.cu calls, compiled without sight of their callers.

__device__ void fill(float *tile, float value) {
    tile[threadIdx.x] = value;
}

__device__ void fill_shared(float *tile, float value) {
    __builtin_assume(__isShared(tile));
    tile[threadIdx.x] = value;
}
