//! Checks of what is in a buffer.

pub(crate) mod launch;

use crate::elements::{Float, Number, Numbers, Sealed};
use crate::raw::{self, Inspection};
use crate::submit::{check_len, elements, run};
use bytemuck::{Pod, Zeroable};
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};
use std::fmt;

/// How far a value may be from the expected one.
///
/// Equal values always match, and so do two NaNs. NaN and a number never do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// The largest difference.
    Absolute(f64),
    /// The largest difference, as a share of the expected value's magnitude.
    Relative(f64),
    /// The most steps from one value of the type to the next. Both zeros are one value.
    Ulps(u64),
}

/// What a comparison found. It displays as one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Mismatches {
    count: u64,
    first: u64,
    worst_error: u64,
    worst: u64,
}

impl Mismatches {
    /// How many elements are beyond the tolerance.
    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// The index of the first.
    pub fn first(&self) -> Option<usize> {
        (self.count > 0).then_some(self.first as usize)
    }

    /// The index of the worst, and its error in the tolerance's measure. NaN is the worst of all.
    pub fn worst(&self) -> Option<(usize, f64)> {
        (self.count > 0).then_some((self.worst as usize, f64::from_bits(self.worst_error)))
    }
}

impl fmt::Display for Mismatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((worst, error)) = self.worst() else { return f.write_str("no mismatch") };
        write!(
            f,
            "{} beyond the tolerance: the first at {}, the worst at {worst} by {error:e}",
            self.count, self.first
        )
    }
}

/// What a search for values that are not finite found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct NonFinite {
    nans: u64,
    infinities: u64,
    first: u64,
}

impl NonFinite {
    /// How many are NaN.
    pub fn nans(&self) -> usize {
        self.nans as usize
    }

    /// How many are infinite.
    pub fn infinities(&self) -> usize {
        self.infinities as usize
    }

    /// The index of the first of either.
    pub fn first(&self) -> Option<usize> {
        (self.nans > 0 || self.infinities > 0).then_some(self.first as usize)
    }
}

/// Checks of a buffer or a view, enqueued on a [`Stream`].
///
/// As with a reduction, the result is one element of any kind of memory.
///
/// ```
/// use anydevice::{Tolerance, prelude::*};
///
/// let stream = anydevice::open()?.stream()?;
/// let x = stream.upload(&[1.0, 2.5, f64::NAN])?;
/// let found = stream.compare_with_slice(&x, &[1.0, 2.0, 3.0], Tolerance::Relative(1e-12))?;
/// assert_eq!((found.count(), found.first()), (2, Some(1)));
/// # Ok::<(), anydevice::Error>(())
/// ```
pub trait Debugging: Sealed {
    /// Compares `x` with `expected`, element by element.
    fn compare<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        expected: impl Into<View<'a, T>>,
        tolerance: Tolerance,
        result: impl Into<ViewMut<'a, Mismatches>>,
    ) -> Result<()>;

    /// Compares `x` with values on the host, and waits for the result.
    fn compare_with_slice<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        expected: &[T],
        tolerance: Tolerance,
    ) -> Result<Mismatches>;

    /// Looks for NaN and infinities.
    fn find_non_finite<'a, T: Float>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, NonFinite>>,
    ) -> Result<()>;

    /// A hash of the elements' bits and order, equal on every platform. All NaNs count as one value.
    /// Elements that are arrays give the hash of their numbers in order.
    fn checksum<'a, T: Numbers>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()>;
}

fn inspect<T: Number>(
    stream: &Stream,
    name: &'static str,
    inspection: Inspection,
    [x, expected]: [Span; 2],
    result: Span,
) -> Result<()> {
    let plan = |operation| {
        check_len(operation, "expected", expected.len, x.len)?;
        check_len(operation, "the result", result.len, 1)?;
        raw::inspect(operation, inspection, elements::<T>(x), result.address)
    };
    // SAFETY: the plan reads `x` and as much of `expected`, and writes one result,
    // whose type the callers match to the inspection.
    unsafe { run(stream, name, &[x.used, expected.used, result.used], plan) }
}

impl Debugging for Stream {
    fn compare<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        expected: impl Into<View<'a, T>>,
        tolerance: Tolerance,
        result: impl Into<ViewMut<'a, Mismatches>>,
    ) -> Result<()> {
        let (x, expected) = (Span::read(x), Span::read(expected));
        inspect::<T>(
            self,
            "compare",
            Inspection::Compare(expected.address, tolerance),
            [x, expected],
            Span::written(result),
        )
    }

    fn compare_with_slice<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        expected: &[T],
        tolerance: Tolerance,
    ) -> Result<Mismatches> {
        let (x, expected, mut result) =
            (x.into(), self.upload(expected)?, self.device().alloc_pinned(1)?);
        self.compare(x, &expected, tolerance, &mut result)?;
        Ok(result.read()?[0])
    }

    fn find_non_finite<'a, T: Float>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, NonFinite>>,
    ) -> Result<()> {
        inspect::<T>(
            self,
            "find_non_finite",
            Inspection::NonFinite,
            [Span::read(x); 2],
            Span::written(result),
        )
    }

    fn checksum<'a, T: Numbers>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        inspect::<T::Number>(
            self,
            "checksum",
            Inspection::Checksum,
            [Span::read(x.into().cast::<T::Number>()?); 2],
            Span::written(result),
        )
    }
}
