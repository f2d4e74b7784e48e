// `__nv_bfloat16` and `__nv_bfloat162`, under CUDA's name for their header.
#ifndef ANYDEVICE_CUDA_BF16_H
#define ANYDEVICE_CUDA_BF16_H
#include <cuda_fp16.h>
#if defined(ANYDEVICE_NVIDIA) && __has_include(<cuda_bf16.hpp>)
#include_next <cuda_bf16.h>
#endif
#include <hip/hip_bf16.h>
#endif
