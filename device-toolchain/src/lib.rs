//! Finds the vendors' libraries and turns HIP source into an image for a target.
//!
//! This crate is internal to `anydevice` and may change in any release.

mod bindings;
mod compilers;
pub mod discovery;
mod error;
pub mod float_environment;
mod function_table;
pub mod image;
mod platform;
mod program;
pub mod settings;
mod sources;
mod target;
mod unit;

pub use compilers::{Driver, compile};
pub use error::{Error, Result};
pub use image::Image;
pub use platform::Platform;
pub use program::{Program, kernel_names, program_name};
pub use target::Target;
