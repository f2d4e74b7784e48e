family! {
    "sort";
    /// The threads of a block, where keys or values have 8 bytes.
    const TILE_THREADS = 256;
    /// The most keys of each.
    const TILE_ITEMS = 16;
    /// The same two for narrower keys and values.
    const NARROW_THREADS = 384;
    const NARROW_ITEMS = 22;
    /// The most keys that one launch sorts by comparing all pairs.
    const FEW_KEYS = 4096;
    /// The threads of its blocks.
    const FEW_THREADS = 512;

    kernel COUNT_DIGITS = "count_digits<{}>" for by_size;
    kernel PASS = "sort_pass<{}, uint32_t>" for by_size;
    kernel WIDE_PASS = "sort_pass<{}, uint64_t>" for by_size;
    kernel FEW = "sort_few<{}>" for by_size;
}
