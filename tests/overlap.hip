// Kernels whose names say whether their launches may overlap the kernel before.
#include <hip/hip_runtime.h>

__constant__ int weights[4];

extern "C" __global__ void early_last(const int* __restrict__ x, int* __restrict__ y,
                                      unsigned len) {
    *y = x[len - 1];
}

extern "C" __global__ void early_empty() {}

extern "C" __global__ void early_sum(const double* __restrict__ x, double* y, int len) {
    double sum = 0;
    for (int i = 0; i < len; i++)
        sum += __ldg(x + i);
    atomicAdd(y, sum);
}

extern "C" __global__ void early_loop(const double* x, double* y, int len) {
    for (int i = threadIdx.x; i < len; i += blockDim.x)
        y[i] = y[i] / x[i];
}

extern "C" __global__ void early_stack(int* x) {
    __shared__ int shared[64];
    int local[64];
    for (int i = 0; i < 64; i++)
        local[x[i] % 64] = shared[i] = i;
    __syncthreads();
    printf("}} .entry // {%d %d", local[x[0] % 64], shared[x[1] % 64]);
}

extern "C" __global__ void late_constant(int* x) { *x = weights[*x % 4]; }

extern "C" __global__ void late_streaming(const int* __restrict__ x, int* __restrict__ y, int len) {
    for (int i = threadIdx.x; i < len; i += blockDim.x)
        y[i] = x[i];
}
