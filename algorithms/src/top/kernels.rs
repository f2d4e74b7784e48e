family! {
    "top";
    /// The threads of a block.
    const TILE_THREADS = 256;
    /// The elements of each, in the launches that keep the result.
    const TILE_ITEMS = 16;
    /// The bits of a rank that one pass decides.
    const TOP_BITS = 11;

    kernel COUNT_BUCKET = "count_bucket<{}>" for by_size;
    kernel KEEP_LOWEST = "keep_lowest<{}>" for by_size;
}
