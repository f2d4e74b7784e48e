// The kernel that calls a user's function for each element of some arrays.
//
// Each parameter of the function becomes an `Operand`, whose type tells its role.
#pragma once
#include <anydevice/functions.h>

namespace anydevice::internal {

// These mirror `Role` and `Element` in the toolchain's image/functions.rs and image/mod.rs.
enum Role : unsigned { read_array, written_array, scalar_value, reduced_value, element_index };
enum Kind : unsigned { float_kind = 1, integer_kind, struct_kind };

// The threads of a block, if the function has no result.
constexpr unsigned map_threads = 256;

// One argument: an array's address, a `Scalar`, or a result's address and whether it combines.
struct Cell {
    void* address;
    uint64_t bits;
};

// The kernel's one parameter. `partial_count` is 0 except in the second launch of a reduction.
template <int Count>
struct Call {
    size_t len;
    void* partials;
    size_t partial_count;
    Cell cells[Count];
};

// The bits of each result.
template <int Count>
struct States {
    uint64_t bits[Count];
};

// Neighbouring elements that are moved at once. A single element needs only its own alignment.
template <class T, int Size,
          size_t Widest = Size * sizeof(T) % 16 == 0  ? 16
                          : Size * sizeof(T) % 8 == 0 ? 8
                                                      : 1>
struct alignas(Size == 1 || Widest < alignof(T) ? alignof(T) : Widest) Run {
    T at[Size];
};

struct NoRun {};

// What an operand does unless it says otherwise.
template <Role Which, class T>
struct Inert {
    using Element = T;
    static constexpr Role role = Which;
    static_assert(__is_trivially_copyable(T) && !std::is_pointer_v<T>,
                  "a function's parameter is an element, `T&` or `const T&`, and not a pointer");

    template <int Size>
    __device__ __forceinline__ bool is_aligned() const {
        return true;
    }
    template <int Size>
    __device__ __forceinline__ NoRun load(size_t) const {
        return {};
    }
    template <class Held>
    __device__ __forceinline__ void store(size_t, const Held&) const {}
    __device__ __forceinline__ void fetch() {}
    __device__ __forceinline__ void save(uint64_t*&) const {}
    static __device__ __forceinline__ void combine(uint64_t*&, const uint64_t*&) {}
    __device__ __forceinline__ void finish(const uint64_t*&) const {}
};

template <class T>
struct Operand : Inert<scalar_value, T> {
    static_assert(std::is_arithmetic_v<T>, "a parameter that is passed by value is a number");
    Scalar<T> scalar;
    T value = 0;

    __device__ __forceinline__ Operand(Cell cell)
        : scalar{static_cast<const T*>(cell.address), cell.bits} {}
    __device__ __forceinline__ void fetch() { value = scalar.get(); }
    __device__ __forceinline__ T pass(NoRun, int, size_t) const { return value; }
};

template <>
struct Operand<Index> : Inert<element_index, Index> {
    __device__ __forceinline__ Operand(Cell) {}
    __device__ __forceinline__ Index pass(NoRun, int, size_t index) const { return {index}; }
};

template <class T>
struct Operand<T&>
    : Inert<std::is_const_v<T> ? read_array : written_array, std::remove_const_t<T>> {
    template <int Size>
    using Held = Run<std::remove_const_t<T>, Size>;
    std::remove_const_t<T>* elements;

    __device__ __forceinline__ Operand(Cell cell)
        : elements(static_cast<std::remove_const_t<T>*>(cell.address)) {}

    template <int Size>
    __device__ __forceinline__ bool is_aligned() const {
        return reinterpret_cast<uintptr_t>(elements) % alignof(Held<Size>) == 0;
    }
    template <int Size>
    __device__ __forceinline__ Held<Size> load(size_t first) const {
        return *reinterpret_cast<const Held<Size>*>(elements + first);
    }
    template <class Loaded>
    __device__ __forceinline__ T& pass(Loaded& held, int i, size_t) const {
        return held.at[i];
    }
    template <class Loaded>
    __device__ __forceinline__ void store(size_t first, const Loaded& held) const {
        if constexpr (!std::is_const_v<T>)
            *reinterpret_cast<Loaded*>(elements + first) = held;
    }
};

template <class T, class Operation>
struct Operand<Reduced<T, Operation>&> : Inert<reduced_value, T> {
    Cell cell;
    Reduced<T, Operation> own;

