// What device code takes from the standard library. Each check writes its line if it fails.
struct Checks {
    unsigned* lines;
    unsigned count = 0;
    __device__ void add(bool holds, unsigned line) { lines[count++] = holds ? 1 : line; }
};
#define CHECK(...) checks.add((__VA_ARGS__), __LINE__)
#define SAME(...) static_assert(std::is_same_v<__VA_ARGS__>)

struct Cell {
    int key;
    float weight;
};

// `one` is 1, which the compiler does not know.
__device__ void without_includes(Checks& checks, int one) {
    Cell a{one, 2}, b{3, 4};
    std::swap(a, b);
    CHECK(a.key == 3 && b.weight == 2);
    CHECK(std::max(one, 2) == 2 && std::min<double>(one, 0.5) == 0.5);
    CHECK(&std::max(one, b.key) == &one && &std::min(one, b.key) == &one);
    int sum = 0;
    for (int x : {one, 2, 3})
        sum += x;
    CHECK(sum == 6 && std::initializer_list<int>{one, 2}.size() == 2);
    CHECK(std::lround(1.5 * one) == 2 && std::fdim(3.f, float(one)) == 2);
    SAME(decltype(std::move(a)), Cell&&);
    SAME(decltype(std::forward<Cell&>(a)), Cell&);
    static_assert(SHRT_MAX == 32767 && ULONG_MAX == ~0ul && UCHAR_MAX == 255);
}

#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <new>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

using Single = std::numeric_limits<float>;
using Double = std::numeric_limits<double>;
static_assert(Single::digits10 == 6 && Single::max_digits10 == 9 && Single::min_exponent == -125);
static_assert(Single::min_exponent10 == -37 && Single::max_exponent10 == 38 && Single::is_iec559);
static_assert(Double::digits10 == 15 && Double::max_digits10 == 17 && Double::radix == 2);
static_assert(Double::min_exponent10 == -307 && Double::max_exponent10 == 308);
static_assert(std::numeric_limits<int>::digits10 == 9 && std::numeric_limits<bool>::digits == 1);
static_assert(FLT_MANT_DIG == 24 && DBL_DIG == 15 && DBL_MIN_EXP == -1021 && FLT_TRUE_MIN > 0);
static_assert(INT16_MIN == -32768 && UINT64_C(1) << 40 == 0x10000000000 && CHAR_MAX >= 127);
static_assert(sizeof(std::int_fast32_t) == 8 && sizeof(uint_least16_t) == 2 && EXIT_FAILURE == 1);
static_assert(offsetof(Cell, weight) == 4 && sizeof(std::byte) == 1);

enum class Side : short { left };
struct Derived : Cell {};
struct Halve {
    __host__ __device__ double operator()(int x) const { return x / 2.0; }
};
SAME(std::decay_t<const int (&)[3]>, const int*);
SAME(std::decay_t<int(int)>, int (*)(int));
SAME(std::common_type_t<char, float, long>, float);
SAME(std::make_unsigned_t<const long long>, const unsigned long long);
SAME(std::make_signed_t<std::size_t>, long);
SAME(std::underlying_type_t<Side>, short);
SAME(std::invoke_result_t<Halve, char>, double);
SAME(std::remove_all_extents_t<int[2][3]>, int);
SAME(std::add_lvalue_reference_t<void>, std::void_t<int>);
SAME(std::make_index_sequence<5>, std::index_sequence<0, 1, 2, 3, 4>);
SAME(std::tuple_element_t<1, const std::tuple<int, float>>, const float);
static_assert(std::is_enum_v<Side> && std::is_class_v<Cell> && !std::is_scalar_v<Cell>);
static_assert(std::is_base_of_v<Cell, Derived> && !std::is_convertible_v<Cell*, Derived*>);
static_assert(std::is_trivially_copyable_v<Cell> && std::is_nothrow_move_assignable_v<Cell>);
static_assert(std::is_trivially_destructible_v<Cell> && !std::is_constructible_v<Cell, Side>);
static_assert(std::is_function_v<int()> && !std::is_function_v<int&> && !std::is_const_v<int&>);
static_assert(std::rank_v<int[2][3]> == 2 && std::extent_v<int[2][3], 1> == 3);
static_assert(std::conjunction_v<std::true_type, std::negation<std::is_void<int>>>);
static_assert(!std::is_invocable_v<Halve, Cell> && std::is_integral_v<char16_t>);

using Six = std::array<int, 6>;

