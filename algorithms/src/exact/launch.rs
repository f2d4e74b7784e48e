//! The launcher of the exact sum.

use crate::catalogue::array::{ARRAY_THREADS, FILL};
use crate::catalogue::exact::*;
use crate::catalogue::reduction::{REDUCE_THREADS, TILE_ROWS};
use crate::plan::Argument::{Reads, Scratch};
use crate::plan::{Elements, PIECE_BYTES, Plan, Scalar, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;

/// The kernels' `limb_count`.
const LIMBS: usize = 71;

/// What an exact sum is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An [`ExactSum`](crate::ExactSum).
    Whole,
    /// The nearest `f32`.
    Single,
    /// The nearest `f64`.
    Double,
}

/// The grid does not change the result, so it is chosen for speed alone.
fn blocks(x: Elements) -> usize {
    match x.len.div_ceil(REDUCE_THREADS * PIECE_BYTES / x.element.bytes()) {
        ..=2 => 1,
        rows @ ..=EXACT_BLOCKS => rows,
        rows => {
            rows.div_ceil(TILE_ROWS).min(EXACT_BLOCKS).max(x.len.div_ceil(EXACT_BLOCK_ELEMENTS))
        }
    }
}

/// Sums the floats `x` exactly, with what is at `result` if it `combines`, and writes `result`.
pub fn exact_sum(
    operation: Operation,
    x: Elements,
    form: Form,
    result: usize,
    combines: bool,
) -> Result<Plan<'static>> {
    let (blocks, most_rows) = (blocks(x), EXACT_FOLDERS * EXACT_FOLDED_ROWS);
    let mut plan = Plan::with_scratch(if blocks > 1 { most_rows * LIMBS * 8 } else { 0 });
    let shares_row = u8::from(blocks > most_rows);
    if blocks > most_rows {
        let (fill, zero) = (FILL.load(operation, Type::U64)?, Scalar::given(0));
        plan = plan.then(
            operation,
            fill,
            (1, ARRAY_THREADS),
            &[Scratch(0), value(&LIMBS), value(&zero)],
        )?;
    }
    let outlet = [result as u64, form as u64 | u64::from(combines) << 32];
    let arguments =
        [Reads(x.address), value(&x.len), Scratch(0), value(&shares_row), value(&outlet)];
    plan = plan.then(
        operation,
        ADD.load(operation, x.element)?,
        (blocks, REDUCE_THREADS),
        &arguments,
    )?;
    if blocks == 1 {
        return Ok(plan);
    }
    let rows = if blocks > most_rows { 1 } else { blocks };
    let folders = LIMBS * rows.div_ceil(EXACT_FOLDED_ROWS / 2).min(EXACT_FOLDERS);
    let (finish, rows) = (FINISH.load(operation, x.element)?, rows as u32);
    plan.then(operation, finish, (1, folders), &[Scratch(0), value(&rows), value(&outlet)])
}
