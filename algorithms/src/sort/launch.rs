//! The launchers of the sorts.

use crate::arrange::launch::{Mover, then_copy};
use crate::arrays::{Items, check_disjoint, unless_in_place};
use crate::catalogue::sort::*;
use crate::keys::{Order, Ranking};
use crate::plan::Argument::Reads;
use crate::plan::{Elements, Place, Plan, value};
use device_api::Result;
use device_api::raw::Operation;

/// The size of `Progress` in `kernels.hip`, and of the words of each tile after it.
const PROGRESS_BYTES: usize = 4 * 8 * (1 + 256);
const TALLY_BYTES: usize = 8 * 256;
/// Up to this many keys, tiles are half their size, so that they reach more multiprocessors.
const SMALL_TILES_UP_TO: usize = 1 << 19;

/// Keys and values, where a pass reads or writes them. Values of no bytes are none.
#[derive(Clone, Copy)]
pub(crate) struct Pairs {
    /// In a destination, null means that the keys are not wanted.
    pub keys: Place,
    /// In a source, null stands for the keys' indices.
    pub values: Place,
    pub value_bytes: u32,
}

/// Adds the launches that sort as many keys as `x` has, of its type. `from` may be `to`.
pub(crate) fn then_sort(
    mut plan: Plan<'static>,
    operation: Operation,
    (x, ranking): (Elements, Ranking),
    [mut from, mut to]: [Pairs; 2],
) -> Result<Plan<'static>> {
    let (len, passes) = (x.len, ranking.width().div_ceil(8));
    let rows = match len.div_ceil(TILE_THREADS) {
        0 => return Ok(plan),
        rows @ ..=TILE_ITEMS => rows,
        _ if len <= SMALL_TILES_UP_TO => TILE_ITEMS / 2,
        _ => TILE_ITEMS,
    };
    let (tiles, rows) = (len.div_ceil(rows * TILE_THREADS), rows as u32);
    let is_wide = from.value_bytes == 8;
    let kernel = (if is_wide { &WIDE_PASSES } else { &PASSES }).load(operation, x.element)?;
    let then_passes =
        |plan: Plan<'static>, from: Pairs, to: Pairs, [pass, end]: [u32; 2], progress: Place| {
            let arguments = [
                from.keys.read(),
                to.keys.written(),
                from.values.read(),
                to.values.written(),
                value(&from.value_bytes),
                value(&to.value_bytes),
                value(&len),
                value(&rows),
                value(&ranking),
                value(&pass),
                value(&end),
                progress.written(),
            ];
            plan.then(operation, kernel, (tiles, TILE_THREADS), &arguments)
        };
    if tiles == 1 {
        if to.keys == Place::NULL {
            to.keys = plan.reserve(x.range().len());
        }
        return then_passes(plan, from, to, [0, passes], Place::NULL);
    }

    let (cleared, progress) = plan.then_clear(operation, PROGRESS_BYTES + tiles * TALLY_BYTES)?;
    let arguments =
        [Reads(x.address), value(&len), value(&ranking), value(&passes), progress.written()];
    let shape = (x.counting_blocks(TILE_THREADS), TILE_THREADS);
    plan = cleared.then(operation, COUNT_DIGITS.load(operation, x.element)?, shape, &arguments)?;

    // The passes write to two sets of arrays in turn. The destination can be one of them, unless it
    // lacks keys, or the first pass would then write what it reads.
    let value_bytes = from.value_bytes;
    let spare = |plan: &mut Plan| Pairs {
        keys: plan.reserve(x.range().len()),
        values: plan.reserve(len * value_bytes as usize),
        value_bytes,
    };
    let in_place = [from.keys == to.keys, value_bytes > 0 && from.values == to.values];
    if passes == 1 {
        let arrays =
            [(&mut from.keys, x.range().len()), (&mut from.values, len * value_bytes as usize)];
        for ((source, bytes), _) in arrays.into_iter().zip(in_place).filter(|&(_, is_own)| is_own) {
            let original = std::mem::replace(source, plan.reserve(bytes));
            plan = then_copy(plan, operation, [original, *source], bytes)?;
        }
    }
    let needs_third = to.keys == Place::NULL || (in_place.contains(&true) && passes % 2 == 1);
    let odd = if passes > 1 { spare(&mut plan) } else { to };
    let even = if passes > 2 && needs_third { spare(&mut plan) } else { to };
    for pass in 0..passes {
        let left = passes - 1 - pass;
        let next = if left == 0 { to } else { [even, odd][left as usize % 2] };
        plan = then_passes(plan, from, next, [pass, pass + 1], progress)?;
        from = next;
    }
    Ok(plan)
}

/// Sorts `x` into as many elements at `y`, which may be `x`. Any values go from the first array to
/// the second, which may be the same.
pub fn sort(
    operation: Operation,
    order: Order,
    x: Elements,
    y: usize,
    values: Option<[Items; 2]>,
) -> Result<Plan<'static>> {
    x.check_countable(operation)?;
    let (keys, y) =
        ((x, Ranking::for_order(operation, x.element, order)?), Elements { address: y, ..x });
    let [from, to] = values.unwrap_or([Items { address: 0, len: 0, bytes: 0 }; 2]);
    let read = [unless_in_place(x.items(), y.items()), unless_in_place(from, to)];
    check_disjoint(operation, &[y.range(), to.range()], &read)?;
    let pairs = |keys: Elements, values, value_bytes| Pairs {
        keys: Place::At(keys.address),
        values,
        value_bytes,
    };
    let (bytes, mut plan) = (from.bytes, Plan::default());
    let places = [from, to].map(|values| Place::At(values.address));
    if bytes == 0 || (matches!(bytes, 1 | 4 | 8) && (from.address | to.address) % bytes == 0) {
        let ends = [pairs(x, places[0], bytes as u32), pairs(y, places[1], bytes as u32)];
        return then_sort(plan, operation, keys, ends);
    }
    // Any other values are moved once, by the sorted indices.
    let (indices, mut source) = (plan.reserve(4 * x.len), places[0]);
    plan = then_sort(plan, operation, keys, [pairs(x, Place::NULL, 4), pairs(y, indices, 4)])?;
    if from.address == to.address {
        source = plan.reserve(from.range().len());
        plan = then_copy(plan, operation, [places[0], source], from.range().len())?;
    }
    Mover::new(operation, [source, places[1]], x.len, bytes)?.then_take(
        plan,
        (indices, 4),
        x.len,
        0,
    )
}

/// Writes the indices that would sort `x`, of which there are as many.
pub fn argsort(
    operation: Operation,
    order: Order,
    x: Elements,
    indices: Elements,
) -> Result<Plan<'static>> {
    x.check_countable(operation)?;
    indices.check_holds(operation, "the indices", x.len.saturating_sub(1))?;
    check_disjoint(operation, &[indices.range()], &[x.range()])?;
    let keys = (x, Ranking::for_order(operation, x.element, order)?);
    let from = Pairs { keys: Place::At(x.address), values: Place::NULL, value_bytes: 4 };
    let to = Pairs {
        keys: Place::NULL,
        values: Place::At(indices.address),
        value_bytes: indices.width(),
    };
    then_sort(Plan::default(), operation, keys, [from, to])
}
