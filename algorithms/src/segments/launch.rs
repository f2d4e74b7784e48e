//! The launcher of the reductions of segments.

use crate::arrays::{Errors, check_disjoint};
use crate::catalogue::segments::*;
use crate::keys::{Operator, Ranking};
use crate::plan::Argument::{Reads, Writes};
use crate::plan::{Elements, Place, Plan, value};
use device_api::Result;
use device_api::raw::Operation;

const TILE: usize = TILE_THREADS * TILE_ITEMS;

/// Reduces the part of `x` between each two neighbouring `offsets`, to an element at `y`.
pub fn reduce_segments(
    operation: Operation,
    operator: Operator,
    x: Elements,
    offsets: Elements,
    y: usize,
    errors: Errors,
) -> Result<Plan<'static>> {
    let y = Elements { address: y, len: offsets.len.saturating_sub(1), ..x };
    x.check_countable(operation)?;
    check_disjoint(operation, &[y.range(), errors.range()], &[x.range(), offsets.range()])?;
    let limit = x.len.min(offsets.greatest(operation, "the offsets")?);
    let [build, reduce] = match operator {
        Operator::Sum => [&SUM_LEVELS, &SUM],
        _ => [&EXTREME_LEVELS, &EXTREME],
    };
    let (ranking, bytes) = (Ranking::for_operator(x.element, operator), x.element.bytes());

    let mut plan = Plan::default();
    let levels = plan.reserve(x.len / (TILE_ITEMS - 1) * bytes);
    let (mut below, mut above, mut len) = (Place::At(x.address), levels, x.len);
    // The first launch also clears the count of errors, so even a short array has one. A level that
    // a segment can take whole needs none above it.
    while plan.launches() == 0 || len > 2 * TILE_ITEMS {
        let is_array = u8::from(plan.launches() == 0);
        let arguments = [
            below.read(),
            value(&len),
            value(&ranking),
            value(&is_array),
            above.written(),
            Writes(errors.to_clear()),
        ];
        let shape = (len.div_ceil(TILE).max(1), TILE_THREADS);
        plan = plan.then(operation, build.load(operation, x.element)?, shape, &arguments)?;
        below = above.after((len / TILE_ITEMS + len / TILE_THREADS) * bytes);
        len /= TILE;
        above = below.after(len * bytes);
    }
    let width = offsets.width();
    let arguments = [
        Reads(x.address),
        value(&x.len),
        value(&ranking),
        levels.read(),
        Reads(offsets.address),
        value(&width),
        value(&limit),
        Writes(y.address),
        value(&y.len),
        Writes(errors.address),
    ];
    let shape = (y.len.div_ceil(SEGMENT_THREADS).max(1), SEGMENT_THREADS);
    plan.then(operation, reduce.load(operation, x.element)?, shape, &arguments)
}
