//! The conformance suite. It runs on whichever device the environment selects.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod array;
mod batch;
mod calls;
mod communicator;
mod control;
mod copies;
mod debugging;
mod exact;
mod exits;
mod failures;
mod functions;
mod graphs;
mod growable;
mod growth;
mod host_functions;
mod kernels;
mod language;
mod memory;
mod model;
mod numbers;
mod ordering;
mod process;
mod products;
mod programs;
mod rearranging;
mod reduction;
mod schedule;
mod simt;
mod stand_ins;
mod tensors;
mod vendors;
mod waits;

/// What every test file uses.
mod common {
    pub use crate::support::*;
    pub use anydevice::ErrorKind::*;
    pub use anydevice::prelude::*;
    pub use anydevice::{Feature, MemoryKind, Platform, Result};
    pub use serial_test::serial;
}
