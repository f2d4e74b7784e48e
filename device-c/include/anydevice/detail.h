// What the C++ classes share: the current device, and what happens on a failure.
#ifndef ANYDEVICE_DETAIL_H
#define ANYDEVICE_DETAIL_H

#include "../anydevice.h"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <type_traits>

// Each library of a process has to see the same variables, whatever its own default visibility.
#pragma GCC visibility push(default)

namespace device::detail {

inline std::atomic<int> rank{-1};
// A thread that has selected no device starts on the one that was selected last.
inline std::atomic<const anydevice_device*> lastSelected{nullptr};
inline thread_local const anydevice_device* selected = nullptr;

[[noreturn]] inline void fail(const char* message) {
    if (rank >= 0)
        std::fprintf(stderr, "anydevice, rank %d: %s\n", rank.load(), message);
    else
        std::fprintf(stderr, "anydevice: %s\n", message);
    std::abort();
}

inline void check(anydevice_status status) {
    // Another thread is probably ending the process, and an abort would replace its status.
    if (status == ANYDEVICE_EXITING)
        std::this_thread::sleep_for(std::chrono::seconds(10));
    if (status != ANYDEVICE_OK)
        fail(anydevice_last_error());
}

// For what destructors call. At exit, the driver has given everything back by itself.
inline void checkRelease(anydevice_status status) {
    if (status != ANYDEVICE_EXITING)
        check(status);
}

// Calls a function whose last parameter is the place for a T, and gives that.
template <class T, class Function, class... Arguments>
T ask(Function function, Arguments... arguments) {
    T result{};
    check(function(arguments..., &result));
    return result;
}

inline void select(const anydevice_device* device) {
    checkRelease(anydevice_make_current(device));
    selected = device;
}

inline const anydevice_device* current() {
    if (selected == nullptr) {
        const anydevice_device* const last = lastSelected;
        select(last != nullptr
                   ? last
                   : ask<const anydevice_device*>(anydevice_open, ANYDEVICE_DEFAULT_DEVICE));
    }
    return selected;
}

template <class T>
constexpr anydevice_type typeOf() {
    static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 1 || sizeof(T) == 4 || sizeof(T) == 8),
                  "algorithms compute with floats, and with integers of 8, 32 and 64 bits");
    if (std::is_floating_point_v<T>)
        return sizeof(T) == 4 ? ANYDEVICE_F32 : ANYDEVICE_F64;
    if (std::is_signed_v<T>)
        return sizeof(T) == 1 ? ANYDEVICE_I8 : sizeof(T) == 4 ? ANYDEVICE_I32 : ANYDEVICE_I64;
    return sizeof(T) == 1 ? ANYDEVICE_U8 : sizeof(T) == 4 ? ANYDEVICE_U32 : ANYDEVICE_U64;
}

template <class T>
size_t bytesOf(size_t count) {
    if (count > SIZE_MAX / sizeof(T))
        fail("a size in bytes overflows");
    return count * sizeof(T);
}

} // namespace device::detail

#pragma GCC visibility pop

#endif
