//! The shapes of the built-in kernels, found on an H100.
//!
//! The reductions' constants fix the order of their additions, and so the bits of their results.
//! They are the same on every device.

/// The bytes that a thread moves in one access.
pub const PIECE_BYTES: usize = 16;

/// The threads of a block, each with one piece of an array.
pub const ARRAY_THREADS: usize = 256;

/// The threads of a reduction's block.
pub const REDUCE_THREADS: usize = 512;
/// The pieces that each has in flight.
pub const REDUCE_PIECES: usize = 4;
/// The most blocks of a reduction. Beyond that, its threads loop.
pub const REDUCE_BLOCKS: usize = 1056;

/// Up to this many rows of pieces, each row has a block to itself.
pub const REDUCE_SINGLE_ROWS: usize = 256;
/// The partial results that each thread of the second launch takes. If it can, that has 32 threads.
pub const FOLD_PARTIALS: usize = 4;

/// The most blocks of an exact sum, unless they would each get more than `EXACT_BLOCK_ELEMENTS`.
pub const EXACT_BLOCKS: usize = 528;
/// The most elements that one block of an exact sum has room for.
pub const EXACT_BLOCK_ELEMENTS: usize = 1 << 19;
/// The threads that add up the blocks' results for each limb.
pub const EXACT_FOLDERS: usize = 8;
/// The results that each of those takes. More blocks than they cover add to one result by atomics.
pub const EXACT_FOLDED_ROWS: usize = 8;

/// The threads of a batch kernel's block.
pub const BATCH_THREADS: usize = 128;
/// The pieces that each takes.
pub const BATCH_PIECES: usize = 2;

/// The working memory that an algorithm may use.
pub const SCRATCH_BYTES: usize = 64 << 10;

/// All of them, as the kernels' macros.
#[allow(dead_code, reason = "the build script uses it")]
pub const MACROS: &[(&str, usize)] = &[
    ("ARRAY_THREADS", ARRAY_THREADS),
    ("BATCH_THREADS", BATCH_THREADS),
    ("BATCH_PIECES", BATCH_PIECES),
    ("EXACT_BLOCK_ELEMENTS", EXACT_BLOCK_ELEMENTS),
    ("EXACT_FOLDERS", EXACT_FOLDERS),
    ("EXACT_FOLDED_ROWS", EXACT_FOLDED_ROWS),
    ("FOLD_PARTIALS", FOLD_PARTIALS),
    ("REDUCE_THREADS", REDUCE_THREADS),
    ("REDUCE_PIECES", REDUCE_PIECES),
    ("REDUCE_BLOCKS", REDUCE_BLOCKS),
    ("SCRATCH_BYTES", SCRATCH_BYTES),
];
