// With ANYDEVICE_CHECK=on, a kernel that leaves the live allocations is an ordinary error. The
// argument chooses the bug: "overrun" or "freed".
#include "expect.h"
#include <string.h>

static const anydevice_module* module;

static void set(int* values, int index) {
    const size_t one[] = {1, 1, 1}, sizes[] = {sizeof values, sizeof index};
    const void* arguments[] = {&values, &index};
    OK(anydevice_launch(module, "set", one, one, 0, 2, arguments, sizes, NULL));
}

int main(int count, char** words) {
    const anydevice_device* device;
    anydevice_program* program;
    anydevice_module* loaded;
    void *kept, *freed;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_program_create("set.hip", "__global__ void set(int* x, int i) {\nx[i] = 1; }",
                                &program));
    OK(anydevice_program_kernel(program, "set"));
    OK(anydevice_module_load(device, program, &loaded));
    module = loaded;
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 10 * sizeof(int), &kept));
    OK(anydevice_alloc_async(device, sizeof(int), NULL, &freed));
    set((int*)kept + 2, 7);
    set(freed, 0);
    OK(anydevice_free_async(device, freed, NULL));
    OK(anydevice_stream_synchronize(device, NULL));

    EXPECT(count == 2);
    const int overruns = strcmp(words[1], "overrun") == 0;
    set(overruns ? (int*)kept + 2 : freed, overruns ? 8 : 0);
    EXPECT(anydevice_synchronize(device) == ANYDEVICE_FAULT);
    const char* const report = anydevice_last_error();
    puts(report);
    EXPECT(strstr(report, "out of bounds: at set.hip:2"));
    EXPECT(!overruns || strstr(report, "index 10 of the allocation that argument 1 points into"));
    puts("the checker passed");
}
