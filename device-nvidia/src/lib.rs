//! The back end for NVIDIA GPUs: the driver API, loaded at run time, on the primary context.
//!
//! This crate is internal to `anydevice` and may change in any release.

#[macro_use]
mod internals;

mod auxiliary;
mod bindings;
mod control;
mod copy;
mod events;
mod graphs;
mod kernels;
mod memory;
mod pages;
mod streams;

pub use control::discover;
