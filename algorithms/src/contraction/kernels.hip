// Lists the matrices of a contraction whose batch has several axes.
#include "axes.h"

// Writes three tables of `count` pointers, one after the other. The strides count bytes.
__global__ __launch_bounds__(TABLE_THREADS) void write_tables(const char** tables, size_t count,
                                                              Axes batch, const char* a,
                                                              const char* b, const char* c) {
    take_turn();
    for (size_t i = global_thread(); i < count; i += global_threads()) {
        const Offsets offsets = batch.locate(i);
        tables[i] = a + offsets.in[0];
        tables[count + i] = b + offsets.in[1];
        tables[2 * count + i] = c + offsets.in[2];
    }
}
