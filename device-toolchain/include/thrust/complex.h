// `thrust::complex`. An offline compiler takes Thrust's own header, if that is installed.
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#include <anydevice/library/thrust_complex.h>
#elif __has_include_next(<thrust/complex.h>)
#include_next <thrust/complex.h>
#else
#include <anydevice/library/thrust_complex.h>
#endif
