// The C-style complex types, under CUDA's name for their header.
#ifndef ANYDEVICE_CU_COMPLEX_H
#define ANYDEVICE_CU_COMPLEX_H
#include <hip/hip_runtime.h>
#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__)
#include_next <cuComplex.h>
#endif
#include <hip/hip_complex.h>
#endif
