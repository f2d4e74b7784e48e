// What the built-in kernels share: 16-byte pieces of memory, and arithmetic that wraps.
//
// Upper-case constants come from each family's kernels.rs.
#pragma once
#include <anydevice/detail/order.h>

using namespace anydevice::internal;

// Opens a kernel that has nothing to do before its predecessor ends.
__device__ __forceinline__ void take_turn() {
    release_successor();
    await_predecessor();
}

// The same, but the next kernel starts only once this one's predecessor has ended. Its blocks then
// spread more evenly, and it can read what that predecessor wrote without waiting for this kernel.
__device__ __forceinline__ void take_turn_then_release() {
    await_predecessor();
    release_successor();
}

template <class To, class From>
__device__ __forceinline__ To bit_cast(const From& from) {
    return __builtin_bit_cast(To, from);
}

// The widest access that one thread can make.
template <class T>
struct alignas(16) Piece {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
};

// The elements by which `address` lies past the start of a piece.
template <class T>
__device__ __forceinline__ unsigned misalignment(const T* address) {
    return reinterpret_cast<uintptr_t>(address) % 16 / sizeof(T);
}

// Compilers move a piece of words in one instruction, but not always a piece of bytes.
template <class T>
using Word = std::conditional_t<sizeof(T) == 1, uint32_t, T>;
template <class T>
using Moved = Piece<Word<T>>;

template <class T>
__device__ __forceinline__ Piece<T> load_aligned(const T* address) {
    const Moved<T> moved = *reinterpret_cast<const Moved<T>*>(address);
    return bit_cast<Piece<T>>(moved);
}

template <class T>
__device__ __forceinline__ void store_aligned(T* address, const Piece<T>& piece) {
    *reinterpret_cast<Moved<T>*>(address) = bit_cast<Moved<T>>(piece);
}

template <class T>
__device__ __forceinline__ Piece<T> load(const T* address) {
    if (misalignment(address) == 0)
        return load_aligned(address);
    Piece<T> piece;
#pragma unroll
    for (int i = 0; i < piece.size; i++)
        piece.at[i] = address[i];
    return piece;
}

// Loads whose values `change` ignores are dropped by the compiler.
template <class T, class Change>
__device__ __forceinline__ Piece<T> map(const Piece<T>& xs, Piece<T> ys, Change change) {
#pragma unroll
    for (int i = 0; i < ys.size; i++)
        ys.at[i] = change(xs.at[i], ys.at[i]);
    return ys;
}

template <class T>
__device__ __forceinline__ T plus(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return T(Unsigned<T>(a) + Unsigned<T>(b));
    else
        return a + b;
}

template <class T>
__device__ __forceinline__ T times(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return T(Unsigned<T>(a) * Unsigned<T>(b));
    else
        return a * b;
}

__device__ __forceinline__ size_t global_thread() {
    return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ size_t global_threads() { return size_t(gridDim.x) * blockDim.x; }
