// CUB's scan, selection, histogram, segmented sum and sorts, with scratch that is allocated once.
#include <cstdint>
#include <cub/cub.cuh>

namespace {

// A sort of 2^27 keys of 8 bytes needs a copy of them.
constexpr size_t work_bytes = size_t(3) << 29;
void* work;

} // namespace

extern "C" {

int peer_sorts_start() { return cudaMalloc(&work, work_bytes); }

int peer_sorts_end() { return cudaFree(work); }

// src/sorts.rs names the kinds, and says what the arrays and `extent` are for each.
int peer_sorts(cudaStream_t stream, int kind, const void* x, const void* second, void* y,
               void* second_result, int len, int extent) {
    size_t bytes = work_bytes;
    const auto doubles = static_cast<const double*>(x);
    const auto words = static_cast<const uint32_t*>(x), more = static_cast<const uint32_t*>(second);
    switch (kind) {
    case 0:
        return cub::DeviceScan::InclusiveSum(work, bytes, doubles, (double*)y, len, stream);
    case 1:
        return cub::DeviceSelect::Flagged(work, bytes, doubles, (const uint8_t*)second, (double*)y,
                                          (uint64_t*)second_result, len, stream);
    case 2:
        return cub::DeviceHistogram::HistogramEven(work, bytes, words, (uint32_t*)y, extent + 1, 0u,
                                                   uint32_t(extent), len, stream);
    case 3:
        return cub::DeviceSegmentedReduce::Sum(work, bytes, doubles, (double*)y, extent, more,
                                               more + 1, stream);
    case 4:
        return cub::DeviceRadixSort::SortKeys(work, bytes, doubles, (double*)y, len, 0, 64, stream);
    default:
        return cub::DeviceRadixSort::SortPairs(work, bytes, words, (uint32_t*)y, more,
                                               (uint32_t*)second_result, len, 0, extent, stream);
    }
}
}
