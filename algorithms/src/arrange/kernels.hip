// Moves elements of any size, each as `words` words, and makes sequences.
#include "indices.h"

// Calls visit(element, word) for each word of `count` elements.
template <class Visit>
__device__ __forceinline__ void for_each_word(size_t count, size_t words, Visit visit) {
    for (size_t i = global_thread(); i < count * words; i += global_threads()) {
        const size_t element = words == 1 ? i : i / words;
        visit(element, i - element * words);
    }
}

// An index of `limit` or more is an error. With no indices, this is a copy.
template <class Word>
__global__ __launch_bounds__(ARRANGE_THREADS) void take(const Word* x, Word* y, size_t len,
                                                        size_t words, const void* indices,
                                                        unsigned index_bytes, size_t limit,
                                                        uint64_t* errors) {
    take_turn();
    for_each_word(len, words, [=](size_t i, size_t word) {
        const uint64_t index = indices ? load_integer(indices, index_bytes, i) : i;
        y[i * words + word] = index < limit ? x[index * words + word] : 0;
        if (index >= limit && word == 0)
            add_to(errors, 1);
    });
}

// x may be y.
template <class Word>
__global__ __launch_bounds__(ARRANGE_THREADS) void reverse(const Word* x, Word* y, size_t len,
                                                           size_t words) {
    take_turn();
    for_each_word(len - len / 2, words, [=](size_t i, size_t word) {
        const size_t near = i * words + word, far = (len - 1 - i) * words + word;
        const Word first = x[near], last = x[far];
        y[near] = last;
        y[far] = first;
    });
}

template <class T>
__global__ __launch_bounds__(ARRANGE_THREADS) void sequence(T* y, size_t len, Scalar<T> first,
                                                            Scalar<T> step) {
    take_turn();
    const T start = first.get(), stride = step.get();
    for (size_t i = global_thread(); i < len; i += global_threads())
        y[i] = canonical(plus(start, times(stride, T(i))));
}
