//! Each algorithm's one launcher, on addresses. The safe forms and the C interface both call these.

pub use crate::arrange::launch::*;
pub use crate::array::launch::*;
pub use crate::arrays::{Errors, Items};
pub use crate::batch::launch::*;
pub use crate::contraction::launch::*;
pub use crate::debugging::launch::*;
pub use crate::exact::launch::*;
pub use crate::fold::launch::*;
pub use crate::functions::launch::*;
pub use crate::histogram::launch::*;
pub use crate::permutation::launch::*;
pub use crate::plan::{Elements, Plan, Scalar};
pub use crate::product::launch::*;
pub use crate::programs::preload;
pub use crate::ranks::launch::*;
pub use crate::reduction::launch::*;
pub use crate::scan::launch::*;
pub use crate::segments::launch::*;
pub use crate::select::launch::*;
pub use crate::sort::launch::*;
pub use crate::tensor::geometry::{Geometry, MAX_RANK};
pub use crate::top::launch::*;
pub use crate::types::Type;
