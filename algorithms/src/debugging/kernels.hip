// Comparisons, the search for values that are not finite, and the checksum.
// The results' layouts are those of mod.rs.
#include "reduce.h"

constexpr uint64_t nowhere = ~uint64_t(0);

__device__ __forceinline__ uint64_t earlier(uint64_t a, uint64_t b) { return a < b ? a : b; }

enum class Measure : unsigned { absolute, relative, ulps };

// An error is a count of ULPs or the bits of a double, both of which order as integers do.
// Among floats, the error `nowhere` stands for NaN against a number. Among integers it is the count
// of steps between the ends of a 64-bit type.
template <class Element>
struct Compare {
    static constexpr bool is_float = std::is_floating_point_v<Element>;
    struct State {
        uint64_t count, first;
        Best worst;
    };
    Measure measure;
    uint64_t tolerance;

    static __device__ bool is_nan_error(uint64_t error) { return is_float && error == nowhere; }

    __device__ __forceinline__ uint64_t error(Element found, Element expected) const {
        if (found == expected || (found != found && expected != expected))
            return 0;
        if (found != found || expected != expected)
            return nowhere;
        // Counted from -0 up or from +0 down, two floats of unlike sign would be one step too far.
        const uint64_t a = rank_of(found), b = rank_of(expected);
        const bool spans_zero = is_float && (a ^ b) >> (8 * sizeof(Element) - 1);
        const uint64_t steps = (a < b ? b - a : a - b) - spans_zero;
        if (measure == Measure::ulps)
            return steps;
        double distance = is_float ? fabs(double(found) - double(expected)) : double(steps);
        if (measure == Measure::relative) {
            double magnitude = fabs(double(expected));
            // Two doubles whose difference overflows are so large that halving them is exact.
            if (is_float && sizeof(Element) == 8 && distance == double(INFINITY)) {
                distance = fabs(0.5 * double(found) - 0.5 * double(expected));
                magnitude *= 0.5;
            }
            distance /= magnitude;
        }
        return distance == distance ? bit_cast<uint64_t>(distance)
                                    : bit_cast<uint64_t>(double(INFINITY));
    }

    static __device__ State identity() { return {0, nowhere, {}}; }

    __device__ __forceinline__ State add(State state, Element x, Element y, size_t index) const {
        const uint64_t size = error(x, y);
        const bool is_beyond = size > tolerance || is_nan_error(size);
        return is_beyond ? State{state.count + 1, earlier(state.first, index),
                                 state.worst.or_later(size, index)}
                         : state;
    }

    static __device__ State combine(State a, State b) {
        return {a.count + b.count, earlier(a.first, b.first), Best::better(a.worst, b.worst)};
    }
};

template <class Element>
__global__ __launch_bounds__(reduce_threads,
                             1) void compare(const Element* x, size_t len, void* scratch,
                                             typename Compare<Element>::State* result,
                                             const Element* y, Measure measure,
                                             uint64_t tolerance) {
    reduce(Compare<Element>{measure, tolerance}, x, y, len, scratch,
           [=](typename Compare<Element>::State state) {
               if (measure == Measure::ulps && !Compare<Element>::is_nan_error(state.worst.rank))
                   state.worst.rank = bit_cast<uint64_t>(double(state.worst.rank));
               *result = state;
           });
}

struct Census {
    struct State {
        uint64_t nans, infinities, first;
    };
    static __device__ State identity() { return {0, 0, nowhere}; }
    template <class Element>
    static __device__ State add(State state, Element x, Element, size_t index) {
        return x - x == 0 ? state : combine(state, {x != x, x == x, index});
    }
    static __device__ State combine(State a, State b) {
        return {a.nans + b.nans, a.infinities + b.infinities, earlier(a.first, b.first)};
    }
};

template <class Element>
__global__ __launch_bounds__(reduce_threads, 1) void find_non_finite(const Element* x, size_t len,
                                                                     void* scratch,
                                                                     Census::State* result) {
    reduce(Census{}, x, x, len, scratch, [=](Census::State state) { *result = state; });
}

struct Checksum {
    using State = uint64_t;
    static __device__ State identity() { return 0; }
    // The finaliser of SplitMix64 scrambles the bits, which the index has offset.
    template <class Element>
    static __device__ State add(State state, Element x, Element, size_t index) {
        uint64_t mixed =
            bit_cast<Unsigned<Element>>(canonical(x)) + (index + 1) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        return state + (mixed ^ mixed >> 31);
    }
    static __device__ State combine(State a, State b) { return a + b; }
};

template <class Element>
__global__ __launch_bounds__(reduce_threads, 1) void checksum(const Element* x, size_t len,
                                                              void* scratch, uint64_t* result) {
    reduce(Checksum{}, x, x, len, scratch, [=](uint64_t state) { *result = state; });
}
