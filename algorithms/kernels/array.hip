// Operations on each element of an array.
#include "piece.h"

// Sets y[i] to change(x[i], y[i]). A thread takes one aligned piece of y.
template <class Change>
__device__ __forceinline__ void update(const Element* x, Element* y, size_t len, Change change) {
    constexpr int size = Piece<Element>::size;
    const unsigned lead = misalignment(y);
    take_turn();
    for (size_t start = global_thread() * size; start < lead + len;
         start += global_threads() * size) {
        // For a first piece that begins before y, this wraps around.
        const size_t first = start - lead;
        if (start >= lead && first + size <= len) {
            store_aligned(y + first, map(load(x + first), load_aligned(y + first), change));
        } else {
            for (size_t i = first; i != first + size; i++)
                if (i < len)
                    y[i] = change(x[i], y[i]);
        }
    }
}

#define KERNEL extern "C" __global__ __launch_bounds__(ARRAY_THREADS) void

KERNEL fill(Element* y, size_t len, Element value) {
    update(y, y, len, [=](Element, Element) { return value; });
}

KERNEL scale(Element* y, size_t len, Element factor) {
    update(y, y, len, [=](Element, Element y) { return times(factor, y); });
}

KERNEL axpy(Element* y, size_t len, Element factor, const Element* x) {
    update(x, y, len, [=](Element x, Element y) { return plus(times(factor, x), y); });
}

// The addresses of a table are such a progression.
KERNEL progression(Element* y, size_t len, Element first, Element step) {
    take_turn();
    for (size_t i = global_thread(); i < len; i += global_threads())
        y[i] = plus(first, times(step, Element(i)));
}
