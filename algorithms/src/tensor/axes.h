// Finds an element's place in up to three tensors from one number. axes.rs fills these in.
#pragma once
#include "piece.h"

struct Axis {
    size_t len, strides[3];
};

struct Offsets {
    size_t in[3];

    // Moves along `axis` by the lowest digit of `index`, and gives the other digits.
    __device__ __forceinline__ size_t take(const Axis& axis, size_t index) {
        const size_t rest = index < axis.len ? 0 : index / axis.len;
#pragma unroll
        for (int i = 0; i < 3; i++)
            in[i] += (index - rest * axis.len) * axis.strides[i];
        return rest;
    }
};

// The first axis changes fastest.
struct Axes {
    size_t rank;
    Axis axes[9];

    __device__ __forceinline__ Offsets locate(size_t index) const {
        Offsets offsets{};
#pragma unroll 1
        for (unsigned i = 0; i < rank; i++)
            index = offsets.take(axes[i], index);
        return offsets;
    }
};
