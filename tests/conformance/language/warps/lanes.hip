// Masks, matches and reductions of a warp, and lanes that part and meet again.
//
// Each kernel runs in one block of 128 threads, and writes a row of 128 results for each feature.
#include <hip/hip_runtime.h>

#define PUT(value) (out[threadIdx.x] = (value), out += 128)

static_assert(sizeof(__ballot(1)) == 8 && sizeof(__ballot_sync(0xffffffff, 1)) == 8);
static_assert(sizeof(__activemask()) == 8 && sizeof(__match_any_sync(0xffffffff, 1)) == 8);

// Other code may use the name `warpSize` for something of its own, or take a reference to it.
struct Machine {
    enum { warpSize = 7 };
};
static_assert(Machine::warpSize == 7 && (warpSize == 32 || warpSize == 64));
__device__ __noinline__ int read(const int& value) { return value; }

extern "C" __global__ void masks(uint64_t* out) {
    const unsigned own = threadIdx.x, lane = __lane_id();
    const uint64_t whole = ~0ull >> (64 - warpSize), thirds = 0x9249249249249249 & whole;
    const uint64_t part = lane % 3 == 0 ? thirds : whole & ~thirds;
    const int mixed = int(own * 37 % 101) - 50;
    int are_equal;
    PUT(read(warpSize));
    PUT(__all_sync(0xffffffff, own < 32));
    PUT(__any_sync(0xffffffff, own == 40));
    PUT(__ballot_sync(0xffffffff, own % 5 == 0));
    PUT(__shfl_xor_sync(0xffffffff, own, warpSize / 2));
    PUT(lane < 32 ? __ballot_sync(0xffffffffull, 1) : 0);
    PUT(__ballot_sync(part, own % 2));
    PUT(__match_any_sync(0xffffffff, own % 7));
    PUT(__match_any_sync(part, (unsigned long long)(own % 2) << 40));
    PUT(__match_any(own % 2 ? 0.0f : -0.0f));
    PUT(__match_all_sync(part, double(lane % 3), &are_equal));
    PUT(are_equal != 0);
    PUT(__match_all(own / 96, &are_equal));
    PUT(__reduce_add_sync(0xffffffff, mixed));
    PUT(__reduce_add_sync(part, own << 24));
    PUT(__reduce_min_sync(part, mixed));
    PUT(__reduce_min_sync(whole, unsigned(mixed)));
    PUT(__reduce_max_sync(whole, mixed));
    PUT(__reduce_max_sync(part, unsigned(mixed)));
    PUT(__reduce_and_sync(part, own + 256));
    PUT(__reduce_or_sync(whole, own));
    PUT(__reduce_xor_sync(part, own * own));
    // As in CUDA code that finishes a reduction in its first warp, while the others wait.
    PUT(own < 32 ? __shfl_sync(0xffffffff, own, 5, 32) : 0);
    __syncthreads();
}

// These helpers come before their callers, so their lines do not give the order of their calls.
__device__ unsigned sum_of_warp(unsigned value) {
    for (int distance = 1; distance < warpSize; distance *= 2)
        value += __shfl_xor(value, distance);
    return value;
}

__device__ uint64_t active() { return __activemask(); }

__device__ __noinline__ unsigned sum_out_of_line(unsigned value) { return sum_of_warp(value) + 1; }

__device__ uint64_t active_below();

extern "C" __global__ void regroup(uint64_t* out, unsigned rounds) {
    const unsigned lane = __lane_id();
    uint64_t seen = 0, total = 0;
    if (lane < 16)
        seen = __activemask();
    PUT(sum_of_warp(lane));
    PUT(seen);

    if (lane % 2)
        seen = active_below();
    PUT(sum_out_of_line(lane));
    PUT(seen);

    for (unsigned round = 0; round < rounds; round++) {
        total += sum_of_warp(lane + round);
        if (lane < 8 + round)
            seen = active();
    }
    PUT(total);
    PUT(seen);
}

__device__ uint64_t active_below() { return __activemask(); }

// NVIDIA does not promise that lanes meet again by themselves, so it does not run this.
extern "C" __global__ void reconverge(uint64_t* out, unsigned rounds) {
    const unsigned lane = __lane_id();
    uint64_t seen = 0;
    if (lane < 16)
        seen = active();
    PUT(active());
    PUT(seen);

    if (lane >= 4)
        seen = active_below();
    PUT(active());
    PUT(seen);

    for (unsigned round = 0; round < lane % rounds; round++)
        seen = __ballot(1);
    PUT(sum_of_warp(lane));
    PUT(seen);

    // The whole warp takes the branch in the first round, and half of it in the others.
    uint64_t always = ~0ull;
    for (unsigned round = 0; round < rounds; round++) {
        if (round == 0 || lane % 2)
            seen = __ballot(1);
        always &= __activemask();
    }
    PUT(always);
    PUT(seen);

    // The branches differ, so that no compiler can join them.
    if (lane % 4 == 0)
        seen = active() + 1;
    else
        seen = ~active();
    PUT(seen);
}
