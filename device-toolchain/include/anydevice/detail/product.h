// Batches of matrix products. Each element is a chain of `fma` in rising k that starts from +0, and
// users' results depend on that order.
//
// src/product/kernels.rs chooses the template arguments, and counts the threads that a batch needs.
#pragma once
#include <anydevice/detail/order.h>

namespace anydevice::internal {

// Tells the compiler that a pointer which was loaded from memory is not one to shared memory.
template <class T>
__device__ __forceinline__ T* in_device_memory(T* pointer) {
#ifdef ANYDEVICE_NVIDIA
    return static_cast<T*>(__cvta_global_to_generic(reinterpret_cast<size_t>(pointer)));
#else
    return pointer;
#endif
}

// How the matrices of one operand lie in memory. All three count elements.
struct Spacing {
    // From one matrix to the next. The operand is a table of pointers if this is `in_table`.
    size_t entry;
    // From one row to the next, and from one column to the next.
    size_t down, across;

    static constexpr size_t in_table = ~size_t(0);

    // A matrix of the operand at `base`, or null if that entry is empty.
    template <class T>
    __device__ __forceinline__ T* matrix(T* base, unsigned index) const {
        T* const start =
            entry == in_table ? reinterpret_cast<T* const*>(base)[index] : base + index * entry;
        return in_device_memory(start);
    }
};

struct Products {
    unsigned count, m, n, k;
    Spacing a, b, c;
    double alpha, beta;
    // Whether no kernel writes the tables, so that they can be read before the predecessor ends.
    size_t has_constant_tables;
};

// The sizes and spacings that a kernel is compiled for. It reads those that are 0 when it runs.
template <size_t M, size_t N, size_t K, size_t ADown, size_t AAcross, size_t BDown, size_t BAcross,
          size_t CDown, size_t CAcross>
struct Known {
    static __device__ __forceinline__ Products fixed(Products all) {
        const auto fix = [](auto& value, size_t known) { value = known ? known : value; };
        fix(all.m, M), fix(all.n, N), fix(all.k, K);
        fix(all.a.down, ADown), fix(all.a.across, AAcross);
        fix(all.b.down, BDown), fix(all.b.across, BAcross);
        fix(all.c.down, CDown), fix(all.c.across, CAcross);
        return all;
    }
};

__device__ __forceinline__ unsigned parts(unsigned len, unsigned each) {
    return (len + each - 1) / each;
}
__device__ __forceinline__ unsigned at_most(unsigned a, unsigned b) { return a < b ? a : b; }

// An element of C, if a chain has one.
template <class T>
struct Outlet {
    T* address;
    bool exists;
};

// Stores `Count` finished chains, each at its `outlet(i)`.
template <int Count, class T, class Find>
__device__ __forceinline__ void store_chains(const Products& all, T (&chains)[Count], Find outlet) {
#pragma unroll
    for (int i = 0; i < Count; i++)
        chains[i] *= T(all.alpha);
    if (all.beta != 0) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            chains[i] = fma(T(all.beta), outlet(i).exists ? *outlet(i).address : T(0), chains[i]);
    }
#pragma unroll
    for (int i = 0; i < Count; i++)
        if (outlet(i).exists)
            *outlet(i).address = canonical(chains[i]);
}

// Each thread computes `Rows` by `Columns` elements, and takes `Depth` values of k at a time. The
// rows of up to 32 neighbouring threads are interleaved, so that those use neighbouring addresses.
template <int Rows, int Columns, int Depth>
struct ByThreads {
    template <class T>
    static __device__ __forceinline__ void run(const Products& all, const T* as, const T* bs, T* cs,
                                               unsigned thread) {
        const unsigned lanes = at_most(parts(all.m, Rows), 32), groups = parts(all.n, Columns);
        const unsigned bands = parts(all.m, lanes * Rows);
        if (thread >= all.count * bands * groups * lanes)
            return;
        const unsigned group = thread / lanes, band = group / groups, entry = band / bands;
        const unsigned first_row = band % bands * lanes * Rows + thread % lanes;
        const unsigned first_column = group % groups * Columns;
        const T *const a = all.a.matrix(as, entry), *const b = all.b.matrix(bs, entry);
        T* const c = all.c.matrix(cs, entry);
        await_predecessor();
        if (!a || !b || !c)
            return;

        // A thread at an edge repeats the last row or column, and does not store that.
        T chains[Rows * Columns] = {};
#pragma unroll Depth
        for (size_t k = 0; k < all.k; k++) {
            T left[Rows], right[Columns];
#pragma unroll
            for (int i = 0; i < Rows; i++)
                left[i] =
                    a[at_most(first_row + i * lanes, all.m - 1) * all.a.down + k * all.a.across];
#pragma unroll
            for (int j = 0; j < Columns; j++)
                right[j] = b[k * all.b.down + at_most(first_column + j, all.n - 1) * all.b.across];
#pragma unroll
            for (int i = 0; i < Rows * Columns; i++)
                chains[i] = fma(left[i % Rows], right[i / Rows], chains[i]);
        }
        store_chains(all, chains, [&](int i) {
            const unsigned row = first_row + i % Rows * lanes, column = first_column + i / Rows;
            return Outlet<T>{c + row * all.c.down + column * all.c.across,
                             row < all.m && column < all.n};
        });
    }
};

