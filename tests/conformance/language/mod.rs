//! The table of the kernel language. Each `.hip` file here uses documented features, and its `.rs`
//! file compares the results with independent answers. `tests/toolchains.rs` also compiles every
//! `.hip` file with both vendors' compilers.

mod headers;
mod numbers;
mod warps;
