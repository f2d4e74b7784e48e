//! Launchers of `reduction.hip`.

use super::{Elements, Plan, Type, kernel};
use crate::programs::Family;
use crate::tuning::{PIECE_BYTES, REDUCE_BLOCKS, REDUCE_PIECES, REDUCE_THREADS};
use device_api::Result;
use device_api::raw::{Kernel, Operation};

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

pub(super) fn blocks(x: Elements) -> usize {
    let tile = REDUCE_THREADS * REDUCE_PIECES * PIECE_BYTES / x.element.bytes();
    x.len.div_ceil(tile).clamp(1, REDUCE_BLOCKS)
}

/// Adds the launches of a kernel that calls `reduce` of `reduce.h`. It takes `x`, its length,
/// `scratch` and `rest`.
pub(super) fn two_passes<'a>(
    plan: Plan<'a>,
    kernel: &'a Kernel,
    x: Elements,
    scratch: usize,
    rest: &[u64],
) -> Plan<'a> {
    let pass = |plan: Plan<'a>, blocks, address: usize, len: usize| {
        plan.then(
            kernel,
            blocks,
            REDUCE_THREADS,
            &[&[address, len, scratch].map(|value| value as u64), rest],
        )
    };
    match blocks(x) {
        1 => pass(plan, 1, x.address, x.len),
        blocks => pass(pass(plan, blocks, x.address, x.len), 1, 0, blocks),
    }
}

/// Reduces `x`, with [`SCRATCH_BYTES`](super::SCRATCH_BYTES) at `scratch` to work in.
pub fn reduce(
    operation: Operation<'_>,
    reduce: Reduce,
    x: Elements,
    result: Outlet,
    scratch: usize,
) -> Result<Plan<'_>> {
    let is_same = result.element == x.element;
    let is_wide = result.element == x.element.wide();
    let is_index = result.element == Type::U64 && !result.combines;
    let name = match reduce {
        Reduce::Sum if is_same => "reduce_sum",
        Reduce::Sum if is_wide => "reduce_sum_wide",
        Reduce::Dot(_) if is_same => "reduce_dot",
        Reduce::Dot(_) if is_wide => "reduce_dot_wide",
        Reduce::Min if is_same => "reduce_min",
        Reduce::Min if is_wide => "reduce_min_wide",
        Reduce::Max if is_same => "reduce_max",
        Reduce::Max if is_wide => "reduce_max_wide",
        Reduce::MaxAbs if is_same => "reduce_max_abs",
        Reduce::ArgMin if is_index => "reduce_argmin",
        Reduce::ArgMax if is_index => "reduce_argmax",
        _ => {
            let (from, to) = (x.element, result.element);
            return Err(operation.invalid(format!("this cannot reduce {from:?} into {to:?}")));
        }
    };
    if x.len == 0 && matches!(reduce, Reduce::ArgMin | Reduce::ArgMax) {
        return super::fill(
            operation,
            Elements { element: Type::U64, address: result.address, len: 1 },
            u64::MAX,
        );
    }
    let y = if let Reduce::Dot(y) = reduce { y } else { x.address };
    let kernel = kernel(operation, Family::Reduction, x.element, name)?;
    Ok(two_passes(
        Plan::default(),
        kernel,
        x,
        scratch,
        &[y as u64, result.address as u64, result.combines.into()],
    ))
}
