// Prefix sums, minima and maxima.
#include "chain.h"
#include "keys.h"

// x may be y. Each thread combines its run from left to right, and what is before the run comes
// last.
template <class Operator>
__global__ BOUNDS(TILE_THREADS, 5) void scan(Board* board, bool is_first_of_two,
                                             const typename Operator::Element* x,
                                             typename Operator::Element* y, size_t len,
                                             Operator combine, bool is_exclusive) {
    using T = typename Operator::Element;
    __shared__ Tile<T> tile;
    const Chain chain(board, is_first_of_two);
    const size_t start = size_t(chain.tile) * tile_len;
    const T identity = combine.identity();
    tile.load(x + start, len - start);
    T own = tile.fold_run(combine, [=](T x) { return combine.encode(x); }), total;
    const T before_run = scan_threads(own, identity, combine, total);
    if (is_first_of_two)
        return chain.store_total(total);
    const T before = combine(chain.look_back(total, identity, combine), before_run);

    own = identity;
#pragma unroll
    for (unsigned first = 0; first < TILE_ITEMS; first += tile.size) {
        Piece<T> piece = load_aligned(tile.own_run() + first);
#pragma unroll
        for (T& element : piece.at) {
            const T next = combine(own, combine.encode(element));
            element = combine.decode(combine(before, is_exclusive ? own : next));
            own = next;
        }
        store_aligned(tile.own_run() + first, piece);
    }
    tile.store(y + start, len - start);
}
