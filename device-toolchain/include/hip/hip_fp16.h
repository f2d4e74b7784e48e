// `__half` and `__half2`: the vendor's where the compiler finds them, and otherwise ours.
#include <cuda_fp16.h>

#ifndef ANYDEVICE_HIP_FP16_H
#define ANYDEVICE_HIP_FP16_H

// hiprtc has AMD's header built in.
#if defined(ANYDEVICE_AMD) && !defined(__HIPCC_RTC__) && __has_include_next(<hip/hip_fp16.h>)
#include_next <hip/hip_fp16.h>
#endif
#include <anydevice/narrow/format.h>

#define ANYDEVICE_ONE __half
#define ANYDEVICE_TWO __half2
#define ANYDEVICE_ONE_RAW __half_raw
#define ANYDEVICE_TWO_RAW __half2_raw
#define ANYDEVICE_FORMAT anydevice::internal::narrow::Format<10>
#define ANYDEVICE_NAME(before, after) before##half##after
#define ANYDEVICE_TWICE __half2half2
#if !defined(__CUDA_FP16_H__) && !defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H) &&                \
    !defined(__HIPCC_RTC__)
#include <anydevice/narrow/types.h>
#endif
#include <anydevice/narrow/functions.h>

using half = __half;
using half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

#endif
