// `BlockLoad` and `BlockStore` of CUB and hipCUB. Each thread moves its own items directly, so only
// the striped algorithm differs from the others.
#pragma once
#include <anydevice/detail/lanes.h>

namespace anydevice::internal {

template <int Threads, int Items, bool IsStriped>
struct Tile {
    struct TempStorage {};

    __device__ __forceinline__ Tile() {}
    __device__ __forceinline__ Tile(TempStorage&) {}

    // Calls `move` with each of the thread's items and its place, if that is below `count`.
    template <class Move>
    __device__ __forceinline__ static void for_each_item(int count, Move move) {
        const int rank = rank_in_block();
#pragma unroll
        for (int item = 0; item < Items; ++item) {
            const int place = IsStriped ? item * Threads + rank : rank * Items + item;
            if (place < count)
                move(item, place);
        }
    }
};

namespace cub_names {

enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT,
    BLOCK_LOAD_STRIPED,
    BLOCK_LOAD_VECTORIZE,
    BLOCK_LOAD_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
};
enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT,
    BLOCK_STORE_STRIPED,
    BLOCK_STORE_VECTORIZE,
    BLOCK_STORE_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED,
};

template <class T, int X, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockLoad : Tile<X * Y * Z, Items, Algorithm == BLOCK_LOAD_STRIPED> {
    using Tile<X * Y * Z, Items, Algorithm == BLOCK_LOAD_STRIPED>::Tile;

    template <class From>
    __device__ __forceinline__ void Load(From from, T (&items)[Items],
                                         int count = X * Y * Z * Items) {
        this->for_each_item(count, [&](int item, int place) { items[item] = from[place]; });
    }

    template <class From, class Rest>
    __device__ __forceinline__ void Load(From from, T (&items)[Items], int count, Rest rest) {
#pragma unroll
        for (T& item : items)
            item = rest;
        Load(from, items, count);
    }
};

template <class T, int X, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockStore : Tile<X * Y * Z, Items, Algorithm == BLOCK_STORE_STRIPED> {
    using Tile<X * Y * Z, Items, Algorithm == BLOCK_STORE_STRIPED>::Tile;

    template <class To>
    __device__ __forceinline__ void Store(To to, T (&items)[Items], int count = X * Y * Z * Items) {
        this->for_each_item(count, [&](int item, int place) { to[place] = items[item]; });
    }
};

} // namespace cub_names
} // namespace anydevice::internal
