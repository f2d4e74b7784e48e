//! The launcher of the contractions.
//!
//! The summed axes become k. One axis that only the first input has becomes m, one that only the
//! second has becomes n, and all others count the entries of the batch.

use crate::catalogue::contraction::*;
use crate::permutation::launch::then_permute;
use crate::plan::{Place, Plan, value};
use crate::product::launch::{Batch, Source};
use crate::tensor::axes::{Axes, Axis, pack, simplified, volume};
use crate::tensor::expression::{Index, indices, mistake};
use crate::tensor::geometry::Geometry;
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;
use device_toolchain::product::{Engine, Shape};
use std::cmp::Reverse;

/// Adds a copy of the input `tensor` in which its `summed` axes follow each other, and moves its
/// place and its strides there.
fn then_repack(
    mut plan: Plan<'static>,
    operation: Operation,
    (tensor, place, bytes): (usize, &mut Place, usize),
    [summed, free]: [&mut Vec<Axis>; 2],
) -> Result<Plan<'static>> {
    free.sort_by_key(|axis| axis.order_in(tensor));
    let own = free.iter_mut().filter(|axis| axis.strides[tensor] != 0);
    let mut axes = Vec::from_iter(summed.iter_mut().chain(own));
    let old = Vec::from_iter(axes.iter().map(|axis| axis.strides[tensor]));
    let copy = plan.reserve(pack(axes.iter_mut().map(|axis| &mut **axis), tensor) * bytes);
    let moves = axes
        .iter()
        .zip(old)
        .map(|(axis, old)| Axis { strides: [old, axis.strides[tensor], 0], ..**axis });
    then_permute(plan, operation, ([std::mem::replace(place, copy), copy], bytes), moves)
}

/// Adds a launch that lists the matrices of a batch with several axes.
fn then_tables(
    mut plan: Plan<'static>,
    operation: Operation,
    ([a, b, c], bytes): ([Place; 3], usize),
    batch: &[Axis],
) -> Result<(Plan<'static>, [Source; 3])> {
    let in_bytes =
        |axis: &Axis| Axis { strides: axis.strides.map(|stride| stride * bytes), ..*axis };
    let (count, axes) = (volume(batch), Axes::new(&Vec::from_iter(batch.iter().map(in_bytes))));
    let table_bytes = count.saturating_mul(size_of::<usize>()).min(isize::MAX as usize / 8);
    let tables = plan.reserve(3 * table_bytes);
    let arguments = [tables.written(), value(&count), value(&axes), a.read(), b.read(), c.read()];
    let shape = (count.div_ceil(TABLE_THREADS), TABLE_THREADS);
    let plan = plan.then(operation, TABLES.load(operation, Type::U64)?, shape, &arguments)?;
    Ok((
        plan,
        [0, 1, 2].map(|index| Source { place: tables.after(index * table_bytes), stride: None }),
    ))
}

/// Sets `c` to alpha times the contraction of `a` and `b`, plus beta times `c`.
pub fn contract(
    operation: Operation,
    (element, request): (Type, Engine),
    expression: &str,
    factors: [f64; 2],
    tensors: [&Geometry; 3],
) -> Result<(Plan<'static>, Engine)> {
    let mut all = indices(operation, expression, &tensors)?;
    let is_alone = |index: &&Index| index.is_in.iter().filter(|&&has| has).count() == 1;
    if let Some(Index { letter, .. }) = all.iter().find(is_alone) {
        let cause = format!(
            "index {letter} is in one input only, so sum that input over it with reduce_axes first"
        );
        return Err(mistake(operation, expression, &cause));
    }
    all.sort_by_key(|index| Reverse(index.letter));
    all.retain(|index| index.axis.len != 1);
    let with =
        |is_free| all.iter().filter(move |index| index.is_in[2] == is_free).map(|index| index.axis);
    let (mut summed, mut free) = (Vec::from_iter(with(false)), Vec::from_iter(with(true)));

    let (mut plan, mut places) = (Plan::default(), tensors.map(|tensor| Place::At(tensor.address)));
    let is_read = volume(&summed) > 0 && volume(&free) > 0 && factors[0] != 0.0;
    if !is_read {
        // An input with no elements may be null, which would mean an empty entry in a table.
        places = [places[2]; 3];
    }
    for (tensor, place) in places[..2].iter_mut().enumerate() {
        if is_read && !summed.is_sorted_by(|first, next| first.leads_to(next, tensor)) {
            plan = then_repack(
                plan,
                operation,
                (tensor, place, element.bytes()),
                [&mut summed, &mut free],
            )?;
        }
    }
    let k = Axis { len: volume(&summed), ..*summed.first().unwrap_or(&Axis::SINGLE) };

    let mut batch = simplified(free, 2);
    let mut take_without = |tensor: usize| {
        let position = batch.iter().position(|axis| axis.strides[tensor] == 0);
        position.map_or(Axis::SINGLE, |position| batch.remove(position))
    };
    let (mut m, mut n, mut inputs) = (take_without(1), take_without(0), [0, 1]);
    // The rows are the output's closer axis, as BLAS needs them. That swaps the two inputs.
    if n.order_in(2) < m.order_in(2) {
        (m, n, inputs) = (n, m, [1, 0]);
    }
    let sources;
    (plan, sources) = match batch[..] {
        [] | [_] => {
            let Axis { strides, .. } = *batch.first().unwrap_or(&Axis::SINGLE);
            (
                plan,
                [0, 1, 2]
                    .map(|index| Source { place: places[index], stride: Some(strides[index]) }),
            )
        }
        _ if volume(&batch) == 0 => return Ok((plan, Engine::General)),
        _ => then_tables(plan, operation, (places, element.bytes()), &batch)?,
    };
    let [a, b] = inputs;
    let strides = [(m, k, a), (k, n, b), (m, n, 2)];
    let shape = Shape {
        sizes: [m.len, n.len, k.len],
        strides: strides
            .map(|(rows, columns, tensor)| [rows.strides[tensor], columns.strides[tensor]]),
    };
    let (sources, has_constant_tables) = ([a, b, 2].map(|index| sources[index]), batch.len() <= 1);
    Batch { element, count: volume(&batch), shape, factors, sources, has_constant_tables }
        .then(plan, operation, request)
}
