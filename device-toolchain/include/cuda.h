// Kernels have their part of this header from <hip/hip_runtime.h>, which is always included.
// nvcc reads its own before that, and again in steps that define none of its macros.
#if !defined(ANYDEVICE_AMD) && !defined(ANYDEVICE_HOST) && !defined(__CUDACC_RTC__)
#include_next <cuda.h>
#endif
#if defined(ANYDEVICE_AMD) || defined(ANYDEVICE_NVIDIA) || defined(ANYDEVICE_HOST)
#include <anydevice/host_types.h>
#endif
