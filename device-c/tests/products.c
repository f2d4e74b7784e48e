// Products and tensors from C, and what they refuse.
#include "results.h"

struct Arrays {
    double a[6], b[6], c[6];
};

int main(void) {
    const anydevice_device* device;
    const anydevice_type f64 = ANYDEVICE_F64;
    const anydevice_engine own = ANYDEVICE_ENGINE_OWN;
    anydevice_engine used = own;
    void *memory, **table;
    OK(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, &device));
    OK(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, sizeof(struct Arrays), &memory));
    struct Arrays* const m = memory;
    *m = (struct Arrays){{1, 2, 3, 4, 5, 6}, {1, 0, 0, 1, 1, 1}, {9, 9, 9, 9, 9, 9}};

    OK(anydevice_table_create(device, (void*[]){m->c + 4, NULL, m->c}, 3, 16, &table));
    anydevice_matrices a = {.data = m->a, .element = f64, .rows = 2, .columns = 2, .leading = 3};
    anydevice_matrices b = {m->b, f64, .rows = 2, .columns = 1, .stride = 2, .count = 3};
    anydevice_matrices c = {table, f64, .is_table = true, .rows = 2, .columns = 1, .count = 3};
    OK(anydevice_multiply(device, ANYDEVICE_ENGINE_GENERAL, 2, &a, &b, 1, &c, &used, NULL));
    SAME(m->c, 19, 23, 9, 9, 11, 13);
    EXPECT(used == ANYDEVICE_ENGINE_GENERAL);
    a.is_transposed = true;
    OK(anydevice_multiply(device, own, 1, &a, &b, 0, &c, NULL, NULL));
    SAME(m->c, 3, 9, 9, 9, 1, 4);

    anydevice_tensor x = {m->a, f64, 2, {2, 3}, {3, 1}}, y = {m->c, f64, 2, {3, 2}, {2, 1}};
    const anydevice_tensor row = {m->c, f64, 1, {2}, {1}}, weights = {m->b, f64, 1, {3}, {2}};
    OK(anydevice_permute(device, "ij->ji", &y, &x, NULL));
    SAME(m->c, 1, 4, 2, 5, 3, 6);
    OK(anydevice_reduce_axes(device, ANYDEVICE_REDUCE_SUM, "ij->i", &row, &x, NULL));
    SAME(m->c, 6, 15, 2);
    OK(anydevice_contract(device, own, "ij,j->i", 1, &x, &weights, -1, &row, &used, NULL));
    SAME(m->c, -2, -5, 2);

    REFUSED(anydevice_multiply(device, own, 1, &b, &a, 0, &c, NULL, NULL), "op(A) is [2, 1]");
    REFUSED(anydevice_multiply(device, own, 1, &a, &b, 0, &b, NULL, NULL), "overlaps");
    REFUSED(anydevice_multiply(device, own, 1, &a, NULL, 0, &c, NULL, NULL), "B is null");
    REFUSED(anydevice_multiply(device, 9, 1, &a, &b, 0, &c, NULL, NULL), "engine");
    const anydevice_matrices unspaced = {m->c, f64, .rows = 2, .columns = 1, .count = 3};
    REFUSED(anydevice_multiply(device, own, 1, &a, &b, 0, &unspaced, NULL, NULL),
            "neither a stride");
    b.count = 2;
    REFUSED(anydevice_multiply(device, own, 1, &a, &b, 0, &c, NULL, NULL), "B has 2 entries");
    REFUSED(anydevice_permute(device, "ij->ij", &y, &x, NULL), "index i");
    REFUSED(anydevice_permute(device, "ij->ij", &x, &x, NULL), "overlaps");
    y.strides[0] = 1;
    REFUSED(anydevice_permute(device, "ij->ji", &y, &x, NULL), "overlaps itself");
    y.element = ANYDEVICE_I64;
    REFUSED(anydevice_permute(device, "ij->ji", &y, &x, NULL), "different types");
    x.rank = 9;
    REFUSED(anydevice_permute(device, "ij->i", &row, &x, NULL), "at most 8 axes");
    OK(anydevice_table_destroy(device, table));
    OK(anydevice_free(device, memory));
    puts("the products passed");
}
