// Two kernels as a user would write them.
#include <anydevice/reduce.h>

__global__ void stencil(const double* x, double* y, int width, int height) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i > 0 && i < width - 1 && j > 0 && j < height - 1) {
        const int at = j * width + i;
        y[at] = 0.25 * (x[at - 1] + x[at + 1] + x[at - width] + x[at + width]) - x[at];
    }
}

__global__ void partial_sums(const double* x, int len, double* sums) {
    double sum = 0;
    for (int i = blockIdx.x * 8192 + threadIdx.x; i < min(len, int(blockIdx.x + 1) * 8192);
         i += 256)
        sum += x[i];
    sum = anydevice::block_reduce<256>(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
