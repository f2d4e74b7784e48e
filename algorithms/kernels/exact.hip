// The exact sum. src/exact.rs gives the layout of its result.
//
// Each thread keeps its sum as two doubles, by additions that lose nothing. The rare part that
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

// Calls add(limb, part, is_negative) for each digit of `value`.
template <class Add>
__device__ __forceinline__ void for_digits(double value, Add add) {
    const uint64_t bits = bit_cast<uint64_t>(value), fraction = bits << 12 >> 12;
    const unsigned exponent = bits >> 52 & 0x7ff, is_negative = bits >> 63;
    if (exponent == 0x7ff)
        return add(digits + (fraction ? 0 : 1 + is_negative), 1, false);
    const uint64_t magnitude = exponent ? fraction | uint64_t(1) << 52 : fraction;
    const unsigned position = exponent ? exponent - 1 : 0;
    const uint64_t rest = magnitude >> (32 - position % 32);
    const uint32_t parts[3] = {uint32_t(magnitude << position % 32), uint32_t(rest),
                               uint32_t(rest >> 32)};
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (parts[i] != 0)
            add(position / 32 + i, parts[i], is_negative);
}

// A block's integer. Each of 32 lanes has a copy, so that a warp's additions never collide, and a
// limb is two words, since GPUs add only those at once in shared memory.
struct Columns {
    unsigned low[limb_count][32], high[limb_count][32];

    __device__ __forceinline__ void deposit(double value) {
        for_digits(value, [&](unsigned limb, unsigned part, bool is_negative) {
            const unsigned lane = threadIdx.x % 32, addend = is_negative ? -part : part;
            const bool carries = atomicAdd(&low[limb][lane], addend) + addend < addend;
            if (carries != is_negative)
                atomicAdd(&high[limb][lane], carries ? 1u : ~0u);
        });
    }

    // Upper words move on to the next limb, so that no number of blocks overflows one.
    __device__ __forceinline__ Limb total(unsigned limb) const {
        Limb sum = 0;
#pragma unroll 8
        for (unsigned i = 0; i < 32; i++) {
            const unsigned lane = (limb + i) % 32;
            sum += low[limb][lane];
            if (limb >= digits)
                sum += high[limb][lane];
            else if (limb > 0)
                sum += int(high[limb - 1][lane]);
        }
        return sum;
    }
};

// A range of limbs, outside which all are zero.
struct Span {
    int lowest, highest;
};

// Leaves one digit in each limb of `within`: of the sum, or of its negative. Gives their range.
__device__ __forceinline__ Span carry(Limb* limbs, Span within, bool negates) {
    Span span{digits, 0};
    int64_t carried = 0;
#pragma unroll 1
    for (int i = within.lowest; i <= within.highest; i++) {
        carried += int64_t(negates ? -limbs[i] : limbs[i]);
        limbs[i] = uint32_t(carried);
        if (uint32_t(carried) != 0)
            span = {span.lowest < i ? span.lowest : i, i};
        carried >>= 32;
    }
    return span;
}

// The `T` that is nearest to a magnitude, and the even one of two.
template <class T>
__device__ __forceinline__ T nearest(const Limb* limbs, Span span) {
    constexpr int precision = std::numeric_limits<T>::digits,
                  least = sizeof(T) == 8 ? 0 : 1074 - 149;
    const int length = 32 * span.highest + 64 - __clzll(limbs[span.highest]);
    const int last = length - precision > least ? length - precision : least;
    // The kept bits and the one below them. Past the digits, the limbs of the specials are zero.
    const int half = last > 0 ? last - 1 : 0, at = half / 32, shift = half % 32;
    const uint64_t window = (limbs[at] >> shift) | (limbs[at + 1] | limbs[at + 2] << 32)
                                                       << (32 - shift);
    const bool has_more = span.lowest < at || uint32_t(limbs[at] << (32 - shift)) != 0;
    uint64_t bits =
        last > 0 ? window / 2 + (window % 2 != 0 && (has_more || window % 4 == 3)) : window;
    // The leading bit, and a carry out of it, add to the exponent.
    bits += uint64_t(last - least) << (precision - 1);
    const uint64_t infinite = bit_cast<Unsigned<T>>(std::numeric_limits<T>::infinity());
    return bit_cast<T>(Unsigned<T>(bits < infinite ? bits : infinite));
}

