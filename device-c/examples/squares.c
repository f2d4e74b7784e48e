// Runs a kernel of its own, and sums what that wrote.
#include <anydevice.h>
#include <stdio.h>
#include <stdlib.h>

static const char source[] = "extern \"C\" __global__ void square(double* x) {\n"
                             "    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                             "    x[i] = double(i) * i;\n"
                             "}\n";

static void check(anydevice_status status) {
    if (status != ANYDEVICE_OK) {
        fprintf(stderr, "%s\n", anydevice_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    const anydevice_device* device;
    anydevice_program* program;
    anydevice_module* module;
    check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    check(anydevice_program_create("square.hip", source, &program));
    check(anydevice_program_kernel(program, "square"));
    check(anydevice_module_load(device, program, &module));

    void *x, *total;
    const size_t grid[] = {10, 1, 1}, block[] = {100, 1, 1}, len = 1000, sizes[] = {sizeof x};
    const void* arguments[] = {&x};
    check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, len * sizeof(double), &x));
    check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, sizeof(double), &total));
    check(anydevice_launch(module, "square", grid, block, 0, 1, arguments, sizes, NULL));
    check(anydevice_reduce(device, ANYDEVICE_REDUCE_SUM, ANYDEVICE_F64, x, len, ANYDEVICE_F64,
                           total, false, NULL));
    check(anydevice_stream_synchronize(device, NULL));
    printf("sum of squares: %.0f\n", *(double*)total);

    check(anydevice_free(device, x));
    check(anydevice_free(device, total));
    check(anydevice_module_unload(module));
    check(anydevice_program_destroy(program));
}
