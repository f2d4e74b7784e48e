//! The built-in algorithms, with one folder for each family. [`catalogue`] lists them, [`raw`] has
//! their launchers, and the safe forms are methods of a stream.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod arrange;
mod array;
mod arrays;
mod batch;
pub mod catalogue;
mod chain;
mod contraction;
mod debugging;
mod elements;
mod exact;
mod fold;
mod functions;
mod histogram;
mod in_out;
mod keys;
mod permutation;
mod plan;
mod product;
pub mod programs;
mod ranks;
pub mod raw;
mod reduction;
mod scalars;
mod scan;
mod segments;
mod select;
mod sort;
mod submit;
mod tensor;
mod top;
mod types;

pub use arrange::Arrange;
pub use array::Array;
pub use batch::Batch;
pub use debugging::{Debugging, Mismatches, NonFinite, Tolerance};
pub use elements::{Accumulator, Float, Integer, Number, Numbers};
pub use exact::{ExactResult, ExactSum};
pub use functions::{Apply, Function, FunctionArguments, FunctionSignature, Functions, Reduced};
pub use histogram::Histogram;
pub use in_out::InOut;
pub use keys::{Operator, Order};
pub use product::{Matrices, MatricesMut, Multiply, Strided};
pub use reduction::{Combine, Destination, Reduction};
pub use scalars::DeviceScalars;
pub use scan::Scan;
pub use segments::Segments;
pub use select::Select;
pub use sort::Sort;
pub use tensor::{Contraction, Tensor, TensorMut, Tensors};

/// What the crate of the collectives needs of the safe forms.
pub mod internals {
    pub use crate::arrays::check_disjoint;
    pub use crate::elements::Sealed;
    pub use crate::in_out::spans;
    pub use crate::submit::{check_len, elements, items};
}
