//! The built-in programs, as the build script has embedded them.

pub use crate::families::{Family, Type};

use device_toolchain::{Program, include_program};

/// In the order of [`Family::all`].
const PROGRAMS: &[fn() -> Program] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// Every built-in program, with its family and type.
pub fn all() -> impl Iterator<Item = ((Family, Type), &'static fn() -> Program)> {
    Family::all().zip(PROGRAMS)
}
