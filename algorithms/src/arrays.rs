//! The arrays of the algorithms that move elements about, and the checks that their launchers share.

use crate::plan::Elements;
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;
use std::ops::Range;

/// The most elements of an algorithm whose kernels count positions in 32 bits.
const MAX_LEN: usize = u32::MAX as usize;
/// The most blocks of a kernel that counts in shared memory, each of which then adds to the totals.
const COUNTING_BLOCKS: usize = 1056;

/// Elements of any plain type on the device.
#[derive(Clone, Copy, Debug)]
pub struct Items {
    /// The first one.
    pub address: usize,
    /// How many there are.
    pub len: usize,
    /// The size of each.
    pub bytes: usize,
}

/// The `u64` on the device that gets the number of bad indices.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    /// Its place.
    pub address: usize,
    /// Whether the number is added to what is there.
    pub combines: bool,
}

impl Items {
    pub(crate) fn range(self) -> Range<usize> {
        self.address..self.address + self.len * self.bytes
    }
}

impl Errors {
    pub(crate) fn range(self) -> Range<usize> {
        self.address..self.address + 8
    }

    /// Its address if it has to be zeroed first, and else null.
    pub(crate) fn to_clear(self) -> usize {
        if self.combines { 0 } else { self.address }
    }
}

impl Elements {
    pub(crate) fn items(self) -> Items {
        Items { address: self.address, len: self.len, bytes: self.element.bytes() }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.items().range()
    }

    /// The size of each, for a kernel.
    pub(crate) fn width(self) -> u32 {
        self.element.bytes() as u32
    }

    /// The blocks of a kernel that counts them, at 64 bytes or more for each thread.
    pub(crate) fn counting_blocks(self, threads: usize) -> usize {
        self.range().len().div_ceil(64 * threads).clamp(1, COUNTING_BLOCKS)
    }

    /// Fails if there are more than a kernel can count.
    pub(crate) fn check_countable(self, operation: Operation) -> Result<()> {
        if self.len <= MAX_LEN {
            return Ok(());
        }
        Err(operation.invalid(format!("this takes at most {MAX_LEN} elements, not {}", self.len)))
    }

    /// The greatest value of their type. This fails unless they are integers.
    pub(crate) fn greatest(self, operation: Operation, what: &str) -> Result<usize> {
        match self.element {
            Type::F32 | Type::F64 => Err(operation.invalid(format!("{what} have to be integers"))),
            other => Ok((other.all_bits() >> u32::from(other.is_signed())) as usize),
        }
    }

    /// Fails unless they are integers that can hold `most`.
    pub(crate) fn check_holds(self, operation: Operation, what: &str, most: usize) -> Result<()> {
        if most <= self.greatest(operation, what)? {
            return Ok(());
        }
        Err(operation
            .invalid(format!("{what} go up to {most}, which {:?} cannot hold", self.element)))
    }
}

/// Whether two ranges share a byte.
pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Fails if memory that is written shares a byte with any other. A kernel whose input changed under
/// it could leave its arrays.
pub fn check_disjoint(
    operation: Operation,
    written: &[Range<usize>],
    read: &[Range<usize>],
) -> Result<()> {
    let has_overlap =
        |(index, own)| written[..index].iter().chain(read).any(|one| overlap(own, one));
    match written.iter().enumerate().any(has_overlap) {
        true => Err(operation.invalid("an array that is written overlaps another")),
        false => Ok(()),
    }
}

/// What is read apart from `to`, of an algorithm that may work in place.
pub(crate) fn unless_in_place(from: Items, to: Items) -> Range<usize> {
    if from.address == to.address { 0..0 } else { from.range() }
}
