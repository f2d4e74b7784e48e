// Kernels have their part of this header from <hip/hip_runtime.h>, which is always included.
#if defined(__HIP__) && !defined(__HIPCC_RTC__) && __has_include_next(<hip/hip_runtime_api.h>)
#include_next <hip/hip_runtime_api.h>
#endif
#if defined(ANYDEVICE_AMD) || defined(ANYDEVICE_NVIDIA) || defined(ANYDEVICE_HOST)
#include <anydevice/host_types.h>
#endif
