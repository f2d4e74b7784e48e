//! The algorithms that take a scalar, with that scalar on the device.

use crate::elements::{Number, Sealed};
use crate::plan::Scalar;
use crate::raw::{self, Change, Side};
use crate::submit::{check_apart, check_len, elements, run};
use device_api::internals::{self, Span};
use device_api::raw::Operation;
use device_api::{Result, Stream, TableMut, View, ViewMut};

/// Operations whose scalar is one element of any kind of memory, which is read when they run.
///
/// So a graph can use a value that changes between its replays, or that it has computed itself. To
/// set such an element from the host, [`fill`](crate::Array::fill) it, which does not block.
///
/// ```
/// use anydevice::{DeviceScalars, prelude::*};
///
/// let device = anydevice::open()?;
/// let stream = device.stream()?;
/// let (mut x, mut factor) = (stream.upload(&[1, 2])?, device.alloc(1)?);
/// let step = device.record(|stream| stream.scale_with(&mut x, &factor))?;
/// for value in [3, 10] {
///     stream.fill(&mut factor, value)?;
///     stream.replay(&step)?;
/// }
/// assert_eq!(stream.download(&x)?, [30, 60]);
/// # Ok::<(), anydevice::Error>(())
/// ```
pub trait DeviceScalars: Sealed {
    /// Does what [`fill`](crate::Array::fill) does.
    fn fill_with<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        value: impl Into<View<'a, T>>,
    ) -> Result<()>;

    /// Does what [`scale`](crate::Array::scale) does.
    fn scale_with<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        factor: impl Into<View<'a, T>>,
    ) -> Result<()>;

    /// Does what [`axpy`](crate::Array::axpy) does.
    fn axpy_with<'a, T: Number>(
        &self,
        factor: impl Into<View<'a, T>>,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()>;

    /// Does what [`batch_fill`](crate::Batch::batch_fill) does.
    fn batch_fill_with<'a, T: Number>(
        &self,
        to: &mut TableMut<T>,
        value: impl Into<View<'a, T>>,
    ) -> Result<()>;
}

/// The scalar that `span` is, for an operation that writes `y`.
fn scalar(operation: Operation, span: Span, y: Span) -> Result<Scalar> {
    check_len(operation, "the scalar", span.len, 1)?;
    check_apart(operation, span, y).map(|()| Scalar::at(span.address))
}

impl DeviceScalars for Stream {
    fn fill_with<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        value: impl Into<View<'a, T>>,
    ) -> Result<()> {
        let (y, value) = (Span::written(y), Span::read(value));
        let plan = |operation| raw::fill(operation, elements::<T>(y), scalar(operation, value, y)?);
        // SAFETY: the plan writes `y`, and reads the one value.
        unsafe { run(self, "fill_with", &[y.used, value.used], plan) }
    }

    fn scale_with<'a, T: Number>(
        &self,
        y: impl Into<ViewMut<'a, T>>,
        factor: impl Into<View<'a, T>>,
    ) -> Result<()> {
        let (y, factor) = (Span::written(y), Span::read(factor));
        let plan =
            |operation| raw::scale(operation, elements::<T>(y), scalar(operation, factor, y)?);
        // SAFETY: the plan writes `y`, and reads the one factor.
        unsafe { run(self, "scale_with", &[y.used, factor.used], plan) }
    }

    fn axpy_with<'a, T: Number>(
        &self,
        factor: impl Into<View<'a, T>>,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (factor, x, y) = (Span::read(factor), Span::read(x), Span::written(y));
        let plan = |operation| {
            check_len(operation, "x", x.len, y.len)?;
            check_apart(operation, x, y)?;
            raw::axpy(operation, scalar(operation, factor, y)?, x.address, elements::<T>(y))
        };
        // SAFETY: the plan writes `y`, and reads as much of `x` and the one factor.
        unsafe { run(self, "axpy_with", &[factor.used, x.used, y.used], plan) }
    }

    fn batch_fill_with<'a, T: Number>(
        &self,
        to: &mut TableMut<T>,
        value: impl Into<View<'a, T>>,
    ) -> Result<()> {
        let (to, value) = (internals::layout(to), Span::read(value));
        let plan = |operation| {
            check_len(operation, "the scalar", value.len, 1)?;
            to.check_apart(operation, value)?;
            let change = Change::Fill(T::TYPE, Scalar::at(value.address));
            raw::batch(operation, change, Side::Table(to.pointers), &to.extents)
        };
        // SAFETY: the plan writes the entries, and reads the one value.
        unsafe { run(self, "batch_fill_with", &[to.written(), value.used], plan) }
    }
}
