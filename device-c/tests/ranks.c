// Collectives between two ranks of MPI, directly and captured, and memory that grows.
#include "results.h"
#include <mpi.h>

struct Arrays {
    double x[2], y[4], total;
    anydevice_accumulator sum;
};

int main(int count, char** arguments) {
    const anydevice_device* device;
    const anydevice_type f64 = ANYDEVICE_F64;
    anydevice_communicator* all;
    anydevice_transport transport;
    anydevice_graph* graph;
    int32_t rank, size, level;
    void *memory, *stream, *growing;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &level);
    OK(anydevice_communicator_from_mpi(device, MPI_Comm_c2f(MPI_COMM_WORLD),
                                       ANYDEVICE_TRANSPORT_ANY, 60, &all));
    OK(anydevice_communicator_describe(all, &rank, &size, &transport));
    EXPECT(size == 2 && transport != ANYDEVICE_TRANSPORT_ANY);
    OK(anydevice_stream_create(device, 0, &stream));
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, sizeof(struct Arrays), &memory));
    struct Arrays* const a = memory;
    *a = (struct Arrays){.x = {1 + rank, rank ? 1e100 : -1e100}};

    OK(anydevice_all_gather(all, f64, a->y, 4, a->x, 2, stream));
    SAME(a->y, 1, -1e100, 2, 1e100);
    OK(anydevice_exact_sum(device, f64, a->x, 2, ANYDEVICE_ACCUMULATOR, &a->sum, false, stream));
    OK(anydevice_all_reduce(all, ANYDEVICE_REDUCE_SUM, ANYDEVICE_ACCUMULATOR, &a->sum, &a->sum, 1,
                            stream));
    OK(anydevice_reduce_scatter(all, ANYDEVICE_REDUCE_MAX, f64, a->y, 1, a->x, 2, stream));
    SAME(a->y, rank ? 1e100 : 2);
    OK(anydevice_accumulator_round(&a->sum, &a->total, &(float){0}));
    EXPECT(a->total == 3);

    OK(anydevice_alloc_growable(device, 8, 1 << 30, &growing));
    OK(anydevice_grow(device, growing, 5 << 20));
    double* const last = (double*)growing + (5 << 17) - 1;
    const anydevice_message send = {a->x, 8, 1 - rank}, receive = {last, 8, 1 - rank};
    OK(anydevice_capture_begin(device, stream));
    OK(anydevice_exchange(all, &send, 1, &receive, 1, stream));
    OK(anydevice_broadcast(all, 0, f64, last, 1, stream));
    OK(anydevice_all_reduce(all, ANYDEVICE_REDUCE_SUM, f64, a->x, last, 1, stream));
    OK(anydevice_capture_end(device, stream, &graph));
    for (int replay = 0; replay < 3; replay++)
        OK(anydevice_graph_launch(graph, stream));
    SAME(a->x, 16);
    OK(anydevice_graph_destroy(graph));

    REFUSED(anydevice_grow(device, growing, (1 << 30) + 1), "capacity");
    REFUSED(anydevice_grow(device, memory, 8), "capacity");
    REFUSED(anydevice_broadcast(all, -1, f64, a->x, 1, stream), "no rank");
    REFUSED(anydevice_all_gather(all, f64, a->x, 2, a->x + 1, 1, stream), "overlaps");
    REFUSED(anydevice_exchange(NULL, &send, 1, &receive, 1, stream), "null");
    OK(anydevice_all_reduce(all, rank ? ANYDEVICE_REDUCE_MIN : ANYDEVICE_REDUCE_SUM, f64, a->x,
                            a->x, 1, stream));
    EXPECT(anydevice_stream_synchronize(device, stream) == ANYDEVICE_COMMUNICATION_ERROR);
    OK(anydevice_communicator_destroy(all));
    OK(anydevice_free(device, growing));
    OK(anydevice_synchronize(device));
    MPI_Finalize();
    puts("the ranks passed");
}
