#include <hip/hip_runtime.h>

extern "C" __global__ void mix(const unsigned* x, unsigned* y, unsigned len) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len)
        y[i] = 3 * y[i] + x[i];
}
