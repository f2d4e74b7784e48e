// The order of additions is the same for any values of these.
family! {
    "fold";
    /// The threads of a block.
    const FOLD_THREADS = 256;
    /// The bytes that each thread takes along the axis, in at most 16 elements.
    const FOLD_BYTES = 64;

    kernel SUM = "fold<Adding<{}>>" for signless;
    kernel EXTREME = "fold<Highest<{}>>" for by_size;
}
