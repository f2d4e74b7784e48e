// CUDA's loads and stores with a hint for the caches, for AMD and the host.
#pragma once

namespace anydevice::numbers {

// Copies a value by volatile accesses, which pass the cache of the block's own processor.
template <class T>
__device__ void copy_past_cache(const T* from, T* to) {
    using Narrow = std::conditional_t<alignof(T) == 2, uint16_t, uint8_t>;
    using Wide = std::conditional_t<alignof(T) == 4, uint32_t, uint64_t>;
    typedef std::conditional_t<(alignof(T) < 4), Narrow, Wide> __attribute__((may_alias)) Word;
    for (size_t i = 0; i < sizeof(T) / sizeof(Word); i++)
        ((volatile Word*)to)[i] = ((const volatile Word*)from)[i];
}

} // namespace anydevice::numbers

// The empty pack ranks each of these below a program's own template. `is_shared` says that other
// blocks are to see the access at once.
#define ANYDEVICE_LOAD(name, is_shared)                                                            \
    template <class T, class... None>                                                              \
    __device__ T name(const T* address, None...) {                                                 \
        if constexpr (!is_shared)                                                                  \
            return *address;                                                                       \
        T value;                                                                                   \
        anydevice::numbers::copy_past_cache(address, &value);                                      \
        return value;                                                                              \
    }
#define ANYDEVICE_STORE(name, is_shared)                                                           \
    template <class T, class... None>                                                              \
    __device__ void name(T* address, std::enable_if_t<true, T> value, None...) {                   \
        if constexpr (is_shared)                                                                   \
            anydevice::numbers::copy_past_cache(&value, address);                                  \
        else                                                                                       \
            *address = value;                                                                      \
    }
ANYDEVICE_LOAD(__ldca, false)
ANYDEVICE_LOAD(__ldcs, false)
ANYDEVICE_LOAD(__ldlu, false)
ANYDEVICE_LOAD(__ldcg, true)
ANYDEVICE_LOAD(__ldcv, true)
ANYDEVICE_STORE(__stwb, false)
ANYDEVICE_STORE(__stcs, false)
ANYDEVICE_STORE(__stcg, true)
ANYDEVICE_STORE(__stwt, true)
#undef ANYDEVICE_STORE
#undef ANYDEVICE_LOAD
