// The number types of cuFFT and hipFFT, which kernels share with the host code that calls those.
#pragma once
#include <hip/hip_complex.h>

typedef float cufftReal, hipfftReal;
typedef double cufftDoubleReal, hipfftDoubleReal;
typedef float2 cufftComplex, hipfftComplex;
typedef double2 cufftDoubleComplex, hipfftDoubleComplex;
typedef int cufftHandle;
typedef struct hipfftHandle_t* hipfftHandle;

// A program that includes the toolkit's header for more than these still gets it.
#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__) && __has_include_next(<cufft.h>)
#include_next <cufft.h>
#endif
