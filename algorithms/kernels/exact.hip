// The exact sum. src/exact.rs gives the layout of its result.
//
// Each thread keeps its sum as a few doubles, by additions that lose nothing. The rare part that
// does not fit those goes to an integer that is wide enough for any sum of doubles.
#include "reduce.h"

// The integer counts units of 2^-1074 in 32-bit digits. Each has a 64-bit limb, so that carries
// can wait. Three more limbs count NaN, +inf and -inf.
constexpr int digits = 68, limb_count = digits + 3;
using Limb = unsigned long long;

struct ExactSum {
    uint32_t layout, specials, digit[digits];
};

enum class Form : unsigned { exact_sum, single, twice };

__device__ __forceinline__ void deposit(Limb* limbs, double value) {
    const uint64_t bits = bit_cast<uint64_t>(value), fraction = bits << 12 >> 12;
    const unsigned exponent = bits >> 52 & 0x7ff, is_negative = bits >> 63;
    if (exponent == 0x7ff) {
        atomicAdd(&limbs[digits + (fraction ? 0 : 1 + is_negative)], 1);
        return;
    }
    const uint64_t magnitude = exponent ? fraction | uint64_t(1) << 52 : fraction;
    const unsigned position = exponent ? exponent - 1 : 0;
    uint64_t part = uint32_t(magnitude << position % 32), rest = magnitude >> (32 - position % 32);
#pragma unroll 1
    for (Limb* limb = limbs + position / 32; part | rest; limb++, part = uint32_t(rest), rest >>= 32)
        atomicAdd(limb, is_negative ? -part : part);
}

struct Exact {
    struct State {
        double terms[sizeof(Element) == 8 ? 3 : 2];
    };
    Limb* limbs;

    static __device__ State identity() { return {}; }

    __device__ __forceinline__ State absorb(State state, double value) const {
#pragma unroll
        for (double& term : state.terms) {
            // Knuth's two-sum leaves in `value` what the addition rounded away.
            const double sum = term + value, taken = sum - term;
            value = (term - (sum - taken)) + (value - taken);
            term = sum;
        }
        if (value != 0)
            deposit(limbs, value);
        return state;
    }

    __device__ __forceinline__ State add(State state, Element x, Element, size_t) const {
        // Below 2^960, no number of values overflows a double.
        if ((bit_cast<uint64_t>(double(x)) >> 52 & 0x7ff) < 1023 + 960)
            return absorb(state, x);
        deposit(limbs, x);
        return state;
    }

    __device__ __forceinline__ State combine(State state, State other) const {
#pragma unroll
        for (double term : other.terms)
            state = absorb(state, term);
        return state;
    }
};

// Leaves one digit in each limb, of the sum or of its negative. Says whether that is below zero.
__device__ __forceinline__ bool carry(Limb* limbs, bool negates) {
    int64_t carried = 0;
    for (int i = 0; i < digits; i++) {
        carried += int64_t(negates ? -limbs[i] : limbs[i]);
        limbs[i] = uint32_t(carried);
        carried >>= 32;
    }
    return limbs[digits - 1] >> 31;
}

// The nearest `T`, and the even one of two.
template <class T>
__device__ __forceinline__ T nearest(Limb* limbs, bool is_negative, unsigned specials) {
    using Limits = std::numeric_limits<T>;
    if (specials)
        return specials == 2 ? Limits::infinity() : specials == 4 ? -Limits::infinity() : Limits::quiet_NaN();
    carry(limbs, is_negative);
    int top = digits - 1;
    while (top > 0 && limbs[top] == 0)
        top--;
    const auto bit = [=](int at) { return at < 0 ? 0 : limbs[at / 32] >> at % 32 & 1; };
    const int length = 32 * top + 64 - __clzll(limbs[top]), least = sizeof(T) == 8 ? 0 : 1074 - 149;
    const int last = length - Limits::digits > least ? length - Limits::digits : least;
    uint64_t bits = 0;
    for (int at = length - 1; at >= last; at--)
        bits = 2 * bits + bit(at);
    if (bit(last - 1)) {
        uint64_t below = limbs[(last - 1) / 32] & ((Limb(1) << (last - 1) % 32) - 1);
        for (int i = 0; i < (last - 1) / 32; i++)
            below |= limbs[i];
        bits += below != 0 || bits % 2 != 0;
    }
    // The leading bit, and a carry out of it, add to the exponent.
    bits += uint64_t(last - least) << (Limits::digits - 1);
    const uint64_t infinite = bit_cast<Unsigned<T>>(Limits::infinity());
    const T magnitude = bit_cast<T>(Unsigned<T>(bits < infinite ? bits : infinite));
    return is_negative ? -magnitude : magnitude;
}

__device__ __forceinline__ void finish(Limb* limbs, void* result, Form form, bool combines) {
    ExactSum* const whole = static_cast<ExactSum*>(result);
    if (combines && form != Form::exact_sum)
        deposit(limbs, form == Form::single ? *static_cast<float*>(result) : *static_cast<double*>(result));
    unsigned specials = (limbs[digits] != 0) | (limbs[digits + 1] != 0) << 1 | (limbs[digits + 2] != 0) << 2;
    if (combines && form == Form::exact_sum) {
        specials |= whole->layout == 0 ? whole->specials : 1;
        for (int i = 0; i < digits; i++)
            limbs[i] += whole->digit[i];
    }
    const bool is_negative = carry(limbs, false);
    if (form == Form::single) {
        *static_cast<float*>(result) = nearest<float>(limbs, is_negative, specials);
    } else if (form == Form::twice) {
        *static_cast<double*>(result) = nearest<double>(limbs, is_negative, specials);
    } else {
        whole->layout = 0;
        whole->specials = specials;
        for (int i = 0; i < digits; i++)
            whole->digit[i] = limbs[i];
    }
}

// `shared_limbs` start as zeros, and carry what the blocks have deposited to the second launch.
// They are null if there is only one launch.
extern "C" __global__ __launch_bounds__(REDUCE_THREADS) void exact_sum(
    const Element* x, size_t len, void* scratch, Limb* shared_limbs, void* result, Form form, bool combines) {
    __shared__ Limb limbs[limb_count];
    const unsigned own = threadIdx.x;
    await_predecessor();
    if (own < limb_count)
        limbs[own] = gridDim.x == 1 && shared_limbs ? shared_limbs[own] : 0;
    __syncthreads();
    reduce(Exact{limbs}, x, x, len, scratch, [&](Exact::State state) {
#pragma unroll
        for (double term : state.terms)
            deposit(limbs, term);
    });
    __syncthreads();
    if (gridDim.x == 1) {
        if (own == 0)
            finish(limbs, result, form, combines);
    } else if (own < limb_count && limbs[own] != 0) {
        // A limb's upper half moves on to the next, so that no number of blocks overflows one.
        const bool splits = own < digits - 1;
        atomicAdd(&shared_limbs[own], splits ? uint32_t(limbs[own]) : limbs[own]);
        if (splits)
            atomicAdd(&shared_limbs[own + 1], Limb(int64_t(limbs[own]) >> 32));
    }
}
