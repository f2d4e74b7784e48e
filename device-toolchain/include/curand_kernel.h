// The device side of cuRAND. nvcc takes the toolkit's header, if that is installed.
#ifndef ANYDEVICE_CURAND_KERNEL_H
#define ANYDEVICE_CURAND_KERNEL_H
#include <curand.h>
#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__) && __has_include(<curand_precalc.h>)
#include_next <curand_kernel.h>
#else
#define ANYDEVICE_RAND(suffix) curand##suffix
#include <anydevice/generators/names.h>
#endif
#endif
