//! The launcher of the reductions along axes. Each launch shortens one axis, or removes it.

use crate::catalogue::fold::*;
use crate::keys::{Operator, Ranking};
use crate::plan::{Place, Plan, value};
use crate::tensor::axes::{Axes, Axis, pack, simplified, volume};
use crate::tensor::expression::indices;
use crate::tensor::geometry::Geometry;
use crate::types::Type;
use bytemuck::{Pod, Zeroable};
use device_api::Result;
use device_api::raw::Operation;
use std::cmp::Reverse;

/// `Fold` of the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Fold {
    len: usize,
    stride: usize,
    count: usize,
    results: Axes,
    lane_bits: u32,
    gap_bits: u32,
}

/// Reduces `x` to `y` along the axes whose indices `y` lacks.
pub fn reduce_axes(
    operation: Operation,
    (element, operator): (Type, Operator),
    expression: &str,
    [x, y]: [&Geometry; 2],
) -> Result<Plan<'static>> {
    let all = indices(operation, expression, &[x, y])?;
    let with =
        |is_kept| all.iter().filter(move |index| index.is_in[1] == is_kept).map(|index| index.axis);
    let (mut kept, mut reduced) = (Vec::from_iter(with(true)), Vec::from_iter(with(false)));
    if volume(&kept) == 0 {
        return Ok(Plan::default());
    }
    reduced.sort_by_key(|axis| Reverse(axis.len));
    reduced.retain(|axis| axis.len != 1);
    if let len @ ..=1 = volume(&reduced) {
        reduced = vec![Axis { len, ..Axis::SINGLE }];
    }
    let template = if operator == Operator::Sum { &SUM } else { &EXTREME };
    let (kernel, ranking) =
        (template.load(operation, element)?, Ranking::for_operator(element, operator));
    let run = (FOLD_BYTES / element.bytes()).min(16);

    let (mut plan, mut from) = (Plan::default(), Place::At(x.address));
    while !reduced.is_empty() {
        let Axis { len, strides: [stride, ..] } = reduced.remove(0);
        // Neighbouring threads take the axes that are closer together in memory than this one.
        let closer =
            kept.iter().chain(&reduced).filter(|axis| (1..stride).contains(&axis.strides[0]));
        let gap = closer.map(|axis| axis.len).product::<usize>().min(32).next_power_of_two();
        let lanes = len.div_ceil(run).clamp(1, FOLD_THREADS / gap).next_power_of_two();
        let parts = Axis { len, strides: [stride, 0, 1] }.in_steps_of(lanes * run);
        if parts.len > 1 {
            reduced.insert(0, parts);
        }

        // Any launch but the last writes a new array, with its axes in the order of the old one.
        let mut results = Vec::from_iter(kept.iter().chain(&reduced).copied());
        let mut to = Place::At(y.address);
        if !reduced.is_empty() {
            let mut in_order = Vec::from_iter(&mut results);
            in_order.sort_by_key(|axis| axis.order_in(0));
            to = plan.reserve(pack(in_order, 1) * element.bytes());
            for (axis, written) in kept.iter_mut().chain(&mut reduced).zip(&results) {
                axis.strides = [written.strides[1], axis.strides[1], 0];
            }
        }
        let (count, results) = (volume(&results), Axes::new(&simplified(results, 0)));
        let gap_bits = if gap > 1 { (FOLD_THREADS / lanes).ilog2() } else { 0 };
        let fold = Fold { len, stride, count, results, lane_bits: lanes.ilog2(), gap_bits };
        let shape = (count.div_ceil(FOLD_THREADS / lanes), FOLD_THREADS);
        let arguments = [from.read(), to.written(), value(&fold), value(&ranking)];
        (plan, from) = (plan.then(operation, kernel, shape, &arguments)?, to);
    }
    Ok(plan)
}
