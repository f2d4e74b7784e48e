//! Puts elements in another order, and makes sequences.

pub(crate) mod launch;

use crate::elements::{Integer, Number, Sealed, given};
use crate::in_out::{InOut, spans};
use crate::plan::Scalar;
use crate::submit::{ErrorCount, check_len, elements, items, run};
use crate::{Destination, raw};
use bytemuck::Pod;
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// Rearrangements and sequences, enqueued on a [`Stream`].
///
/// ```
/// use anydevice::Arrange;
///
/// let stream = anydevice::open()?.stream()?;
/// let points = stream.upload(&[[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]])?;
/// let (mut indices, mut ends, mut errors) = (stream.alloc(2)?, stream.alloc(2)?, stream.alloc(1)?);
/// stream.sequence(&mut indices, 0u32, 2)?;
/// stream.take(&points, &indices, &mut ends, &mut errors)?;
/// stream.reverse(&mut ends)?;
/// assert_eq!(stream.download(&ends)?, [[4.0, 5.0], [0.0, 1.0]]);
/// # Ok::<(), anydevice::Error>(())
/// ```
pub trait Arrange: Sealed {
    /// Sets `y[i]` to `x[indices[i]]`.
    ///
    /// An index that is negative, or not below the length of `x`, gives zero bytes and is counted in
    /// `errors`. That is one element of any kind of memory, and a [`Combine`](crate::Combine) adds
    /// to it.
    ///
    /// # Errors
    /// This fails if `indices` and `y` differ in length, or if `T` has no bytes.
    fn take<'a, T: Pod, I: Integer>(
        &self,
        x: impl Into<View<'a, T>>,
        indices: impl Into<View<'a, I>>,
        y: impl Into<ViewMut<'a, T>>,
        errors: impl Destination<'a, u64>,
    ) -> Result<()>;

    /// Puts the elements in the opposite order.
    ///
    /// # Errors
    /// This fails if the two lengths differ, or if `T` has no bytes.
    fn reverse<'a, T: Pod>(&self, x: impl InOut<'a, T>) -> Result<()>;

    /// Sets `y[i]` to `first + i * step`, where `i` is converted to `T` and the product is rounded.
    fn sequence<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        first: T,
        step: T,
    ) -> Result<()>;

    /// The same, with both [scalars on the device](crate::DeviceScalars).
    fn sequence_with<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        first: impl Into<View<'a, T>>,
        step: impl Into<View<'a, T>>,
    ) -> Result<()>;
}

impl Arrange for Stream {
    fn take<'a, T: Pod, I: Integer>(
        &self,
        x: impl Into<View<'a, T>>,
        indices: impl Into<View<'a, I>>,
        y: impl Into<ViewMut<'a, T>>,
        errors: impl Destination<'a, u64>,
    ) -> Result<()> {
        let (x, indices) = (Span::read(x), Span::read(indices));
        let (y, errors) = (Span::written(y), ErrorCount::new(errors));
        let plan = |operation| {
            check_len(operation, "the destination", y.len, indices.len)?;
            raw::take(
                operation,
                items::<T>(x),
                elements::<I>(indices),
                y.address,
                errors.raw(operation)?,
            )
        };
        // SAFETY: the plan reads `indices` and within `x`, and writes `y` and the one count of errors.
        unsafe { run(self, "take", &[x.used, indices.used, y.used, errors.span.used], plan) }
    }

    fn reverse<'a, T: Pod>(&self, x: impl InOut<'a, T>) -> Result<()> {
        let [x, y] = spans(x);
        let plan = |operation| {
            check_len(operation, "the destination", y.len, x.len)?;
            raw::reverse(operation, items::<T>(x), y.address)
        };
        // SAFETY: the plan reads `x`, and writes as much of `y`.
        unsafe { run(self, "reverse", &[x.used, y.used], plan) }
    }

    fn sequence<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        first: T,
        step: T,
    ) -> Result<()> {
        let y = Span::written(y);
        let plan =
            |operation| raw::sequence(operation, elements::<T>(y), given(first), given(step));
        // SAFETY: the plan writes `y`.
        unsafe { run(self, "sequence", &[y.used], plan) }
    }

    fn sequence_with<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        first: impl Into<View<'a, T>>,
        step: impl Into<View<'a, T>>,
    ) -> Result<()> {
        let (y, first, step) = (Span::written(y), Span::read(first), Span::read(step));
        let plan = |operation| {
            check_len(operation, "the first value", first.len, 1)?;
            check_len(operation, "the step", step.len, 1)?;
            let [first, step] = [first, step].map(|scalar| Scalar::at(scalar.address));
            raw::sequence(operation, elements::<T>(y), first, step)
        };
        // SAFETY: the plan writes `y`, and reads the two scalars.
        unsafe { run(self, "sequence_with", &[y.used, first.used, step.used], plan) }
    }
}
