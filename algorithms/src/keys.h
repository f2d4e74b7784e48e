// Elements as unsigned integers that order as they do. One kernel then serves all types of a size.
#pragma once
#include "piece.h"

// keys.rs fills this in.
struct Ranking {
    // What turns bits into a rank: `flip` for all, and `negative_flip` too for those with a sign.
    uint64_t flip, negative_flip;
    // A magnitude above `infinity` is NaN, whose rank is `nan`.
    uint64_t infinity, nan;
    // The bits of a rank that count.
    uint64_t mask;

    template <class Bits>
    static constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);

    template <class Bits>
    __device__ __forceinline__ Bits rank(Bits bits) const {
        const Bits flipped = bits ^ Bits(flip) ^ (bits & sign<Bits> ? Bits(negative_flip) : 0);
        return (Bits(bits & ~sign<Bits>) > Bits(infinity) ? Bits(nan) : flipped) & Bits(mask);
    }

    // The element that has this rank, where all bits count. NaN becomes the canonical one.
    template <class Bits>
    __device__ __forceinline__ Bits element(Bits rank) const {
        if (negative_flip != 0 && rank == Bits(nan))
            return Bits(infinity | infinity >> 1);
        const Bits bits = rank ^ Bits(flip);
        return bits ^ (bits & sign<Bits> ? Bits(negative_flip) : 0);
    }
};

// The operators of scans and segments. A kernel combines encoded elements, and decodes its results.

template <class T>
struct Adding {
    using Element = T;
    Ranking unused;

    __device__ __forceinline__ T identity() const { return 0; }
    __device__ __forceinline__ T encode(T x) const { return x; }
    __device__ __forceinline__ T decode(T sum) const { return canonical(sum); }
    __device__ __forceinline__ T operator()(T a, T b) const { return plus(a, b); }
};

// The ranking decides whether this is the minimum or the maximum.
template <class Bits>
struct Highest {
    using Element = Bits;
    Ranking ranking;

    // The rank of an infinity, or of an integer type's limit.
    __device__ __forceinline__ Bits identity() const {
        return Bits(~(Ranking::sign<Bits> | ranking.infinity));
    }
    __device__ __forceinline__ Bits encode(Bits x) const { return ranking.rank(x); }
    __device__ __forceinline__ Bits decode(Bits rank) const { return ranking.element(rank); }
    __device__ __forceinline__ Bits operator()(Bits a, Bits b) const { return a < b ? b : a; }
};
