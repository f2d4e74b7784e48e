// The parameters of a function that `Program::function` names, apart from arrays and scalars.
#pragma once
#include <anydevice/detail/order.h>

namespace anydevice {

// The index of the element that the function is called for.
struct Index {
    size_t value;

    __device__ __forceinline__ operator size_t() const { return value; }
};

// One thread's part of a result. `Operation` is `Plus`, `Min` or `Max`.
template <class T, class Operation>
class Reduced {
    static_assert(std::is_arithmetic_v<T>, "a result is a number");
    T state;

  public:
    __device__ __forceinline__ Reduced()
        : state(std::is_same_v<Operation, Plus>
                    ? T(0)
                    : internal::extreme_of_nothing<std::is_same_v<Operation, Max>, T>()) {}

    // Takes in one more value.
    __device__ __forceinline__ void add(T value) { state = Operation{}(state, value); }

    __device__ __forceinline__ friend T anydevice_state_of(const Reduced& part) {
        return part.state;
    }
};

template <class T>
using Sum = Reduced<T, Plus>;
template <class T>
using Minimum = Reduced<T, Min>;
template <class T>
using Maximum = Reduced<T, Max>;

} // namespace anydevice
