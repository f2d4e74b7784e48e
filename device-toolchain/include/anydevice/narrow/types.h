// Defines a 16-bit type and its pair, where the compiler has no header of its vendor's.
//
// The including file defines ANYDEVICE_ONE and ANYDEVICE_TWO as their names, ANYDEVICE_ONE_RAW and
// ANYDEVICE_TWO_RAW as the names of their bits, and ANYDEVICE_FORMAT.

struct alignas(2) ANYDEVICE_ONE_RAW {
    unsigned short x;
};

struct alignas(4) ANYDEVICE_TWO_RAW {
    unsigned short x, y;
};

// clang-format off
// What both types derive from `op=`, and from each other.
#define ANYDEVICE_BINARY(T, op) \
    friend ANYDEVICE_NARROW T operator op(const T& a, const T& b) { T result = a; return result op##= b; }
#define ANYDEVICE_OPERATORS(T, one) \
    ANYDEVICE_BINARY(T, +) ANYDEVICE_BINARY(T, -) ANYDEVICE_BINARY(T, *) ANYDEVICE_BINARY(T, /) \
    ANYDEVICE_NARROW T operator+() const { return *this; } \
    ANYDEVICE_NARROW T& operator++() { return *this += one; } \
    ANYDEVICE_NARROW T& operator--() { return *this -= one; } \
    ANYDEVICE_NARROW T operator++(int) { const T old = *this; return ++*this, old; } \
    ANYDEVICE_NARROW T operator--(int) { const T old = *this; return --*this, old; } \
    ANYDEVICE_COMPARE(==) ANYDEVICE_COMPARE(!=) ANYDEVICE_COMPARE(<) \
    ANYDEVICE_COMPARE(<=) ANYDEVICE_COMPARE(>) ANYDEVICE_COMPARE(>=)

struct ANYDEVICE_ONE {
    unsigned short __x;

    ANYDEVICE_ONE() = default;
    constexpr ANYDEVICE_ONE(const ANYDEVICE_ONE_RAW& raw) : __x(raw.x) {}
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
    ANYDEVICE_NARROW ANYDEVICE_ONE(T x) : __x(ANYDEVICE_FORMAT::from(x)) {}
    ANYDEVICE_NARROW operator float() const { return ANYDEVICE_FORMAT::widen(__x); }
    ANYDEVICE_NARROW operator ANYDEVICE_ONE_RAW() const { return {__x}; }

    ANYDEVICE_NARROW ANYDEVICE_ONE operator-() const { return ANYDEVICE_ONE_RAW{static_cast<unsigned short>(__x ^ 0x8000)}; }
#define ANYDEVICE_ASSIGN(op, name) \
    ANYDEVICE_NARROW ANYDEVICE_ONE& operator op(const ANYDEVICE_ONE& b) { return __x = ANYDEVICE_FORMAT::name(__x, b.__x), *this; }
#define ANYDEVICE_COMPARE(op) \
    friend ANYDEVICE_NARROW bool operator op(const ANYDEVICE_ONE& a, const ANYDEVICE_ONE& b) { return float(a) op float(b); }
    ANYDEVICE_ASSIGN(+=, add) ANYDEVICE_ASSIGN(-=, sub) ANYDEVICE_ASSIGN(*=, mul) ANYDEVICE_ASSIGN(/=, div)
    ANYDEVICE_OPERATORS(ANYDEVICE_ONE, 1.f)
#undef ANYDEVICE_ASSIGN
#undef ANYDEVICE_COMPARE
};

struct alignas(4) ANYDEVICE_TWO {
    ANYDEVICE_ONE x, y;

    ANYDEVICE_TWO() = default;
    constexpr ANYDEVICE_TWO(const ANYDEVICE_ONE& low, const ANYDEVICE_ONE& high) : x(low), y(high) {}
    constexpr ANYDEVICE_TWO(const ANYDEVICE_TWO_RAW& raw) : x(ANYDEVICE_ONE_RAW{raw.x}), y(ANYDEVICE_ONE_RAW{raw.y}) {}
    ANYDEVICE_NARROW operator ANYDEVICE_TWO_RAW() const { return {x.__x, y.__x}; }

    ANYDEVICE_NARROW ANYDEVICE_TWO operator-() const { return {-x, -y}; }
#define ANYDEVICE_ASSIGN(op) \
    ANYDEVICE_NARROW ANYDEVICE_TWO& operator op(const ANYDEVICE_TWO& b) { return x op b.x, y op b.y, *this; }
    // A comparison of pairs holds if it holds for both halves, even `!=`.
#define ANYDEVICE_COMPARE(op) \
    friend ANYDEVICE_NARROW bool operator op(const ANYDEVICE_TWO& a, const ANYDEVICE_TWO& b) { return a.x op b.x && a.y op b.y; }
    ANYDEVICE_ASSIGN(+=) ANYDEVICE_ASSIGN(-=) ANYDEVICE_ASSIGN(*=) ANYDEVICE_ASSIGN(/=)
    ANYDEVICE_OPERATORS(ANYDEVICE_TWO, ANYDEVICE_TWO(1.f, 1.f))
#undef ANYDEVICE_ASSIGN
#undef ANYDEVICE_COMPARE
};
#undef ANYDEVICE_OPERATORS
#undef ANYDEVICE_BINARY
