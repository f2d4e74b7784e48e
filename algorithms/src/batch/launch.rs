//! The launcher of the batches. Sizes and strides are in bytes, and null entries are skipped.

use crate::catalogue::batch::*;
use crate::plan::{MAX_BLOCKS, PIECE_BYTES, Plan, Scalar, value};
use crate::types::Type;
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
    /// It is set to this number.
    Fill(Type, Scalar),
    /// It is read and written back.
    Touch,
    /// It is set to that of this side.
    Copy(Side),
    /// That of this side is added to it.
    Accumulate(Type, Side),
}

impl Side {
    /// Whether its entries start at multiples of 16 bytes, if those of a table do.
    fn is_aligned(self) -> bool {
        match self {
            Self::Table(_) => true,
            Self::Packed(address) => address.is_multiple_of(PIECE_BYTES),
            Self::Strided(address, stride) => (address | stride).is_multiple_of(PIECE_BYTES),
        }
    }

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
pub fn batch(
    operation: Operation,
    change: Change,
    to: Side,
    extents: &Extents,
) -> Result<Plan<'static>> {
    let zero = Scalar::given(0);
    let ([aligned, uniform, any], element, from, scalar) = match change {
        Change::Fill(element, number) => {
            ([&FILL_ALIGNED, &FILL_UNIFORM, &FILL_ANY], element, to, number)
        }
        Change::Touch => ([&TOUCH_UNIFORM, &TOUCH_UNIFORM, &TOUCH_ANY], Type::U8, to, zero),
        Change::Copy(from) => ([&COPY_ALIGNED, &COPY_UNIFORM, &COPY_ANY], Type::U8, from, zero),
        Change::Accumulate(element, from) => {
            ([&ACCUMULATE_ALIGNED, &ACCUMULATE_UNIFORM, &ACCUMULATE_ANY], element, from, zero)
        }
    };
    let Extents { count, entry_bytes, totals, ragged_pieces, is_constant, is_aligned } = *extents;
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
    let needs_totals = ragged_pieces.is_some()
        || (totals != 0 && [from, to].iter().any(|side| matches!(side, Side::Packed(_))));
    let is_aligned = is_aligned
        && entry_bytes.is_multiple_of(PIECE_BYTES)
        && from.is_aligned()
        && to.is_aligned();
    let (template, blocks) = match pieces.div_ceil(BATCH_PIECES * BATCH_THREADS) {
        blocks if blocks <= MAX_BLOCKS && entry_bytes < 1 << 31 && !needs_totals => {
            (if is_aligned { aligned } else { uniform }, blocks)
        }
        _ => (any, pieces.div_ceil(BATCH_THREADS)),
    };
    let [from, to] = [from, to].map(|side| side.cells(extents));
    let arguments = [value(&from), value(&to), value(&shape), value(&scalar)];
    let kernel = template.load(operation, element)?;
    Plan::default().then(operation, kernel, (blocks, BATCH_THREADS), &arguments)
}
