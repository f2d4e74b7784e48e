//! The built-in algorithms, with one folder for each family. [`catalogue`] lists them, [`raw`] has
//! their launchers, and the safe forms are methods of a stream.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod array;
mod batch;
pub mod catalogue;
mod debugging;
mod elements;
mod exact;
mod functions;
mod plan;
pub mod programs;
pub mod raw;
mod reduction;
mod scalars;
mod submit;
mod types;

pub use array::Array;
pub use batch::Batch;
pub use debugging::{Debugging, Mismatches, NonFinite, Tolerance};
pub use elements::{Accumulator, Float, Number, Numbers};
pub use exact::{ExactResult, ExactSum};
pub use functions::{Apply, Function, FunctionArguments, FunctionSignature, Functions, Reduced};
pub use reduction::{Combine, Destination, Reduction};
pub use scalars::DeviceScalars;
