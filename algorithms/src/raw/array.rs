//! Launchers of `array.hip`. A value is given as the bits of an element.

use super::{Elements, Plan, Type, kernel};
use crate::programs::Family;
use crate::tuning::{ARRAY_THREADS, PIECE_BYTES};
use device_api::Result;
use device_api::raw::Operation;

fn plan(operation: Operation, name: &str, y: Elements, operands: [u64; 2]) -> Result<Plan> {
    if y.len == 0 {
        return Ok(Plan::default());
    }
    let pieces = (y.address % PIECE_BYTES + y.len * y.element.bytes()).div_ceil(PIECE_BYTES);
    let kernel = kernel(operation, Family::Array, y.element, name)?;
    let arguments: [&[u64]; 2] = [&[y.address as u64, y.len as u64], &operands];
    Ok(Plan::default().then(kernel, pieces.div_ceil(ARRAY_THREADS), ARRAY_THREADS, &arguments))
}

/// Sets each of `y` to `value`.
pub fn fill(operation: Operation, y: Elements, value: u64) -> Result<Plan> {
    plan(operation, "fill", y, [value, 0])
}

/// Multiplies each of `y` by `factor`.
pub fn scale(operation: Operation, y: Elements, factor: u64) -> Result<Plan> {
    plan(operation, "scale", y, [factor, 0])
}

/// Adds `factor` times the elements at `x` to `y`.
pub fn axpy(operation: Operation, factor: u64, x: usize, y: Elements) -> Result<Plan> {
    plan(operation, "axpy", y, [factor, x as u64])
}

/// Zeroes `bytes` at `address`, or reads them and writes them back.
pub fn touch(operation: Operation, address: usize, bytes: usize, zeroes: bool) -> Result<Plan> {
    let y = Elements::words(address, bytes);
    if zeroes { fill(operation, y, 0) } else { scale(operation, y, 1) }
}

/// Writes `count` pointers to `table`, from `base` on and `stride` bytes apart.
pub fn strided_pointers(
    operation: Operation,
    table: usize,
    count: usize,
    base: usize,
    stride: usize,
) -> Result<Plan> {
    let table = Elements { element: Type::U64, address: table, len: count };
    plan(operation, "progression", table, [base as u64, stride as u64])
}

impl Elements {
    /// Bytes as the widest unsigned integers that they can be taken for.
    fn words(address: usize, bytes: usize) -> Self {
        let element = if (address | bytes).is_multiple_of(4) { Type::U32 } else { Type::U8 };
        Self { element, address, len: bytes / element.bytes() }
    }
}
