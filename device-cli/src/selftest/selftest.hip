#include <hip/hip_runtime.h>

// Uses each part of the machine once, in blocks of 128 threads. device.rs has the answers.
extern "C" __global__ void exercise(unsigned* counters, double* results, double x, double y) {
    extern __shared__ unsigned reversed[];
    reversed[127 - threadIdx.x] = threadIdx.x;
    __syncthreads();
    atomicAdd(&counters[0], reversed[threadIdx.x] * threadIdx.x);
    atomicAdd(&counters[1], __shfl_xor(threadIdx.x, warpSize / 2) * threadIdx.x);
    atomicAdd(&counters[2], unsigned(__popcll(__ballot(threadIdx.x % 4 == 0))));
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        results[0] = x * y - 1;
        results[1] = sqrt(x) / y;
        results[2] = float(y * 1e-40) * 0.5f;
    }
}
