// The kernels that the device API itself needs.
#include <hip/hip_runtime.h>

// Holds its stream until the host raises `word` to `value`.
extern "C" __global__ void wait_word(const volatile unsigned* word, unsigned value) {
    anydevice::internal::await_predecessor();
    while (*word < value) {
    }
    __threadfence_system();
}

// Answers a challenge with a number that takes all 32 threads and a barrier to get right.
extern "C" __global__ void answer(unsigned* result, unsigned challenge) {
    anydevice::internal::await_predecessor();
    __shared__ unsigned parts[32];
    parts[threadIdx.x] = challenge + threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned total = warpSize;
        for (unsigned part : parts)
            total += part;
        *result = total;
    }
}
