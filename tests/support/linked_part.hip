#include "linked.h"

__device__ double calls;

__device__ double reverse_in_block(double value) {
    __shared__ double values[8];
    values[7 - threadIdx.x] = value;
    __syncthreads();
    return values[threadIdx.x];
}

extern "C" __global__ void second(double* out) { *out = calls; }
