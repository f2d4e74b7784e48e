// Marks where a collective begins and ends, and turns exact sums into integers that can be added.
#include "piece.h"

// The host watches these, as `Health` describes.
struct Progress {
    volatile unsigned begun, ended, has_failed;
};

// A part of the words that describe a call, which the ranks send each other after its data.
struct Words {
    size_t count;
    uint64_t at[RANK_THREADS];
};

__global__ void begin_collective(Progress* progress) {
    await_predecessor();
    progress->begun = progress->begun + 1;
}

// A rank that has given up may have passed on wrong data, so it sends words that fit no call.
__global__ void describe_collective(uint64_t* sent, Words own, Progress* progress, bool) {
    await_predecessor();
    if (threadIdx.x < own.count)
        sent[threadIdx.x] = progress->has_failed ? ~uint64_t(0) : own.at[threadIdx.x];
}

__global__ void end_collective(uint64_t* received, Words own, Progress* progress, bool is_last) {
    await_predecessor();
    if (threadIdx.x < own.count && received[threadIdx.x] != own.at[threadIdx.x])
        progress->has_failed = 1;
    if (threadIdx.x == 0 && is_last)
        progress->ended = progress->begun;
}

struct ExactSum {
    uint32_t layout, specials, digits[SUM_LIMBS - 32];
};

// Each limb has room for the sum of 2^32 ranks. Another layout counts as NaN, as it does on the
// host.
__global__ void spread_sums(const ExactSum* sums, size_t len, uint64_t* limbs) {
    take_turn();
    for (size_t i = global_thread(); i < len * SUM_LIMBS; i += global_threads()) {
        const ExactSum& sum = sums[i / SUM_LIMBS];
        const unsigned limb = i % SUM_LIMBS, specials = sum.layout == 0 ? sum.specials : 1;
        limbs[i] = limb < 32 ? specials >> limb & 1 : sum.digits[limb - 32];
    }
}

__global__ void carry_sums(const uint64_t* limbs, size_t len, ExactSum* sums) {
    take_turn();
    for (size_t i = global_thread(); i < len; i += global_threads()) {
        const uint64_t* const own = limbs + i * SUM_LIMBS;
        unsigned specials = 0;
        for (unsigned bit = 0; bit < 32; bit++)
            specials |= unsigned(own[bit] != 0) << bit;
        uint64_t carry = 0;
#pragma unroll 4
        for (unsigned limb = 32; limb < SUM_LIMBS; limb++, carry >>= 32)
            sums[i].digits[limb - 32] = carry += own[limb];
        sums[i].layout = 0;
        sums[i].specials = specials;
    }
}
