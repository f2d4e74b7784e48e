//! The device API of `anydevice`, in three layers:
//!
//! - [`contract`] is what a back end implements. Each of its calls is about one call of the driver.
//! - [`raw`] adds errors, validation and deferred frees, and gives the order of all locks.
//! - The safe handles at this crate's root add the automatic ordering of work between streams.
//!
//! This crate is internal to `anydevice` and may change in any release. Whatever is public on a
//! safe handle is public in `anydevice`, so the other crates' hooks are in [`internals`].

mod auxiliary;
#[cfg(not(test))]
mod brief_lock;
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
mod process;
pub mod raw;
mod signals;
mod streams;
mod sync;
mod tables;
mod tracking;
mod unwind;

pub use auxiliary::ProfilerRange;
pub use control::Device;
pub use copy::Rows;
pub use error::{Error, ErrorKind, Result};
pub use events::Event;
pub use graphs::Graph;
pub use info::{DeviceInfo, Feature};
pub use kernels::{Arguments, In, Kernel, KernelResources, Launch, Module, Out, Signature};
pub use memory::{
    Allocation, Buffer, MemoryKind, MemoryUsage, ReadGuard, Side, View, ViewMut, WriteGuard,
};
pub use operands::{Operands, Places};
pub use signals::Signal;
pub use streams::{Priority, Stream};
pub use tables::{Table, TableMut};
