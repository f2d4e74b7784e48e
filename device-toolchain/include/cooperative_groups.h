// Cooperative groups of a block, its tiles and its active lanes.
//
// nvcc has NVIDIA's own. NVRTC may have no toolkit headers, and AMD's groups lack votes and
// reductions in the older releases, so the other compilers get ours. This file has no include
// guard, because `#include_next` can find it a second time.
#include <hip/hip_runtime.h>

#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__)
#include_next <cooperative_groups.h>
#else
#include <anydevice/detail/groups.h>
#endif
