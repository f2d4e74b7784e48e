// The exact sum. accumulator.rs gives the layout of its result.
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

// A block's integer. Each of 32 lanes has a copy, so that a warp's additions never collide. A digit
// is added as two halves to two words, which have room for the carries of EXACT_BLOCK_ELEMENTS.
struct Columns {
    Piece<int> halves[limb_count][2][32 / Piece<int>::size];
    static_assert(EXACT_BLOCK_ELEMENTS / 32 <= 1 << 14);

    __device__ __forceinline__ void clear() {
        constexpr unsigned row = 32 / Piece<int>::size;
        for (unsigned i = threadIdx.x; i < limb_count * 2 * row; i += reduce_threads)
            halves[i / row / 2][i / row % 2][i % row] = {};
    }

    __device__ __forceinline__ void deposit(double value) {
        for_digits(value, [&](unsigned limb, unsigned part, bool is_negative) {
            const unsigned lane = threadIdx.x % 32;
            const int parts[] = {int(part & 0xffff), int(part >> 16)};
#pragma unroll
            for (int half = 0; half < 2; half++)
                atomicAdd(&halves[limb][half][lane / 4].at[lane % 4],
                          is_negative ? -parts[half] : parts[half]);
        });
    }

    __device__ __forceinline__ int64_t total(unsigned limb) const {
        int64_t sums[2] = {};
#pragma unroll
        for (unsigned i = 0; i < 16; i++) {
            // Neighbouring limbs start at different lanes, and so read different banks.
            const Piece<int> four = halves[limb][i / 8][(limb + i) % 8];
            sums[i / 8] += int64_t(four.at[0]) + four.at[1] + four.at[2] + four.at[3];
        }
        return sums[0] + sums[1] * 0x10000;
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

// Where a sum goes.
struct Outlet {
    void* result;
    Form form;
    bool combines;
};

// Writes a sum, of which each of the first `limb_count` threads has one limb. Only those call it.
__device__ __forceinline__ void finish(Limb limb, Outlet outlet) {
    __shared__ Limb limbs[limb_count];
    // A byte for each limb, which is 1 unless that is zero.
    __shared__ union {
        uint8_t bytes[72];
        uint64_t words[9];
    } is_used;
    const auto [result, form, combines] = outlet;
    ExactSum* const whole = static_cast<ExactSum*>(result);
    const int own = threadIdx.x;
    const bool extends = combines && form == Form::exact_sum;
    if (extends) {
        limb += own < digits ? whole->digit[own] : 0;
    } else if (combines) {
        const double earlier =
            form == Form::single ? *static_cast<float*>(result) : *static_cast<double*>(result);
        for_digits(earlier, [&](int at, Limb part, bool is_negative) {
            limb += at != own ? 0 : is_negative ? -part : part;
        });
    }
    limbs[own] = own < digits ? limb : 0;
    is_used.bytes[own] = limb != 0;
    if (own == 0)
        is_used.bytes[limb_count] = 0;
    if (!last_barrier(own == 0))
        return;
    // Unknown flags are kept, as `+` on the host keeps them, so that the sum still reads as NaN.
    unsigned specials = !extends ? 0 : whole->layout == 0 ? whole->specials : 1;
    const uint64_t flags = is_used.words[digits / 8] >> digits % 8 * 8;
    specials |= (flags | flags >> 7 | flags >> 14) & 7;
    Span used{digits, 0};
#pragma unroll
    for (int i = 0; i <= digits / 8; i++) {
        const uint64_t word = i < digits / 8 ? is_used.words[i] : uint32_t(is_used.words[i]);
        // A limb carries into the next, and the one after that then holds only the sign.
        if (word != 0)
            used = {min(used.lowest, 8 * i + int(__ffsll((long long)word)) / 8),
                    min(8 * i + 9 - __clzll(word) / 8, digits - 1)};
    }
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

// Adds up x. A grid of one block writes the result. In a larger grid each block writes a row of
// limbs, or if it `shares_row`, adds to the first row, which starts as zeros.
template <class Element>
__global__ __launch_bounds__(reduce_threads, 2) void exact_add(const Element* x, size_t len,
                                                               Limb* rows, bool shares_row,
                                                               Outlet outlet) {
    __shared__ Columns columns;
    columns.clear();
    __syncthreads();
    double terms[2] = {};
    // Knuth's two-sum gives what the addition to `term` has rounded away.
    const auto add = [](double& term, double value) {
        const double sum = term + value, taken = sum - term;
        value = (term - (sum - taken)) + (value - taken);
        term = sum;
        return value;
    };
    for_own_elements(x, x, len, [&](Element element, Element, size_t) {
        double value = element;
        // Below 2^960, no number of values overflows a double. One double holds most sums of
        // floats.
        if (sizeof(Element) == 4) {
            if ((bit_cast<Unsigned<Element>>(element) >> 23 & 0xff) != 0xff &&
                (value = add(terms[0], value)) != 0)
                value = add(terms[1], value);
        } else if ((bit_cast<uint64_t>(value) >> 52 & 0x7ff) < 1023 + 960) {
            value = add(terms[1], add(terms[0], value));
        }
        if (value != 0)
            columns.deposit(value);
    });
#pragma unroll
    for (double term : terms)
        columns.deposit(term);
    const unsigned own = threadIdx.x;
    if (!last_barrier(own < limb_count))
        return;
    const int64_t total = columns.total(own);
    if (gridDim.x == 1)
        return finish(total, outlet);
    if (!shares_row) {
        rows[blockIdx.x * limb_count + own] = total;
        return;
    }
    // What lies beyond 2^40 moves on to the next limb, so that no number of blocks overflows one.
    const int64_t upper = total / (int64_t(1) << 40), lower = total % (int64_t(1) << 40);
    if (lower != 0)
        atomicAdd(&rows[own], Limb(lower));
    if (upper != 0)
        atomicAdd(&rows[own + 1], Limb(upper) << 8);
}

// Writes the sum of `count` rows of limbs. Its one block has up to EXACT_FOLDERS threads for each
// limb, of which each adds up to EXACT_FOLDED_ROWS rows.
__global__ void exact_finish(const Limb* rows, unsigned count, Outlet outlet) {
    __shared__ Limb sums[EXACT_FOLDERS * limb_count];
    const unsigned own = threadIdx.x;
    Limb sum = 0;
    take_turn();
#pragma unroll
    for (unsigned i = 0; i < EXACT_FOLDED_ROWS; i++)
        sum += own + i * blockDim.x < count * limb_count ? rows[own + i * blockDim.x] : 0;
    sums[own] = sum;
    if (!last_barrier(own < limb_count))
        return;
#pragma unroll
    for (unsigned i = 1; i < EXACT_FOLDERS; i++)
        sum += i * limb_count < blockDim.x ? sums[i * limb_count + own] : 0;
    finish(sum, outlet);
}
