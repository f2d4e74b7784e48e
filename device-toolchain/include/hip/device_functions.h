// Kernels have their part of this header from <hip/hip_runtime.h>, which is always included.
#if defined(__HIP__) && !defined(__HIPCC_RTC__) && __has_include_next(<hip/device_functions.h>)
#include_next <hip/device_functions.h>
#endif
