// A source that needs C++20.
#include <compare>
#include <concepts>
#include <numbers>

template <class T>
concept Scalable = std::floating_point<T> && requires(T x) { 2 * x; };

consteval int factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

template <Scalable T>
__device__ T turn() {
    return 2 * std::numbers::pi_v<T>;
}

struct Cell {
    int level, index;
    auto operator<=>(const Cell&) const = default;
};

static_assert(Cell{1, 9} < Cell{2, 0} && Cell{1, 2} >= Cell{1, 1} && Cell{1, 1} == Cell{1, 1});
static_assert((1.0 <=> 2.0) == std::partial_ordering::less && 0 < (2 <=> 1));
constexpr std::partial_ordering none = std::partial_ordering::unordered;
static_assert(!(none < 0 || none <= 0 || none == 0 || none >= 0 || none > 0 || 0 > none));
static_assert(std::weak_ordering(1 <=> 2) < 0 && (2 <=> 2) == std::strong_ordering::equal);
static_assert(std::integral<bool> && std::signed_integral<long> && !std::unsigned_integral<int>);
static_assert(std::same_as<int, int> && std::convertible_to<int, double> && !Scalable<int>);
static_assert(std::numbers::e == M_E && std::numbers::log2e == M_LOG2E);
static_assert(std::numbers::log10e == M_LOG10E && std::numbers::inv_pi == M_1_PI);
static_assert(std::numbers::ln2 == M_LN2 && std::numbers::ln10 == M_LN10);
static_assert(std::numbers::sqrt2 == M_SQRT2 && std::numbers::inv_sqrtpi == M_2_SQRTPI / 2);
static_assert(std::numbers::sqrt3 == 1.7320508075688772 && std::numbers::phi == 1.618033988749895);
static_assert(std::numbers::inv_sqrt3 == 0.5773502691896257);
static_assert(std::numbers::egamma == 0.5772156649015329);

__global__ void answer(double* out) {
    constexpr int ways = factorial(4);
    *out = ways + turn<double>();
}
