// Philox4x32-10 with cuRAND's state, and its subsequences of 2^66 words.
#pragma once
#include <anydevice/random.h>

namespace anydevice::internal {

struct PhiloxWords {
    // `words` always belongs to `counter`, and `index` tells which of them comes next.
    unsigned counter[4], words[4], key[2], index;

    __device__ __forceinline__ void seed(uint64_t seed) {
        *this = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}, 0};
        advance(0, 0);
    }

    __device__ __forceinline__ unsigned next() {
        // An indexed array would not stay in a GPU's registers.
        const unsigned x = words[0], y = words[1], z = words[2], w = words[3];
        const unsigned word = index == 0 ? x : index == 1 ? y : index == 2 ? z : w;
        index = (index + 1) % 4;
        if (index == 0)
            advance(1, 0);
        return word;
    }

    __device__ __forceinline__ void skip(uint64_t count) {
        const unsigned sum = index + count % 4;
        index = sum % 4;
        advance(count / 4 + sum / 4, 0);
    }

    __device__ __forceinline__ void skip_subsequences(uint64_t count) { advance(0, count); }

  private:
    // Adds a number of 128 bits to the counter.
    __device__ void advance(uint64_t low, uint64_t high) {
        const uint64_t sum = (uint64_t(counter[1]) << 32 | counter[0]) + low;
        high += (uint64_t(counter[3]) << 32 | counter[2]) + (sum < low);
        const uint4 at =
            make_uint4(unsigned(sum), unsigned(sum >> 32), unsigned(high), unsigned(high >> 32));
        const uint4 made = philox4x32_10(at, make_uint2(key[0], key[1]));
        *this = {
            {at.x, at.y, at.z, at.w}, {made.x, made.y, made.z, made.w}, {key[0], key[1]}, index};
    }
};

} // namespace anydevice::internal
