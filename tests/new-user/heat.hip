#include <hip/hip_runtime.h>

#include "stencil.h"

namespace heat {

template <class T>
__global__ void diffuse(const T* now, T* next, unsigned len) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len)
        next[i] = smooth(now[(i + len - 1) % len], now[i], now[(i + 1) % len]);
}

} // namespace heat
