//! The built-in algorithms: one HIP source for each family in `kernels/`, one [launcher](raw) for
//! each algorithm, and the safe forms, which are methods of a stream.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod array;
mod batch;
mod debugging;
mod elements;
mod exact;
mod families;
pub mod programs;
pub mod raw;
mod reduction;
mod submit;
mod tuning;

pub use array::Array;
pub use batch::Batch;
pub use debugging::{Debugging, Mismatches, NonFinite, Tolerance};
pub use elements::{Accumulator, Float, Number, Numbers};
pub use exact::{ExactResult, ExactSum};
pub use reduction::{Combine, Destination, Reduction};
