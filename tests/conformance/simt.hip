#include <hip/hip_runtime.h>

__device__ unsigned rank_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

extern "C" __global__ void indices(uint4* out) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x,
                   y = blockIdx.y * blockDim.y + threadIdx.y,
                   z = blockIdx.z * blockDim.z + threadIdx.z;
    const unsigned width = gridDim.x * blockDim.x, height = gridDim.y * blockDim.y;
    __syncthreads();
    out[(z * height + y) * width + x] = make_uint4(x, y, z, rank_in_block());
}

// An inclusive scan of each block, with two barriers in each round.
extern "C" __global__ void scan(unsigned* values) {
    __shared__ unsigned sums[1024];
    const unsigned own = threadIdx.x;
    unsigned* const value = values + blockIdx.x * blockDim.x + own;
    sums[own] = *value;
    for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
        __syncthreads();
        const unsigned before = own >= distance ? sums[own - distance] : 0;
        __syncthreads();
        sums[own] += before;
    }
    *value = sums[own];
}

extern "C" __global__ void reverse(double* values, unsigned len) {
    extern __shared__ double staged[];
    for (unsigned i = threadIdx.x; i < len; i += blockDim.x)
        staged[i] = values[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < len; i += blockDim.x)
        values[i] = staged[len - 1 - i];
}

extern "C" __global__ void exchange(uint64_t* out) {
    static_assert(warpSize == 32 || warpSize == 64);
    const unsigned own = threadIdx.x;
    out += 12 * own;
    out[0] = __shfl(own, 3);
    out[1] = __shfl_up(double(own), 2);
    out[2] = __shfl_down(float(own), 5);
    out[3] = __shfl_xor((unsigned long long)own << 32, 1) >> 32;
    out[4] = __shfl(own, 1, 8);
    out[5] = __shfl_down_sync(~0ull, own, 3, 16);
    out[6] = __ballot(own % 3 == 0);
    out[7] = __any(own == 70) + 2 * __all(own < 64);
    out[8] = __syncthreads_count(own % 4 == 0);
    out[9] = __syncthreads_or(own == 9) + 2 * __syncthreads_and(own != 9);
    out[10] = __lane_id();
    out[11] = warpSize;
}

// The block that takes the last ticket sees every other block's value.
extern "C" __global__ void count(unsigned* counters, double* total, volatile unsigned* values) {
    const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(total, 0.5);
    atomicMax(&counters[0], own);
    atomicOr(&counters[1], 1u << own % 20);
    for (unsigned seen = 0, was; (was = atomicCAS(&counters[2], seen, seen + 2)) != seen;)
        seen = was;
    if (threadIdx.x != 0)
        return;
    values[blockIdx.x] = blockIdx.x;
    __threadfence();
    if (atomicAdd(&counters[3], 1u) == gridDim.x - 1)
        for (unsigned block = 0; block < gridDim.x; block++)
            counters[4] += values[block];
}

extern "C" __global__ void compute(double2* out, double2 in) {
    out[0] = make_double2(sqrt(in.x), in.x / in.y);
    out[1] = make_double2(fma(in.x, in.y, -1.0), in.x * in.y - 1.0);
    out[2] = make_double2(max(in.x, in.y), __popcll(0xff00000001) + __clz(1) + __ffs(8));
    out[3] = make_double2(sin(in.x) * exp(in.y), rsqrt(in.x) + powf(float(in.y), 2.5f));
}

extern "C" __global__ void greet(int value) { printf("thread %u says %d\n", threadIdx.x, value); }
