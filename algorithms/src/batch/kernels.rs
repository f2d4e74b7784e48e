family! {
    "batch";
    /// The threads of a block.
    const BATCH_THREADS = 128;
    /// The pieces that each takes.
    const BATCH_PIECES = 2;
    /// The pieces of an entry that is not aligned start at a multiple of this many bytes.
    const BATCH_SHIFT = 32;

    kernel FILL_ALIGNED = "batch<{}, Fill, Form::aligned>" for by_size;
    kernel FILL_UNIFORM = "batch<{}, Fill, Form::uniform>" for by_size;
    kernel FILL_ANY = "batch<{}, Fill, Form::any>" for by_size;
    kernel TOUCH_UNIFORM = "batch<{}, Touch, Form::uniform>" for bytes_only;
    kernel TOUCH_ANY = "batch<{}, Touch, Form::any>" for bytes_only;
    kernel COPY_ALIGNED = "batch<{}, Copy, Form::aligned>" for bytes_only;
    kernel COPY_UNIFORM = "batch<{}, Copy, Form::uniform>" for bytes_only;
    kernel COPY_ANY = "batch<{}, Copy, Form::any>" for bytes_only;
    kernel ACCUMULATE_ALIGNED = "batch<{}, Accumulate, Form::aligned>" for signless;
    kernel ACCUMULATE_UNIFORM = "batch<{}, Accumulate, Form::uniform>" for signless;
    kernel ACCUMULATE_ANY = "batch<{}, Accumulate, Form::any>" for signless;
}
