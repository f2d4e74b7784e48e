//! The launchers of the selections.

use crate::arrays::check_disjoint;
use crate::catalogue::Template;
use crate::catalogue::select::*;
use crate::plan::Argument::{self, Reads, Writes};
use crate::plan::{Elements, Plan, value};
use device_api::Result;
use device_api::raw::Operation;

/// The launches of a chained kernel that takes `x`, its length, the room, the count and `rest`.
fn compact(
    operation: Operation,
    template: &Template,
    x: Elements,
    (room, count): (usize, usize),
    rest: &[Argument],
) -> Result<Plan<'static>> {
    x.check_countable(operation)?;
    // Even with no elements, one block has to write the count.
    let tiles = x.len.div_ceil(TILE_THREADS * TILE_ITEMS).max(1);
    let first = [Reads(x.address), value(&x.len), value(&room), Writes(count)];
    let kernel = template.load(operation, x.element)?;
    Plan::default().then_chained(operation, kernel, (tiles, TILE_THREADS), &[&first, rest].concat())
}

/// Writes to `y` each of `x` whose byte at `flags` is not zero, and their number to `count`.
pub fn select(
    operation: Operation,
    x: Elements,
    flags: usize,
    y: Elements,
    count: usize,
) -> Result<Plan<'static>> {
    check_disjoint(operation, &[y.range(), count..count + 8], &[x.range(), flags..flags + x.len])?;
    compact(operation, &SELECT, x, (y.len, count), &[Reads(flags), Writes(y.address)])
}

/// Writes the index of each of `x` that is not zero, and their number to `count`.
pub fn nonzero(
    operation: Operation,
    x: Elements,
    indices: Elements,
    count: usize,
) -> Result<Plan<'static>> {
    indices.check_holds(operation, "the indices", x.len.saturating_sub(1))?;
    check_disjoint(operation, &[indices.range(), count..count + 8], &[x.range()])?;
    // A float with only its sign set is zero too.
    let (mask, width) = (x.element.all_bits() >> u32::from(x.element.is_float()), indices.width());
    let rest = [value(&mask), Writes(indices.address), value(&width)];
    compact(operation, &NONZERO, x, (indices.len, count), &rest)
}
