// Types that only host code uses. They are declared, so that prototypes and structs can name them.
#pragma once
#include <compare>

namespace std {

// Stands for an object of libstdc++, so that a struct with one has the layout that its host code
// sees.
template <int Bytes>
class __opaque {
    void* __words[Bytes / 8];
};

// clang-format off
template <class T, class...> class vector : __opaque<is_same_v<T, bool> ? 40 : 24> {};
template <class, class...> class list : __opaque<24> {};
template <class, class...> class deque : __opaque<80> {};
template <class, class...> class set : __opaque<48> {};
template <class, class...> class unordered_set : __opaque<56> {};
template <class, class, class...> class map : __opaque<48> {};
template <class, class, class...> class unordered_map : __opaque<56> {};
template <class, class...> class unique_ptr;
template <class T> class unique_ptr<T> : __opaque<8> {};
template <class> class shared_ptr : __opaque<16> {};
template <class> class function : __opaque<32> {};
// A field may have a text as its default. Only host code can make use of that.
struct string : private __opaque<32> { string() = default; string(const char*); };
// clang-format on
// Host code specialises this for its own keys.
template <class>
struct hash;
class string_view;
// An inline function that prints can then be compiled, as long as nothing calls it.
struct istream {
    template <class T>
    istream& operator>>(T&&);
};
struct ostream {
    template <class T>
    ostream& operator<<(const T&);
};
class ifstream;
class ofstream;
class stringstream;
class exception;
class runtime_error;

} // namespace std
