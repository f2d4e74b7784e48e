// Every atomic, for every type and scope, in the order of the tables in atomics.rs.
#include <hip/hip_runtime.h>

// One atomic's words: what all threads change, what one thread changes, and what that one got back.
struct Cell {
    uint64_t contended, alone, returned;
};

// Whole numbers of both signs, or quarters of them.
template <class T>
__device__ T operand(int whole) {
    return std::is_floating_point_v<T> ? T(whole * 0.25f) : T(whole);
}

template <class T, class Atomic>
__device__ void apply(Cell*& cell, bool takes_part, Atomic atomic) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (takes_part)
        atomic(reinterpret_cast<T*>(&cell->contended), operand<T>(thread % 7 * 5 - 13));
    if (thread == 0)
        *reinterpret_cast<T*>(&cell->returned) =
            atomic(reinterpret_cast<T*>(&cell->alone), operand<T>(6));
    cell++;
}

#define APPLY(T, ...) apply<T>(cell, takes_part, [](T* at, T value) { return __VA_ARGS__; });
#define SWAP(T, scope)                                                                             \
    apply<T>(cell, takes_part, [](T* at, T value) {                                                \
        for (T guess = 0, seen;; guess = seen)                                                     \
            if ((seen = atomicCAS##scope(at, guess, static_cast<T>(guess + value))) == guess)      \
                return seen;                                                                       \
    });
#define NUMBER(T, scope)                                                                           \
    APPLY(T, atomicAdd##scope(at, value))                                                          \
    APPLY(T, atomicSub##scope(at, value))                                                          \
    APPLY(T, atomicMin##scope(at, value))                                                          \
    APPLY(T, atomicMax##scope(at, value))                                                          \
    APPLY(T, atomicExch##scope(at, operand<T>(-3)))                                                \
    SWAP(T, scope)
#define INTEGER(T, scope)                                                                          \
    NUMBER(T, scope)                                                                               \
    APPLY(T, atomicAnd##scope(at, value | 8))                                                      \
    APPLY(T, atomicOr##scope(at, value & ~1))                                                      \
    APPLY(T, atomicXor##scope(at, value))
#define SCOPE(scope, condition)                                                                    \
    takes_part = condition;                                                                        \
    INTEGER(int, scope)                                                                            \
    INTEGER(unsigned, scope)                                                                       \
    INTEGER(long, scope)                                                                           \
    INTEGER(unsigned long, scope)                                                                  \
    INTEGER(long long, scope)                                                                      \
    INTEGER(unsigned long long, scope)                                                             \
    NUMBER(float, scope)                                                                           \
    NUMBER(double, scope)                                                                          \
    SWAP(unsigned short, scope)                                                                    \
    APPLY(unsigned, atomicInc##scope(at, 99))                                                      \
    APPLY(unsigned, atomicDec##scope(at, 99))

extern "C" __global__ void contend(Cell* cell) {
    bool takes_part;
    SCOPE(_block, blockIdx.x == 0)
    SCOPE(, true)
    SCOPE(_system, true)
    APPLY(double, safeAtomicAdd(at, value))
    APPLY(double, safeAtomicMin(at, value))
    APPLY(double, safeAtomicMax(at, value))
    APPLY(float, unsafeAtomicAdd(at, value))
    APPLY(float, unsafeAtomicMin(at, value))
    APPLY(float, unsafeAtomicMax(at, value))
}
