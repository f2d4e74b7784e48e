//! What the project's other crates need of the safe handles. Users must not depend on it.

mod algorithms;
mod collectives;
mod setup;

pub use crate::auxiliary::own_program;
pub use crate::kernels::signature::element_of;
pub use crate::raw::{Options, skip_host_functions};
pub use crate::tables::{Layout, check_strided, into_mut, layout, strided_table};
pub use crate::tracking::{Access, Preload, Use};
pub use algorithms::{Span, begin, parts_of, submit, with_scratch};
pub use collectives::{Tracked, begin_wait};
pub use setup::{
    as_host_function, begin_discovery, error, info, is_host_function, open, preload, raw,
};

/// What the expansion of [`kernel_struct!`](crate::kernel_struct) refers to.
pub mod structs {
    pub use crate::kernels::signature::{Argument, Bound, Layout, Packed, Parameter, Uses};
    pub use crate::kernels::structs::{Field, append, largest, layout_of, pack};
    pub use bytemuck::Pod;
}
