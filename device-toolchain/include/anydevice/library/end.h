// Undoes begin.h.
#if __cplusplus < 202002L && __has_include(<bits/c++config.h>)
#pragma pop_macro("_GLIBCXX20_CONSTEXPR")
#endif
