//! The launcher of the histogram.

use crate::arrays::{Errors, check_disjoint};
use crate::catalogue::histogram::*;
use crate::plan::Argument::{Reads, Writes};
use crate::plan::{Elements, Plan, value};
use device_api::Result;
use device_api::raw::Operation;

/// Sets each of `counts` to the number of `x` that equal its index.
pub fn histogram(
    operation: Operation,
    x: Elements,
    counts: Elements,
    errors: Errors,
) -> Result<Plan<'static>> {
    x.check_countable(operation)?;
    let (width, words) = (counts.width(), counts.range().len() / 4);
    if width < 4 {
        return Err(operation.invalid("the counts need 32 or 64 bits"));
    }
    counts.check_holds(operation, "the counts", x.len)?;
    check_disjoint(operation, &[counts.range(), errors.range()], &[x.range()])?;
    let bins = counts.len.min(x.greatest(operation, "the bins")?.saturating_add(1));

    let shape = (words.div_ceil(4 * HISTOGRAM_THREADS).max(1), HISTOGRAM_THREADS);
    let arguments = [Writes(counts.address), value(&words), Writes(errors.to_clear())];
    let plan = Plan::default().then(
        operation,
        CLEAR_COUNTS.load(operation, x.element)?,
        shape,
        &arguments,
    )?;
    let shape = (x.counting_blocks(HISTOGRAM_THREADS), HISTOGRAM_THREADS);
    let arguments = [
        Reads(x.address),
        value(&x.len),
        Writes(counts.address),
        value(&width),
        value(&bins),
        Writes(errors.address),
    ];
    plan.then(operation, HISTOGRAM.load(operation, x.element)?, shape, &arguments)
}
