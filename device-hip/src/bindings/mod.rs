//! The HIP runtime's and ROCTx's C interfaces. `cargo xtask bindings` generates these files.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, dead_code, unused_imports)]
#![allow(clippy::all, clippy::undocumented_unsafe_blocks, unsafe_op_in_unsafe_fn)]

pub mod hip;
pub mod roctx;
