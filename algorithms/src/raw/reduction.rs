//! Launchers of `reduction.hip`.

use super::{Elements, Plan, Type, kernel};
use crate::programs::Family;
use crate::tuning::*;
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
    match x.len.div_ceil(REDUCE_THREADS * PIECE_BYTES / x.element.bytes()) {
        rows if rows <= REDUCE_PIECES => 1,
        rows if rows <= REDUCE_SINGLE_ROWS => rows,
        rows => rows.div_ceil(REDUCE_PIECES).min(REDUCE_BLOCKS),
    }
}

/// The launches of a kernel that calls `reduce` of `reduce.h`. It takes `x`, its length, `scratch`
/// and `rest`.
pub(super) fn two_passes(
    kernel: &'static Kernel,
    x: Elements,
    scratch: usize,
    rest: &[u64],
) -> Plan {
    let first = |address: usize, len| [address, len, scratch].map(|value| value as u64);
    let blocks = blocks(x);
    let plan =
        Plan::default().then(kernel, blocks, REDUCE_THREADS, &[&first(x.address, x.len), rest]);
    let folders = if blocks <= 32 * FOLD_PARTIALS { 32 } else { REDUCE_THREADS };
    if blocks == 1 { plan } else { plan.then(kernel, 1, folders, &[&first(0, blocks), rest]) }
}

/// Reduces `x`, with [`SCRATCH_BYTES`](super::SCRATCH_BYTES) at `scratch` to work in.
pub fn reduce(
    operation: Operation,
    reduce: Reduce,
    x: Elements,
    result: Outlet,
    scratch: usize,
) -> Result<Plan> {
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
    Ok(two_passes(kernel, x, scratch, &[y as u64, result.address as u64, result.combines.into()]))
}
