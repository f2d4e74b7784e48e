// What the C++ interface does not reach of the C ABI, and its errors.
#include "expect.h"
#include <math.h>
#include <string.h>

#define REFUSED(call, word)                                                                        \
    EXPECT((call) == ANYDEVICE_INVALID_INPUT && strstr(anydevice_last_error(), word))

static const anydevice_device* device;

static void* pinned(size_t bytes) {
    void* pointer;
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, bytes, &pointer));
    return memset(pointer, 0, bytes);
}

static void null_handles_and_bad_constants_are_errors(void) {
    void* pointer;
    const char* text;
    double value = 0, *x = pinned(16);
    REFUSED(anydevice_synchronize(NULL), "the device is null");
    REFUSED(anydevice_open(-7, &device), "-7");
    REFUSED(anydevice_alloc(device, 99, 8, &pointer), "99");
    REFUSED(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 8, NULL), "null");
    REFUSED(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, SIZE_MAX, &pointer), "overflow");
    REFUSED(anydevice_device_text(0, -1, &text), "-1");
    REFUSED(anydevice_free(device, &value), "not a live allocation");
    REFUSED(anydevice_free_async(device, x, NULL), "plain");
    REFUSED(anydevice_event_record(device, NULL, NULL), "event");
    REFUSED(anydevice_graph_launch(NULL, NULL), "graph");
    REFUSED(anydevice_pack(NULL, x, NULL, NULL), "sizes");
    REFUSED(anydevice_stream_call_host(device, NULL, NULL, NULL, NULL), "function");
    REFUSED(anydevice_fill(device, 8, x, 1, &value, NULL), "type");
    REFUSED(anydevice_fill(device, ANYDEVICE_F64, NULL, 1, &value, NULL), "y is null");
    REFUSED(anydevice_fill(device, ANYDEVICE_F64, (char*)x + 4, 1, &value, NULL), "aligned");
    REFUSED(anydevice_reduce(device, 6, ANYDEVICE_F64, x, 1, ANYDEVICE_F64, x, false, NULL),
            "reduction");
    REFUSED(anydevice_reduce(device, ANYDEVICE_REDUCE_SUM, ANYDEVICE_F64, x, 1, ANYDEVICE_F32, x,
                             false, NULL),
            "F64 into F32");
    REFUSED(anydevice_exact_sum(device, ANYDEVICE_I32, x, 1, ANYDEVICE_F64, x, false, NULL), "I32");
    OK(anydevice_fill(device, ANYDEVICE_F64, NULL, 0, &value, NULL));
    static char range[100];
    OK(anydevice_register(device, range + 10, 50));
    REFUSED(anydevice_register(device, range + 10, 50), "already registered");
    REFUSED(anydevice_register(device, range, 11), "already registered");
    REFUSED(anydevice_register(device, x, 8), "already registered");
    OK(anydevice_free(device, range + 10));
    OK(anydevice_register(device, range, 100));
    OK(anydevice_free(device, range));
    OK(anydevice_free(device, x));
    REFUSED(anydevice_free(device, x), "not a live allocation");
}

static void programs_are_built_loaded_and_checked(void) {
    anydevice_program* program;
    anydevice_module* module;
    OK(anydevice_program_create("a.hip",
                                "#include \"b.h\"\nextern \"C\" __global__ void add(int step) { "
                                "total += twice(step) + ONE + TEN; }",
                                &program));
    OK(anydevice_program_kernel(program, "add"));
    EXPECT(anydevice_module_load(device, program, &module) == ANYDEVICE_COMPILE_ERROR &&
           strstr(anydevice_last_error(), "b.h"));
    OK(anydevice_program_header(program, "b.h",
                                "extern __device__ int total; __device__ int twice(int);"));
    OK(anydevice_program_source(
        program, "b.hip",
        "__device__ int total = 100; __device__ int twice(int x) { return 2 * x; }"));
    OK(anydevice_program_define(program, "ONE", "1"));
    for (anydevice_platform platform = ANYDEVICE_PLATFORM_AMD; platform <= ANYDEVICE_PLATFORM_HOST;
         platform++)
        OK(anydevice_program_flag(program, platform, "-DTEN=10"));
    OK(anydevice_program_reproducible(program));
    OK(anydevice_module_load(device, program, &module));
    OK(anydevice_program_destroy(program));

    int step = 3, total = 0;
    void* global;
    size_t one[] = {1, 1, 1}, right[] = {4}, wrong[] = {8}, bytes;
    const void* arguments[] = {&step};
    REFUSED(anydevice_launch(module, "add", one, one, 0, 1, arguments, wrong, NULL),
            "[4] bytes, not [8]");
    REFUSED(anydevice_launch(module, "sub", one, one, 0, 1, arguments, right, NULL), "\"add\"");
    OK(anydevice_launch(module, "add", one, one, 0, 1, arguments, right, NULL));
    OK(anydevice_module_global(module, "total", &global, &bytes));
    OK(anydevice_copy(device, &total, global, bytes, NULL));
    OK(anydevice_module_unload(module));
    EXPECT(total == 117);
}

