//! A SIMT machine: it runs a kernel that the host's C++ compiler has built.
//!
//! The blocks of a grid are shared among the cores. One core runs a whole block,
//! thread after thread. Only a thread that reaches a barrier, a shuffle or a vote keeps a coroutine,
//! where it waits for the others.

pub(crate) mod abi;
mod block;
mod grid;
pub(crate) mod lines;
mod module;
mod places;
mod stack;
mod warp;

pub use grid::{Kernel, Launch};
pub use module::Module;
pub(crate) use {grid::index_of, warp::lanes};

/// The threads of the largest block.
pub const MAX_THREADS: u32 = 1024;

/// The size of the array in `anydevice/host/entry.h` that `extern __shared__` arrays are aliases of.
pub const DYNAMIC_SHARED_BYTES: usize = 228 << 10;
