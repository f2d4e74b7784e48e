// Counts the elements of each bin. Sums of integers have the same bits in any order.
#include "indices.h"

// `errors` is null if it is to keep its value.
template <class Word>
__global__ __launch_bounds__(HISTOGRAM_THREADS) void clear_counts(void* counts, size_t words,
                                                                  uint64_t* errors) {
    take_turn();
    for (size_t i = global_thread(); i < words; i += global_threads())
        static_cast<uint32_t*>(counts)[i] = 0;
    if (errors && global_thread() == 0)
        *errors = 0;
}

template <class Bin>
__global__ __launch_bounds__(HISTOGRAM_THREADS) void histogram(const Bin* x, size_t len,
                                                               void* counts, unsigned count_bytes,
                                                               size_t bins, uint64_t* errors) {
    __shared__ unsigned own[SHARED_BINS];
    const auto add = [=](size_t bin, unsigned count) {
        if (count_bytes == 4)
            atomicAdd(static_cast<unsigned*>(counts) + bin, count);
        else
            add_to(static_cast<uint64_t*>(counts) + bin, count);
    };
    unsigned outside = 0;
    take_turn();
    if (bins > SHARED_BINS) {
        for_each_element(x, len, [&](Bin bin) { bin < bins ? add(bin, 1) : void(outside++); });
    } else {
        for (unsigned bin = threadIdx.x; bin < bins; bin += HISTOGRAM_THREADS)
            own[bin] = 0;
        __syncthreads();
        for_each_element(x, len,
                         [&](Bin bin) { bin < bins ? atomicAdd(&own[bin], 1u) : outside++; });
        __syncthreads();
        for (unsigned bin = threadIdx.x; bin < bins; bin += HISTOGRAM_THREADS)
            if (own[bin] != 0)
                add(bin, own[bin]);
    }
    if (outside != 0)
        add_to(errors, outside);
}
