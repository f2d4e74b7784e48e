//! What the safe forms share: from checked views to a tracked launch.

use crate::Destination;
use crate::arrays::overlap;
use crate::elements::Number;
use crate::raw::{Elements, Errors, Items, Plan};
use crate::reduction::resolve;
use device_api::contract::Grant;
use device_api::internals::{self, Span, Use};
use device_api::raw::{Operation, Reach};
use device_api::{Result, Stream};
use std::fmt::Display;

/// Plans the operation `name`, orders it by `uses`, and enqueues it.
///
/// # Safety
/// Apart from its own scratch, the plan stays within the memory of `uses`, and writes only what they
/// declare as written.
pub(crate) unsafe fn run<'k>(
    stream: &Stream,
    name: &'static str,
    uses: &[Use],
    plan: impl FnOnce(Operation) -> Result<Plan<'k>>,
) -> Result<()> {
    let operation = internals::begin(stream, name)?;
    let plan = plan(operation)?;
    let (bytes, work) = (plan.scratch_bytes(), (plan.name, plan.launches()));
    let submit = |address| {
        let scratch = Grant::Array { address, bytes, is_written: true };
        let grants =
            || Use::grants(uses).into_iter().chain((bytes > 0).then_some(scratch)).collect();
        // SAFETY: only this plan uses the scratch, and the caller guarantees that it otherwise keeps
        // to `uses`. `submit` keeps those allocated, and orders all conflicting work.
        let enqueue =
            |handle| unsafe { plan.enqueue(operation, handle, address, Reach::Listed(&grants)) };
        internals::submit(stream, operation, uses, work, enqueue)
    };
    if bytes == 0 { submit(0) } else { internals::with_scratch(stream, operation, bytes, submit) }
}

/// Does what [`run`] does, and returns the choice that the planning has made.
///
/// # Safety
/// The same as for [`run`].
pub(crate) unsafe fn run_choosing<Choice: Default>(
    stream: &Stream,
    name: &'static str,
    uses: &[Use],
    plan: impl FnOnce(Operation) -> Result<(Plan<'static>, Choice)>,
) -> Result<Choice> {
    let mut choice = Choice::default();
    let plan = |operation| {
        let planned;
        (planned, choice) = plan(operation)?;
        Ok(planned)
    };
    // SAFETY: this function has the same requirement.
    unsafe { run(stream, name, uses, plan) }.map(|()| choice)
}

/// The numbers of `span`.
pub fn elements<T: Number>(span: Span) -> Elements {
    Elements { element: T::TYPE, address: span.address, len: span.len }
}

/// The elements of `span`.
pub fn items<T>(span: Span) -> Items {
    Items { address: span.address, len: span.len, bytes: size_of::<T>() }
}

/// The element that gets an algorithm's number of bad indices.
pub(crate) struct ErrorCount<'a> {
    pub span: Span<'a>,
    combines: bool,
}

impl<'a> ErrorCount<'a> {
    pub fn new(place: impl Destination<'a, u64>) -> Self {
        let (span, combines) = resolve(place);
        Self { span, combines }
    }

    pub fn raw(&self, operation: Operation) -> Result<Errors> {
        check_len(operation, "the count of errors", self.span.len, 1)?;
        Ok(Errors { address: self.span.address, combines: self.combines })
    }
}

/// Fails unless `what` has `expected` elements.
pub fn check_len(
    operation: Operation,
    what: impl Display,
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
    let range = |span: Span| span.address..span.address + span.bytes;
    if overlap(&range(read), &range(written)) {
        return Err(operation.invalid("the source and the destination overlap"));
    }
    Ok(())
}
