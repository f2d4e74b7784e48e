//! Users' device code: modules, typed kernels and their launches.

mod fit;
mod kernel;
mod launch;
mod module;
pub(crate) mod signature;
pub(crate) mod structs;

pub use kernel::{Kernel, KernelResources};
pub use launch::Launch;
pub use module::Module;
pub use signature::{Arguments, In, Out, Signature};
