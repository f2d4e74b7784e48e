// The parts of Thrust, CUB and libcu++ that kernels have. nvcc takes the libraries themselves.
// clang-format off
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cuda/functional>
#include <cuda/std/array>
#include <cuda/std/tuple>
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>

using namespace cub;

// The digits of one number after those of another. This is not commutative.
struct Digits {
    unsigned value, scale;

    Digits() = default;
    __device__ Digits(unsigned value, unsigned scale) : value(value), scale(scale) {}
    __device__ Digits(const Digits& other) : value(other.value), scale(other.scale) {}
    Digits& operator=(const Digits&) = default;
};
struct Join {
    __device__ Digits operator()(Digits a, Digits b) const { return {a.value * b.scale + b.value, a.scale * b.scale}; }
};

struct Running {
    unsigned sum;
    __device__ unsigned operator()(unsigned total) { return (sum += total) - total; }
};

__device__ thrust::tuple<int, double> halves(int x) { return thrust::make_tuple(x / 2, x / 2.0); }

// A block has 18 by 4 threads, so its last warp is not full.
extern "C" __global__ void primitives(unsigned* out) {
    const unsigned own = threadIdx.x + 18 * threadIdx.y, x = own * own % 37;
    const Digits digit(x, 3);
    const auto put = [&](unsigned value) { out[own] = value, out += 72, __syncthreads(); };
    const auto put_first = [&](unsigned value, unsigned width) { put(own % width == 0 ? value : 0); };

    using Reduce = cub::BlockReduce<unsigned, 18, cub::BLOCK_REDUCE_RAKING, 4>;
    __shared__ Reduce::TempStorage reduce;
    unsigned pair[2] = {x, own};
    put_first(Reduce(reduce).Sum(x), 72);
    put_first(Reduce(reduce).Sum(x, 41), 72);
    put_first(Reduce(reduce).Reduce(pair, thrust::maximum<unsigned>()), 72);
    put_first(BlockReduce<Digits, 18, BLOCK_REDUCE_WARP_REDUCTIONS, 4>().Reduce(digit, Join()).value, 72);
    put_first(BlockReduce<KeyValuePair<int, unsigned>, 18, BLOCK_REDUCE_WARP_REDUCTIONS, 4>().Reduce({int(own), x}, ArgMax()).key, 72);

    using Scan = cub::BlockScan<unsigned, 18, cub::BLOCK_SCAN_RAKING, 4>;
    __shared__ Scan::TempStorage scan;
    unsigned result, total;
    Digits digits;
    Scan(scan).InclusiveSum(x, result), put(result);
    Scan(scan).ExclusiveSum(x, result, total), put(result), put(total);
    BlockScan<Digits, 18, BLOCK_SCAN_WARP_SCANS, 4>().ExclusiveScan(digit, digits, Digits(5, 3), Join()), put(digits.value);
    Scan(scan).ExclusiveSum(pair, pair), put(pair[1]);
    pair[0] = x, pair[1] = 1;
    Scan(scan).InclusiveScan(pair, pair, thrust::plus<unsigned>(), total), put(pair[0] + 10000 * total);
    Running running{7};
    Scan(scan).ExclusiveSum(x, result, running), put(result);
    pair[0] = 1, pair[1] = x;
    Scan(scan).InclusiveSum(pair, pair, running), put(pair[1]);
    // Each class has shared memory of its own, so no barrier is needed between these two.
    total = Reduce().Sum(x);
    Scan().InclusiveSum(1u, result), put(own == 0 ? total : result);

    __shared__ unsigned tile[144];
    pair[0] = own, pair[1] = 100 + own;
    BlockStore<unsigned, 18, 2, BLOCK_STORE_STRIPED, 4>().Store(tile, pair), __syncthreads();
    BlockLoad<unsigned, 18, 2, BLOCK_LOAD_TRANSPOSE, 4>().Load(tile, pair, 101, 7u), put(pair[0] + 1000 * pair[1]);

    __shared__ WarpReduce<Digits, 8>::TempStorage warp_reduce[9];
    __shared__ WarpScan<unsigned, 8>::TempStorage warp_scan[9];
    put_first(WarpReduce<Digits, 8>(warp_reduce[own / 8]).Reduce(digit, Join(), 5).value, 8);
    WarpScan<unsigned, 8> lanes(warp_scan[own / 8]);
    lanes.ExclusiveSum(x, result, total), put(result + 1000 * total);
    lanes.InclusiveScan(x, result, cuda::minimum<>()), put(result);
    const cuda::std::array<unsigned, 2> sources = {3, 4};
    put(lanes.Broadcast(x, cuda::std::get<0>(sources)));
    // The standard library may put the last element first.
    const cuda::std::tuple<int, int> ordered(1, 2);
    assert(&cuda::std::get<0>(ordered) < &cuda::std::get<1>(ordered));

    const auto [whole, exact] = halves(x);
    long tied;
    float rounded;
    thrust::tie(tied, rounded) = halves(x + 2);
    auto changed = halves(x);
    changed = thrust::make_tuple(thrust::get<0>(changed), 9.0);
    put(whole + 100 * unsigned(2 * exact) + 10000 * tied);
    put((changed < halves(x)) + 2 * (changed == halves(x)) + 4 * thrust::make_pair(rounded, 2).second);
    static_assert(sizeof(thrust::tuple<char, double, char>) == 24 && THRUST_VERSION >= 200000);
    static_assert(thrust::tuple_size<decltype(changed)>::value == 2);
    static_assert(std::is_same_v<thrust::tuple_element<1, decltype(changed)>::type, double>);
}
