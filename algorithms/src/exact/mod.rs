//! The exact sum. Its safe form is a method of [`Reduction`](crate::Reduction).

mod accumulator;
pub(crate) mod launch;

pub use accumulator::{ExactResult, ExactSum};
