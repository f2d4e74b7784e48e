// `__half` and `__half2`, under CUDA's name for their header.
#ifndef ANYDEVICE_CUDA_FP16_H
#define ANYDEVICE_CUDA_FP16_H
#include <hip/hip_runtime.h>
#if defined(ANYDEVICE_NVIDIA) && __has_include(<cuda_fp16.hpp>)
#include_next <cuda_fp16.h>
#endif
#include <hip/hip_fp16.h>
#endif
