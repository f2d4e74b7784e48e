// nvcc and hipcc let device code call only the constexpr functions of libstdc++. The library marks
// those that become constexpr in C++20, such as `std::swap`, with one macro. Until end.h, that
// macro makes them device functions as well.
//
// Use this only around small headers whose functions call nothing else that is for the host. nvcc
// leaves such a call out without a word, and hipcc refuses a definition outside these bounds.
#if __cplusplus < 202002L && __has_include(<bits/c++config.h>)
#include <bits/c++config.h>
#pragma push_macro("_GLIBCXX20_CONSTEXPR")
#undef _GLIBCXX20_CONSTEXPR
#define _GLIBCXX20_CONSTEXPR __attribute__((host)) __attribute__((device))
#endif
