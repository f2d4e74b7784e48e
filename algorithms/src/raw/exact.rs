//! The launcher of `exact.hip`.

use super::reduction::{blocks, two_passes};
use super::{Elements, Plan, SCRATCH_BYTES, kernel, touch};
use crate::programs::Family;
use device_api::Result;
use device_api::raw::Operation;

/// Room for the kernel's limbs, at the end of the scratch.
const LIMB_BYTES: usize = 1024;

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
    operation: Operation<'_>,
    x: Elements,
    form: Form,
    result: usize,
    combines: bool,
    scratch: usize,
) -> Result<Plan<'_>> {
    let kernel = kernel(operation, Family::Exact, x.element, "exact_sum")?;
    let (limbs, bytes) =
        if blocks(x) > 1 { (scratch + SCRATCH_BYTES - LIMB_BYTES, LIMB_BYTES) } else { (0, 0) };
    let zeroed = touch(operation, limbs, bytes, true)?;
    Ok(two_passes(
        zeroed,
        kernel,
        x,
        scratch,
        &[limbs as u64, result as u64, form as u64, combines.into()],
    ))
}
