// A scheduled capture with the caller's kernels, tables of the library's, and a graph inside it.
#include "expect.h"
#include <string.h>

enum { PATCHES = 3, LEN = 64, BYTES = LEN * sizeof(int32_t) };

static const anydevice_device* device;
static anydevice_module* module;
static void* stream;

static void blend(const int32_t* x, int32_t* y) {
    const size_t grid[] = {1, 1, 1}, block[] = {LEN, 1, 1}, sizes[] = {sizeof x, sizeof y};
    const void* arguments[] = {&x, &y};
    OK(anydevice_task_begin(device, "blend \"x\"", stream));
    OK(anydevice_task_reads(device, x, BYTES, stream));
    OK(anydevice_task_writes(device, y, BYTES, stream));
    OK(anydevice_launch(module, "blend", grid, block, 0, 2, arguments, sizes, stream));
}

// x is the first patch. Each of the others becomes 3 y + x, and x then gets the last one added.
static void step(int32_t* x, void** first, void** last) {
    for (int patch = 1; patch < PATCHES; patch++)
        blend(x, x + patch * LEN);
    OK(anydevice_task_begin(device, "accumulate", stream));
    OK(anydevice_task_reads(device, last, 0, stream));
    OK(anydevice_task_writes(device, first, 0, stream));
    OK(anydevice_batch_accumulate(device, ANYDEVICE_I32, first, (const void* const*)last, 1, BYTES,
                                  stream));
}

static void read_outline(const anydevice_graph* graph, char* text, size_t size) {
    OK(anydevice_graph_write_dot(graph, "step.dot"));
    FILE* const file = fopen("step.dot", "r");
    EXPECT(file);
    text[fread(text, 1, size - 1, file)] = 0;
    fclose(file);
}

// Tasks that declare different memory keep their order if they get the same temporary block.
static void temporary_memory_orders_its_users(int32_t* x) {
    static char text[10000];
    const int32_t one = 1;
    anydevice_graph* graph;
    void *first = NULL, *own = NULL;
    int task = 0;
    OK(anydevice_schedule_begin(device, stream));
    for (; task < 2 || own != first; task++) {
        OK(anydevice_task_begin(device, "temporary", stream));
        OK(anydevice_task_reads(device, x, 1, stream));
        OK(anydevice_alloc_async(device, sizeof one, stream, &own));
        OK(anydevice_fill(device, ANYDEVICE_I32, own, 1, &one, stream));
        OK(anydevice_free_async(device, own, stream));
        first = first ? first : own;
    }
    OK(anydevice_capture_end(device, stream, &graph));
    read_outline(graph, text, sizeof text);
    // Follows the last task's edges back to the first task.
    bool is_before[100] = {false};
    is_before[task - 1] = true;
    for (int later = task - 1; later > 0; later--)
        for (int earlier = 0; earlier < later && is_before[later]; earlier++) {
            char edge[40];
            snprintf(edge, sizeof edge, " %d -> %d;", earlier, later);
            is_before[earlier] |= strstr(text, edge) != NULL;
        }
    EXPECT(is_before[0]);
    OK(anydevice_graph_destroy(graph));
}

int main(void) {
    anydevice_program* program;
    anydevice_graph *inner, *outer;
    void *memory, **first, **last;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_stream_create(device, 0, &stream));
    OK(anydevice_program_create("blend.hip",
                                "__global__ void blend(const int* x, int* y) {\n"
                                "y[threadIdx.x] = 3 * y[threadIdx.x] + x[threadIdx.x]; }",
                                &program));
    OK(anydevice_program_kernel(program, "blend"));
    OK(anydevice_module_load(device, program, &module));
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, PATCHES * BYTES, &memory));
    int32_t *const x = memory, one = 1, two = 2;
    void* const end = x + (PATCHES - 1) * LEN;
    OK(anydevice_table_create(device, &memory, 1, BYTES, &first));
    OK(anydevice_table_create(device, &end, 1, BYTES, &last));

    OK(anydevice_schedule_begin(device, stream));
    step(x, first, last);
    // Only the host allows this wait during a capture, and it must not end the schedule.
    int64_t platform;
    OK(anydevice_device_number(ANYDEVICE_DEFAULT_DEVICE, ANYDEVICE_NUMBER_PLATFORM, &platform));
    if (platform == ANYDEVICE_PLATFORM_HOST)
        OK(anydevice_synchronize(device));
    OK(anydevice_capture_end(device, stream, &inner));
    // A task that declares nothing keeps its place.
    OK(anydevice_schedule_begin(device, stream));
    OK(anydevice_graph_launch(inner, stream));
    OK(anydevice_task_begin(device, "double", stream));
    OK(anydevice_scale(device, ANYDEVICE_I32, x, LEN, &two, stream));
    step(x, first, last);
    OK(anydevice_capture_end(device, stream, &outer));

    // Outside a capture the declarations do nothing.
    OK(anydevice_fill(device, ANYDEVICE_I32, x, PATCHES * LEN, &one, stream));
    step(x, first, last);
    OK(anydevice_graph_launch(outer, stream));
    OK(anydevice_stream_synchronize(device, stream));
    // (x, y) goes from (1, 1) to (5, 4), (22, 17), (44, 17) and (139, 95).
    for (int i = 0; i < PATCHES * LEN; i++)
        EXPECT(x[i] == (i < LEN ? 139 : 95));

    temporary_memory_orders_its_users(x);
    char text[1000];
    read_outline(inner, text, sizeof text);
    EXPECT(strstr(text, "blend &quot;x&quot;") && strstr(text, "0 -> 2") &&
           !strstr(text, "0 -> 1"));
    EXPECT(anydevice_graph_write_dot(inner, "absent/step.dot") == ANYDEVICE_INVALID_INPUT);
    EXPECT(anydevice_table_destroy(device, memory) == ANYDEVICE_INVALID_INPUT);

    OK(anydevice_graph_destroy(outer));
    OK(anydevice_graph_destroy(inner));
    OK(anydevice_table_destroy(device, first));
    OK(anydevice_table_destroy(device, last));
    OK(anydevice_module_unload(module));
    OK(anydevice_program_destroy(program));
    OK(anydevice_stream_destroy(device, stream));
    OK(anydevice_free(device, memory));
    puts("the schedule passed");
}
