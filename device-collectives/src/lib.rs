//! Collectives between ranks, over NCCL, RCCL or MPI.
//!
//! A `call` is checked and becomes a `transfer`. The communicator's `link` gives that to the `vendor`'s
//! library on the stream, or has it `staged` through pinned memory and MPI in a host function.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod call;
mod collectives;
mod communicator;
mod link;
#[cfg(feature = "mpi")]
mod staged;
mod transfer;
mod vendor;

pub use collectives::Collectives;
pub use communicator::{Communicator, CommunicatorId, CommunicatorOptions, Transport};
#[cfg(feature = "mpi")]
pub use mpi;

/// What the C interface needs.
pub mod raw {
    pub use crate::call::Call;
    pub use crate::communicator::{from_fortran_handle, prepare};
    pub use crate::transfer::Part;
}
