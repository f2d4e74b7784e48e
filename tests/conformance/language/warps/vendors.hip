// NVIDIA's own headers still compile after ours, wherever nvcc finds them.
#include <hip/hip_runtime.h>

#if defined(ANYDEVICE_NVIDIA) && !defined(__CUDACC_RTC__)
#include <cooperative_groups.h>
#include <cub/cub.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void use_nvidias_headers(__half* halves, int* values) {
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage storage;
    values[threadIdx.x] = Reduce(storage).Sum(values[threadIdx.x]);
    halves[threadIdx.x] = __shfl_xor(halves[threadIdx.x], 1);
}
#else
extern "C" __global__ void have_no_such_headers() {}
#endif
