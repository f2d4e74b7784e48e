family! {
    "permutation";
    /// The threads of a block.
    const PERMUTE_THREADS = 256;
    /// The words of a tile that each moves.
    const PERMUTE_ITEMS = 8;

    kernel PERMUTE = "permute<{}>" for by_size;
}
