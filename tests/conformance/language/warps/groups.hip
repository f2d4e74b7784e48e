// Cooperative groups. The kernel runs in two blocks of 8 by 4 by 2 threads, and writes a row of 128
// results for each feature.
#include <hip/hip_cooperative_groups.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

#define PUT(value) (out[own] = (value), out += 128)

struct Triple {
    unsigned x, y, z;
};

// The value of the thread at the other end of the group, through shared memory.
__device__ unsigned mirror(cg::thread_group group, unsigned* shared, unsigned value) {
    shared[group.thread_rank()] = value;
    group.sync();
    value = shared[group.size() - 1 - group.thread_rank()];
    cg::sync(group);
    return value;
}

__device__ unsigned digits(dim3 size) { return 100 * size.x + 10 * size.y + size.z; }

extern "C" __global__ void groups(uint64_t* out) {
    __shared__ unsigned shared[64];
    const cg::thread_block block = cg::this_thread_block();
    const unsigned own = cg::this_grid().thread_rank(), rank = block.thread_rank();
    PUT(cg::this_grid().size() + 1000 * cg::this_grid().block_rank());
    PUT(rank + 1000 * block.size());
    PUT(digits(block.thread_index()));
    PUT(digits(block.group_index()) + 1000 * digits(block.group_dim()));
    PUT(mirror(block, shared, own));

    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const auto tile = cg::tiled_partition<8>(warp);
    static_assert(decltype(tile)::size() == 8);
    int are_equal;
    PUT(10 * warp.meta_group_size() + warp.meta_group_rank());
    PUT(100 * tile.meta_group_size() + 10 * tile.meta_group_rank() + tile.thread_rank());
    PUT(mirror(tile, shared + rank / 8 * 8, own));
    block.sync();
    PUT(mirror(cg::tiled_partition(block, 4), shared + rank / 4 * 4, own));
    PUT(tile.shfl(own, 3));
    PUT(tile.shfl_up(double(own), 2));
    PUT(tile.shfl_down(Triple{0, 1, own}, 3).z);
    PUT(warp.shfl_xor(own, 17));
    PUT(tile.any(own == 42) + 2 * tile.all(own > 42));
    PUT(tile.ballot(own % 3 == 0));
    PUT(tile.match_any(own % 3));
    PUT(tile.match_all(own / 12, are_equal));
    PUT(own / 8 % 2 ? cg::reduce(tile, own, cg::plus<unsigned>()) : 0);
    PUT(cg::reduce(warp, float(own), cg::greater<float>()));
    PUT(cg::reduce(warp, int(own), cg::less<int>()));
    PUT(cg::reduce(tile, own, cg::bit_and<unsigned>()) +
        1000 * cg::reduce(tile, own, cg::bit_or<unsigned>()));
    PUT(cg::reduce(tile, own * own, cg::bit_xor<unsigned>()));
    PUT(cg::reduce(tile, uint64_t(own + 1), [](uint64_t a, uint64_t b) { return a * b; }));
    PUT(cg::inclusive_scan(tile, own));
    PUT(cg::exclusive_scan(warp, own));

    const cg::coalesced_group third = cg::labeled_partition(warp, int(own % 3));
    PUT(100 * third.size() + third.thread_rank());
    PUT(third.shfl(own, 2));
    PUT(third.ballot(own % 2));
    PUT(cg::reduce(third, own, cg::plus<unsigned>()));
    PUT(cg::inclusive_scan(third, own));
    PUT(cg::tiled_partition(third, 4).shfl(own, 0));
    PUT(cg::binary_partition(tile, own % 8 < 3).size());

    // However the lanes are grouped, their leaders count each of them once.
    __shared__ unsigned count;
    if (rank == 0)
        count = 0;
    block.sync();
    if (rank % 5 == 0) {
        const cg::coalesced_group active = cg::coalesced_threads();
        if (active.thread_rank() == 0)
            atomicAdd(&count, active.size());
    }
    block.sync();
    PUT(count + 100 * cg::this_thread().size());
}
