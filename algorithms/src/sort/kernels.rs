family! {
    "sort";
    /// The threads of a block, one for each value of a digit.
    const TILE_THREADS = 256;
    /// The most keys of each.
    const TILE_ITEMS = 16;

    kernel COUNT_DIGITS = "count_digits<{}>" for by_size;
    kernel PASSES = "sort_passes<{}, uint32_t>" for by_size;
    kernel WIDE_PASSES = "sort_passes<{}, uint64_t>" for by_size;
}
