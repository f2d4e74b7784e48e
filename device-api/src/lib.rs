//! The device API of `anydevice`, in three layers:
//!
//! - [`contract`]: what a back end implements, one call to about one driver call.
//! - [`raw`]: a back end with errors, accounting and validation, but no tracking.
//! - The safe handles at this crate's root, which order work and own what it uses.
//!
//! This crate is internal to `anydevice` and may change in any release. Whatever is public on a
//! safe handle is public in `anydevice`, so the other crates' hooks are in [`internals`].

mod auxiliary;
pub mod contract;
mod control;
mod copy;
mod error;
mod events;
mod graphs;
mod host_functions;
mod info;
pub mod internals;
mod kernels;
mod memory;
mod native;
mod operands;
mod peers;
mod process;
pub mod raw;
mod signals;
mod streams;
mod tables;
mod tracking;

pub use auxiliary::ProfilerRange;
pub use control::Device;
pub use copy::Rows;
pub use error::{Error, ErrorKind, Result};
pub use events::Event;
pub use graphs::Graph;
pub use info::{DeviceInfo, Feature};
pub use kernels::{In, Kernel, KernelResources, Launch, Module, Out};
pub use memory::{
    Allocation, Buffer, MemoryKind, MemoryUsage, ReadGuard, Side, View, ViewMut, WriteGuard,
};
pub use signals::Signal;
pub use streams::{Priority, Stream};
pub use tables::{Table, TableMut};
