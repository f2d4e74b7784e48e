//! The launchers of the sorts.

use crate::arrange::launch::{Mover, then_copy};
use crate::arrays::{Items, check_disjoint, unless_in_place};
use crate::catalogue::sort::*;
use crate::keys::{Order, Ranking};
use crate::plan::{Argument, Elements, Place, Plan, value};
use device_api::Result;
use device_api::raw::Operation;
use device_toolchain::Platform;

/// The values of a digit.
const RADIX: usize = 256;
/// The size of `Progress` in `kernels.hip`, and of the words of each tile after it.
const PROGRESS_BYTES: usize = 4 * 8 * (1 + RADIX);
const TALLY_BYTES: usize = 8 * RADIX;
/// Tiles shrink until there are this many, so that they reach most multiprocessors.
const WANTED_TILES: usize = 128;
/// Below this many keys for each thread, the waits between tiles would cost more than that gains.
const FEWEST_ROWS: usize = 4;
/// The host has too few cores to compare all pairs of more keys.
const FEW_KEYS_ON_HOST: usize = 256;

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
    [mut from, to]: [Pairs; 2],
) -> Result<Plan<'static>> {
    let (len, value_bytes) = (x.len as u32, from.value_bytes);
    let sizes = [x.range().len(), x.len * value_bytes as usize];
    let is_on_host = operation.description().target.platform() == Platform::Host;
    let is_short = x.len <= if is_on_host { FEW_KEYS_ON_HOST } else { FEW_KEYS };
    let passes = if is_short { 1 } else { ranking.width().div_ceil(8) };
    let then_move =
        |plan: Plan<'static>, kernel, shape, [from, to]: [Pairs; 2], rest: &[Argument]| {
            let arguments = [
                from.keys.read(),
                to.keys.written(),
                from.values.read(),
                to.values.written(),
                value(&from.value_bytes),
                value(&to.value_bytes),
                value(&len),
                value(&ranking),
            ];
            plan.then(operation, kernel, shape, &[&arguments, rest].concat())
        };
    if len == 0 {
        return Ok(plan);
    }

    // No launch may write what it reads.
    let in_place = [from.keys == to.keys, value_bytes > 0 && from.values == to.values];
    for (index, source) in [&mut from.keys, &mut from.values].into_iter().enumerate() {
        if passes == 1 && in_place[index] {
            let original = std::mem::replace(source, plan.reserve(sizes[index]));
            plan = then_copy(plan, operation, [original, *source], sizes[index])?;
        }
    }
    if is_short {
        let shape = (x.len.div_ceil(32), FEW_THREADS);
        return then_move(plan, FEW.load(operation, x.element)?, shape, [from, to], &[]);
    }

    let (threads, items) = match value_bytes.max(x.width()) {
        8 => (TILE_THREADS, TILE_ITEMS),
        _ => (NARROW_THREADS, NARROW_ITEMS),
    };
    let rows = x.len.div_ceil(WANTED_TILES * threads).clamp(FEWEST_ROWS, items);
    let (tiles, rows) = (x.len.div_ceil(rows * threads), rows as u32);
    let (cleared, progress) = plan.then_clear(operation, PROGRESS_BYTES + tiles * TALLY_BYTES)?;
    let arguments =
        [from.keys.read(), value(&x.len), value(&ranking), value(&passes), progress.written()];
    let shape = (x.counting_blocks(RADIX), RADIX);
    plan = cleared.then(operation, COUNT_DIGITS.load(operation, x.element)?, shape, &arguments)?;

    // The passes write to two sets of arrays in turn. The destination can be one of them, unless it
    // lacks keys, its values have another size, or the first pass would then write what it reads.
    let spare = |plan: &mut Plan| {
        let [keys, values] = sizes.map(|bytes| plan.reserve(bytes));
        Pairs { keys, values, value_bytes }
    };
    let needs_third = to.keys == Place::NULL
        || to.value_bytes != value_bytes
        || (in_place.contains(&true) && passes % 2 == 1);
    let odd = if passes > 1 { spare(&mut plan) } else { to };
    let even = if passes > 2 && needs_third { spare(&mut plan) } else { to };
    let kernel = (if value_bytes == 8 { &WIDE_PASS } else { &PASS }).load(operation, x.element)?;
    for pass in 0..passes {
        let left = passes - 1 - pass;
        let next = if left == 0 { to } else { [even, odd][left as usize % 2] };
        let rest = [value(&rows), value(&pass), progress.written()];
        plan = then_move(plan, kernel, (tiles, threads), [from, next], &rest)?;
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
