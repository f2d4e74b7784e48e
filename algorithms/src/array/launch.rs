//! The launchers of the operations on each element.

use crate::catalogue::Template;
use crate::catalogue::array::*;
use crate::plan::Argument::{self, Reads, Writes};
use crate::plan::{Elements, PIECE_BYTES, Plan, Scalar, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;

/// The launch of a kernel that takes `y`, its length, and `rest`.
fn plan(
    operation: Operation,
    template: &Template,
    y: Elements,
    rest: &[Argument],
) -> Result<Plan<'static>> {
    if y.len == 0 {
        return Ok(Plan::default());
    }
    let pieces = (y.address % PIECE_BYTES + y.len * y.element.bytes()).div_ceil(PIECE_BYTES);
    let shape = (pieces.div_ceil(ARRAY_THREADS), ARRAY_THREADS);
    let arguments = [&[Writes(y.address), value(&y.len)], rest].concat();
    Plan::default().then(operation, template.load(operation, y.element)?, shape, &arguments)
}

/// Sets each of `y` to `number`.
pub fn fill(operation: Operation, y: Elements, number: Scalar) -> Result<Plan<'static>> {
    plan(operation, if number.is_given() { &FILL } else { &FILL_WITH }, y, &[value(&number)])
}

/// Multiplies each of `y` by `factor`.
pub fn scale(operation: Operation, y: Elements, factor: Scalar) -> Result<Plan<'static>> {
    plan(operation, if factor.is_given() { &SCALE } else { &SCALE_WITH }, y, &[value(&factor)])
}

/// Adds `factor` times the elements at `x` to `y`.
pub fn axpy(operation: Operation, factor: Scalar, x: usize, y: Elements) -> Result<Plan<'static>> {
    let template = if factor.is_given() { &AXPY } else { &AXPY_WITH };
    plan(operation, template, y, &[value(&factor), Reads(x)])
}

/// Zeroes `bytes` at `address`, or reads them and writes them back.
pub fn touch(
    operation: Operation,
    address: usize,
    bytes: usize,
    zeroes: bool,
) -> Result<Plan<'static>> {
    let element = if (address | bytes).is_multiple_of(4) { Type::U32 } else { Type::U8 };
    let y = Elements { element, address, len: bytes / element.bytes() };
    if zeroes {
        fill(operation, y, Scalar::given(0))
    } else {
        scale(operation, y, Scalar::given(1))
    }
}

/// Writes `count` pointers to `table`, from `base` on and `stride` bytes apart.
pub fn strided_pointers(
    operation: Operation,
    table: usize,
    count: usize,
    base: usize,
    stride: usize,
) -> Result<Plan<'static>> {
    let table = Elements { element: Type::U64, address: table, len: count };
    plan(operation, &PROGRESSION, table, &[value(&base), value(&stride)])
}
