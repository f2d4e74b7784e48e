// Scans, selections, sorts and their kin from C, and what they refuse.
#include "results.h"

struct Arrays {
    int32_t x[5], y[5], indices[5];
    double values[5];
    uint8_t flags[5];
    uint64_t count;
};

int main(void) {
    const anydevice_device* device;
    const anydevice_type i32 = ANYDEVICE_I32;
    void* memory;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, sizeof(struct Arrays), &memory));
    struct Arrays* const a = memory;
    *a =
        (struct Arrays){.x = {3, -1, 0, 3, 1}, .values = {1, 2, 3, 4, 5}, .flags = {0, 9, 0, 1, 1}};

    OK(anydevice_scan(device, ANYDEVICE_REDUCE_SUM, i32, a->y, a->x, 5, true, NULL));
    SAME(a->y, 0, 3, 2, 2, 5);
    OK(anydevice_select(device, i32, a->y, 2, a->x, a->flags, 5, &a->count, NULL));
    SAME(a->y, -1, 3, 2);
    EXPECT(a->count == 3);
    OK(anydevice_nonzero(device, i32, i32, a->indices, 5, a->x, 5, &a->count, NULL));
    SAME(a->indices, 0, 1, 3, 4);
    OK(anydevice_reduce_segments(device, ANYDEVICE_REDUCE_MAX, i32, a->y, 3, a->x, 5, i32,
                                 a->indices, &a->count, false, NULL));
    SAME(a->y, 3, 0, 3);
    OK(anydevice_histogram(device, i32, i32, a->y, 4, a->x, 5, &a->count, true, NULL));
    SAME(a->y, 1, 1, 0, 2);
    EXPECT(a->count == 1);
    OK(anydevice_top_k(device, i32, a->y, i32, a->indices, 3, a->x, 5, true, 0, NULL));
    SAME(a->indices, 0, 3, 4);
    OK(anydevice_argsort(device, i32, i32, a->indices, a->x, 5, false, 2, NULL));
    SAME(a->indices, 2, 4, 0, 1, 3);
    OK(anydevice_take(device, 4, a->y, 5, a->x, 4, i32, a->indices, &a->count, false, NULL));
    OK(anydevice_reverse(device, 4, a->y, a->y, 5, NULL));
    SAME(a->y, 3, -1, 3, 0, 0);
    EXPECT(a->count == 1);
    OK(anydevice_sort(device, i32, a->y, a->x, 5, true, 0, NULL));
    SAME(a->y, 3, 3, 1, 0, -1);
    OK(anydevice_sort_pairs(device, i32, a->x, a->x, 5, 8, a->values, a->values, false, 0, NULL));
    SAME(a->values, 2, 3, 5, 1, 4);
    OK(anydevice_sequence(device, i32, a->y, 5, &(int32_t){7}, &(int32_t){-2}, NULL));
    OK(anydevice_sequence_with(device, i32, a->x, 5, a->y, a->y + 4, NULL));
    SAME(a->x, 7, 6, 5, 4, 3);

    REFUSED(anydevice_sort(device, i32, a->x + 1, a->x, 4, false, 0, NULL), "overlaps");
    REFUSED(anydevice_sort(device, i32, a->x, a->x, (size_t)1 << 32, false, 0, NULL), "4294967295");
    REFUSED(anydevice_scan(device, ANYDEVICE_REDUCE_ARGMIN, i32, a->y, a->x, 5, true, NULL), "min");
    REFUSED(anydevice_argsort(device, i32, ANYDEVICE_F32, a->y, a->x, 5, false, 0, NULL),
            "integers");
    REFUSED(anydevice_histogram(device, i32, i32, a->y, 4, a->x, 5, NULL, false, NULL), "null");
    OK(anydevice_free(device, memory));
    puts("the sorts passed");
}
