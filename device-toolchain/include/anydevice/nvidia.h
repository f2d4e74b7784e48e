// What HIP has and CUDA lacks.
#pragma once

#define ANYDEVICE_WARP_SIZE 32

// The shuffles are templates, so that they also find the overloads of <cuda_fp16.h>.
#define ANYDEVICE_SHUFFLE(name, Operand)                                                           \
    template <class T>                                                                             \
    __device__ __forceinline__ auto name(T value, Operand operand, int width = 32) {               \
        return name##_sync(~0u, value, operand, width);                                            \
    }
ANYDEVICE_SHUFFLE(__shfl, int)
ANYDEVICE_SHUFFLE(__shfl_up, unsigned)
ANYDEVICE_SHUFFLE(__shfl_down, unsigned)
ANYDEVICE_SHUFFLE(__shfl_xor, int)
#undef ANYDEVICE_SHUFFLE

__device__ __forceinline__ unsigned long long anydevice_ballot_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate);
}
__device__ __forceinline__ unsigned long long anydevice_ballot(int predicate) {
    return __ballot_sync(~0u, predicate);
}
__device__ __forceinline__ int anydevice_any(int predicate) { return __any_sync(~0u, predicate); }
__device__ __forceinline__ int anydevice_all(int predicate) { return __all_sync(~0u, predicate); }
__device__ __forceinline__ unsigned long long anydevice_activemask() { return __activemask(); }
template <class T>
__device__ __forceinline__ unsigned long long anydevice_match_any_sync(unsigned mask, T value) {
    return __match_any_sync(mask, value);
}
template <class T>
__device__ __forceinline__ unsigned long long anydevice_match_all_sync(unsigned mask, T value,
                                                                       int* are_equal) {
    return __match_all_sync(mask, value, are_equal);
}

// CUDA's own functions of these names are withdrawn or return 32 bits, and its `warpSize` is not a
// constant. Each macro only renames, so that other headers may still overload or reuse the name.
#define warpSize __anydevice_warpSize
#define __ballot_sync anydevice_ballot_sync
#define __ballot anydevice_ballot
#define __any anydevice_any
#define __all anydevice_all
#define __activemask anydevice_activemask
#define __match_any_sync anydevice_match_any_sync
#define __match_all_sync anydevice_match_all_sync

// With `__device__`, a reference can be bound to it, as in `std::min(warpSize, count)`.
[[maybe_unused]] static constexpr __device__ int warpSize = ANYDEVICE_WARP_SIZE;

__device__ __forceinline__ unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

#include <anydevice/detail/match_and_reduce.h>
