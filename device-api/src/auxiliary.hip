// The kernels that the device API itself needs.
#include <hip/hip_runtime.h>
#ifdef ANYDEVICE_HOST
#include <time.h>
#endif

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

// Appends the device's clock and three words to a ring, which raw/trace/ring.rs describes. The
// number of `records` is a power of two.
extern "C" __global__ void stamp(unsigned long long* count, volatile uint64_t* ring,
                                 uint64_t records, uint64_t what, uint64_t stream,
                                 uint64_t capture) {
    anydevice::internal::await_predecessor();
#ifdef ANYDEVICE_HOST
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t ticks = now.tv_sec * 1000000000ull + now.tv_nsec;
#else
    const uint64_t ticks = wall_clock64();
#endif
    const uint64_t number = atomicAdd(count, 1ull),
                   lap = ((number >> __popcll(records - 1)) + 1) % 256;
    const uint64_t words[] = {ticks, what, stream, capture};
    for (int i = 0; i < 4; i++)
        ring[4 * (number & (records - 1)) + i] = words[i] << 8 | lap;
}
