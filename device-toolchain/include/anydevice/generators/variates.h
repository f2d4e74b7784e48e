// The states and distributions that <curand_kernel.h> and <hiprand/hiprand_kernel.h> give names to.
//
// Each takes the words from its generator that cuRAND takes, so that a program's results carry
// over.
#pragma once
#include <anydevice/generators/mrg32k3a.h>
#include <anydevice/generators/philox.h>
#include <anydevice/generators/xorwow.h>

namespace anydevice::internal {

// Normal variates come in pairs. This tells what the second one of the last pair is, if it is
// unused.
enum class Spare : int { None, Normal, LogNormal };

// A generator with its spare variates, in cuRAND's layout.
template <class Generator>
struct RandomState : Generator {
    Spare float_kind, double_kind;
    float float_spare;
    double double_spare;
};

template <class Generator>
__device__ __forceinline__ void start(RandomState<Generator>& state, uint64_t seed,
                                      uint64_t subsequence, uint64_t offset) {
    // The state is usually in global memory, and the skips are faster in registers.
    Generator generator;
    generator.seed(seed);
    generator.skip_subsequences(subsequence);
    generator.skip(offset);
    state = {generator, Spare::None, Spare::None, 0, 0};
}

// A number above 0 and at most 1. A float takes one word, and a double two, except from MRG32k3a.
template <class Real, class Generator>
__device__ __forceinline__ Real uniform(RandomState<Generator>& state) {
    if constexpr (std::is_same_v<Generator, Mrg32k3a>) {
        return Real(state.draw() * 2.3283065498378288e-10);
    } else if constexpr (std::is_same_v<Real, float>) {
        return float(state.next()) * 0x1p-32f + 0x1p-33f;
    } else {
        const uint64_t low = state.next(), high = state.next();
        return double(low ^ high << 21) * 0x1p-53 + 0x1p-54;
    }
}

// A double that is asked for alone, for which cuRAND takes only one word from Philox.
template <class Generator>
__device__ __forceinline__ double lone_uniform(RandomState<Generator>& state) {
    if constexpr (std::is_same_v<Generator, PhiloxWords>)
        return (state.next() + 1.0) * 0x1p-32;
    else
        return internal::uniform<double>(state);
}

template <class Real>
struct TwoVariates {
    Real first, second;
};

// Two normal variates by the Box-Muller transform, or the exponentials of two with these moments.
template <class Real, Spare Kind, class State>
__device__ TwoVariates<Real> two_normals(State& state, Real mean, Real deviation) {
    const Real radius = std::sqrt(-2 * std::log(internal::uniform<Real>(state)));
    Real sine, cosine;
    if constexpr (std::is_same_v<Real, float>)
        ::sincospif(2 * internal::uniform<Real>(state), &sine, &cosine);
    else
        ::sincospi(2 * internal::uniform<Real>(state), &sine, &cosine);
    if constexpr (Kind == Spare::Normal)
        return {radius * sine, radius * cosine};
    else
        return {std::exp(mean + deviation * (radius * sine)),
                std::exp(mean + deviation * (radius * cosine))};
}

// As in cuRAND, a spare log-normal variate has the parameters of the call that made it.
template <Spare Kind, class State, class Real>
__device__ __forceinline__ Real one_normal(State& state, Spare& kind, Real& spare, Real mean,
                                           Real deviation) {
    if (kind == Kind) {
        kind = Spare::None;
        return spare;
    }
    const TwoVariates<Real> two = internal::two_normals<Real, Kind>(state, mean, deviation);
    kind = Kind;
    spare = two.second;
    return two.first;
}

// A normal or log-normal `Result`, which is `Real` or a vector of two or four.
template <class Result, class Real, Spare Kind, class State>
__device__ __forceinline__ Result normals(State& state, Real mean = 0, Real deviation = 1) {
    if constexpr (std::is_same_v<Result, float>) {
        return internal::one_normal<Kind>(state, state.float_kind, state.float_spare, mean,
                                          deviation);
    } else if constexpr (std::is_same_v<Result, double>) {
        return internal::one_normal<Kind>(state, state.double_kind, state.double_spare, mean,
                                          deviation);
    } else if constexpr (sizeof(Result) == 2 * sizeof(Real)) {
        const TwoVariates<Real> a = internal::two_normals<Real, Kind>(state, mean, deviation);
        return {a.first, a.second};
    } else {
        const TwoVariates<Real> a = internal::two_normals<Real, Kind>(state, mean, deviation),
                                b = internal::two_normals<Real, Kind>(state, mean, deviation);
        return {a.first, a.second, b.first, b.second};
    }
}

// A vector of two or four uniform variates, or of words.
template <class Vector, class Part, class State>
__device__ __forceinline__ Vector uniforms(State& state) {
    Part parts[sizeof(Vector) / sizeof(Part)];
    for (Part& part : parts)
        if constexpr (std::is_same_v<Part, unsigned>)
            part = state.next();
        else
            part = internal::uniform<Part>(state);
    if constexpr (sizeof(Vector) == 2 * sizeof(Part))
        return {parts[0], parts[1]};
    else
        return {parts[0], parts[1], parts[2], parts[3]};
}

// Hörmann's transformed rejection with a squeeze, which needs a mean of at least 10.
template <class State>
__device__ unsigned poisson_by_rejection(State& state, double mean) {
    const double b = 0.931 + 2.53 * ::sqrt(mean), a = 0.02483 * b - 0.059;
    while (true) {
        const double u = internal::uniform<double>(state) - 0.5,
                     v = internal::uniform<double>(state);
        const double edge = 0.5 - ::fabs(u), count = ::floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2))
            return unsigned(count);
        if (count < 0 || (edge < 0.013 && v > edge))
            continue;
        const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        // Stirling's series is exact enough for any count that occurs, and `lgamma` spills on AMD.
        const double x = count + 1, log_factorial = (x - 0.5) * ::log(x) - x + 0.9189385332046728 +
                                                    (1 - 1 / (30 * x * x)) / (12 * x);
        if (::log(height) <= count * ::log(mean) - mean - log_factorial)
            return unsigned(count);
    }
}

template <class State>
__device__ unsigned poisson(State& state, double mean) {
    if (mean > 4000)
        return __double2uint_rz(
            ::sqrt(mean) * internal::normals<double, double, Spare::Normal>(state) + mean + 0.5);
    if (mean >= 64)
        return internal::poisson_by_rejection(state, mean);
    // Knuth's method counts the uniform variates whose product stays above exp(-mean).
    unsigned count = 0;
    for (float product = ::expf(float(mean)); (product *= internal::uniform<float>(state)) > 1;)
        count++;
    return count;
}

} // namespace anydevice::internal

template <class Generator>
__device__ __forceinline__ void skipahead(unsigned long long count,
                                          anydevice::internal::RandomState<Generator>* state) {
    state->skip(count);
}

template <class Generator>
__device__ __forceinline__ void
skipahead_subsequence(unsigned long long count,
                      anydevice::internal::RandomState<Generator>* state) {
    state->skip_subsequences(count);
}

// Only MRG32k3a tells sequences from subsequences.
template <class Generator>
__device__ __forceinline__ void
skipahead_sequence(unsigned long long count, anydevice::internal::RandomState<Generator>* state) {
    if constexpr (std::is_same_v<Generator, anydevice::internal::Mrg32k3a>)
        state->skip(count, 127);
    else
        state->skip_subsequences(count);
}
