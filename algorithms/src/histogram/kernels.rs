family! {
    "histogram";
    /// The threads of a block.
    const HISTOGRAM_THREADS = 256;
    /// Up to this many bins, each block counts in shared memory first.
    const SHARED_BINS = 4096;

    kernel CLEAR_COUNTS = "clear_counts<{}>" for by_size;
    kernel HISTOGRAM = "histogram<{}>" for by_size;
}
