// Both constants fix the order of additions, and so the bits of users' results.
family! {
    "scan";
    /// The threads of a block.
    const TILE_THREADS = 256;
    /// The elements of each.
    const TILE_ITEMS = 16;

    kernel SUM = "scan<Adding<{}>>" for signless;
    kernel EXTREME = "scan<Highest<{}>>" for by_size;
}
