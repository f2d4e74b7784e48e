//! Finds the vendors' libraries and turns HIP source into an image for a target.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod bindings;
pub mod cache;
mod compilers;
pub mod debugger;
mod device_code;
mod dialect;
pub mod discovery;
mod edits;
mod error;
mod files;
pub mod float_environment;
mod function_table;
pub mod image;
mod messages;
mod names;
mod platform;
mod preamble;
pub mod product;
mod program;
mod request;
pub mod settings;
mod shield;
mod sources;
mod target;
mod tokens;
mod unit;

pub use cache::Cache;
pub use error::{Error, Result};
pub use files::{Gathered, gather, outside_files};
pub use image::Image;
pub use names::functions::{applied_function, function_kernel};
pub use names::kernel_name;
pub use platform::Platform;
pub use program::{Program, Recipe, embedded_targets, recipe};
pub use request::{COMPILER_VARIABLES, Driver, Request};
pub use target::Target;

/// The [`Program`] that this crate's build script has embedded under a name, with `device-build`.
#[macro_export]
macro_rules! include_program {
    ($name:literal) => {{
        #[allow(unused_imports)]
        use $crate::{Platform, Program};
        include!(concat!(env!("OUT_DIR"), "/", $name, ".program.rs"))
    }};
}