#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 800

// Adds four steps to the chains of 8 rows and 16 columns, with the bits of four `fma`.
//
// Lane 4 g + q gives row g of A and columns g and g + 8 of B, all at step q. It holds rows 2 q and
// 2 q + 1 of the first of those columns, and then of the second.
__device__ __forceinline__ void add_four_steps(double* chains, double a, const double* b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(chains[0]), "+d"(chains[1]), "+d"(chains[2]), "+d"(chains[3])
        : "d"(b[0]), "d"(b[1]), "d"(a));
#else
#pragma unroll
    for (int half = 0; half < 2; half++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(chains[2 * half]), "+d"(chains[2 * half + 1])
            : "d"(b[half]), "d"(a));
#endif
}

// Each warp computes `Down` times 8 rows of `Across` times 16 columns on the tensor cores, and
// loads `Depth` times four rows of B at a time. With one A for all, the columns of all entries
// count as one wide matrix, so that only its last tile has idle lanes.
template <int Down, int Across, int Depth>
struct ByWarps {
    static __device__ __forceinline__ void run(const Products& all, const double* as,
                                               const double* bs, double* cs, unsigned thread) {
        constexpr int width = 16 * Across, own = 2 * Across;
        const bool is_wide = all.a.entry == 0;
        const unsigned padded = parts(all.n, width) * width, bands = parts(all.m, 8 * Down);
        const unsigned tiles = bands * parts(all.count * (is_wide ? all.n : padded), width);
        const unsigned group = threadIdx.x % 32 / 4, step = threadIdx.x % 4;
        const unsigned tile = thread / 32;
        if (tile >= tiles)
            return;
        const unsigned first_row = tile % bands * 8 * Down, first_column = tile / bands * width;
        const unsigned only_entry = first_column / padded;
        const double *const a = all.a.matrix(as, only_entry), *b[own];
        double* c[own];
        bool has_column[own];
#pragma unroll
        for (int j = 0; j < own; j++) {
            const unsigned wide = first_column + 8 * j + group;
            const unsigned entry = is_wide ? wide / all.n : only_entry;
            const unsigned column = wide - entry * (is_wide ? all.n : padded);
            const double* const from = all.b.matrix(bs, at_most(entry, all.count - 1));
            double* const to = all.c.matrix(cs, at_most(entry, all.count - 1));
            has_column[j] = (entry < all.count) & (column < all.n) & !!from & !!to;
            b[j] = from + column * all.b.across + step * all.b.down;
            c[j] = to + column * all.c.across;
        }
        await_predecessor();
        if (!a)
            return;

        // The rows are so ordered that four lanes store four neighbouring ones at once.
        const size_t own_row = first_row + group / 2 + group % 2 * 4;
        double chains[Down * Across * 4] = {};
#pragma unroll 1
        for (size_t first = 0; first < all.k; first += 4 * Depth) {
            // A step beyond k adds -0 times +0, which changes no chain, not even one of -0.
            double right[Depth][own];
#pragma unroll
            for (int d = 0; d < Depth; d++)
#pragma unroll
                for (int j = 0; j < own; j++) {
                    const bool exists = has_column[j] && first + 4 * d + step < all.k;
                    right[d][j] = exists ? b[j][(first + 4 * d) * all.b.down] : 0.0;
                }
#pragma unroll
            for (int d = 0; d < Depth; d++)
#pragma unroll
                for (int i = 0; i < Down; i++) {
                    const size_t row = own_row + 8 * i, k = first + 4 * d + step;
                    const bool exists = row < all.m && k < all.k;
                    const double left = exists ? a[row * all.a.down + k * all.a.across] : -0.0;
#pragma unroll
                    for (int j = 0; j < Across; j++)
                        add_four_steps(chains + (j * Down + i) * 4, left, right[d] + 2 * j);
                }
        }
        store_chains(all, chains, [&](int i) {
            const size_t row = size_t(first_row + step) + i / 4 % Down * 8 + i % 2 * 4;
            const int j = i / (4 * Down) * 2 + i / 2 % 2;
            return Outlet<double>{c[j] + row * all.c.down, has_column[j] && row < all.m};
        });
    }
};

template <class T, class Threads, class Warps>
using Method = std::conditional_t<std::is_same_v<T, double>, Warps, Threads>;

#else

template <int Down, int Across, int Depth>
struct ByWarps;

template <class T, class Threads, class Warps>
using Method = Threads;

#endif

// The second bound lets NVIDIA's compiler spend registers on loads in flight. HIP reads it in
// another way.
#ifdef ANYDEVICE_NVIDIA
#define ANYDEVICE_PRODUCT_BOUNDS __launch_bounds__(128, 1)
#else
#define ANYDEVICE_PRODUCT_BOUNDS __launch_bounds__(128)
#endif

// `Warps` is for f64 where there are tensor cores.
template <class T, class Shape, class Threads, class Warps>
__global__ ANYDEVICE_PRODUCT_BOUNDS void multiply(const T* a, const T* b, T* c, Products given) {
    release_successor();
    if (!given.has_constant_tables)
        await_predecessor();
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    Method<T, Threads, Warps>::run(Shape::fixed(given), a, b, c, thread);
}

} // namespace anydevice::internal
