#include <hip/hip_runtime.h>

extern "C" __global__ void diffuse(const double* now, double* next, unsigned len) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len)
        next[i] = (now[(i + len - 1) % len] + 2 * now[i] + now[(i + 1) % len]) / 4;
}
