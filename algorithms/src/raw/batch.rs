//! Launchers of `batch.hip`. Sizes and strides are in bytes, and null entries are skipped.

use super::{Plan, Type, kernel};
use crate::programs::Family;
use crate::tuning::*;
use device_api::Result;
use device_api::raw::{Extents, Operation};

/// Where the entries of one side are.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    /// At the pointers of the table at this address.
    Table(usize),
    /// From an address on, a stride apart.
    Strided(usize, usize),
    /// From an address on, back to back.
    Packed(usize),
}

/// What is done to each element of a batch.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// It is set to these bits.
    Fill(Type, u64),
    /// It is read and written back.
    Touch,
    /// It is set to that of this side.
    Copy(Side),
    /// That of this side is added to it.
    Accumulate(Type, Side),
}

impl Side {
    fn cells(self, extents: &Extents) -> [u64; 2] {
        let (base, stride) = match self {
            Self::Table(address) => (address, usize::MAX),
            Self::Packed(address) if extents.totals != 0 => (address, usize::MAX - 1),
            Self::Packed(address) => (address, extents.entry_bytes),
            // The stride of a single entry means nothing, and so may be anything.
            Self::Strided(address, stride) => (address, if extents.count > 1 { stride } else { 0 }),
        };
        [base as u64, stride as u64]
    }
}

/// Applies `change` to the entries of `to`.
pub fn batch<'a>(
    operation: Operation<'a>,
    change: Change,
    to: Side,
    extents: &Extents,
) -> Result<Plan<'a>> {
    let (name, element, from, value, per_thread) = match change {
        Change::Fill(element, value) => ("batch_fill", element, to, value, BATCH_FILL_PIECES),
        Change::Touch => ("batch_touch", Type::U8, to, 0, BATCH_COPY_PIECES),
        Change::Copy(from) => ("batch_copy", Type::U8, from, 0, BATCH_COPY_PIECES),
        Change::Accumulate(element, from) => {
            ("batch_accumulate", element, from, 0, BATCH_ACCUMULATE_PIECES)
        }
    };
    let Extents { count, entry_bytes, totals, ragged_pieces, is_constant } = *extents;
    let entry_pieces = entry_bytes.div_ceil(PIECE_BYTES);
    let pieces = ragged_pieces
        .or(count.checked_mul(entry_pieces))
        .filter(|&pieces| pieces <= isize::MAX as usize);
    let overflow =
        || operation.invalid(format!("{count} entries of {entry_bytes} bytes overflow an address"));
    let pieces @ 1.. = pieces.ok_or_else(overflow)? else { return Ok(Plan::default()) };
    let flags = usize::from(ragged_pieces.is_some()) | usize::from(is_constant) << 32;
    let shape =
        [count, pieces, entry_bytes, entry_pieces, usize::MAX / entry_pieces, totals, flags]
            .map(|field| field as u64);
    let arguments: [&[u64]; 4] = [&from.cells(extents), &to.cells(extents), &shape, &[value]];
    let blocks = pieces.div_ceil(per_thread * BATCH_THREADS);
    let kernel = kernel(operation, Family::Batch, element, name)?;
    Ok(Plan::default().then(kernel, blocks, BATCH_THREADS, &arguments))
}
