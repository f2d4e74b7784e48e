// The functions that -fsanitize=thread and -fsanitize=alignment make a checked kernel call. They
// stand in for the sanitizers' libraries, and pass each access on to the host back end.
//
// This file is compiled by itself, without those options. The linker sends the kernel's calls of
// the C library's functions that touch memory here too.
#include "events.h"

using anydevice::host::Event;
using Size = __SIZE_TYPE__;

// The back end sets this. In a section of its own, it does not count as a variable of the program.
extern "C" {
__attribute__((section(".anydevice"))) void (*anydevice_observer)(Event, const volatile void*, Size,
                                                                  const void* frame);
}

// The observer finds the calls that have led here from the chain of frames.
#define NOTIFY(...) anydevice_observer(__VA_ARGS__, __builtin_frame_address(0))

// An atomic with a memory order, such as the compiler's own, is a fence and a relaxed atomic.
#define ATOMIC(event, address, order)                                                              \
    if (order >= __ATOMIC_RELEASE)                                                                 \
        NOTIFY(Event::device_fence, nullptr, 0);                                                   \
    NOTIFY(Event::event, address, sizeof *address)

#define ACCESS(name, event, bytes)                                                                 \
    void __tsan_##name##bytes(const void* address) { NOTIFY(Event::event, address, bytes); }       \
    void __tsan_unaligned_##name##bytes(const void* address) {                                     \
        NOTIFY(Event::event, address, bytes);                                                      \
    }

#define ACCESSES(bytes)                                                                            \
    ACCESS(read, read, bytes)                                                                      \
    ACCESS(write, write, bytes)                                                                    \
    ACCESS(volatile_read, volatile_read, bytes)                                                    \
    ACCESS(volatile_write, volatile_write, bytes)

#define UPDATE(bits, T, name, builtin)                                                             \
    T __tsan_atomic##bits##_##name(volatile T* address, T value, int order) {                      \
        ATOMIC(atomic_update, address, order);                                                     \
        return builtin(address, value, __ATOMIC_SEQ_CST);                                          \
    }

#define ATOMICS(bits, T)                                                                           \
    T __tsan_atomic##bits##_load(const volatile T* address, int) {                                 \
        ATOMIC(atomic_read, address, __ATOMIC_RELAXED);                                            \
        return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                         \
    }                                                                                              \
    void __tsan_atomic##bits##_store(volatile T* address, T value, int order) {                    \
        ATOMIC(atomic_write, address, order);                                                      \
        __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                        \
    }                                                                                              \
    T __tsan_atomic##bits##_exchange(volatile T* address, T value, int order) {                    \
        ATOMIC(atomic_exchange, address, order);                                                   \
        return __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST);                              \
    }                                                                                              \
    UPDATE(bits, T, fetch_add, __atomic_fetch_add)                                                 \
    UPDATE(bits, T, fetch_sub, __atomic_fetch_sub)                                                 \
    UPDATE(bits, T, fetch_and, __atomic_fetch_and)                                                 \
    UPDATE(bits, T, fetch_or, __atomic_fetch_or)                                                   \
    UPDATE(bits, T, fetch_xor, __atomic_fetch_xor)                                                 \
    UPDATE(bits, T, fetch_nand, __atomic_fetch_nand)                                               \
    T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T desired,       \
                                                 int order, int) {                                 \
        NOTIFY(Event::compare_and_swap, address, sizeof(T));                                       \
        ATOMIC(atomic_update, address, order);                                                     \
        return __sync_val_compare_and_swap(address, expected, desired);                            \
    }                                                                                              \
    SWAP(bits, T, strong)                                                                          \
    SWAP(bits, T, weak)

#define SWAP(bits, T, strength)                                                                    \
    int __tsan_atomic##bits##_compare_exchange_##strength(volatile T* address, T* expected,        \
                                                          T desired, int order, int) {             \
        const T wanted = *expected;                                                                \
        *expected =                                                                                \
            __tsan_atomic##bits##_compare_exchange_val(address, wanted, desired, order, 0);        \
        return *expected == wanted;                                                                \
    }

#define COPY(name)                                                                                 \
    void* __wrap_##name(void* to, const void* from, Size bytes) {                                  \
        NOTIFY(Event::read, from, bytes);                                                          \
        NOTIFY(Event::write, to, bytes);                                                           \
        return __real_##name(to, from, bytes);                                                     \
    }                                                                                              \
    void* __tsan_##name(void* to, const void* from, Size bytes) {                                  \
        return __wrap_##name(to, from, bytes);                                                     \
    }

// The functions of <math.h> that store a result.
#define REAL_MATH(T, f)                                                                            \
    void __real_sincos##f(T, T*, T*);                                                              \
    T __real_modf##f(T, T*), __real_frexp##f(T, int*), __real_remquo##f(T, T, int*);
#define WRITTEN(pointer) (NOTIFY(Event::write, pointer, sizeof *pointer), pointer)
#define MATH(T, f)                                                                                 \
    void __wrap_sincos##f(T x, T* s, T* c) { __real_sincos##f(x, WRITTEN(s), WRITTEN(c)); }        \
    T __wrap_modf##f(T x, T* whole) { return __real_modf##f(x, WRITTEN(whole)); }                  \
    T __wrap_frexp##f(T x, int* power) { return __real_frexp##f(x, WRITTEN(power)); }              \
    T __wrap_remquo##f(T x, T y, int* bits) { return __real_remquo##f(x, y, WRITTEN(bits)); }

// The start of what both compilers pass to describe an access.
struct Mismatch {
    const char* file;
    unsigned line, column;
    const void* type;
    unsigned char log_alignment;
};

extern "C" {
void* __real_memcpy(void*, const void*, Size);
void* __real_memmove(void*, const void*, Size);
void* __real_memset(void*, int, Size);
REAL_MATH(float, f)
REAL_MATH(double, )

#pragma GCC visibility push(hidden)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
ATOMICS(8, unsigned char)
ATOMICS(16, unsigned short)
ATOMICS(32, unsigned)
ATOMICS(64, unsigned long long)
COPY(memcpy)
COPY(memmove)
MATH(float, f)
MATH(double, )

void* __wrap_memset(void* to, int value, Size bytes) {
    NOTIFY(Event::write, to, bytes);
    return __real_memset(to, value, bytes);
}
void* __tsan_memset(void* to, int value, Size bytes) { return __wrap_memset(to, value, bytes); }

void __tsan_read_range(const void* address, Size bytes) { NOTIFY(Event::read, address, bytes); }
void __tsan_write_range(const void* address, Size bytes) { NOTIFY(Event::write, address, bytes); }
void __tsan_vptr_read(void** address) { NOTIFY(Event::read, address, sizeof *address); }
void __tsan_vptr_update(void** address, void*) { NOTIFY(Event::write, address, sizeof *address); }
void __tsan_atomic_signal_fence(int) { NOTIFY(Event::block_fence, nullptr, 0); }
void __tsan_atomic_thread_fence(int) {
    NOTIFY(Event::device_fence, nullptr, 0);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}

void __ubsan_handle_type_mismatch_v1(const Mismatch* access, const void* address) {
    NOTIFY(Event::misaligned, address, Size(1) << access->log_alignment);
}

// The toolchain adds calls of this to the code that clang has made.
void anydevice_check_alignment(const void* address, Size alignment) {
    if (Size(address) % alignment != 0)
        NOTIFY(Event::misaligned, address, alignment);
}

void anydevice_notify(Event event, const volatile void* address, Size size) {
    NOTIFY(event, address, size);
}

#pragma GCC visibility pop
}
