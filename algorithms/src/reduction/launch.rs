//! The launcher of the reductions.

use crate::catalogue::Template;
use crate::catalogue::reduction::*;
use crate::plan::Argument::{self, Reads, Scratch, Writes};
use crate::plan::{Elements, PIECE_BYTES, Plan, Scalar, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;

/// What to reduce elements to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    /// Their sum.
    Sum,
    /// The sum of their products with as many at this address.
    Dot(usize),
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The largest magnitude.
    MaxAbs,
    /// The first index of the least.
    ArgMin,
    /// The first index of the greatest.
    ArgMax,
}

/// Where a reduction's result goes.
#[derive(Clone, Copy, Debug)]
pub struct Outlet {
    /// Its type.
    pub element: Type,
    /// Its place.
    pub address: usize,
    /// Whether it is combined with what is there.
    pub combines: bool,
}

/// The blocks of a reduction of `len` elements, of which `piece` make a piece.
pub(crate) fn blocks(len: usize, piece: usize) -> usize {
    match len.div_ceil(REDUCE_THREADS * piece) {
        rows if rows <= TILE_ROWS => 1,
        rows if rows <= SINGLE_ROWS => rows,
        rows => rows.div_ceil(TILE_ROWS).min(REDUCE_BLOCKS),
    }
}

/// The threads of the second launch.
pub(crate) fn folders(blocks: usize) -> usize {
    if blocks <= 32 * FOLDED_PARTIALS { 32 } else { REDUCE_THREADS }
}

/// The launches of a kernel that calls `reduce` of `reduce.h`. It takes `x`, its length, the
/// scratch, and `rest`.
pub(crate) fn two_passes(
    operation: Operation,
    template: &Template,
    x: Elements,
    rest: &[Argument],
) -> Result<Plan<'static>> {
    let (kernel, blocks) =
        (template.load(operation, x.element)?, blocks(x.len, PIECE_BYTES / x.element.bytes()));
    let then = |plan: Plan<'static>, shape, address, len: usize| {
        plan.then(
            operation,
            kernel,
            shape,
            &[&[Reads(address), value(&len), Scratch(0)], rest].concat(),
        )
    };
    let plan = Plan::with_scratch(if blocks > 1 { REDUCE_BLOCKS * STATE_BYTES } else { 0 });
    let plan = then(plan, (blocks, REDUCE_THREADS), x.address, x.len)?;
    if blocks == 1 { Ok(plan) } else { then(plan, (1, folders(blocks)), 0, blocks) }
}

/// Reduces `x`.
pub fn reduce(
    operation: Operation,
    reduce: Reduce,
    x: Elements,
    result: Outlet,
) -> Result<Plan<'static>> {
    let is_same = result.element == x.element;
    let is_wide = result.element == x.element.wide();
    let is_index = result.element == Type::U64 && !result.combines;
    let template = match reduce {
        Reduce::Sum if is_same => &SUM,
        Reduce::Sum if is_wide => &WIDE_SUM,
        Reduce::Dot(_) if is_same => &DOT,
        Reduce::Dot(_) if is_wide => &WIDE_DOT,
        Reduce::Min if is_same => &MIN,
        Reduce::Min if is_wide => &WIDE_MIN,
        Reduce::Max if is_same => &MAX,
        Reduce::Max if is_wide => &WIDE_MAX,
        Reduce::MaxAbs if is_same => &MAX_ABS,
        Reduce::ArgMin if is_index => &ARGMIN,
        Reduce::ArgMax if is_index => &ARGMAX,
        _ => {
            let (from, to) = (x.element, result.element);
            return Err(operation.invalid(format!("this cannot reduce {from:?} into {to:?}")));
        }
    };
    if x.len == 0 && matches!(reduce, Reduce::ArgMin | Reduce::ArgMax) {
        let index = Elements { element: Type::U64, address: result.address, len: 1 };
        return crate::raw::fill(operation, index, Scalar::given(u64::MAX));
    }
    let y = if let Reduce::Dot(y) = reduce { y } else { x.address };
    let combines = u8::from(result.combines);
    two_passes(operation, template, x, &[Reads(y), Writes(result.address), value(&combines)])
}
