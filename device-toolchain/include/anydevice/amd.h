// What CUDA has and some releases of HIP lack. The toolchain defines ANYDEVICE_WARP_SIZE.
#pragma once

// The lanes of a wave run in step, so a mask only selects the votes that count.
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
#define __shfl_up_sync(mask, ...) __shfl_up(__VA_ARGS__)
#define __shfl_down_sync(mask, ...) __shfl_down(__VA_ARGS__)
#define __shfl_xor_sync(mask, ...) __shfl_xor(__VA_ARGS__)
#define __ballot_sync(mask, predicate) (__ballot(predicate) & (mask))
#define __any_sync(mask, predicate) int(__ballot_sync(mask, predicate) != 0)
#define __all_sync(mask, predicate) int(__ballot_sync(mask, !(predicate)) == 0)
#define __activemask() __ballot(1)
#define __trap() __builtin_trap()
#define __syncwarp(...)                                                                            \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"), __builtin_amdgcn_wave_barrier(),       \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront"))

#if defined(__HIPCC_RTC__) && !defined(assert)
#define assert(condition) ((condition) ? void() : __builtin_trap())
#endif
