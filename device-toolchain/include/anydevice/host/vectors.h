// The built-in vector types, with the sizes and alignments that they have on a GPU.
#pragma once

// clang-format off
#define ANYDEVICE_VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    constexpr name##1 make_##name##1(T x) { return {x}; } \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

ANYDEVICE_VECTORS(char, signed char)
ANYDEVICE_VECTORS(uchar, unsigned char)
ANYDEVICE_VECTORS(short, short)
ANYDEVICE_VECTORS(ushort, unsigned short)
ANYDEVICE_VECTORS(int, int)
ANYDEVICE_VECTORS(uint, unsigned)
ANYDEVICE_VECTORS(long, long)
ANYDEVICE_VECTORS(ulong, unsigned long)
ANYDEVICE_VECTORS(longlong, long long)
ANYDEVICE_VECTORS(ulonglong, unsigned long long)
ANYDEVICE_VECTORS(float, float)
ANYDEVICE_VECTORS(double, double)
#undef ANYDEVICE_VECTORS

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