__device__ void containers(Checks& checks, int one) {
    Six a{}, b = {one, 2, 3, 4, 5, 6};
    CHECK(a[5] == 0 && b.front() == 1 && b.back() == 6 && *b.rbegin() == 6 && b.size() == 6);
    CHECK(b.at(one) == 2 && b.rend() - b.rbegin() == 6);
    a.fill(7);
    a.swap(b);
    CHECK(a != b && a < b && b == Six{7, 7, 7, 7, 7, 7} && std::get<2>(a) == 3);
    std::swap(a, b);
    CHECK(a[0] == 7 && std::array<int, 0>{}.empty());
    const auto [x, y] = std::array<int, 2>{one, 2};
    CHECK(x == 1 && y == 2);
    std::array<unsigned char, 3> bytes, others{1, 1, 2};
    bytes.fill(one);
    CHECK(bytes < others && bytes != others);

    std::pair<int, float> pair;
    pair = std::make_pair(one, 2.5f);
    auto [first, second] = pair;
    CHECK(first == 1 && second == 2.5f && pair < std::make_pair(1, 3.f) &&
          std::get<1>(pair) == 2.5f);
    CHECK(std::exchange(first, 9) == 1 && first == 9);
    auto other = std::make_pair(6, 0.f);
    std::swap(pair, other);
    CHECK(pair.first == 6 && other.second == 2.5f);
    auto tuple = std::make_tuple(one, 0.5, 'c');
    auto& [p, q, r] = tuple;
    p = 4;
    CHECK(std::get<0>(tuple) == 4 && q == 0.5 && r == 'c' && tuple < std::make_tuple(4, 0.6, 'a'));
    CHECK(std::apply(std::minus<>(), std::make_tuple(5, one)) == 4);

    Cell cell;
    std::memset(&cell, 0, sizeof cell);
    std::memcpy(&cell, &one, sizeof one);
    CHECK(cell.key == 1 && cell.weight == 0 && (new (&cell) Cell{8, 1})->key == 8);
}

__device__ void algorithms(Checks& checks, int one) {
    const Six v = {3, one, 4, one, 5, 2};
    const int *first = v.data(), *last = first + 6;
    const auto is_odd = [](int x) { return x % 2 == 1; };
    CHECK(std::min({3, one, 2}) == 1 && std::max({3, one, 7}) == 7 && std::clamp(9, one, 4) == 4);
    CHECK(std::max(one, 2, std::greater<int>()) == 1 && std::minmax(v[0], one).first == 1);
    CHECK(std::min_element(first, last) == first + 1 && *std::max_element(first, last) == 5);
    CHECK(std::minmax_element(first, first + 4).second == first + 2);
    CHECK(std::find(first, last, 4) == first + 2 && *std::find_if_not(first, last, is_odd) == 4);
    CHECK(std::count(first, last, 1) == 2 && std::count_if(first, last, is_odd) == 4);
    CHECK(std::any_of(first, last, is_odd) && !std::all_of(first, last, is_odd));
    CHECK(std::none_of(first, first, is_odd) && std::equal(first, last, v.begin(), v.end()));
    CHECK(std::accumulate(first, last, 0) == 16 && std::inner_product(first, last, first, 0) == 56);

    Six w;
    std::copy(first, last, w.begin());
    std::sort(w.begin(), w.end());
    CHECK(w == Six{1, 1, 2, 3, 4, 5} && std::is_sorted(w.begin(), w.end()));
    CHECK(std::distance(w.begin(), std::lower_bound(w.begin(), w.end(), 2)) == 2);
    CHECK(std::upper_bound(w.begin(), w.end(), 1) == &w[2]);
    CHECK(std::binary_search(w.begin(), w.end(), 4) && !std::binary_search(w.begin(), w.end(), 0));
    CHECK(std::unique(w.begin(), w.end()) == &w[5] && w[1] == 2 && w[4] == 5);
    std::iota(w.begin(), w.end(), one);
    std::reverse(w.begin(), w.end());
    CHECK(std::rotate(w.begin(), &w[2], w.end()) == &w[4] && w == Six{4, 3, 2, 1, 6, 5});
    std::copy_backward(w.begin(), &w[5], w.end());
    CHECK(w == Six{4, 4, 3, 2, 1, 6});
    std::copy(&w[one], w.end(), w.begin());
    std::replace(w.begin(), w.end(), 6, 7);
    CHECK(w == Six{4, 3, 2, 1, 7, 7});
    CHECK(std::remove_if(w.begin(), w.end(), is_odd) == &w[2] && w[1] == 2);
    CHECK(std::remove(w.begin(), &w[2], 4) == &w[1] && w[0] == 2);
    std::transform(first, last, first, w.begin(), std::plus<int>());
    std::copy_if(first, last, std::fill_n(w.begin(), 1, 0), is_odd);
    CHECK(w == Six{0, 3, 1, 1, 5, 4});
    std::generate(w.begin(), w.end(), [&] { return one; });
    std::copy_n(first, 2, w.begin());
    std::for_each(w.begin(), w.end(), [](int& x) { x *= 2; });
    CHECK(w == Six{6, 2, 2, 2, 2, 2});

    Cell cells[41];
    for (int i = 0; i < 41; ++i)
        cells[i] = {i * 17 * one % 41, 0};
    std::sort(std::begin(cells), std::end(cells), [](Cell a, Cell b) { return a.key > b.key; });
    int misplaced = 0;
    for (int i = 0; i < 41; ++i)
        misplaced += cells[i].key != 40 - i;
    CHECK(misplaced == 0 && std::size(cells) == 41);
}

