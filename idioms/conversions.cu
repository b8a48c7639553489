// Round trips through an integer. Each idiom does arithmetic on a generic address and casts it
// back; its fix does the same between a pair of conversions, the second of which names the space.
#include "idiom.cuh"

extern "C" __device__ uint32_t __nvvm_get_smem_pointer(void *pointer);

__device__ __forceinline__ float *swizzle(const void *pointer, unsigned mask) {
    return reinterpret_cast<float *>(reinterpret_cast<uintptr_t>(pointer) ^ mask);
}

IDIOM cvta_global(float *out, float *data, unsigned mask) {
    exchange(swizzle(data, mask), out);
}

IDIOM cvta_global_fixed(float *out, float *data, unsigned mask) {
    const size_t address = __cvta_generic_to_global(data) ^ mask;
    exchange(static_cast<float *>(__cvta_global_to_generic(address)), out);
}

IDIOM cvta_shared(float *out, unsigned mask) {
    extern __shared__ float tile[];
    exchange(swizzle(tile, mask), out);
}

IDIOM cvta_shared_fixed(float *out, unsigned mask) {
    extern __shared__ float tile[];
    const size_t address = __cvta_generic_to_shared(tile) ^ mask;
    exchange(static_cast<float *>(__cvta_shared_to_generic(address)), out);
}

__constant__ float weights[THREADS];

IDIOM cvta_constant(float *out, unsigned mask) {
    out[threadIdx.x] = swizzle(weights, mask)[threadIdx.x];
}

IDIOM cvta_constant_fixed(float *out, unsigned mask) {
    const size_t address = __cvta_generic_to_constant(weights) ^ mask;
    out[threadIdx.x] = static_cast<float *>(__cvta_constant_to_generic(address))[threadIdx.x];
}

IDIOM cvta_local(float *out, unsigned mask) {
    float stack[THREADS];
    exchange(swizzle(stack, mask), out);
}

IDIOM cvta_local_fixed(float *out, unsigned mask) {
    float stack[THREADS];
    const size_t address = __cvta_generic_to_local(stack) ^ mask;
    exchange(static_cast<float *>(__cvta_local_to_generic(address)), out);
}

// Here the 32-bit shared address is added to the window's generic base by hand.
IDIOM smem_pointer(float *out, unsigned mask) {
    extern __shared__ float tile[];
    const uint32_t address = __nvvm_get_smem_pointer(tile);
    const uintptr_t window = reinterpret_cast<uintptr_t>(tile) - address;
    exchange(reinterpret_cast<float *>(window + (address ^ mask)), out);
}

IDIOM smem_pointer_fixed(float *out, unsigned mask) {
    extern __shared__ float tile[];
    const uint32_t address = __nvvm_get_smem_pointer(tile);
    exchange(static_cast<float *>(__cvta_shared_to_generic(address ^ mask)), out);
}
