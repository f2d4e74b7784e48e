// A kernel in the unnamed namespace, which AMD's functions for half share with it.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

namespace {

__device__ double step = 0.5;

__global__ void answer(double* out) {
    *out = __hadd(10, 30);
    unsafeAtomicAdd(out, __half2float(__hadd(__float2half(100), __float2half(200))));
    unsafeAtomicAdd(out, __bfloat162float(__hadd(__float2bfloat16(1024), __float2bfloat16(1024))));
    unsafeAtomicAdd(out, __ldg(&step));
}

} // namespace
