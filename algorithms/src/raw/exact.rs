//! The launcher of `exact.hip`.

use super::reduction::blocks;
use super::{Elements, Plan, kernel, touch};
use crate::programs::Family;
use crate::tuning::REDUCE_THREADS;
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
    let [address, len, limbs, result] =
        [x.address, x.len, scratch, result].map(|value| value as u64);
    Ok(touch(operation, scratch, 8 * LIMBS, true)?
        .then(add?, blocks(x), REDUCE_THREADS, &[&[address, len, limbs]])
        .then(finish?, 1, LIMBS, &[&[limbs, result, form as u64, combines.into()]]))
}