    static __device__ __forceinline__ T number(uint64_t bits) {
        return Scalar<T>{nullptr, bits}.get();
    }
    static __device__ __forceinline__ uint64_t bits_of(T value) {
        return __builtin_bit_cast(Unsigned<T>, value);
    }

    __device__ __forceinline__ Operand(Cell place) : cell(place) {}
    __device__ __forceinline__ Reduced<T, Operation>& pass(NoRun, int, size_t) { return own; }
    // Each of these three moves on to the next result.
    __device__ __forceinline__ void save(uint64_t*& to) const {
        *to++ = bits_of(anydevice_state_of(own));
    }
    static __device__ __forceinline__ void combine(uint64_t*& a, const uint64_t*& b) {
        *a = bits_of(Operation{}(number(*a), number(*b)));
        a++, b++;
    }
    __device__ __forceinline__ void finish(const uint64_t*& total) const {
        T* const result = static_cast<T*>(cell.address);
        const T value = number(*total++);
        *result = canonical(cell.bits ? Operation{}(*result, value) : value);
    }
};

template <class... Operands>
constexpr int piece_size = 1;
template <class First, class... Rest>
constexpr int piece_size<First, Rest...> = First::role > written_array ? piece_size<Rest...>
                                           : 16 % sizeof(typename First::Element) == 0
                                               ? 16 / sizeof(typename First::Element)
                                               : 1;

template <auto Function, class = decltype(Function)>
struct Application {
    static_assert(sizeof(Function) == 0,
                  "a function returns void, and gives its results to parameters");
};

template <auto Function, class... Parameters>
struct Application<Function, void (*)(Parameters...) noexcept>
    : Application<Function, void (*)(Parameters...)> {};

template <auto Function, class... Parameters>
struct Application<Function, void (*)(Parameters...)> {
    template <Role Which>
    static constexpr int count = (0 + ... + (Operand<Parameters>::role == Which));
    static constexpr int arrays = count<read_array> + count<written_array>,
                         results = count<reduced_value>;
    static_assert(arrays > 0, "a function needs an array: a parameter `T&` or `const T&`");
    static_assert(results <= 8, "a function has at most 8 results");

    // The first array decides how many elements make a piece. functions/launch.rs has the same
    // rule.
    static constexpr int size = piece_size<Operand<Parameters>...>;
    static constexpr unsigned threads = results > 0 ? reduce_threads : map_threads;
    // Only with room for one block does the compiler keep all of a reduction's loads in flight.
    static constexpr unsigned resident = results > 0;

    using Arguments = Call<sizeof...(Parameters)>;

    // What the loader reads: each parameter's role, and its element's kind, size and alignment.
    struct Signature {
        struct {
            unsigned role, kind, bytes, alignment;
        } parameters[sizeof...(Parameters)];
    };
    template <class T>
    static constexpr unsigned kind = std::is_floating_point_v<T> ? float_kind
                                     : std::is_integral_v<T>     ? integer_kind
                                                                 : struct_kind;
    static constexpr Signature signature{
        {{Operand<Parameters>::role, kind<typename Operand<Parameters>::Element>,
          sizeof(typename Operand<Parameters>::Element),
          alignof(typename Operand<Parameters>::Element)}...}};

    // Calls the function for `Size` elements of each of `Rows` rows. It loads the last row, and
    // then turns to the earlier ones, so that all loads come before the first call.
    template <int Size, int Rows>
    static __device__ __forceinline__ void visit(size_t first, Operand<Parameters>&... operands) {
        const size_t start = first + (Rows - 1) * reduce_threads * Size;
        visit_loaded<Size, Rows>(first, start, operands..., operands.template load<Size>(start)...);
    }

