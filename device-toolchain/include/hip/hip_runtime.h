// The device side of HIP, evened out across AMD GPUs, NVIDIA GPUs and the CPU.
//
// Exactly one of ANYDEVICE_AMD, ANYDEVICE_NVIDIA and ANYDEVICE_HOST is defined. `warpSize` and
// ANYDEVICE_WARP_SIZE are constants, and lane masks are 64 bits wide at either width.
#ifndef ANYDEVICE_HIP_RUNTIME_H
#define ANYDEVICE_HIP_RUNTIME_H

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#include <anydevice/standard.h>
#else
#if defined(__HIP__)
#include_next <hip/hip_runtime.h>
#endif
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#endif

#if defined(__HIP__)
#define ANYDEVICE_AMD 1
#include <anydevice/numbers/all.h>
#include <anydevice/amd.h>
#elif defined(__CUDACC__)
#define ANYDEVICE_NVIDIA 1
#include <anydevice/numbers/all.h>
#include <anydevice/nvidia.h>
#else
#define ANYDEVICE_HOST 1
#include <anydevice/host/vectors.h>
#include <anydevice/host/machine.h>
#include <anydevice/numbers/all.h>
#include <anydevice/host/warp.h>
#include <anydevice/host/entry.h>
#endif

namespace anydevice::internal {

// The GPU may start a built-in kernel while its predecessor in the stream still runs. So each of
// its threads calls this before it returns, or touches memory that a kernel may write. Such a
// kernel has no `__restrict__` pointers, since the compiler may move loads through those above the
// wait.
__device__ __forceinline__ void await_predecessor() {
#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next kernel start before this one's blocks have ended, if that kernel waits as above.
__device__ __forceinline__ void release_successor() {
#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The last barrier of a kernel, after which only the threads with `goes_on` have anything to do. It
// returns `goes_on`. A thread that returns counts as arrived, and on the host that is far cheaper.
__device__ __forceinline__ bool last_barrier(bool goes_on) {
#if defined(ANYDEVICE_HOST)
    if (goes_on)
#endif
        __syncthreads();
    return goes_on;
}

// The greater of two numbers, or the lesser. NaN wins, and -0 is below +0.
template <bool IsMax, class T>
__device__ __forceinline__ T extreme(T a, T b) {
#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float>) {
        if (IsMax)
            asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        else
            asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        return a;
    }
#endif
    const T chosen = (IsMax ? b > a : b < a) || b != b ? b : a;
    if constexpr (std::is_floating_point_v<T>) {
        // The maximum has a sign only if both have, and the minimum if either has.
        using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
        constexpr Bits sign = Bits(1) << (8 * sizeof(T) - 1);
        const Bits x = __builtin_bit_cast(Bits, a), y = __builtin_bit_cast(Bits, b),
                   z = __builtin_bit_cast(Bits, chosen);
        return __builtin_bit_cast(T, IsMax ? z & ((x & y) | ~sign) : z | ((x | y) & sign));
    } else {
        return chosen;
    }
}

#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 800
#define ANYDEVICE_HAS_WARP_MAX 1

// The greatest value of a whole warp, in far fewer steps than shuffles take.
template <class Unsigned>
__device__ __forceinline__ Unsigned warp_max(Unsigned value) {
    if constexpr (sizeof(Unsigned) == 8) {
        const unsigned high = warp_max(unsigned(value >> 32));
        return Unsigned(high) << 32 | warp_max(value >> 32 == high ? unsigned(value) : 0);
    } else {
        return __reduce_max_sync(~0u, unsigned(value));
    }
}
#endif

// Tells the compiler that a pointer which was itself loaded does not point at shared memory.
template <class T>
__device__ __forceinline__ T* in_memory(T* pointer) {
#if defined(ANYDEVICE_NVIDIA)
    return static_cast<T*>(__cvta_global_to_generic(reinterpret_cast<size_t>(pointer)));
#elif defined(ANYDEVICE_AMD)
    return (T*)(__attribute__((address_space(1))) T*)reinterpret_cast<size_t>(pointer);
#else
    return pointer;
#endif
}

} // namespace anydevice::internal

#endif
