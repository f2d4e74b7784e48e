// Types that only host code uses. They are declared, so that a header's prototypes can name them.
#pragma once

namespace std {

// clang-format off
template <class, class...> class vector;
template <class, class...> class list;
template <class, class...> class deque;
template <class, class...> class set;
template <class, class...> class unordered_set;
template <class, class, class...> class map;
template <class, class, class...> class unordered_map;
template <class, class...> class unique_ptr;
template <class> class shared_ptr;
template <class> class function;
// clang-format on
class string;
class string_view;
class istream;
class ostream;
class ifstream;
class ofstream;
class stringstream;
class exception;
class runtime_error;

} // namespace std
