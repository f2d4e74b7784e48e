// Creates and destroys every kind of handle of the C ABI in loops, with and without synchronising.
// Neither the process nor its share of the device may grow.
#define _POSIX_C_SOURCE 200809L
#include "expect.h"
#include <math.h>
#include <string.h>

enum { mebibyte = 1 << 20 };

static const anydevice_device* device;
static void* streams[2];
static anydevice_program* program;
static bool has_own_memory;

static struct {
    uint32_t word;
    double x[2];
}* pinned;

static void sum(void* stream) {
    OK(anydevice_reduce(device, ANYDEVICE_REDUCE_SUM, ANYDEVICE_F64, pinned->x, 1, ANYDEVICE_F64,
                        pinned->x + 1, false, stream));
}

static void use_async_memory(size_t bytes, void* first, void* last) {
    void *memory, *event;
    OK(anydevice_alloc_async(device, bytes, first, &memory));
    OK(anydevice_touch(device, memory, bytes < 65536 ? bytes : 65536, true, first));
    OK(anydevice_event_create(device, false, &event));
    OK(anydevice_event_record(device, event, first));
    if (first != last)
        OK(anydevice_stream_wait_event(device, last, event));
    OK(anydevice_event_destroy(device, event));
    OK(anydevice_free_async(device, memory, last));
}

static void nothing(void* data) { (void)data; }

static void streams_with_scratch(int step) {
    void* stream;
    OK(anydevice_stream_create(device, step % 2 ? NAN : 1, &stream));
    sum(stream);
    OK(anydevice_stream_destroy(device, stream));
}

static void memory_on_one_stream(int step) {
    void* memory;
    OK(anydevice_alloc_async(device, 4 * mebibyte, streams[0], &memory));
    // Only memory that is touched becomes resident on the host.
    if (step % 8 == 0)
        OK(anydevice_touch(device, memory, 4 * mebibyte, true, streams[0]));
    OK(anydevice_free_async(device, memory, streams[0]));
}

static void memory_across_streams(int step) {
    use_async_memory(1000 + (size_t)step % 50 * 100, streams[0], streams[1]);
}

static void host_functions_and_words(int step) {
    OK(anydevice_stream_call_host(device, streams[step % 2], nothing, free, malloc(4096)));
    OK(anydevice_stream_wait_word(device, streams[step % 2], &pinned->word, 1));
}

static void graphs(int step) {
    anydevice_graph* graph;
    OK(anydevice_capture_begin(device, streams[0]));
    sum(streams[0]);
    use_async_memory(100000 + (size_t)step, streams[0], streams[0]);
    OK(anydevice_stream_call_host(device, streams[0], nothing, free, malloc(4096)));
    OK(anydevice_capture_end(device, streams[0], &graph));
    OK(anydevice_graph_launch(graph, streams[0]));
    OK(anydevice_graph_destroy(graph));
}

static void plain_memory_sizes_and_modules(int step) {
    static char range[4096];
    void* memory;
    anydevice_sizes* sizes;
    anydevice_module* module;
    OK(anydevice_alloc(device, step % 4, 100000, &memory));
    OK(anydevice_touch(device, memory, 100000, true, streams[1]));
    OK(anydevice_free(device, memory));
    OK(anydevice_register(device, range, sizeof range));
    OK(anydevice_free(device, range));
    OK(anydevice_sizes_create(device, (const size_t[]){8, 16}, 2, &sizes));
    OK(anydevice_sizes_destroy(sizes));
    OK(anydevice_module_load(device, program, &module));
    OK(anydevice_module_unload(module));
}

static long status(const char* name) {
    char line[256];
    long value = 0;
    FILE* const file = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, name, strlen(name)) == 0)
            value = atol(line + strlen(name));
    fclose(file);
    return value;
}

// The resident MiB of the process, less the MiB that are free on a GPU.
static long footprint(void) {
    size_t free_bytes = 0;
    if (has_own_memory)
        OK(anydevice_free_memory(device, &free_bytes));
    return status("VmRSS:") / 1024 - (long)(free_bytes / mebibyte);
}

static void soak(const char* name, void (*step)(int), int steps) {
    for (int waits = 0; waits < 2; waits++) {
        long warm = 0, threads = 0;
        for (int i = 0; i < steps; i++) {
            step(i);
            if (waits && i % 10 == 0)
                OK(anydevice_synchronize(device));
            if (i == steps / 10)
                warm = footprint(), threads = status("Threads:");
        }
        const long grown = footprint() - warm, started = status("Threads:") - threads;
        // On the host, 64 destroyed streams may still be at work. On a busy machine, the threads of
        // many more have finished and wait for their turn to exit.
        if (grown > 48 || started > 200)
            fprintf(stderr, "%s: %ld MiB and %ld threads more\n", name, grown, started), exit(1);
        OK(anydevice_synchronize(device));
    }
}

#define SOAK(step, steps) soak(#step, step, steps)

int main(void) {
    int64_t is_integrated;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_device_number(ANYDEVICE_DEFAULT_DEVICE, ANYDEVICE_NUMBER_HAS_INTEGRATED_MEMORY,
                               &is_integrated));
    has_own_memory = !is_integrated;
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, sizeof *pinned, (void**)&pinned));
    pinned->word = 1;
    pinned->x[0] = 5;
    for (int i = 0; i < 2; i++)
        OK(anydevice_stream_create(device, NAN, &streams[i]));
    OK(anydevice_program_create("empty.hip", "extern \"C\" __global__ void empty() {}", &program));
    OK(anydevice_program_kernel(program, "empty"));

    SOAK(streams_with_scratch, 3000);
    SOAK(memory_on_one_stream, 1000);
    SOAK(memory_across_streams, 5000);
    SOAK(host_functions_and_words, 20000);
    SOAK(graphs, 1000);
    SOAK(plain_memory_sizes_and_modules, 300);
    EXPECT(pinned->x[1] == 5);
    puts("the soak of the C ABI passed");
}
