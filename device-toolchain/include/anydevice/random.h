// Random numbers from Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw.
//
// Users' results depend on which words become which variates, so that must never change.
#pragma once
#include <hip/hip_runtime.h>

namespace anydevice {

// The four random words that belong to a counter and a key.
__device__ __forceinline__ uint4 philox4x32_10(uint4 counter, uint2 key) {
#pragma unroll
    for (int step = 0; step < 10; step++) {
        const uint64_t low = uint64_t(counter.x) * 0xd2511f53u,
                       high = uint64_t(counter.z) * 0xcd9e8d57u;
        counter = make_uint4(unsigned(high >> 32) ^ counter.y ^ key.x, unsigned(high),
                             unsigned(low >> 32) ^ counter.w ^ key.y, unsigned(low));
        key = make_uint2(key.x + 0x9e3779b9u, key.y + 0xbb67ae85u);
    }
    return counter;
}

// A sequence of random words. Each pair of a seed and a stream has a sequence of its own.
class Philox {
  public:
    // Starts `offset` words into the sequence.
    __device__ __forceinline__ Philox(uint64_t seed, uint64_t stream, uint64_t offset = 0)
        : seed_(seed), stream_(stream), offset_(offset) {
        if (offset % 4 != 0)
            generate();
    }

    // The offset of the next word, from which a later kernel can go on.
    __device__ __forceinline__ uint64_t offset() const { return offset_; }

    // The next word.
    __device__ __forceinline__ uint32_t next() {
        if (offset_ % 4 == 0)
            generate();
        const unsigned index = offset_++ % 4;
        // An indexed array would not stay in a GPU's registers.
        return index == 0 ? words_.x : index == 1 ? words_.y : index == 2 ? words_.z : words_.w;
    }

    // A number between 0 and 1 that is neither. A float takes one word, and a double two.
    template <class Real>
    __device__ __forceinline__ Real uniform() {
        static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                      "a variate is a float or a double");
        // Every step is exact, so contraction cannot change the result.
        if constexpr (std::is_same_v<Real, float>) {
            return float(next() >> 8 | 1) * 0x1p-24f;
        } else {
            const uint64_t high = next(), low = next();
            return double((high << 32 | low) >> 11 | 1) * 0x1p-53;
        }
    }

    // A normal variate of mean 0 and variance 1, from two uniform ones by the Box-Muller transform.
    template <class Real>
    __device__ __forceinline__ Real normal() {
        const Real u = uniform<Real>(), v = uniform<Real>();
        if constexpr (std::is_same_v<Real, float>)
            return ::sqrtf(-2 * ::logf(u)) * ::cosf(6.2831853f * v);
        else
            return ::sqrt(-2 * ::log(u)) * ::cos(6.283185307179586 * v);
    }

  private:
    __device__ __forceinline__ void generate() {
        const uint64_t index = offset_ / 4;
        words_ = philox4x32_10(make_uint4(unsigned(index), unsigned(index >> 32), unsigned(stream_),
                                          unsigned(stream_ >> 32)),
                               make_uint2(unsigned(seed_), unsigned(seed_ >> 32)));
    }

    uint64_t seed_, stream_, offset_;
    uint4 words_{};
};

} // namespace anydevice
