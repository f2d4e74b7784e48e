// Atomics and fences. As on a GPU, atomics are relaxed and fences order them.
#pragma once

namespace anydevice::host {

// Keeps an operand from taking part in deduction, so that `atomicAdd(&unsigned_value, 1)` works.
template <class T>
using Operand = std::remove_cv_t<T>;

template <class T, class Update>
T update(T* address, Update next) {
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

} // namespace anydevice::host

#define ANYDEVICE_ATOMIC(name, next)                                                               \
    template <class T>                                                                             \
    T name(T* address, anydevice::host::Operand<T> value) {                                        \
        return anydevice::host::update(address,                                                    \
                                       [=]([[maybe_unused]] T old) -> T { return next; });         \
    }                                                                                              \
    template <class T>                                                                             \
    T name##_system(T* address, anydevice::host::Operand<T> value) {                               \
        return name(address, value);                                                               \
    }
ANYDEVICE_ATOMIC(atomicAdd, anydevice::host::add(old, value))
ANYDEVICE_ATOMIC(atomicSub, uint64_t(old) - uint64_t(value))
ANYDEVICE_ATOMIC(atomicExch, value)
ANYDEVICE_ATOMIC(atomicMin, value < old ? value : old)
ANYDEVICE_ATOMIC(atomicMax, value > old ? value : old)
ANYDEVICE_ATOMIC(atomicAnd, (old & value))
ANYDEVICE_ATOMIC(atomicOr, old | value)
ANYDEVICE_ATOMIC(atomicXor, old ^ value)
ANYDEVICE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ANYDEVICE_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef ANYDEVICE_ATOMIC

template <class T>
T atomicCAS(T* address, anydevice::host::Operand<T> expected, anydevice::host::Operand<T> desired) {
    __atomic_compare_exchange(address, &expected, &desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
    return expected;
}

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
