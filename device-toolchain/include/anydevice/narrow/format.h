// The two 16-bit floating-point formats: conversions and arithmetic on their bits.
#pragma once

#include <hip/hip_runtime.h>

#define ANYDEVICE_NARROW __host__ __device__ inline

namespace anydevice::internal::narrow {

using Bits = unsigned short;

// These are named like the endings of the vendors' conversions.
enum Rounding { rn, rz, rd, ru };

template <class To, class From>
ANYDEVICE_NARROW To reinterpret(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
}

// Replaces the value at `address` by `change` of it, atomically, and returns the old value. It
// works on the aligned 32 bits around the value, as every GPU can.
template <class T, class Change>
__device__ T update(T* address, Change change) {
    using Own = std::conditional_t<sizeof(T) == 2, Bits, unsigned>;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) % 4, shift = 8 * offset;
    unsigned* const word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
    for (unsigned seen = *static_cast<volatile unsigned*>(word);;) {
        const Own old = Own(seen >> shift),
                  flipped = old ^ reinterpret<Own>(change(reinterpret<T>(old)));
        const unsigned found = atomicCAS(word, seen, seen ^ unsigned(flipped) << shift);
        if (found == seen)
            return reinterpret<T>(old);
        seen = found;
    }
}

// Defines `result` by one instruction of an NVIDIA GPU, and returns it.
#define ANYDEVICE_RETURN_PTX(Type, kind, instruction, ...)                                         \
    {                                                                                              \
        Type result;                                                                               \
        asm(instruction : kind(result) : __VA_ARGS__);                                             \
        return result;                                                                             \
    }

// A format with `Fraction` bits after the point: 10 for half, and 7 for bfloat16.
template <int Fraction>
struct Format {
    static constexpr bool is_half = Fraction == 10;
    static constexpr int bias = (1 << (14 - Fraction)) - 1;
    static constexpr Bits sign = 0x8000, nan = 0x7fff, infinity = (2 * bias + 1) << Fraction;

    // Rounds `magnitude` times two to the power of `exponent`.
    static ANYDEVICE_NARROW Bits round(bool is_negative, uint64_t magnitude, int exponent,
                                       Rounding mode) {
        const Bits zero = is_negative ? sign : 0;
        if (magnitude == 0)
            return zero;
        for (int step = 32; step > 0; step /= 2)
            if (magnitude >> (64 - step) == 0)
                magnitude <<= step, exponent -= step;
        // The exponent's field would be `field` if the result were normal.
        const int field = exponent + 63 + bias,
                  dropped = 63 - Fraction + (field < 1 ? 1 - field : 0);
        const bool is_outward = mode == (is_negative ? rd : ru);
        if (field > 2 * bias)
            return zero | (mode == rn || is_outward ? infinity : infinity - 1);
        if (dropped > 64)
            return zero | is_outward;
        const uint64_t kept = magnitude >> (dropped - 1) >> 1, rest = magnitude << (64 - dropped);
        const bool goes_up = mode == rn ? (rest | (kept & 1)) > 1ull << 63 : is_outward && rest;
        // The leading bit and a carry both add to the exponent's field.
        return zero | Bits(((field < 1 ? 0 : field - 1) << Fraction) + kept + goes_up);
    }

