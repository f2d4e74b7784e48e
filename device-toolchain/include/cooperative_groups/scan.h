// The scans of cooperative groups. As in <cooperative_groups.h>, nvcc has NVIDIA's own.
#include <cooperative_groups.h>

#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__)
#include_next <cooperative_groups/scan.h>
#else
#include <anydevice/detail/group_algorithms.h>
#endif
