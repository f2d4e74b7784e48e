//! Launchers of `debugging.hip`.

use super::reduction::two_passes;
use super::{Elements, Plan, kernel};
use crate::Tolerance;
use crate::programs::Family;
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
    scratch: usize,
) -> Result<Plan> {
    let (name, expected, (measure, limit)) = match inspection {
        Inspection::Compare(expected, tolerance) => {
            let limit = match tolerance {
                Tolerance::Absolute(limit) if limit >= 0.0 => (0, limit.abs().to_bits()),
                Tolerance::Relative(limit) if limit >= 0.0 => (1, limit.abs().to_bits()),
                Tolerance::Ulps(limit) => (2, limit),
                _ => {
                    return Err(operation
                        .invalid(format!("a tolerance is a number from 0, not {tolerance:?}")));
                }
            };
            ("compare", expected, limit)
        }
        Inspection::NonFinite => ("find_non_finite", 0, (0, 0)),
        Inspection::Checksum => ("checksum", 0, (0, 0)),
    };
    let kernel = kernel(operation, Family::Debugging, x.element, name)?;
    Ok(two_passes(kernel, x, scratch, &[result as u64, expected as u64, measure, limit]))
}
