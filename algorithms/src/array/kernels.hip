// Operations on each element of an array.
#include "piece.h"

template <class Element, class Change>
__device__ __forceinline__ void update_piece(const Element* x, Element* y, Element value,
                                             Change change) {
    const auto apply = [=](Element x, Element y) { return change(value, x, y); };
    store_aligned(y, map(load(x), load_aligned(y), apply));
}

// On the host this stays out of the loop over a block's threads, which keeps that loop simple.
#ifdef ANYDEVICE_HOST
#define OUT_OF_LINE __noinline__
#else
#define OUT_OF_LINE __forceinline__
#endif

// Does what `update` does, for any block.
template <class Element, class Change>
__device__ OUT_OF_LINE void update_with_bounds(const Element* x, Element* y, size_t len,
                                               Scalar<Element> scalar, Change change) {
    constexpr int size = Piece<Element>::size;
    const unsigned lead = misalignment(y);
    take_turn();
    const Element value = scalar.get();
    for (size_t start = global_thread() * size; start < lead + len;
         start += global_threads() * size) {
        // For a first piece that begins before y, this wraps around.
        const size_t first = start - lead;
        if (start >= lead && first + size <= len) {
            update_piece(x + first, y + first, value, change);
        } else {
            for (size_t i = first; i != first + size; i++)
                if (i < len)
                    y[i] = change(value, x[i], y[i]);
        }
    }
}

// Sets y[i] to change(scalar, x[i], y[i]). A thread takes one aligned piece of y.
template <class Element, class Change>
__device__ __forceinline__ void update(const Element* x, Element* y, size_t len,
                                       Scalar<Element> scalar, Change change) {
#ifdef ANYDEVICE_HOST
    // Nearly every block has one whole piece for each thread. A CPU gains from skipping the bounds
    // there, while nvcc would merge the two paths' stores into narrower ones.
    constexpr size_t size = Piece<Element>::size, block = ARRAY_THREADS * size;
    const size_t lead = misalignment(y), start = blockIdx.x * block, end = lead + len;
    const size_t first = start - lead + threadIdx.x * size;
    if ((start >= lead) & (start + block <= end) & (gridDim.x * block >= end))
        return update_piece(x + first, y + first, scalar.get(), change);
#endif
    update_with_bounds(x, y, len, scalar, change);
}

// A test of where the scalar is would cost a small call 3%, so each place has its own kernel.
template <bool IsGiven, class Element>
__device__ __forceinline__ Scalar<Element> known(Scalar<Element> scalar) {
    return {IsGiven ? nullptr : scalar.address, scalar.bits};
}

template <class Element, bool IsGiven>
__global__ __launch_bounds__(ARRAY_THREADS) void fill(Element* y, size_t len,
                                                      Scalar<Element> value) {
    update(y, y, len, known<IsGiven>(value), [](Element value, Element, Element) { return value; });
}

template <class Element, bool IsGiven>
__global__ __launch_bounds__(ARRAY_THREADS) void scale(Element* y, size_t len,
                                                       Scalar<Element> factor) {
    update(y, y, len, known<IsGiven>(factor),
           [](Element factor, Element, Element y) { return times(factor, y); });
}

template <class Element, bool IsGiven>
__global__ __launch_bounds__(ARRAY_THREADS) void axpy(Element* y, size_t len,
                                                      Scalar<Element> factor, const Element* x) {
    update(x, y, len, known<IsGiven>(factor),
           [](Element factor, Element x, Element y) { return plus(times(factor, x), y); });
}

// The addresses of a table are such a progression.
template <class Element>
__global__ __launch_bounds__(ARRAY_THREADS) void progression(Element* y, size_t len, Element first,
                                                             Element step) {
    take_turn();
    for (size_t i = global_thread(); i < len; i += global_threads())
        y[i] = plus(first, times(step, Element(i)));
}
