// `hip_bfloat16`, which is HIP's older bfloat16 type: AMD's where the compiler finds it, and
// otherwise ours.
#ifndef ANYDEVICE_HIP_BFLOAT16_H
#define ANYDEVICE_HIP_BFLOAT16_H

#include <anydevice/narrow/format.h>

#if defined(__HIPCC_RTC__)
// hiprtc has AMD's header built in.
#elif defined(ANYDEVICE_AMD) && __has_include_next(<hip/hip_bfloat16.h>)
#include_next <hip/hip_bfloat16.h>
#else

// clang-format off
struct hip_bfloat16 {
    enum truncate_t { truncate };
    uint16_t data;

    hip_bfloat16() = default;
    ANYDEVICE_NARROW explicit hip_bfloat16(float x) : data(Format::from(x)) {}
    ANYDEVICE_NARROW explicit hip_bfloat16(float x, truncate_t) : data(Format::from(x, anydevice::internal::narrow::rz)) {}
    static ANYDEVICE_NARROW hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
    static ANYDEVICE_NARROW hip_bfloat16 round_to_bfloat16(float x, truncate_t) { return hip_bfloat16(x, truncate); }
    ANYDEVICE_NARROW operator float() const { return Format::widen(data); }
    ANYDEVICE_NARROW hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }

#define ANYDEVICE_OPERATOR(op) \
    friend ANYDEVICE_NARROW hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { return hip_bfloat16(float(a) op float(b)); } \
    ANYDEVICE_NARROW hip_bfloat16& operator op##=(hip_bfloat16 b) { return *this = *this op b; }
    ANYDEVICE_OPERATOR(+) ANYDEVICE_OPERATOR(-) ANYDEVICE_OPERATOR(*) ANYDEVICE_OPERATOR(/)
#undef ANYDEVICE_OPERATOR
    ANYDEVICE_NARROW hip_bfloat16 operator+() const { return *this; }
    ANYDEVICE_NARROW hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
    ANYDEVICE_NARROW hip_bfloat16& operator++() { return *this += hip_bfloat16(1); }
    ANYDEVICE_NARROW hip_bfloat16& operator--() { return *this -= hip_bfloat16(1); }
    ANYDEVICE_NARROW hip_bfloat16 operator++(int) { const hip_bfloat16 old = *this; return ++*this, old; }
    ANYDEVICE_NARROW hip_bfloat16 operator--(int) { const hip_bfloat16 old = *this; return --*this, old; }

  private:
    using Format = anydevice::internal::narrow::Format<7>;
};
// clang-format on

#endif
#endif
