// A class whose host function throws, and cannot be left out since a macro makes it.
// clang-format off
#ifndef WORD
#define WORD words[1]
#endif

#define ARRAY(name, length) \
    struct name { \
        int words[length]; \
        __host__ __device__ int operator[](int i) const { return words[i]; } \
        __host__ int at(int i) const { if (i >= length) FAIL(i); return words[i]; } \
    };
#ifdef __CUDACC_RTC__
#define FAIL(i) return 0
#else
#define FAIL(i) throw i
#endif
ARRAY(Two, 2)

__global__ void answer(double* out) {
    const Two two = {{7, 42}};
    *out = two.WORD;
}
