// How a block waits for others of its launch.
//
// A block draws its tile as a ticket, and waits only for earlier tickets. Their blocks are running
// or done, so no order of dispatch can stall it. All memory here is zero when a launch starts.
#pragma once
#include "tiles.h"

// Each word holds its own sign of being ready, so relaxed accesses are enough.
__device__ __forceinline__ uint64_t peek(const uint64_t* word) {
#ifdef ANYDEVICE_NVIDIA
    return *static_cast<const volatile uint64_t*>(word);
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

__device__ __forceinline__ void post(uint64_t* word, uint64_t value) {
#ifdef ANYDEVICE_NVIDIA
    *static_cast<volatile uint64_t*>(word) = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

// The tile of this block. It ends in a barrier.
__device__ __forceinline__ unsigned draw_ticket(unsigned* counter) {
    __shared__ unsigned ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(counter, 1u);
    __syncthreads();
    return ticket;
}
