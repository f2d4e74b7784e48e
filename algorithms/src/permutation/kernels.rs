family! {
    "permutation";
    /// The threads of a block.
    const PERMUTE_THREADS = 256;
    /// The bytes of a tile that each moves, in at most 16 words.
    const PERMUTE_BYTES = 64;

    kernel PERMUTE = "permute<{}>" for by_size;
}