static void write_file(const char* path, const char* text) {
    FILE* file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void programs_come_from_files_and_kernels_have_cpp_names(void) {
    write_file("abi-set.hip", "#include <abi-twice.h>\n__device__ int total;\n"
                              "namespace sim { template <class T, int N> __global__ void set() {"
                              " total = twice(N) + sizeof(T); } }");
    write_file("abi-twice.h", "__device__ int twice(int);");
    write_file("abi-twice.hip", "__device__ int twice(int x) { return 2 * x; }");
    anydevice_program* program;
    anydevice_module* module;
    REFUSED(anydevice_program_from_file(NULL, &program), "the path is null");
    OK(anydevice_program_from_file("abi-set.hip", &program));
    OK(anydevice_program_file(program, "abi-twice.hip"));
    OK(anydevice_program_include_folder(program, "."));
    OK(anydevice_program_kernel(program, "sim::set<double, 50>"));
    OK(anydevice_module_load(device, program, &module));
    EXPECT(!remove("abi-set.hip") && !remove("abi-twice.h") && !remove("abi-twice.hip"));
    anydevice_module* second;
    REFUSED(anydevice_module_load(device, program, &second), "cannot read abi-set.hip");
    OK(anydevice_program_destroy(program));

    int total = 0;
    void* global;
    size_t one[] = {1, 1, 1}, bytes;
    OK(anydevice_launch(module, "sim::set<double,50>", one, one, 0, 0, NULL, NULL, NULL));
    OK(anydevice_module_global(module, "total", &global, &bytes));
    OK(anydevice_copy(device, &total, global, bytes, NULL));
    OK(anydevice_module_unload(module));
    EXPECT(total == 108);
}

static void the_other_algorithms_give_their_answers(void) {
    struct {
        double x[4], y[4], dot, exact, packed[3];
        uint64_t index, checksums[2];
        void* table[3];
        anydevice_accumulator parts[2];
        anydevice_mismatches mismatches;
        anydevice_non_finite census;
    }* at = pinned(sizeof *at);
    const double values[] = {1e300, 0.1, -1e300, NAN}, two = 2;
    memcpy(at->x, values, sizeof values);
    OK(anydevice_axpy(device, ANYDEVICE_F64, at->y, at->x, 3, &two, NULL));
    OK(anydevice_dot(device, ANYDEVICE_F64, at->x + 1, at->y + 1, 1, ANYDEVICE_F64, &at->dot, false,
                     NULL));
    OK(anydevice_reduce(device, ANYDEVICE_REDUCE_ARGMIN, ANYDEVICE_F64, at->x, 3, ANYDEVICE_U64,
                        &at->index, false, NULL));
    OK(anydevice_exact_sum(device, ANYDEVICE_F64, at->x, 3, ANYDEVICE_F64, &at->exact, false,
                           NULL));
    OK(anydevice_exact_sum(device, ANYDEVICE_F64, at->x, 2, ANYDEVICE_ACCUMULATOR, &at->parts[0],
                           false, NULL));
    OK(anydevice_exact_sum(device, ANYDEVICE_F64, at->x + 2, 1, ANYDEVICE_ACCUMULATOR,
                           &at->parts[1], true, NULL));
    OK(anydevice_compare(device, ANYDEVICE_F64, at->y, at->x, 3, ANYDEVICE_TOLERANCE_ABSOLUTE, 0.5,
                         &at->mismatches, NULL));
    OK(anydevice_find_non_finite(device, ANYDEVICE_F64, at->x, 4, &at->census, NULL));
    OK(anydevice_checksum(device, ANYDEVICE_F64, at->y + 3, 1, &at->checksums[0], NULL));
    OK(anydevice_synchronize(device));
    double rounded;
    float single;
    OK(anydevice_accumulator_merge(&at->parts[0], &at->parts[1]));
    OK(anydevice_accumulator_round(&at->parts[0], &rounded, &single));
    EXPECT(at->dot == 0.1 * 0.2 && at->index == 2 && at->exact == 0.1 && rounded == 0.1 &&
           single == 0.1f);
    EXPECT(at->mismatches.count == 2 && at->mismatches.worst == 0 &&
           at->mismatches.worst_error == 1e300);
    EXPECT(at->census.nans == 1 && at->census.first == 3 && at->checksums[0] == 0xe220a8397b1dcdaf);

    anydevice_sizes* sizes;
    OK(anydevice_sizes_create(device, (const size_t[]){8, 0, 16}, 3, &sizes));
    at->table[0] = at->x + 2;
    at->table[2] = at->x;
    OK(anydevice_pack(sizes, at->packed, (const void* const*)at->table, NULL));
    OK(anydevice_scale(device, ANYDEVICE_F64, at->packed, 3, &two, NULL));
    OK(anydevice_unpack(sizes, at->table, at->packed, NULL));
    OK(anydevice_sizes_destroy(sizes));
    EXPECT(at->packed[0] == -2e300 && at->packed[2] == 0.2 && !memcmp(at->x, at->y, 24));

    // An empty entry among equal ones is skipped, wherever it points.
    OK(anydevice_sizes_create(device, (const size_t[]){8, 8, 0}, 3, &sizes));
    at->table[1] = at->x + 1;
    at->packed[2] = 7;
    OK(anydevice_pack(sizes, at->packed, (const void* const*)at->table, NULL));
    OK(anydevice_unpack(sizes, at->table, at->packed, NULL));
    OK(anydevice_sizes_destroy(sizes));
    EXPECT(at->packed[0] == at->y[2] && at->packed[1] == at->y[1] && at->packed[2] == 7);
    EXPECT(!memcmp(at->x, at->y, 24));
    OK(anydevice_free(device, at));
}

static void a_function_takes_scalars_from_either_side(void) {
    anydevice_program* program;
    anydevice_module* module;
    OK(anydevice_program_create("f.hip",
                                "__device__ void f(double& y, anydevice::Index i, int a, double b, "
                                "anydevice::Sum<double>& sum) { y += a * int(i) + b; sum.add(y); }",
                                &program));
    OK(anydevice_program_function(program, "f"));
    OK(anydevice_module_load(device, program, &module));
    OK(anydevice_program_destroy(program));
    enum { LEN = 10000 };
    double *y = pinned((LEN + 2) * sizeof *y), *b = y + LEN, *sum = b + 1;
    const int a = 2;
    const void* arguments[] = {y, &a, b, sum};
    const size_t sizes[] = {8, 4, 8, 8}, wrong[] = {4, 4, 8, 8};
    *b = 3, *sum = 7;
    REFUSED(anydevice_apply(module, "f", LEN, 4, arguments, wrong, 0, 0, NULL), "[8, 4, 8, 8]");
    REFUSED(anydevice_apply(module, "f", LEN, 4, arguments, sizes, 1, 0, NULL), "argument 0");
    OK(anydevice_fill_with(device, ANYDEVICE_F64, y, LEN, b, NULL));
    OK(anydevice_scale_with(device, ANYDEVICE_F64, y, LEN, b, NULL));
    OK(anydevice_apply(module, "f", LEN, 4, arguments, sizes, 1 << 2, 1 << 3, NULL));
    OK(anydevice_axpy_with(device, ANYDEVICE_F64, y, y + 1, 1, b, NULL));
    OK(anydevice_module_unload(module));
    EXPECT(y[0] == 12 + 3 * 14 && y[LEN - 1] == 12 + 2 * (LEN - 1));
    EXPECT(*sum == 7 + 12.0 * LEN + LEN * (LEN - 1.0));
    OK(anydevice_free(device, y));
}

int main(void) {
    size_t free_bytes;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_free_memory(device, &free_bytes));
    EXPECT(free_bytes > 0);
    null_handles_and_bad_constants_are_errors();
    programs_are_built_loaded_and_checked();
    programs_come_from_files_and_kernels_have_cpp_names();
    the_other_algorithms_give_their_answers();
    a_function_takes_scalars_from_either_side();
    puts("the C ABI passed");
}
