//! Each algorithm's one launcher, on addresses. The safe forms and the C interface both call these.
//!
//! A launcher loads its kernels, which may wait for the device, and returns a [`Plan`], which only
//! enqueues.

mod array;
mod batch;
mod debugging;
mod exact;
mod reduction;

pub use crate::programs::Type;
pub use crate::tuning::SCRATCH_BYTES;
pub use array::*;
pub use batch::*;
pub use debugging::*;
pub use exact::*;
pub use reduction::*;

use crate::programs::{self, Family};
use device_api::contract::StreamHandle;
use device_api::raw::{Category, Kernel, Operation, Reach};
use device_api::{Launch, Result};
use device_toolchain::Program;
use std::sync::LazyLock;

/// The most blocks of a grid. Beyond that, threads loop.
const MAX_BLOCKS: usize = 1 << 21;

/// A kernel's arguments. A number is in the low bytes of one cell, and a struct takes several.
type Cells = [u64; 12];

/// Elements on the device.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    /// Their type.
    pub element: Type,
    /// The first one.
    pub address: usize,
    /// How many there are.
    pub len: usize,
}

/// Up to three launches, ready to be enqueued.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Plan([Option<(&'static Kernel, Launch, Cells)>; 3]);

impl Plan {
    /// Adds a launch.
    fn then(
        mut self,
        kernel: &'static Kernel,
        blocks: usize,
        threads: usize,
        arguments: &[&[u64]],
    ) -> Self {
        let mut cells = Cells::default();
        cells
            .iter_mut()
            .zip(arguments.iter().copied().flatten())
            .for_each(|(cell, value)| *cell = *value);
        let launch = Launch::new([blocks.min(MAX_BLOCKS)], [threads]);
        self.0[self.launches()] = Some((kernel, launch, cells));
        self
    }

    /// The number of launches.
    pub fn launches(&self) -> usize {
        self.0.iter().flatten().count()
    }

    /// Enqueues the launches.
    ///
    /// # Safety
    /// `stream` is null or valid. The addresses that the launcher was given are valid for what it
    /// says it does with them, and nothing else uses them in a conflicting way until the work has
    /// finished.
    pub unsafe fn enqueue(
        &self,
        operation: Operation,
        stream: StreamHandle,
        reach: Reach,
    ) -> Result<()> {
        if self.launches() == 0 {
            return Ok(());
        }
        let launch = |(kernel, launch, cells): &(&Kernel, Launch, Cells)| {
            let (mut arguments, mut rest) = ([std::ptr::null(); 12], &cells[..]);
            for (argument, slot) in arguments.iter_mut().zip(&kernel.function.slots) {
                *argument = rest.as_ptr().cast();
                rest = &rest[slot.bytes.div_ceil(8)..];
            }
            // SAFETY: the launcher gave the kernel's arguments, and the caller vouches for the memory.
            unsafe { operation.launch(stream, kernel, launch, &arguments, reach) }
        };
        let all = || self.0.iter().flatten().try_for_each(launch);
        // SAFETY: the caller guarantees the stream.
        unsafe { operation.traced(stream, Category::Algorithm, None, all) }
    }
}

/// The kernels of a family for `element`, if it has any.
fn load(operation: Operation, family: Family, element: Type) -> Result<&'static [Kernel]> {
    type Table = [[Option<(usize, fn() -> Program)>; Type::ALL.len()]; Family::ALL.len()];
    static SLOTS: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table::default();
        for (slot, ((family, element), &program)) in (1..).zip(programs::all()) {
            table[family as usize][element as usize] = Some((slot, program));
        }
        table
    });
    let Some((slot, program)) = SLOTS[family as usize][family.stand_in(element) as usize] else {
        return Ok(&[]);
    };
    // SAFETY: the sources hold device code only, and each kernel awaits its predecessor.
    unsafe { operation.builtin(slot, program) }
}

fn kernel(
    operation: Operation,
    family: Family,
    element: Type,
    name: &str,
) -> Result<&'static Kernel> {
    let found = load(operation, family, element)?.iter().find(|kernel| kernel.name == name);
    found.ok_or_else(|| operation.invalid(format!("there is no {name} of {element:?}")))
}

/// Loads the families that may be used for the first time behind a wait for a signal.
///
/// Programs written against 0.1 rely on this for these five, because a load there would wait for the
/// signal. The list must not grow: any other family is loaded when it is first used.
pub fn preload(operation: Operation) -> Result<()> {
    use Family::*;
    let families = [Array, Batch, Debugging, Exact, Reduction];
    let mut programs = Family::all().filter(|(family, _)| families.contains(family));
    programs.try_for_each(|(family, element)| load(operation, family, element).map(drop))
}
