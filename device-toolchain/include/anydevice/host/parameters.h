// Describes a kernel's parameter to the host back end, which checks it against the Rust signature.
// The structs here mirror those of device-host/src/simt/abi.rs.
#pragma once

#include <utility>

namespace anydevice::host {

enum class Class : unsigned { const_pointer, mut_pointer, floating, integer, aggregate };
enum class Element : unsigned { any, floating, integer, aggregate };

struct Pointee {
    unsigned bytes, depth;
    Element element;
};

struct Parameter {
    unsigned bytes, alignment;
    Class kind;
    Pointee pointee;
    // For a plain struct, how many of its first numbers and pointers are known.
    unsigned field_count;
    // Describes those, and fills `sample` with a struct whose Nth one has N in every byte.
    void (*find_fields)(Parameter* fields, unsigned char* sample);
};

// Whether anything can be written through a `T`, at any depth.
template <class T>
constexpr bool writes_through() {
    if constexpr (std::is_pointer_v<T>)
        return !std::is_const_v<std::remove_pointer_t<T>> ||
               writes_through<std::remove_pointer_t<T>>();
    else
        return false;
}

template <class T>
constexpr Class class_of() {
    if (std::is_pointer_v<T>)
        return writes_through<T>() ? Class::mut_pointer : Class::const_pointer;
    if (std::is_floating_point_v<T>)
        return Class::floating;
    return std::is_integral_v<T> || std::is_enum_v<T> ? Class::integer : Class::aggregate;
}

// The size of a `T`, or 0 if it is incomplete.
template <class T, class = void>
constexpr unsigned size_of = 0;
template <class T>
constexpr unsigned size_of<T, std::enable_if_t<std::is_object_v<T> && sizeof(T)>> = sizeof(T);

template <class T>
constexpr Pointee pointee_of(unsigned depth = 0) {
    if constexpr (std::is_pointer_v<T>)
        return pointee_of<std::remove_pointer_t<T>>(depth + 1);
    else if constexpr (size_of<T> < 2 || std::is_enum_v<T>)
        return {0, depth, Element::any};
    else if constexpr (std::is_arithmetic_v<T>)
        return {sizeof(T), depth, std::is_integral_v<T> ? Element::integer : Element::floating};
    else
        return {sizeof(T), depth, Element::aggregate};
}

// C++ cannot list a struct's fields, but it can initialise them in order. This value turns into any
// number or pointer, and notes which it has become. Nested structs and arrays take several.
struct Probe {
    Parameter* fields;
    unsigned index;

    template <class T, class = std::enable_if_t<std::is_scalar_v<T>>>
    operator T() const {
        fields[index] = {sizeof(T), alignof(T), class_of<T>(), pointee_of<T>(), 0, nullptr};
        T value{};
        // A `bool` cannot hold the pattern, so it is not found in the sample and goes unchecked.
        if constexpr (!std::is_same_v<T, bool>)
            __builtin_memset(&value, index + 1, sizeof(T));
        return value;
    }
};

// Only a field whose constructor takes anything accepts this, and such code must not run.
struct Nothing {};

template <class T, class Indices, class Next, class = void>
constexpr bool takes = false;
template <class T, size_t... Index, class Next>
constexpr bool takes<T, std::index_sequence<Index...>, Next,
                     std::void_t<decltype(T{Probe{nullptr, Index}..., Next{}})>> = true;

template <class T, unsigned Known = 0>
constexpr unsigned count_fields() {
    using Indices = std::make_index_sequence<Known>;
    if constexpr (Known < 48 && takes<T, Indices, Probe> && !takes<T, Indices, Nothing>)
        return count_fields<T, Known + 1>();
    else
        return Known;
}

template <class T, size_t... Index>
void fill_sample(Parameter* fields, unsigned char* sample, std::index_sequence<Index...>) {
    const T value{Probe{fields, Index}...};
    __builtin_memcpy(sample, &value, sizeof(T));
}

template <class T, unsigned Count>
void find_fields(Parameter* fields, unsigned char* sample) {
    fill_sample<T>(fields, sample, std::make_index_sequence<Count>{});
}

template <class T>
constexpr Parameter parameter_of() {
    Parameter parameter{sizeof(T), alignof(T), class_of<T>(), pointee_of<T>(), 0, nullptr};
    if constexpr (std::is_class_v<T> && std::is_aggregate_v<T> && std::is_trivial_v<T>) {
        if constexpr (constexpr unsigned count = count_fields<T>(); count > 0) {
            parameter.field_count = count;
            parameter.find_fields = find_fields<T, count>;
        }
    }
    return parameter;
}

} // namespace anydevice::host
