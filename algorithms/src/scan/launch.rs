//! The launcher of the scans.

use crate::arrays::{check_disjoint, unless_in_place};
use crate::catalogue::scan::*;
use crate::keys::{Operator, Ranking};
use crate::plan::Argument::{Reads, Writes};
use crate::plan::{Elements, Plan, value};
use device_api::Result;
use device_api::raw::Operation;

/// Scans `x` into as many elements at `y`, which may be `x`.
pub fn scan(
    operation: Operation,
    operator: Operator,
    is_exclusive: bool,
    x: Elements,
    y: usize,
) -> Result<Plan<'static>> {
    let y = Elements { address: y, ..x };
    x.check_countable(operation)?;
    check_disjoint(operation, &[y.range()], &[unless_in_place(x.items(), y.items())])?;
    if x.len == 0 {
        return Ok(Plan::default());
    }
    let template = if operator == Operator::Sum { &SUM } else { &EXTREME };
    let tiles = x.len.div_ceil(TILE_THREADS * TILE_ITEMS);
    let (ranking, is_exclusive) =
        (Ranking::for_operator(x.element, operator), u8::from(is_exclusive));
    let arguments =
        [Reads(x.address), Writes(y.address), value(&x.len), value(&ranking), value(&is_exclusive)];
    let kernel = template.load(operation, x.element)?;
    Plan::default().then_chained(operation, kernel, (tiles, TILE_THREADS), &arguments)
}
