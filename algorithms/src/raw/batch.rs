//! Launchers of `batch.hip`. Sizes and strides are in bytes, and null entries are skipped.

use super::{MAX_BLOCKS, Plan, Type, kernel};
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
pub fn batch(operation: Operation, change: Change, to: Side, extents: &Extents) -> Result<Plan> {
    let ([lean, any], element, from, value) = match change {
        Change::Fill(element, value) => (["batch_fill", "batch_fill_any"], element, to, value),
        Change::Touch => (["batch_touch", "batch_touch_any"], Type::U8, to, 0),
        Change::Copy(from) => (["batch_copy", "batch_copy_any"], Type::U8, from, 0),
        Change::Accumulate(element, from) => {
            (["batch_accumulate", "batch_accumulate_any"], element, from, 0)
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
    // The lean kernel counts in 32 bits, has no loop, and knows no running totals.
    let needs_totals = ragged_pieces.is_some()
        || (totals != 0 && [from, to].iter().any(|side| matches!(side, Side::Packed(_))));
    let (name, blocks) = match pieces.div_ceil(BATCH_PIECES * BATCH_THREADS) {
        blocks if blocks <= MAX_BLOCKS && entry_bytes < 1 << 31 && !needs_totals => (lean, blocks),
        _ => (any, pieces.div_ceil(BATCH_THREADS)),
    };
    let kernel = kernel(operation, Family::Batch, element, name)?;
    Ok(Plan::default().then(kernel, blocks, BATCH_THREADS, &arguments))
}
