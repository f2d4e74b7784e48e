family! {
    "arrange";
    /// The threads of a block.
    const ARRANGE_THREADS = 256;

    kernel TAKE = "take<{}>" for by_size;
    kernel REVERSE = "reverse<{}>" for by_size;
    kernel SEQUENCE = "sequence<{}>" for signless;
}
