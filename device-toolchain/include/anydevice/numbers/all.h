// Math, intrinsics, atomics and vectors: what each platform lacks of the common language.
//
// The toolchain defines `ANYDEVICE_WITHOUT_*` for each slow part that a program never mentions.
#pragma once

#include <anydevice/numbers/spellings.h>
#include <anydevice/numbers/fallback.h>

#if defined(ANYDEVICE_AMD)
#include <anydevice/numbers/amd.h>
#include <anydevice/numbers/gpu_atomics.h>
#elif defined(ANYDEVICE_NVIDIA)
#include <anydevice/numbers/nvidia.h>
#include <anydevice/numbers/gpu_atomics.h>
#else
#include <anydevice/host/atomics.h>
#include <anydevice/host/math.h>
#include <anydevice/host/special.h>
#include <anydevice/host/integers.h>
#include <anydevice/host/library.h>
#endif

#ifndef ANYDEVICE_AMD
#include <anydevice/numbers/from_hip.h>
#include <anydevice/numbers/vector_operators.h>
#endif
#ifndef ANYDEVICE_NVIDIA
#include <anydevice/numbers/from_cuda.h>
#include <anydevice/numbers/cache_hints.h>
#endif
#ifdef ANYDEVICE_HOST
#include <anydevice/host/casts.h>
#endif

// The vendors have this for some types only. The empty pack ranks it below a program's template.
template <class T, class... None>
__device__ T __ldg(const T* address, None...) {
    static_assert(sizeof...(None) == 0, "__ldg takes one argument");
    return *address;
}

#ifndef ANYDEVICE_HOST
namespace anydevice_language {
// HIP lacks this, and so does CUDA before 12.8.
template <class = void>
__device__ float __tanhf(float x) {
    return tanhf(x);
}
} // namespace anydevice_language
#endif

#ifdef ANYDEVICE_AMD
// AMD's functions for half are in the unnamed namespace, where they would hide these from a
// program's code in that namespace.
namespace {
using ::__hadd, ::__ldca, ::__ldcg, ::__ldcs, ::__ldg, ::unsafeAtomicAdd;
}
#endif
