family! {
    "select";
    /// The threads of a block.
    const TILE_THREADS = 384;
    /// The elements of each.
    const TILE_ITEMS = 16;

    kernel SELECT = "select_flagged<{}>" for by_size;
    kernel NONZERO = "nonzero<{}>" for by_size;
}
