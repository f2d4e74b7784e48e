//! The launcher of the checks.

use crate::Tolerance;
use crate::catalogue::debugging::*;
use crate::plan::Argument::{Reads, Writes};
use crate::plan::{Elements, Plan, value};
use crate::reduction::launch::two_passes;
use device_api::Result;
use device_api::raw::Operation;

/// What to find out about elements.
#[derive(Clone, Copy, Debug)]
pub enum Inspection {
    /// Their [`Mismatches`](crate::Mismatches) with as many at this address.
    Compare(usize, Tolerance),
    /// Their [`NonFinite`](crate::NonFinite) values.
    NonFinite,
    /// Their checksum, a `u64`.
    Checksum,
}

/// Inspects `x`, and writes the findings at `result`.
pub fn inspect(
    operation: Operation,
    inspection: Inspection,
    x: Elements,
    result: usize,
) -> Result<Plan<'static>> {
    let (expected, tolerance) = match inspection {
        Inspection::Compare(expected, tolerance) => (expected, tolerance),
        Inspection::NonFinite => {
            return two_passes(operation, &FIND_NON_FINITE, x, &[Writes(result)]);
        }
        Inspection::Checksum => return two_passes(operation, &CHECKSUM, x, &[Writes(result)]),
    };
    let (measure, limit) = match tolerance {
        Tolerance::Absolute(limit) if limit >= 0.0 => (0u32, limit.abs().to_bits()),
        Tolerance::Relative(limit) if limit >= 0.0 => (1, limit.abs().to_bits()),
        Tolerance::Ulps(limit) => (2, limit),
        _ => {
            return Err(
                operation.invalid(format!("a tolerance is a number from 0, not {tolerance:?}"))
            );
        }
    };
    let rest = [Writes(result), Reads(expected), value(&measure), value(&limit)];
    two_passes(operation, &COMPARE, x, &rest)
}
