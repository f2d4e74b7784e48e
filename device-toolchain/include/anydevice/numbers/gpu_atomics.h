// The types and scopes of atomics that a GPU's vendor lacks, made from those that it has. They are
// fallbacks (see fallback.h), so the vendor's function or the program's is chosen where one fits.
#pragma once

#ifndef ANYDEVICE_WITHOUT_ATOMICS

namespace anydevice::numbers {

// The unsigned integer that both vendors' atomics take for the bits of a `T`.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

// The type that both vendors' atomics compare as a `T` is compared.
template <class T>
using Ordered = std::conditional_t<std::is_signed_v<T>,
                                   std::conditional_t<sizeof(T) == 8, long long, int>, Word<T>>;

// The type as which both vendors' atomics add a `T`.
template <class T>
using Summand = std::conditional_t<std::is_floating_point_v<T>, T, Word<T>>;

enum Operation {
    add,
    subtract,
    exchange,
    least,
    greatest,
    bit_and,
    bit_or,
    bit_xor,
    increment,
    decrement
};

// What compare-and-swap and the other operations that need a loop make of the `old` value.
template <Operation Op, class T>
__device__ T next(T old, T value, T expected) {
    switch (Op) {
    case least:
        return value < old ? value : old;
    case greatest:
        return value > old ? value : old;
    case increment:
        return old >= value ? 0 : old + 1;
    case decrement:
        return old == 0 || old > value ? value : old - 1;
    default:
        return old == expected ? value : old;
    }
}

enum Scope { block, device, system };

// Calls the vendor's atomic `name` in the scope `In`. HIP has none for a block alone, and that for
// the whole device gives the same results.
#ifdef ANYDEVICE_NVIDIA
#define ANYDEVICE_CALL(name, ...)                                                                  \
    (In == block    ? name##_block(__VA_ARGS__)                                                    \
     : In == system ? name##_system(__VA_ARGS__)                                                   \
                    : name(__VA_ARGS__))
#else
#define ANYDEVICE_CALL(name, ...) (In == system ? name##_system(__VA_ARGS__) : name(__VA_ARGS__))
#endif

// Applies `next` by compare-and-swap of the word that holds the value.
template <Scope In, Operation Op, class T>
__device__ T update(volatile T* address, T value, T expected = 0) {
    using Bits = std::conditional_t<sizeof(T) == 2, unsigned short, Word<T>>;
    const unsigned offset = sizeof(T) == 2 ? size_t(address) & 2 : 0;
    Word<T>* const word = (Word<T>*)((char*)address - offset);
    for (Word<T> seen = *(volatile Word<T>*)word;;) {
        const Bits old = seen >> 8 * offset;
        const Word<T> change = old ^ bits_as<Bits>(next<Op>(bits_as<T>(old), value, expected));
        const Word<T> found = ANYDEVICE_CALL(atomicCAS, word, seen, seen ^ change << 8 * offset);
        if (found == seen)
            return bits_as<T>(old);
        seen = found;
    }
}

template <Scope In, Operation Op, class T>
__device__ T atomic(volatile T* address, T value) {
    static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                  "this atomic takes an integer or a float of 32 or 64 bits");
    static_assert(std::is_integral_v<T> || Op < bit_and, "this atomic takes an integer");
    Word<T>* const word = (Word<T>*)address;
    const Word<T> bits = bits_as<Word<T>>(value);
    if constexpr (Op == add || Op == subtract)
        return ANYDEVICE_CALL(atomicAdd, (Summand<T>*)address,
                              Op == add ? Summand<T>(value) : -Summand<T>(value));
    else if constexpr (Op == exchange)
        return bits_as<T>(ANYDEVICE_CALL(atomicExch, word, bits));
    else if constexpr (std::is_floating_point_v<T> || Op >= increment)
        return update<In, Op>(address, value);
    else if constexpr (Op == least)
        return ANYDEVICE_CALL(atomicMin, (Ordered<T>*)address, Ordered<T>(value));
    else if constexpr (Op == greatest)
        return ANYDEVICE_CALL(atomicMax, (Ordered<T>*)address, Ordered<T>(value));
    else if constexpr (Op == bit_and)
        return ANYDEVICE_CALL(atomicAnd, word, bits);
    else if constexpr (Op == bit_or)
        return ANYDEVICE_CALL(atomicOr, word, bits);
    else
        return ANYDEVICE_CALL(atomicXor, word, bits);
}

