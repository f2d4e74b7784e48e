// Lets device code assign and swap a `std::pair`. libstdc++ puts no macro before the assignments,
// so the keyword has to carry the attributes, after the headers that this one needs have been read.
#if (defined(__NVCC__) || defined(__HIP__)) && __cplusplus < 202002L && !defined(_STL_PAIR_H)
#include <bits/move.h>
#if __has_include(<bits/utility.h>)
#include <bits/utility.h>
#endif
#ifdef __NVCC__
#include <anydevice/library/begin.h>
#endif
#define operator __attribute__((host)) __attribute__((device)) operator
#include_next <bits/stl_pair.h>
#undef operator
#ifdef __NVCC__
#include <anydevice/library/end.h>
#endif
#else
#include_next <bits/stl_pair.h>
#endif
