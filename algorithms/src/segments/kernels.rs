// The first two constants fix the order of additions, and so the bits of users' results.
family! {
    "segments";
    /// The threads of a block, which are the square of the next.
    const TILE_THREADS = 256;
    /// The entries of a level that make one of the next.
    const TILE_ITEMS = 16;
    /// The threads of a block that reduces segments. Few segments still reach many multiprocessors.
    const SEGMENT_THREADS = 64;

    kernel SUM_LEVELS = "build_levels<Adding<{}>>" for signless;
    kernel SUM = "reduce_segments<Adding<{}>>" for signless;
    kernel EXTREME_LEVELS = "build_levels<Highest<{}>>" for by_size;
    kernel EXTREME = "reduce_segments<Highest<{}>>" for by_size;
}