template <Scope In, class T>
__device__ T compare_and_swap(volatile T* address, T expected, T desired) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) >= 2,
                  "atomicCAS takes an integer or a float of 16, 32 or 64 bits");
    if constexpr (sizeof(T) == 2)
        return update<In, exchange>(address, desired, expected);
    else
        return bits_as<T>(ANYDEVICE_CALL(atomicCAS, (Word<T>*)address, bits_as<Word<T>>(expected),
                                         bits_as<Word<T>>(desired)));
}
#undef ANYDEVICE_CALL

} // namespace anydevice::numbers

#define ANYDEVICE_ATOMIC(name, scope, operation)                                                   \
    template <class T>                                                                             \
    __device__ T name(volatile T* address, anydevice::numbers::Operand<T> operand) {               \
        return anydevice::numbers::atomic<anydevice::numbers::scope,                               \
                                          anydevice::numbers::operation>(address, operand.value);  \
    }
#define ANYDEVICE_ATOMICS(suffix, scope)                                                           \
    ANYDEVICE_ATOMIC(atomicAdd##suffix, scope, add)                                                \
    ANYDEVICE_ATOMIC(atomicSub##suffix, scope, subtract)                                           \
    ANYDEVICE_ATOMIC(atomicExch##suffix, scope, exchange)                                          \
    ANYDEVICE_ATOMIC(atomicMin##suffix, scope, least)                                              \
    ANYDEVICE_ATOMIC(atomicMax##suffix, scope, greatest)                                           \
    ANYDEVICE_ATOMIC(atomicAnd##suffix, scope, bit_and)                                            \
    ANYDEVICE_ATOMIC(atomicOr##suffix, scope, bit_or)                                              \
    ANYDEVICE_ATOMIC(atomicXor##suffix, scope, bit_xor)                                            \
    template <class T>                                                                             \
    __device__ T atomicCAS##suffix(volatile T* address, anydevice::numbers::Operand<T> expected,   \
                                   anydevice::numbers::Operand<T> desired) {                       \
        return anydevice::numbers::compare_and_swap<anydevice::numbers::scope>(                    \
            address, expected.value, desired.value);                                               \
    }
ANYDEVICE_ATOMICS(_block, block)
ANYDEVICE_ATOMICS(, device)
ANYDEVICE_ATOMICS(_system, system)

#ifdef ANYDEVICE_AMD
ANYDEVICE_ATOMIC(atomicInc_block, block, increment)
ANYDEVICE_ATOMIC(atomicDec_block, block, decrement)
ANYDEVICE_ATOMIC(atomicInc_system, system, increment)
ANYDEVICE_ATOMIC(atomicDec_system, system, decrement)

// Sources written for CUDA often define these three for floats, which HIP has defined already.
// Under another name HIP's become fallbacks, so that such a definition replaces them. The common
// types are listed so that they still rank above a program's template for all types.
#define ANYDEVICE_FORWARD(name, T)                                                                 \
    template <class = void>                                                                        \
    __device__ T anydevice_##name(T* address, T value) {                                           \
        return name(address, value);                                                               \
    }
#define ANYDEVICE_REPLACEABLE(name)                                                                \
    ANYDEVICE_FORWARD(name, int)                                                                   \
    ANYDEVICE_FORWARD(name, unsigned)                                                              \
    ANYDEVICE_FORWARD(name, unsigned long)                                                         \
    ANYDEVICE_FORWARD(name, unsigned long long)                                                    \
    ANYDEVICE_FORWARD(name, float)                                                                 \
    ANYDEVICE_FORWARD(name, double)                                                                \
    template <class T>                                                                             \
    __device__ T anydevice_##name(volatile T* address, anydevice::numbers::Operand<T> operand) {   \
        return name((T*)address, operand.value);                                                   \
    }
ANYDEVICE_REPLACEABLE(atomicAdd)
ANYDEVICE_REPLACEABLE(atomicMin)
ANYDEVICE_REPLACEABLE(atomicMax)
ANYDEVICE_FORWARD(atomicMin, long long)
ANYDEVICE_FORWARD(atomicMax, long long)
#define atomicAdd anydevice_atomicAdd
#define atomicMin anydevice_atomicMin
#define atomicMax anydevice_atomicMax
#undef ANYDEVICE_REPLACEABLE
#undef ANYDEVICE_FORWARD
#endif

#undef ANYDEVICE_ATOMICS
#undef ANYDEVICE_ATOMIC

#endif
