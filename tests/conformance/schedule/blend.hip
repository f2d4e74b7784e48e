#include <hip/hip_runtime.h>

// Each result shows the order of the launches that made it.
extern "C" __global__ void blend(const unsigned* __restrict__ x, unsigned* __restrict__ y,
                                 unsigned len) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len)
        y[i] = 3 * y[i] + x[i];
}

// The same, for a caller that passes addresses as numbers.
extern "C" __global__ void blend_at(size_t x, size_t y) {
    unsigned& own = reinterpret_cast<unsigned*>(y)[threadIdx.x];
    own = 3 * own + reinterpret_cast<const unsigned*>(x)[threadIdx.x];
}
