//! Users' device code: modules, typed kernels and their launches.

mod kernel;
mod launch;
mod module;
mod signature;

pub use kernel::{Kernel, KernelResources};
pub use launch::Launch;
pub use module::Module;
pub use signature::{In, Out};
