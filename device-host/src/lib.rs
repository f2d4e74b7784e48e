//! The back end for the CPU. It runs the same kernels as a GPU does, on a [SIMT machine](simt),
//! and each of its streams is a thread.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod auxiliary;
mod branches;
mod check;
mod control;
mod copy;
mod cores;
mod events;
mod graphs;
mod internals;
mod kernels;
mod memory;
mod processor;
pub mod simt;
mod streams;

pub use branches::shuffle_graphs;
pub use control::discover;
