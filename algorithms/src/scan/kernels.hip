// Prefix sums, minima and maxima, in one pass.
#include "chain.h"
#include "keys.h"

// x may be y. Each thread combines its run from left to right, and what is before the run comes
// last.
template <class Operator>
__global__ __launch_bounds__(TILE_THREADS) void scan(const typename Operator::Element* x,
                                                     typename Operator::Element* y, size_t len,
                                                     Operator combine, bool is_exclusive,
                                                     Chain* chain) {
    using T = typename Operator::Element;
    __shared__ Tile<T> tile;
    __shared__ T before_tile;
    take_turn();
    const unsigned number = draw_ticket(reinterpret_cast<unsigned*>(chain));
    const size_t start = size_t(number) * tile_len;
    const T identity = combine.identity();
    tile.load(x + start, len - start, identity, [=](T x) { return combine.encode(x); });

    T *const run = tile.own_run(), own = identity, total;
#pragma unroll
    for (unsigned i = 0; i < TILE_ITEMS; i++) {
        const T next = combine(own, run[i]);
        run[i] = is_exclusive ? own : next;
        own = next;
    }
    const T before_run = scan_threads(own, identity, combine, total);
    if (threadIdx.x < 32) {
        const T before = look_back(chain, number, total, identity, combine);
        if (threadIdx.x == 0)
            before_tile = before;
    }
    __syncthreads();
    const T before = combine(before_tile, before_run);
#pragma unroll
    for (unsigned i = 0; i < TILE_ITEMS; i++)
        run[i] = combine(before, run[i]);
    __syncthreads();

    const unsigned size = len - start < tile_len ? len - start : tile_len;
#pragma unroll
    for (unsigned row = 0, i = threadIdx.x; row < TILE_ITEMS; row++, i += TILE_THREADS)
        if (i < size)
            y[start + i] = combine.decode(tile.at(i));
}
