family! {
    "array";
    /// The threads of a block, each with one piece of an array.
    const ARRAY_THREADS = 256;

    kernel FILL = "fill<{}, true>" for by_size;
    kernel FILL_WITH = "fill<{}, false>" for by_size;
    kernel SCALE = "scale<{}, true>" for signless;
    kernel SCALE_WITH = "scale<{}, false>" for signless;
    kernel AXPY = "axpy<{}, true>" for signless;
    kernel AXPY_WITH = "axpy<{}, false>" for signless;
    kernel PROGRESSION = "progression<{}>" for addresses;
}
