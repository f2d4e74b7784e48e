// The first five constants fix the order of additions, and so the bits of users' results.
family! {
    "reduction";
    /// The threads of a block. A row has one piece for each.
    const REDUCE_THREADS = 512;
    /// The rows that a block has in flight.
    const TILE_ROWS = 4;
    /// The most blocks. Beyond that, their threads loop.
    const REDUCE_BLOCKS = 1056;
    /// Up to this many rows, each has a block to itself.
    const SINGLE_ROWS = 256;
    /// The partial results that each thread of the second launch takes. If it can, that has 32 threads.
    const FOLDED_PARTIALS = 4;
    /// The largest partial result of a built-in reduction.
    const STATE_BYTES = 32;

    kernel SUM = "reduction<{}, Sum<{}>>" for signless;
    kernel DOT = "reduction<{}, Dot<{}>>" for signless;
    kernel MIN = "reduction<{}, Min<{}>>" for each;
    kernel MAX = "reduction<{}, Max<{}>>" for each;
    kernel MAX_ABS = "reduction<{}, MaxAbs<{}>>" for floats;
    kernel ARGMIN = "reduction<{}, ArgMin>" for each;
    kernel ARGMAX = "reduction<{}, ArgMax>" for each;
    kernel WIDE_SUM = "reduction<{}, Sum<Wide<{}>>>" for narrow;
    kernel WIDE_DOT = "reduction<{}, Dot<Wide<{}>>>" for narrow;
    kernel WIDE_MIN = "reduction<{}, Min<Wide<{}>>>" for narrow;
    kernel WIDE_MAX = "reduction<{}, Max<Wide<{}>>>" for narrow;
}
