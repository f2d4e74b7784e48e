// This part of libstdc++'s <memory> uses `__noinline__` as an attribute's name, where the kernel
// language has a macro.
#pragma push_macro("__noinline__")
#undef __noinline__
#include_next <bits/shared_ptr_base.h>
#pragma pop_macro("__noinline__")
