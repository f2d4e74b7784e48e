//! The launcher of `exact.hip`.

use super::{Elements, Plan, kernel, touch};
use crate::programs::Family;
use crate::tuning::*;
use device_api::Result;
use device_api::raw::Operation;

/// The kernels' `limb_count`.
const LIMBS: usize = 71;
const _: () = assert!(EXACT_FOLDERS * EXACT_FOLDED_ROWS * LIMBS * 8 <= SCRATCH_BYTES);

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
            rows.div_ceil(REDUCE_PIECES).min(EXACT_BLOCKS).max(x.len.div_ceil(EXACT_BLOCK_ELEMENTS))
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
    scratch: usize,
) -> Result<Plan> {
    let [add, finish] =
        ["exact_add", "exact_finish"].map(|name| kernel(operation, Family::Exact, x.element, name));
    let blocks = blocks(x);
    let shares_row = blocks > EXACT_FOLDERS * EXACT_FOLDED_ROWS;
    let rows = if shares_row { 1 } else { blocks };
    let [address, len, limbs] = [x.address, x.len, scratch].map(|value| value as u64);
    let outlet = [result as u64, form as u64 | u64::from(combines) << 32];
    let zeroed = touch(operation, scratch, if shares_row { 8 * LIMBS } else { 0 }, true)?;
    let arguments: [&[u64]; 2] = [&[address, len, limbs, shares_row.into()], &outlet];
    let added = zeroed.then(add?, blocks, REDUCE_THREADS, &arguments);
    if blocks == 1 {
        return Ok(added);
    }
    let folders = LIMBS * rows.div_ceil(EXACT_FOLDED_ROWS / 2).min(EXACT_FOLDERS);
    Ok(added.then(finish?, 1, folders, &[&[limbs, rows as u64], &outlet]))
}
