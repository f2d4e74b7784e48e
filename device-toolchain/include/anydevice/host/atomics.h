// Atomics and fences. As on a GPU, atomics are relaxed and fences order them. Every scope is the
// whole system. The atomics are fallbacks: see numbers/fallback.h.
#pragma once

#ifndef ANYDEVICE_WITHOUT_ATOMICS
namespace anydevice::host {

template <class T, class Update>
T update(volatile T* shared, Update next) {
    T* const address = const_cast<T*>(shared);
    T old;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    for (;;) {
        T desired = next(old);
        if (__atomic_compare_exchange(address, &old, &desired, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED))
            return old;
    }
}

// Integers wrap, signed ones too.
template <class T>
T add(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return T(uint64_t(a) + uint64_t(b));
    else
        return a + b;
}

template <class T>
T subtract(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return T(uint64_t(a) - uint64_t(b));
    else
        return a - b;
}

} // namespace anydevice::host

#define ANYDEVICE_ATOMIC(name, next)                                                               \
    template <class T>                                                                             \
    T name(volatile T* address, anydevice::numbers::Operand<T> operand) {                          \
        const T value = operand.value;                                                             \
        return anydevice::host::update(address,                                                    \
                                       [=]([[maybe_unused]] T old) -> T { return next; });         \
    }                                                                                              \
    ANYDEVICE_SCOPE(name, _block)                                                                  \
    ANYDEVICE_SCOPE(name, _system)
#define ANYDEVICE_SCOPE(name, scope)                                                               \
    template <class T>                                                                             \
    T name##scope(volatile T* address, anydevice::numbers::Operand<T> operand) {                   \
        return name<T>(address, operand);                                                          \
    }
template <class T>
T atomicExch(volatile T* address, anydevice::numbers::Operand<T> operand) {
    T old;
    __atomic_exchange(const_cast<T*>(address), &operand.value, &old, __ATOMIC_RELAXED);
    return old;
}
ANYDEVICE_SCOPE(atomicExch, _block)
ANYDEVICE_SCOPE(atomicExch, _system)
ANYDEVICE_ATOMIC(atomicAdd, anydevice::host::add(old, value))
ANYDEVICE_ATOMIC(atomicSub, anydevice::host::subtract(old, value))
ANYDEVICE_ATOMIC(atomicMin, value < old ? value : old)
ANYDEVICE_ATOMIC(atomicMax, value > old ? value : old)
ANYDEVICE_ATOMIC(atomicAnd, (old & value))
ANYDEVICE_ATOMIC(atomicOr, old | value)
ANYDEVICE_ATOMIC(atomicXor, old ^ value)
ANYDEVICE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ANYDEVICE_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef ANYDEVICE_SCOPE
#undef ANYDEVICE_ATOMIC

#define ANYDEVICE_SWAP(name)                                                                       \
    template <class T>                                                                             \
    T name(volatile T* address, anydevice::numbers::Operand<T> expected,                           \
           anydevice::numbers::Operand<T> desired) {                                               \
        __atomic_compare_exchange(const_cast<T*>(address), &expected.value, &desired.value, false, \
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED);                             \
        return expected.value;                                                                     \
    }
ANYDEVICE_SWAP(atomicCAS)
ANYDEVICE_SWAP(atomicCAS_block)
ANYDEVICE_SWAP(atomicCAS_system)
#undef ANYDEVICE_SWAP
#endif

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
