//! The run-time compilers' C interfaces. `cargo xtask bindings` generates these files.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, dead_code)]

pub mod comgr;
pub mod hiprtc;
pub mod nvjitlink;
pub mod nvrtc;