template <class T>
__device__ __forceinline__ void write_rounded(const Limb* limbs, Span span, bool is_negative,
                                              unsigned specials, void* result) {
    using Limits = std::numeric_limits<T>;
    const T magnitude = specials ? Limits::infinity() : nearest<T>(limbs, span);
    const T sum = (specials ? specials == 4 : is_negative) ? -magnitude : magnitude;
    *static_cast<T*>(result) = specials % 2 != 0 || specials == 6 ? Limits::quiet_NaN() : sum;
}

// Adds x to `limbs`, which start as zeros.
extern "C" __global__ __launch_bounds__(REDUCE_THREADS) void exact_add(const Element* x, size_t len,
                                                                       Limb* limbs) {
    __shared__ Columns columns;
    for (unsigned i = threadIdx.x; i < 32 * limb_count; i += REDUCE_THREADS)
        columns.low[i / 32][i % 32] = columns.high[i / 32][i % 32] = 0;
    __syncthreads();
    double terms[2] = {};
    for_own_elements(x, x, len, [&](double value, Element, size_t) {
        // Below 2^960, no number of values overflows a double.
        if ((bit_cast<uint64_t>(value) >> 52 & 0x7ff) < 1023 + 960) {
#pragma unroll
            for (double& term : terms) {
                // Knuth's two-sum leaves in `value` what the addition rounded away.
                const double sum = term + value, taken = sum - term;
                value = (term - (sum - taken)) + (value - taken);
                term = sum;
            }
        }
        if (value != 0)
            columns.deposit(value);
    });
#pragma unroll
    for (double term : terms)
        columns.deposit(term);
    if (last_barrier(threadIdx.x < limb_count))
        if (const Limb total = columns.total(threadIdx.x))
            atomicAdd(&limbs[threadIdx.x], total);
}

// Writes the sum in `totals` as the result. It needs one block, with a thread for each limb.
extern "C" __global__ void exact_finish(const Limb* totals, void* result, Form form,
                                        bool combines) {
    __shared__ Limb limbs[limb_count];
    __shared__ Span used;
    __shared__ unsigned specials;
    ExactSum* const whole = static_cast<ExactSum*>(result);
    const int own = threadIdx.x;
    if (own == 0) {
        used = {digits, 0};
        specials = 0;
    }
    __syncthreads();
    take_turn();
    Limb limb = totals[own];
    if (combines && form == Form::exact_sum) {
        // Unknown flags are kept, as `+` on the host keeps them, so that the sum still reads as
        // NaN.
        if (own < digits)
            limb += whole->digit[own];
        else
            atomicOr(&specials, whole->layout == 0 ? whole->specials : 1u);
    } else if (combines) {
        const double earlier =
            form == Form::single ? *static_cast<float*>(result) : *static_cast<double*>(result);
        for_digits(earlier, [&](int at, Limb part, bool is_negative) {
            limb += at != own ? 0 : is_negative ? -part : part;
        });
    }
    limbs[own] = own < digits ? limb : 0;
    if (limb != 0 && own >= digits) {
        atomicOr(&specials, 1u << (own - digits));
    } else if (limb != 0) {
        // A limb carries into the next, and the one after that then holds only the sign.
        atomicMin(&used.lowest, own);
        atomicMax(&used.highest, own + 2 < digits ? own + 2 : digits - 1);
    }
    __syncthreads();
    if (own != 0)
        return;
    Span span = carry(limbs, used, false);
    const bool is_negative = limbs[used.highest] >> 31;
    if (form == Form::exact_sum) {
        whole->layout = 0;
        whole->specials = specials;
        for (int i = 0; i < digits; i++)
            whole->digit[i] = i > used.highest && is_negative ? ~0u : uint32_t(limbs[i]);
        return;
    }
    if (is_negative)
        span = carry(limbs, used, true);
    if (form == Form::single)
        write_rounded<float>(limbs, span, is_negative, specials, result);
    else
        write_rounded<double>(limbs, span, is_negative, specials, result);
}
