//! The kernels that run before and after a collective.

pub(crate) mod launch;
