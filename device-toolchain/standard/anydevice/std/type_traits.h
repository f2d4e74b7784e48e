// The rest of <type_traits>.
#pragma once

// clang-format off
namespace std {

template <class...> struct __make_void { using type = void; };
template <class... T> using void_t = typename __make_void<T...>::type;
template <class T> struct __identity { using type = T; };

template <class T, class = void> struct __references { using left = T; using right = T; };
template <class T> struct __references<T, void_t<T&>> { using left = T&; using right = T&&; };
template <class T, class = void> struct __pointer_to : __identity<T> {};
template <class T> struct __pointer_to<T, void_t<remove_reference_t<T>*>> : __identity<remove_reference_t<T>*> {};
template <class T> typename __references<T>::right declval() noexcept;

// Each of these traits is false, except for the partial specializations that follow it.
#define ANYDEVICE_PATTERN(name) \
    template <class> struct name : false_type {}; \
    template <class T> constexpr bool name##_v = name<T>::value;
ANYDEVICE_PATTERN(is_lvalue_reference)
template <class T> struct is_lvalue_reference<T&> : true_type {};
ANYDEVICE_PATTERN(is_rvalue_reference)
template <class T> struct is_rvalue_reference<T&&> : true_type {};
ANYDEVICE_PATTERN(is_volatile)
template <class T> struct is_volatile<volatile T> : true_type {};
ANYDEVICE_PATTERN(is_array)
template <class T> struct is_array<T[]> : true_type {};
template <class T, size_t N> struct is_array<T[N]> : true_type {};
#undef ANYDEVICE_PATTERN
template <class> constexpr bool __points_to_member = false;
template <class T, class Class> constexpr bool __points_to_member<T Class::*> = true;

#define ANYDEVICE_TRAIT(name, ...) \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T> constexpr bool name##_v = name<T>::value;
ANYDEVICE_TRAIT(is_void, __is_among<T, void>)
ANYDEVICE_TRAIT(is_null_pointer, __is_among<T, nullptr_t>)
ANYDEVICE_TRAIT(is_member_pointer, __points_to_member<remove_cv_t<T>>)
ANYDEVICE_TRAIT(is_reference, is_lvalue_reference_v<T> || is_rvalue_reference_v<T>)
ANYDEVICE_TRAIT(is_function, !is_const_v<const T> && !is_reference_v<T>)
ANYDEVICE_TRAIT(is_enum, __is_enum(T))
ANYDEVICE_TRAIT(is_class, __is_class(T))
ANYDEVICE_TRAIT(is_union, __is_union(T))
ANYDEVICE_TRAIT(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
ANYDEVICE_TRAIT(is_compound, !is_fundamental_v<T>)
ANYDEVICE_TRAIT(is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>)
ANYDEVICE_TRAIT(is_scalar, is_object_v<T> && !is_array_v<T> && !__is_class(T) && !__is_union(T))
ANYDEVICE_TRAIT(is_empty, __is_empty(T))
ANYDEVICE_TRAIT(is_final, __is_final(T))
ANYDEVICE_TRAIT(is_abstract, __is_abstract(T))
ANYDEVICE_TRAIT(has_virtual_destructor, __has_virtual_destructor(T))
ANYDEVICE_TRAIT(is_polymorphic, __is_polymorphic(T))
ANYDEVICE_TRAIT(is_aggregate, __is_aggregate(T))
ANYDEVICE_TRAIT(is_pod, __is_pod(T))
ANYDEVICE_TRAIT(is_trivial, __is_trivial(T))
ANYDEVICE_TRAIT(is_standard_layout, __is_standard_layout(T))
ANYDEVICE_TRAIT(is_trivially_copyable, __is_trivially_copyable(T))
ANYDEVICE_TRAIT(is_destructible, __is_destructible(T))
ANYDEVICE_TRAIT(is_trivially_destructible, __is_trivially_destructible(T))

// The traits of construction and assignment, in their plain, trivial and nothrow forms.
#define ANYDEVICE_OPERATIONS(is) \
    template <class T, class... From> struct is##_constructible : bool_constant<__##is##_constructible(T, From...)> {}; \
    template <class T, class... From> constexpr bool is##_constructible_v = is##_constructible<T, From...>::value; \
    template <class T, class From> struct is##_assignable : bool_constant<__##is##_assignable(T, From)> {}; \
    template <class T, class From> constexpr bool is##_assignable_v = is##_assignable<T, From>::value; \
    ANYDEVICE_TRAIT(is##_default_constructible, is##_constructible_v<T>) \
    ANYDEVICE_TRAIT(is##_copy_constructible, is##_constructible_v<T, typename __references<const T>::left>) \
    ANYDEVICE_TRAIT(is##_move_constructible, is##_constructible_v<T, typename __references<T>::right>) \
    ANYDEVICE_TRAIT(is##_copy_assignable, is##_assignable_v<typename __references<T>::left, typename __references<const T>::left>) \
    ANYDEVICE_TRAIT(is##_move_assignable, is##_assignable_v<typename __references<T>::left, typename __references<T>::right>)
ANYDEVICE_OPERATIONS(is)
ANYDEVICE_OPERATIONS(is_trivially)
ANYDEVICE_OPERATIONS(is_nothrow)
#undef ANYDEVICE_OPERATIONS
#undef ANYDEVICE_TRAIT

template <class Base, class T> struct is_base_of : bool_constant<__is_base_of(Base, T)> {};
template <class Base, class T> constexpr bool is_base_of_v = is_base_of<Base, T>::value;
template <class From, class To> struct is_convertible : bool_constant<__is_convertible_to(From, To)> {};
template <class From, class To> constexpr bool is_convertible_v = is_convertible<From, To>::value;

template <class...> struct conjunction : true_type {};
template <class T> struct conjunction<T> : T {};
template <class T, class... Rest> struct conjunction<T, Rest...> : conditional_t<bool(T::value), conjunction<Rest...>, T> {};
template <class... T> constexpr bool conjunction_v = conjunction<T...>::value;
template <class...> struct disjunction : false_type {};
template <class T> struct disjunction<T> : T {};
template <class T, class... Rest> struct disjunction<T, Rest...> : conditional_t<bool(T::value), T, disjunction<Rest...>> {};
template <class... T> constexpr bool disjunction_v = disjunction<T...>::value;
template <class T> struct negation : bool_constant<!bool(T::value)> {};
template <class T> constexpr bool negation_v = negation<T>::value;

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <size_t Size, size_t Alignment = 16> struct aligned_storage { struct type { alignas(Alignment) unsigned char bytes[Size]; }; };
template <size_t Size, size_t Alignment = 16> using aligned_storage_t = typename aligned_storage<Size, Alignment>::type;

template <class T> struct remove_extent : __identity<T> {};
template <class T> struct remove_extent<T[]> : __identity<T> {};
template <class T, size_t N> struct remove_extent<T[N]> : __identity<T> {};
template <class T> using remove_extent_t = typename remove_extent<T>::type;
template <class T> struct remove_all_extents : conditional_t<is_array_v<T>, remove_all_extents<remove_extent_t<T>>, __identity<T>> {};
template <class T> using remove_all_extents_t = typename remove_all_extents<T>::type;
template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T> struct rank<T[]> : integral_constant<size_t, 1 + rank<T>::value> {};
template <class T, size_t N> struct rank<T[N]> : rank<T[]> {};
template <class T> constexpr size_t rank_v = rank<T>::value;
template <class T, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, unsigned Axis> struct extent<T[], Axis> : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : 0> {};
template <class T, size_t N, unsigned Axis> struct extent<T[N], Axis> : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : N> {};
template <class T, unsigned Axis = 0> constexpr size_t extent_v = extent<T, Axis>::value;

// The first of five integer types that is as large as `T`, with the qualifiers of `T`.
template <class T, class Char, class Short, class Int, class Long, class LongLong>
struct __integer_like {
    using plain = conditional_t<sizeof(T) == 1, Char, conditional_t<sizeof(T) == 2, Short, conditional_t<sizeof(T) == 4, Int,
                  conditional_t<__is_among<T, long long, unsigned long long>, LongLong, Long>>>>;
    using constant = conditional_t<is_const_v<T>, const plain, plain>;
    using type = conditional_t<is_volatile_v<T>, volatile constant, constant>;
};
template <class T, class Plain = remove_reference_t<T>>
using __decayed = conditional_t<is_array_v<Plain> || is_function_v<Plain>, typename __pointer_to<remove_extent_t<Plain>>::type, remove_cv_t<Plain>>;

#define ANYDEVICE_TRANSFORM(name, ...) \
    template <class T> struct name { using type = __VA_ARGS__; }; \
    template <class T> using name##_t = typename name<T>::type;
ANYDEVICE_TRANSFORM(add_const, const T)
ANYDEVICE_TRANSFORM(add_volatile, volatile T)
ANYDEVICE_TRANSFORM(add_cv, const volatile T)
ANYDEVICE_TRANSFORM(add_pointer, typename __pointer_to<T>::type)
ANYDEVICE_TRANSFORM(add_lvalue_reference, typename __references<T>::left)
ANYDEVICE_TRANSFORM(add_rvalue_reference, typename __references<T>::right)
ANYDEVICE_TRANSFORM(decay, __decayed<T>)
ANYDEVICE_TRANSFORM(make_signed, typename __integer_like<T, signed char, short, int, long, long long>::type)
ANYDEVICE_TRANSFORM(make_unsigned, typename __integer_like<T, uint8_t, uint16_t, unsigned, unsigned long, unsigned long long>::type)
#undef ANYDEVICE_TRANSFORM

template <class T, bool = __is_enum(T)> struct __underlying {};
template <class T> struct __underlying<T, true> { using type = __underlying_type(T); };
template <class T> struct underlying_type : __underlying<T> {};
template <class T> using underlying_type_t = typename underlying_type<T>::type;

template <class...> struct common_type {};
template <class... T> using common_type_t = typename common_type<T...>::type;
template <class A, class B, class = void> struct __common {};
template <class A, class B> struct __common<A, B, void_t<decltype(true ? declval<A>() : declval<B>())>> : decay<decltype(true ? declval<A>() : declval<B>())> {};
template <class T> struct common_type<T> : decay<T> {};
template <class A, class B> struct common_type<A, B> : __common<decay_t<A>, decay_t<B>> {};
template <class A, class B, class C, class... Rest> struct common_type<A, B, C, Rest...> : common_type<common_type_t<A, B>, C, Rest...> {};

// These cover functions and function objects, but not pointers to members.
template <class Void, class F, class... Arguments> struct __call : false_type { struct result {}; };
template <class F, class... Arguments> struct __call<void_t<decltype(declval<F>()(declval<Arguments>()...))>, F, Arguments...> : true_type {
    using result = __identity<decltype(declval<F>()(declval<Arguments>()...))>;
};
template <class F, class... Arguments> struct invoke_result : __call<void, F, Arguments...>::result {};
template <class F, class... Arguments> using invoke_result_t = typename invoke_result<F, Arguments...>::type;
template <class F, class... Arguments> struct is_invocable : bool_constant<__call<void, F, Arguments...>::value> {};
template <class F, class... Arguments> constexpr bool is_invocable_v = is_invocable<F, Arguments...>::value;
template <class> struct result_of;
template <class F, class... Arguments> struct result_of<F(Arguments...)> : invoke_result<F, Arguments...> {};
template <class Call> using result_of_t = typename result_of<Call>::type;

} // namespace std
