//! What the safe forms share: from checked views to a tracked launch.

use crate::elements::Number;
use crate::raw::{Elements, Plan, SCRATCH_BYTES};
use device_api::internals::{self, Span, Use};
use device_api::raw::Operation;
use device_api::{Result, Stream};

/// Plans the operation `name`, orders it by `uses`, and enqueues it.
///
/// # Safety
/// The plan stays within the memory of `uses`, and writes only what they declare as written.
pub(crate) unsafe fn run(
    stream: &Stream,
    name: &'static str,
    uses: &[Use],
    plan: impl FnOnce(Operation<'static>) -> Result<Plan<'static>>,
) -> Result<()> {
    let operation = internals::begin(stream, name)?;
    let plan = plan(operation)?;
    // SAFETY: the stamps keep and order the memory, and the caller vouches for the plan.
    internals::submit(stream, operation, uses, |handle| unsafe { plan.enqueue(operation, handle) })
}

/// The stream's working memory.
pub(crate) fn scratch<'a>(stream: &'a Stream, name: &'static str) -> Result<Span<'a>> {
    internals::scratch(stream, internals::begin(stream, name)?, SCRATCH_BYTES)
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