    // Rounds a number of any arithmetic type, once.
    template <class T>
    static ANYDEVICE_NARROW Bits from(T x, Rounding mode = rn) {
        if constexpr (std::is_same_v<T, float>) {
            if (mode == rn) {
#if __CUDA_ARCH__ >= 800
                if constexpr (!is_half)
                    ANYDEVICE_RETURN_PTX(Bits, "=h", "cvt.rn.bf16.f32 %0, %1;", "f"(x))
#endif
#ifdef __CUDA_ARCH__
                if constexpr (is_half)
                    ANYDEVICE_RETURN_PTX(Bits, "=h", "cvt.rn.f16.f32 %0, %1;", "f"(x))
#elif defined(ANYDEVICE_AMD)
                if constexpr (is_half)
                    return reinterpret<Bits>(_Float16(x));
#endif
                if constexpr (!is_half) {
                    const unsigned bits = reinterpret<unsigned>(x);
                    return x != x ? nan : Bits((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
                }
            }
        }
        if constexpr (std::is_integral_v<T>) {
            const bool is_negative = x <= 0 && x != 0;
            return round(is_negative, is_negative ? 0 - uint64_t(x) : uint64_t(x), 0, mode);
        } else {
            const uint64_t bits = reinterpret<uint64_t>(double(x)), one = 1ull << 52;
            const int field = bits >> 52 & 0x7ff;
            if (field == 0x7ff)
                return bits % one ? nan : Bits(bits >> 48 & sign) | infinity;
            return round(bits >> 63, bits % one + (field ? one : 0), field - 1075, mode);
        }
    }

    static ANYDEVICE_NARROW float widen(Bits x) {
        if constexpr (!is_half) {
            return reinterpret<float>(unsigned(x) << 16);
        } else {
#ifdef __CUDA_ARCH__
            ANYDEVICE_RETURN_PTX(float, "=f", "cvt.f32.f16 %0, %1;", "h"(x))
#elif defined(ANYDEVICE_AMD)
            return reinterpret<_Float16>(x);
#else
            const unsigned size = x & ~sign, rebias = size >= infinity ? 224 : 112;
            const float value =
                size < 0x400 ? size * 0x1p-24f : reinterpret<float>((size << 13) + (rebias << 23));
            return x & sign ? -value : value;
#endif
        }
    }

    // Rounds to an integer type, and saturates. NaN gives what NVIDIA's GPUs give.
    template <class T>
    static ANYDEVICE_NARROW T to_integer(Bits bits, Rounding mode) {
        using Limits = std::numeric_limits<T>;
        const float x = widen(bits);
        const float whole = mode == rn   ? rintf(x)
                            : mode == rz ? truncf(x)
                            : mode == rd ? floorf(x)
                                         : ceilf(x);
        if (x != x)
            return sizeof(T) == 8 ? T(1ull << 63) : 0;
        if (whole >= float(Limits::max()))
            return Limits::max();
        return whole <= float(Limits::min()) ? Limits::min() : T(whole);
    }

    // A float has over twice the digits, so rounding to it first changes no result of + - * /.
#if __CUDA_ARCH__ >= 530
#define ANYDEVICE_ARITHMETIC(name, op)                                                             \
    static ANYDEVICE_NARROW Bits name(Bits a, Bits b) {                                            \
        if constexpr (is_half)                                                                     \
            ANYDEVICE_RETURN_PTX(Bits, "=h", #name ".rn.f16 %0, %1, %2;", "h"(a), "h"(b))          \
        else                                                                                       \
            return from(widen(a) op widen(b));                                                     \
    }
#else
#define ANYDEVICE_ARITHMETIC(name, op)                                                             \
    static ANYDEVICE_NARROW Bits name(Bits a, Bits b) { return from(widen(a) op widen(b)); }
#endif
    ANYDEVICE_ARITHMETIC(add, +)
    ANYDEVICE_ARITHMETIC(sub, -)
    ANYDEVICE_ARITHMETIC(mul, *)
#undef ANYDEVICE_ARITHMETIC
    static ANYDEVICE_NARROW Bits div(Bits a, Bits b) { return from(widen(a) / widen(b)); }

    static ANYDEVICE_NARROW Bits fma(Bits a, Bits b, Bits c) {
#if __CUDA_ARCH__ >= 530
        if constexpr (is_half)
            ANYDEVICE_RETURN_PTX(Bits, "=h", "fma.rn.f16 %0, %1, %2, %3;", "h"(a), "h"(b), "h"(c))
#endif
#if __CUDA_ARCH__ >= 800
        if constexpr (!is_half)
            ANYDEVICE_RETURN_PTX(Bits, "=h", "fma.rn.bf16 %0, %1, %2, %3;", "h"(a), "h"(b), "h"(c))
#endif
        // The product is exact. An inexact sum is made odd, so that it cannot pass for a tie.
        const double product = double(widen(a)) * widen(b), addend = widen(c),
                     sum = product + addend;
        const double part = sum - product, error = (product - (sum - part)) + (addend - part);
        uint64_t bits = reinterpret<uint64_t>(sum);
        if ((error < 0 || error > 0) && bits % 2 == 0)
            bits += (error < 0) == (sum < 0) ? 1 : -1;
        return from(reinterpret<double>(bits));
    }

    // The greater or the lesser of two numbers. NaN loses, and -0 is below +0.
    static ANYDEVICE_NARROW Bits extreme(bool is_max, Bits a, Bits b) {
        const float x = widen(a), y = widen(b);
        if (x == y)
            return is_max ? a & b : a | b;
        return x != x || (is_max ? y > x : y < x) ? b : a;
    }

    // Adds to one value or to a pair. `plus_value` does so where the GPU has no such instruction.
    template <class T, class Add>
    static __device__ T add_atomically(T* address, T value, Add plus_value) {
#define ANYDEVICE_ATOM(Own, kind, type)                                                            \
    {                                                                                              \
        Own old;                                                                                   \
        asm volatile("atom.add.noftz." type " %0, [%1], %2;"                                       \
                     : "=" kind(old)                                                               \
                     : "l"(address), kind(reinterpret<Own>(value))                                 \
                     : "memory");                                                                  \
        return reinterpret<T>(old);                                                                \
    }
#if __CUDA_ARCH__ >= 700
        if constexpr (is_half && sizeof(T) == 2)
            ANYDEVICE_ATOM(Bits, "h", "f16")
        else if constexpr (is_half)
            ANYDEVICE_ATOM(unsigned, "r", "f16x2")
        else
#endif
            return update(address, plus_value);
#undef ANYDEVICE_ATOM
    }
};

} // namespace anydevice::internal::narrow

#undef ANYDEVICE_RETURN_PTX
