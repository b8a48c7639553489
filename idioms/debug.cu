// The same plain code twice: the idiom is built for the debugger, and its fix optimised with line
// information.
#include "idiom.cuh"

IDIOM debug_build(float *out) {
    __shared__ float tile[THREADS];
    exchange(tile, out);
}

IDIOM debug_build_fixed(float *out) {
    __shared__ float tile[THREADS];
    exchange(tile, out);
}
