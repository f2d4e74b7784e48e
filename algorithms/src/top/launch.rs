//! The launcher of `top_k`.

use crate::arrays::check_disjoint;
use crate::catalogue::top::*;
use crate::keys::{Order, Ranking};
use crate::plan::Argument::Reads;
use crate::plan::{Elements, Place, Plan, value};
use crate::sort::launch::{Pairs, then_sort};
use bytemuck::{Pod, Zeroable};
use device_api::Result;
use device_api::raw::Operation;

/// The size of `Pass` in `kernels.hip`.
const PASS_BYTES: usize = 24 + (4 << TOP_BITS);

/// `Search` of `kernels.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Search {
    ranking: Ranking,
    width: u32,
    k: u32,
}

/// Writes the first of `x` in `order` to `y`, and their indices. `indices` says how many.
pub fn top_k(
    operation: Operation,
    order: Order,
    x: Elements,
    y: usize,
    indices: Elements,
) -> Result<Plan<'static>> {
    let (k, y) = (indices.len, Elements { address: y, len: indices.len, ..x });
    x.check_countable(operation)?;
    indices.check_holds(operation, "the indices", x.len.saturating_sub(1))?;
    check_disjoint(operation, &[y.range(), indices.range()], &[x.range()])?;
    let ranking = Ranking::for_order(operation, x.element, order)?;
    if k > x.len {
        return Err(operation.invalid(format!("{k} keys are wanted, and there are {}", x.len)));
    } else if k == 0 {
        return Ok(Plan::default());
    }
    let search = Search { ranking, width: ranking.width(), k: k as u32 };
    let (passes, tiles) =
        (search.width.div_ceil(TOP_BITS as u32), x.len.div_ceil(TILE_THREADS * TILE_ITEMS));
    let (mut plan, state) = Plan::default().then_clear(operation, passes as usize * PASS_BYTES)?;
    let first = [Reads(x.address), value(&x.len), value(&search), state.written()];
    let kernel = COUNT_BUCKET.load(operation, x.element)?;
    let shape = (x.counting_blocks(TILE_THREADS), TILE_THREADS);
    for done in 0..passes {
        plan = plan.then(operation, kernel, shape, &[&first[..], &[value(&done)]].concat())?;
    }
    let kept =
        Pairs { keys: plan.reserve(y.range().len()), values: plan.reserve(4 * k), value_bytes: 4 };
    let kernel = KEEP_LOWEST.load(operation, x.element)?;
    for takes_ties in [0u8, 1] {
        let rest = [value(&passes), value(&takes_ties), kept.keys.written(), kept.values.written()];
        let arguments = [&first[..], &rest].concat();
        plan = plan.then_chained(operation, kernel, (tiles, TILE_THREADS), &arguments)?;
    }
    let sorted = Pairs {
        keys: Place::At(y.address),
        values: Place::At(indices.address),
        value_bytes: indices.width(),
    };
    then_sort(plan, operation, (y, ranking), [kept, sorted])
}
