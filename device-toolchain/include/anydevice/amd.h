// What CUDA has and some releases of HIP lack. The toolchain defines ANYDEVICE_WARP_SIZE.
#pragma once

// Depending on its release, HIP lacks these or refuses a mask of 32 bits, and its `warpSize` is not
// a constant. Each macro only renames, so that other headers may still overload or reuse the name.
#define warpSize __anydevice_warpSize
#define __shfl_sync anydevice_shfl_sync
#define __shfl_up_sync anydevice_shfl_up_sync
#define __shfl_down_sync anydevice_shfl_down_sync
#define __shfl_xor_sync anydevice_shfl_xor_sync
#define __ballot_sync anydevice_ballot_sync
#define __any_sync anydevice_any_sync
#define __all_sync anydevice_all_sync
#define __activemask anydevice_activemask
#define __syncwarp anydevice_syncwarp
#define __match_any anydevice_match_any
#define __match_all anydevice_match_all
#define __match_any_sync anydevice_match_any_sync
#define __match_all_sync anydevice_match_all_sync
#define __reduce_add_sync anydevice_reduce_add_sync
#define __reduce_min_sync anydevice_reduce_min_sync
#define __reduce_max_sync anydevice_reduce_max_sync
#define __reduce_and_sync anydevice_reduce_and_sync
#define __reduce_or_sync anydevice_reduce_or_sync
#define __reduce_xor_sync anydevice_reduce_xor_sync

static constexpr int warpSize = ANYDEVICE_WARP_SIZE;

// The lanes of a wave run in step, so a mask only selects the votes that count.
#define ANYDEVICE_SHUFFLE(name, plain, Operand)                                                    \
    template <class Mask, class T>                                                                 \
    __device__ __forceinline__ auto name(Mask, T value, Operand operand, int width = warpSize) {   \
        return plain(value, operand, width);                                                       \
    }
ANYDEVICE_SHUFFLE(__shfl_sync, __shfl, int)
ANYDEVICE_SHUFFLE(__shfl_up_sync, __shfl_up, unsigned)
ANYDEVICE_SHUFFLE(__shfl_down_sync, __shfl_down, unsigned)
ANYDEVICE_SHUFFLE(__shfl_xor_sync, __shfl_xor, int)
#undef ANYDEVICE_SHUFFLE

// CUDA's full mask has 32 bits, and stands for the whole wave.
template <class Mask>
__device__ __forceinline__ unsigned long long __ballot_sync(Mask mask, int predicate) {
    const unsigned long long lanes = mask;
    return __ballot(predicate) & (sizeof(Mask) == 4 && lanes == ~0u ? ~0ull : lanes);
}
template <class Mask>
__device__ __forceinline__ int __any_sync(Mask mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
template <class Mask>
__device__ __forceinline__ int __all_sync(Mask mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}
__device__ __forceinline__ unsigned long long __activemask() { return __ballot(1); }
__device__ __forceinline__ void __syncwarp(unsigned long long = 0) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#include <anydevice/detail/match_and_reduce.h>

#define __trap() __builtin_trap()

#if defined(__HIPCC_RTC__) && !defined(assert)
#define assert(condition) ((condition) ? void() : __builtin_trap())
#endif
