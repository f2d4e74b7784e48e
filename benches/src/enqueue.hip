extern "C" __global__ void add(const float* a, const float* b, const float* c, float* sum) {
    *sum += *a + *b + *c;
}
