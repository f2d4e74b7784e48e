//! The back end for AMD GPUs: the HIP runtime, loaded at run time.
//!
//! This crate is internal to `anydevice` and may change in any release.

#[macro_use]
mod internals;

mod auxiliary;
mod bindings;
mod control;
mod copy;
mod events;
mod exit;
mod graphs;
mod kernels;
mod memory;
mod pages;
mod pool;
mod streams;
mod thread_end;

pub use control::discover;
