// Arrays of integers whose size is known only when a kernel runs, and passes in any order.
#pragma once
#include "piece.h"

// A negative integer comes out above its type's greatest, where the launchers' limits exclude it.
__device__ __forceinline__ uint64_t load_integer(const void* array, unsigned bytes, size_t i) {
    return bytes == 4   ? static_cast<const uint32_t*>(array)[i]
           : bytes == 8 ? static_cast<const uint64_t*>(array)[i]
                        : static_cast<const uint8_t*>(array)[i];
}

__device__ __forceinline__ void store_integer(void* array, unsigned bytes, size_t i,
                                              uint64_t value) {
    if (bytes == 4)
        static_cast<uint32_t*>(array)[i] = value;
    else if (bytes == 8)
        static_cast<uint64_t*>(array)[i] = value;
    else
        static_cast<uint8_t*>(array)[i] = value;
}

__device__ __forceinline__ void add_to(uint64_t* counter, uint64_t count) {
    atomicAdd(reinterpret_cast<unsigned long long*>(counter), (unsigned long long)count);
}

// Calls visit(x[i]) once for each element, in some thread of the grid.
template <class T, class Visit>
__device__ __forceinline__ void for_each_element(const T* x, size_t len, Visit visit) {
    constexpr unsigned size = Piece<T>::size;
    const size_t lead = (size - misalignment(x)) % size, head = lead < len ? lead : len;
    const size_t pieces = (len - head) / size, step = global_threads();
    const auto visit_all = [&](const Piece<T>& piece) {
#pragma unroll
        for (unsigned i = 0; i < size; i++)
            visit(piece.at[i]);
    };
    for (size_t i = global_thread(); i < pieces; i += 2 * step) {
        // Both loads are in flight before either is used.
        const bool has_second = i + step < pieces;
        const Piece<T> first = load_aligned(x + head + i * size),
                       second = load_aligned(x + head + (has_second ? i + step : i) * size);
        visit_all(first);
        if (has_second)
            visit_all(second);
    }
    if (const size_t i = global_thread(); i < len - pieces * size)
        visit(x[i < head ? i : i + pieces * size]);
}