__device__ bool near(double a, double b) { return std::abs(a - b) < 1e-6; }

__device__ void math(Checks& checks, int one) {
    const float f = one;
    SAME(decltype(std::sqrt(f)), decltype(std::asinh(f) + std::tgamma(f) + std::fdim(f, f)));
    SAME(decltype(std::sqrt(one) + f), decltype(std::atan2(f, 1.0)));
    SAME(decltype(std::pow(one, one)), decltype(std::fmax(one, f)));
    CHECK(std::sqrt(4 * one) == 2 && near(std::pow(2, 3 * one), 8) && std::floor(one) == 1);
    CHECK(near(std::pow(2 * f, 0.5), 1.41421356) && std::fmin(f, 0.5) == 0.5);
    CHECK(std::fma(f, 2, 0.5) == 2.5 && std::fabs(-one) == 1 && std::copysign(2, -f) == -2);
    CHECK(std::abs(-5l * one) == 5 && std::llabs(-one) == 1 && std::labs(-one) == 1);
    CHECK(std::lround(2.5 * one) == 3 && std::nearbyint(2.5f * f) == 2 && std::ilogb(8 * f) == 3);
    CHECK(near(std::tgamma(4.0 * one), 6));
    CHECK(std::nextafter(f, 2.f) == 1 + FLT_EPSILON && std::remainder(5.0 * one, 3.0) == -1);
    CHECK(std::isnormal(f) && !std::isnormal(f - 1) &&
          std::fpclassify(HUGE_VAL * f) == FP_INFINITE);
    CHECK(!std::isnan(one) && std::isfinite(one));
}

extern "C" __global__ void check(unsigned* lines, int one) {
    Checks checks{lines};
    without_includes(checks, one);
    containers(checks, one);
    algorithms(checks, one);
    math(checks, one);
}

// Writes each function of `z` and `w`, in the order of `COMPLEX` in complex.rs.
template <class Complex, class T = typename Complex::value_type>
__device__ void complex_functions(Complex z, Complex w, Complex from_polar, double* out) {
    using namespace std::complex_literals;
    Complex sum = z;
    sum += w, sum *= T(2), sum -= T(1);
    const Complex results[] = {z + w,
                               z - w,
                               z * w,
                               z / w,
                               T(2) / z,
                               sum,
                               conj(z),
                               {abs(z), arg(z)},
                               {norm(z), T(z == w)},
                               from_polar,
                               exp(z),
                               log(z),
                               log10(z),
                               sqrt(z),
                               pow(z, w),
                               Complex(pow(z, 3)),
                               pow(z, T(0.5)),
                               sin(z),
                               cos(z),
                               tan(z),
                               sinh(z),
                               cosh(z),
                               tanh(z),
                               z * Complex(2i)};
    for (const auto& result : results)
        *out++ = result.real(), *out++ = result.imag();
}

// nvcc would take Thrust's own header, which doubles the time that this file takes.
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#include <anydevice/library/thrust_complex.h>
#else
#include <thrust/complex.h>
#endif
using Narrow = thrust::complex<float>;
using Wide = thrust::complex<double>;
static_assert(alignof(Narrow) == 8 && alignof(Wide) == 16 && sizeof(Wide) == 16);
static_assert(std::is_convertible_v<Wide, Narrow> &&
              std::is_trivially_default_constructible_v<Wide>);
SAME(decltype(Narrow() * 2.0), Wide);
SAME(decltype(2 * Narrow()), Narrow);
SAME(decltype(Wide() - Narrow()), Wide);

extern "C" __global__ void complex_numbers(const std::complex<double>* in, double* singles,
                                           double* doubles, double* of_thrust) {
    const std::complex<float> z(in[0]), w(in[1]);
    complex_functions(z, w, std::polar(2.f, z.real()), singles);
    complex_functions(in[0], in[1], std::polar(2.0, in[0].real()), doubles);
    // These numbers are exact as floats, and every conversion and mixed operator keeps them so.
    const Narrow narrow(z);
    const Wide same = 1 - (-narrow * 2.0 + 2) / 2, other = 3 + 2.0 * Narrow(w) - Wide(in[1]) - 3.f;
    if (same == narrow && other != narrow && Wide(2) == 2 && 2 != narrow)
        complex_functions(same, other, thrust::polar(2, same.real()), of_thrust);
}
