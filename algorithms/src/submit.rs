//! What the safe forms share: from checked views to a tracked launch.

use crate::elements::Number;
use crate::raw::{Elements, Plan, SCRATCH_BYTES};
use device_api::contract::Grant;
use device_api::internals::{self, Span, Use};
use device_api::raw::{Operation, Reach};
use device_api::{Result, Stream};

/// Plans the operation `name`, orders it by `uses`, and enqueues it.
///
/// # Safety
/// The plan stays within the memory of `uses`, and writes only what they declare as written.
pub(crate) unsafe fn run(
    stream: &Stream,
    name: &'static str,
    uses: &[Use],
    plan: impl FnOnce(Operation) -> Result<Plan>,
) -> Result<()> {
    let operation = internals::begin(stream, name)?;
    // SAFETY: the caller guarantees that the plan keeps to `uses`.
    unsafe { enqueue(stream, operation, uses, None, plan(operation)?) }
}

/// Does the same as [`run`], for a plan that also gets the address of [`SCRATCH_BYTES`] of scratch.
///
/// # Safety
/// The plan stays within the scratch and the memory of `uses`, and writes only the scratch and what
/// they declare as written.
pub(crate) unsafe fn run_with_scratch(
    stream: &Stream,
    name: &'static str,
    uses: &[Use],
    plan: impl FnOnce(Operation, usize) -> Result<Plan>,
) -> Result<()> {
    let operation = internals::begin(stream, name)?;
    // SAFETY: only this plan uses the scratch, and the caller guarantees that it keeps to `uses`.
    internals::with_scratch(stream, operation, SCRATCH_BYTES, |scratch| unsafe {
        enqueue(stream, operation, uses, Some(scratch), plan(operation, scratch)?)
    })
}

/// # Safety
/// Apart from `scratch`, which no other work can reach, the plan keeps to `uses`.
unsafe fn enqueue(
    stream: &Stream,
    operation: Operation,
    uses: &[Use],
    scratch: Option<usize>,
    plan: Plan,
) -> Result<()> {
    let grant = |address| Grant::Array { address, bytes: SCRATCH_BYTES, is_written: true };
    let grants = || Use::grants(uses).into_iter().chain(scratch.map(grant)).collect();
    // SAFETY: `submit` keeps the memory of `uses` allocated, and orders all conflicting work.
    let enqueue = |handle| unsafe { plan.enqueue(operation, handle, Reach::Listed(&grants)) };
    internals::submit(stream, operation, uses, plan.launches(), enqueue)
}

pub(crate) fn elements<T: Number>(span: Span) -> Elements {
    Elements { element: T::TYPE, address: span.address, len: span.len }
}

/// Fails unless `what` has `expected` elements.
pub(crate) fn check_len(
    operation: Operation,
    what: &str,
    len: usize,
    expected: usize,
) -> Result<()> {
    if len == expected {
        return Ok(());
    }
    Err(operation.invalid(format!("{what} has {len} elements, and needs {expected}")))
}

/// Fails if two spans share a byte. Only handles of one module's variable can get that far.
pub(crate) fn check_apart(operation: Operation, read: Span, written: Span) -> Result<()> {
    if read.address.max(written.address)
        < (read.address + read.bytes).min(written.address + written.bytes)
    {
        return Err(operation.invalid("the source and the destination overlap"));
    }
    Ok(())
}
