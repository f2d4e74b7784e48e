//! The built-in programs, as the build script has embedded them.

use crate::catalogue::{self, Template};
use crate::types::Type;
use device_api::Result;
use device_api::raw::{Kernel, Operation};
use device_toolchain::{Program, include_program};
use std::ptr;

/// In the order of [`catalogue::programs`].
const PROGRAMS: &[fn() -> Program] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// Every built-in program, with the name of its family.
pub fn all() -> impl Iterator<Item = (&'static str, Program)> {
    catalogue::programs().zip(PROGRAMS).map(|((family, _), program)| (family.name, program()))
}

fn load(operation: Operation, number: usize) -> Result<&'static [Kernel]> {
    let place = &operation.algorithm_builtins(PROGRAMS.len())[number];
    // SAFETY: the sources hold device code only, and each kernel awaits its predecessor.
    unsafe { operation.builtin(place, PROGRAMS[number]) }
}

impl Template {
    /// Its kernel for `element`, which is loaded if this is its first use.
    pub(crate) fn load(&self, operation: Operation, element: Type) -> Result<&'static Kernel> {
        let find = |element| {
            let served = (self.serves)(element)?;
            let mut fitting =
                catalogue::programs().enumerate().filter(|(_, (_, own))| *own == served);
            fitting.find_map(|(number, (family, _))| {
                Some((number, family.kernels(served).position(|other| ptr::eq(other, self))?))
            })
        };
        let absent = || operation.invalid(format!("this algorithm does not take {element:?}"));
        let places = self.places.get_or_init(|| Type::ALL.map(find));
        let (number, position) = places[element as usize].ok_or_else(absent)?;
        Ok(&load(operation, number)?[position])
    }
}

/// Loads the basic families, which may be used for the first time behind a wait for a signal. A load
/// there would wait for the signal. Any other family is loaded when it is first used.
pub fn preload(operation: Operation) -> Result<()> {
    let mut wanted = catalogue::programs().enumerate().filter(|(_, (own, _))| own.is_basic());
    wanted.try_for_each(|(number, _)| load(operation, number).map(drop))
}
