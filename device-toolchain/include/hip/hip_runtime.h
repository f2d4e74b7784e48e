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
#include <anydevice/amd.h>
#elif defined(__CUDACC__)
#define ANYDEVICE_NVIDIA 1
#include <anydevice/nvidia.h>
#else
#define ANYDEVICE_HOST 1
#include <anydevice/host/vectors.h>
#include <anydevice/host/machine.h>
#include <anydevice/host/warp.h>
#include <anydevice/host/atomics.h>
#include <anydevice/host/math.h>
#include <anydevice/host/entry.h>
#endif

#define warpSize ANYDEVICE_WARP_SIZE

namespace anydevice::internal {

// Opens a built-in kernel, which the GPU may start while its predecessor in the stream still runs.
// Every thread calls this before it touches memory or returns. Such a kernel has no `__restrict__`
// pointers, since the compiler may move loads through those above the wait.
__device__ __forceinline__ void await_predecessor() {
#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

} // namespace anydevice::internal

#endif