    template <int Size, int Rows, class... Held>
    static __device__ __forceinline__ void
    visit_loaded(size_t first, size_t start, Operand<Parameters>&... operands, Held... held) {
        if constexpr (Rows > 1)
            visit<Size, Rows - 1>(first, operands...);
#pragma unroll
        for (int i = 0; i < Size; i++)
            Function(operands.pass(held, i, start + i)...);
        (operands.store(start, held), ...);
    }

    // Each thread calls this before it touches memory. The toolchain puts `await_predecessor()` in
    // place of the comment, unless the function reads through a cache that the wait leaves stale.
    static __device__ __forceinline__ void begin(Operand<Parameters>&... operands) {
        release_successor();
#ifdef ANYDEVICE_NVIDIA
        asm volatile("// anydevice: wait here" ::: "memory");
#endif
        (operands.fetch(), ...);
    }

    // Each thread takes one piece. A grid that is too small for that goes round.
    static __device__ __forceinline__ void map(size_t len, bool is_aligned,
                                               Operand<Parameters>&... operands) {
        const size_t step = size_t(gridDim.x) * map_threads * size;
        size_t first = (size_t(blockIdx.x) * map_threads + threadIdx.x) * size;
        begin(operands...);
        if (is_aligned && first + size <= len && len <= step)
            return visit<size, 1>(first, operands...);
#pragma unroll 1
        for (; first < len; first += step)
#pragma unroll 1
            for (size_t i = first; i < first + size && i < len; i++)
                visit<1, 1>(i, operands...);
    }

    static __device__ __forceinline__ void reduce(const Arguments& call, bool is_aligned,
                                                  Operand<Parameters>&... operands) {
        using State = States<results>;
        // With more arrays, fewer rows of each fit the registers.
        constexpr int most_rows = arrays <= 2 ? 4 : arrays <= 5 ? 2 : 1;
        const auto rows = [&](auto wanted, size_t first) {
            constexpr int all = decltype(wanted)::value, some = all < most_rows ? all : most_rows;
#pragma unroll
            for (int row = 0; row < all; row += some)
                visit<size, some>(first + row * reduce_threads * size, operands...);
        };
        if (call.partial_count == 0)
            for_own_pieces<size>(
                call.len, is_aligned, [&] { begin(operands...); }, rows,
                [&](size_t i) { visit<1, 1>(i, operands...); });

        const auto combine = [](State a, State b) {
            uint64_t* left = a.bits;
            const uint64_t* right = b.bits;
            (Operand<Parameters>::combine(left, right), ...);
            return a;
        };
        State state, *const partials = static_cast<State*>(call.partials);
        uint64_t* next = state.bits;
        (operands.save(next), ...);
        if (call.partial_count != 0) {
            begin(operands...);
            state = fold_partials(partials, unsigned(call.partial_count), state, combine);
        }
        const auto lanes = [&](State own) { return warp_reduce_to_first(own, combine); };
        end_block(state, partials, combine, lanes, [&](State total) {
            const uint64_t* rest = total.bits;
            (operands.finish(rest), ...);
        });
    }

    static __device__ __forceinline__ void run(const Arguments& call,
                                               Operand<Parameters>... operands) {
        const bool is_aligned = (... & operands.template is_aligned<size>());
        if constexpr (results > 0)
            reduce(call, is_aligned, operands...);
        else
            map(call.len, is_aligned, operands...);
    }

    // Makes an operand of each cell.
    template <class... Cells>
    static __device__ __forceinline__ void start(const Arguments& call, Cells... cells) {
        if constexpr (sizeof...(Cells) < sizeof...(Parameters)) {
            start(call, cells..., call.cells[sizeof...(Cells)]);
        } else {
            run(call, Operand<Parameters>(cells)...);
        }
    }
};

} // namespace anydevice::internal
