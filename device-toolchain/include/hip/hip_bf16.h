// bfloat16 and its pair: the vendor's where the compiler finds them, and otherwise ours.
#include <cuda_bf16.h>

#ifndef ANYDEVICE_HIP_BF16_H
#define ANYDEVICE_HIP_BF16_H

#if defined(ANYDEVICE_AMD) && !defined(__HIPCC_RTC__) && __has_include_next(<hip/hip_bf16.h>)
#include_next <hip/hip_bf16.h>
#endif

#ifdef __CUDA_BF16_H__
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
#endif

#define ANYDEVICE_ONE __hip_bfloat16
#define ANYDEVICE_TWO __hip_bfloat162
#define ANYDEVICE_ONE_RAW __hip_bfloat16_raw
#define ANYDEVICE_TWO_RAW __hip_bfloat162_raw
#define ANYDEVICE_FORMAT anydevice::internal::narrow::Format<7>
#define ANYDEVICE_NAME(before, after) before##bfloat16##after
#define ANYDEVICE_TWICE __bfloat162bfloat162
#if !defined(__CUDA_BF16_H__) && !defined(_HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_)
#include <anydevice/narrow/types.h>
#endif
#include <anydevice/narrow/functions.h>

#ifndef __CUDA_BF16_H__
using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using nv_bfloat16 = __hip_bfloat16;
using nv_bfloat162 = __hip_bfloat162;
#endif

#endif
