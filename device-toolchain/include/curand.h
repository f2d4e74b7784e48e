// The handles of cuRAND's host side, for a header whose structs and prototypes name them.
#ifndef ANYDEVICE_CURAND_H
#define ANYDEVICE_CURAND_H
#include <cuda_runtime.h>
#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__) && __has_include(<curand_precalc.h>)
#include_next <curand.h>
#else
typedef struct curandGenerator_st* curandGenerator_t;
enum curandStatus : int;
typedef curandStatus curandStatus_t;
#endif
#endif
