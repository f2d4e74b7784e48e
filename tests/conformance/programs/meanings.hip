// Device code whose meaning depends on declarations that it never names. With DEVICE and KERNEL
// defined as nothing, the plain C++ compiler is the judge of each assertion.
// clang-format off
#include <cstdlib>
#include <type_traits>

#define ALIGNED(n) __attribute__((aligned(n)))
#define VIRTUAL virtual
#define PACKED _Pragma("pack(push, 1)")
#define UNPACKED _Pragma("pack(pop)")
#define NAMES(X) X(first), X(second)
#define SAME(name) name
#define renamed width

constexpr int line = 16;
struct Vector { double x, y, z; };
enum Kind { solid };
struct Padded { float x; float padding[4] ALIGNED(line); };
struct Tagged { struct Vector velocity{}; enum Kind kind{solid}; };
struct Bits { long long flags : sizeof(int) * 8; int id; };
struct Printable { VIRTUAL void print() {} int id; };
struct Owner { double* data; int len; ~Owner() { free(data); } };
struct Grid : Owner { int rows; };
struct Assignable { double x; int id; Assignable& operator=(const Assignable&) { abort(); } };
struct Extended : Assignable { int more; };
struct Shape { virtual ~Shape() { abort(); } };
struct Square : Shape { ~Square() override = default; };

template <class T> struct Sized { static constexpr int bytes() { return sizeof(T); } };
struct Point : Sized<Point> { double x, y; };
struct Halo { static constexpr int depth = 2; int len; DEVICE int size() const { return len; } };
struct Settings { float step; };
struct Limits { short steps[3]; };
struct Options : Limits {};
struct Timer { int a, b; Timer(); Timer(int) noexcept; };
Timer::Timer() {}
Timer::Timer(int) noexcept : a{1}, b{2} {}

struct Dual { DEVICE constexpr Dual(double) {} };
namespace std { template <> struct common_type<Dual, float> { using type = float; }; }
template <class T> struct Box { T value; DEVICE constexpr Box(T value) : value(value) {} };
template <class T> Box(T) -> Box<double>;
constexpr int width(float) { return 4; }
constexpr int renamed(double) { return 8; }
DEVICE float same(float x) { return x; }
double same(double x) { return x; }
template <int N, std::enable_if_t<N >= 2, int> = 0> DEVICE constexpr int large() { return N; }
enum Listed { NAMES(SAME) };

PACKED struct Record { char tag; double x; }; UNPACKED
void save() {
#include "setup.h"
}
struct Cell { char tag; double x; };
#ifndef COLUMNS
#define COLUMNS 1
#endif

KERNEL void answer(double* out) {
    static_assert(sizeof(Padded) == 32 && sizeof(Tagged) == 32 && sizeof(Bits) == 8);
    static_assert(sizeof(Printable) == 16 && sizeof(Square) == 8 && sizeof(Timer) == 8);
    static_assert(sizeof(Grid) == 16 && sizeof(Extended) == 16);
    static_assert(sizeof(Record) == 9 && sizeof(Cell) == 16 && COLUMNS == 64);
    static_assert(Point::bytes() == 16 && Halo::depth == 2 && sizeof(decltype(Settings::step)) == 4);
    static_assert(sizeof(Options::steps) == 6);
    static_assert(sizeof(std::common_type_t<Dual, float>) == 4);
    static_assert(width(1.0) == 8 && large<2>() == 2 && second == 1);
#ifndef ANYDEVICE_AMD
    // In device code, AMD's compiler prefers any overload or guide to one of the host's.
    static_assert(sizeof(same(1.0)) == 8 && sizeof(Box(1.f)) == 8);
#endif
    const double launch = 1;
    *out = launch;
}
