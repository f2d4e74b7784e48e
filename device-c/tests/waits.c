// Waits, captures and destroyed streams in the C ABI, none of which may disturb other work.
#define _POSIX_C_SOURCE 200809L
#include "expect.h"
#include <math.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static const anydevice_device* device;

static struct {
    uint32_t word;
    int32_t one, count, other;
}* pinned;

static void* new_stream(double priority) {
    void* stream;
    OK(anydevice_stream_create(device, priority, &stream));
    return stream;
}

static void add_one(int32_t* to, void* stream) {
    OK(anydevice_reduce(device, ANYDEVICE_REDUCE_SUM, ANYDEVICE_I32, &pinned->one, 1, ANYDEVICE_I32,
                        to, true, stream));
}

static void* fill_the_stream(void* stream) {
    for (int i = 0; i < 5000; i++)
        add_one(&pinned->count, stream);
    return NULL;
}

static void a_full_stream_holds_up_only_its_caller(void) {
    // On AMD, streams of different priorities never share a hardware queue.
    void *held = new_stream(1), *other = new_stream(NAN), *memory;
    pthread_t thread;
    OK(anydevice_stream_wait_word(device, held, &pinned->word, 1));
    EXPECT(pthread_create(&thread, NULL, fill_the_stream, held) == 0);
    nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    OK(anydevice_alloc_async(device, 12345, other, &memory));
    add_one(&pinned->other, other);
    OK(anydevice_stream_synchronize(device, other));
    EXPECT(pinned->other == 1 && pinned->count == 0);
    __atomic_store_n(&pinned->word, 1, __ATOMIC_RELEASE);
    pthread_join(thread, NULL);
    OK(anydevice_free_async(device, memory, other));
    OK(anydevice_synchronize(device));
    EXPECT(pinned->count == 5000);
    OK(anydevice_stream_destroy(device, held));
    OK(anydevice_stream_destroy(device, other));
}

// Leaves freed memory on `stream`, which later allocations will ask about.
static void leave_freed_memory(void* stream) {
    void* memory;
    OK(anydevice_alloc_async(device, 4096, stream, &memory));
    OK(anydevice_touch(device, memory, 4096, true, stream));
    OK(anydevice_free_async(device, memory, stream));
}

// Captures on `stream` while memory is allocated on another, and runs the graph.
static void capture_beside_an_allocation(void* stream, void* elsewhere, size_t bytes) {
    void* memory;
    anydevice_graph* graph;
    const int32_t before = pinned->count;
    OK(anydevice_capture_begin(device, stream));
    add_one(&pinned->count, stream);
    OK(anydevice_alloc_async(device, bytes, elsewhere, &memory));
    OK(anydevice_capture_end(device, stream, &graph));
    OK(anydevice_free_async(device, memory, elsewhere));
    OK(anydevice_graph_launch(graph, stream));
    OK(anydevice_graph_destroy(graph));
    EXPECT(pinned->count == before + 1);
}

static void freed_memory_never_leads_back_to_its_stream(void) {
    void *stream = new_stream(NAN), *elsewhere = new_stream(NAN);
    leave_freed_memory(stream);
    capture_beside_an_allocation(stream, elsewhere, 4096);

    // A new stream is likely to get the address of the one that was destroyed.
    leave_freed_memory(stream);
    OK(anydevice_stream_destroy(device, stream));
    stream = new_stream(NAN);
    capture_beside_an_allocation(stream, elsewhere, 3000);
    OK(anydevice_stream_destroy(device, stream));
    OK(anydevice_stream_destroy(device, elsewhere));
}

int main(void) {
    alarm(120);
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, sizeof *pinned, (void**)&pinned));
    pinned->word = pinned->count = pinned->other = 0;
    pinned->one = 1;
    freed_memory_never_leads_back_to_its_stream();
    pinned->count = 0;
    a_full_stream_holds_up_only_its_caller();
    puts("the waits of the C ABI passed");
}
