// The device library. Each kernel runs in one block, and writes a row of results for each feature.
#include <anydevice/random.h>
#include <anydevice/reduce.h>
#include <anydevice/scan.h>

using namespace anydevice;

#define PUT(value) (out[own] = (value), out += Threads)

// x -> scale x + shift. Composing these is associative, but not commutative.
struct Affine {
    unsigned scale, shift, count;
};

struct Compose {
    __device__ Affine operator()(Affine a, Affine b) const {
        return {a.scale * b.scale, a.shift * b.scale + b.shift, a.count + b.count};
    }
};

template <int Threads>
__device__ void collect(const float* values, double* out) {
    const unsigned own = threadIdx.x + blockDim.x * threadIdx.y;
    const float value = values[own];
    PUT(thread_reduce<7>(values + own / 8 * 8));
    PUT(warp_reduce(value));
    PUT(own / 8 % 2 ? warp_reduce<8>(value) : 0);
    const float first = warp_reduce_to_first<16>(value);
    PUT(own % 16 == 0 ? first : 0);
    PUT(block_reduce<Threads>(value));
    PUT(block_reduce<Threads>(-value));
    PUT(block_reduce<Threads>(double(value), Max{}));
    PUT(warp_reduce(own == 40 ? NAN : own % 2 ? 0.0f : -0.0f, Min{}));
    PUT(block_reduce<Threads>(int8_t(own)));
    PUT(warp_inclusive_scan(value));
    PUT(warp_exclusive_scan<4>(value, 3));
    PUT(block_inclusive_scan<Threads>(value));
    PUT(block_exclusive_scan<Threads>(value, 3));
    PUT(block_exclusive_scan<Threads>(Affine{2 * own + 3, own, 1}, {1, 9, 0}, Compose{}).shift);
}

extern "C" __global__ void collect_32(const float* values, double* out) {
    collect<32>(values, out);
}
extern "C" __global__ void collect_224(const float* values, double* out) {
    collect<224>(values, out);
}
// The bound keeps it within the registers that so many threads can have.
extern "C" __launch_bounds__(1024) __global__ void collect_1024(const float* values, double* out) {
    collect<1024>(values, out);
}

// Each case is a counter of four words and a key of two.
extern "C" __global__ void philox(const unsigned* cases, unsigned* out) {
    const unsigned* const own = cases + 6 * threadIdx.x;
    const uint4 words =
        philox4x32_10(make_uint4(own[0], own[1], own[2], own[3]), make_uint2(own[4], own[5]));
    out += 4 * threadIdx.x;
    out[0] = words.x, out[1] = words.y, out[2] = words.z, out[3] = words.w;
}

extern "C" __global__ void variates(uint64_t seed, uint64_t stream, uint64_t offset, double* out) {
    const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
    Philox random(seed, stream + own, offset + own % 4);
    out += 6 * own;
    out[0] = random.next();
    out[1] = random.uniform<float>();
    out[2] = random.uniform<double>();
    out[3] = random.normal<float>();
    out[4] = random.normal<double>();
    out[5] = random.offset() - offset;
}
