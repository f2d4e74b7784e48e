family! {
    "array";
    /// The threads of a block, each with one piece of an array.
    const ARRAY_THREADS = 256;

    kernel FILL = "fill<{}>" for by_size;
    kernel SCALE = "scale<{}>" for signless;
    kernel AXPY = "axpy<{}>" for signless;
    kernel PROGRESSION = "progression<{}>" for addresses;
}
