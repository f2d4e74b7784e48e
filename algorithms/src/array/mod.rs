//! Operations on each element of an array.

pub(crate) mod launch;

use crate::elements::{Number, Sealed, given};
use crate::raw;
use crate::submit::{check_apart, check_len, elements, run};
use bytemuck::Pod;
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// Operations on each element of a buffer or a view, enqueued on a [`Stream`].
pub trait Array: Sealed {
    /// Sets each element to `value`.
    fn fill<'a, T: Number>(&self, y: impl Into<ViewMut<'a, T>>, value: T) -> Result<()>;

    /// Multiplies each element by `factor`.
    fn scale<'a, T: Number>(&self, y: impl Into<ViewMut<'a, T>>, factor: T) -> Result<()>;

    /// Adds `factor * x[i]` to each `y[i]`. The product is rounded before the addition.
    fn axpy<'a, T: Number>(
        &self,
        factor: T,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()>;

    /// Sets each byte to zero.
    fn zero<'a, T: Pod>(&self, y: impl Into<ViewMut<'a, T>>) -> Result<()>;

    /// Reads each byte and writes it back, which draws unified memory to the device.
    fn touch<'a, T: Pod>(&self, y: impl Into<ViewMut<'a, T>>) -> Result<()>;
}

fn touch(stream: &Stream, name: &'static str, y: Span, zeroes: bool) -> Result<()> {
    // SAFETY: the plan writes `y`.
    unsafe {
        run(stream, name, &[y.used], |operation| raw::touch(operation, y.address, y.bytes, zeroes))
    }
}

impl Array for Stream {
    fn fill<'a, T: Number>(&self, y: impl Into<ViewMut<'a, T>>, value: T) -> Result<()> {
        let y = Span::written(y);
        // SAFETY: the plan writes `y`.
        unsafe {
            run(self, "fill", &[y.used], |operation| {
                raw::fill(operation, elements::<T>(y), given(value))
            })
        }
    }

    fn scale<'a, T: Number>(&self, y: impl Into<ViewMut<'a, T>>, factor: T) -> Result<()> {
        let y = Span::written(y);
        // SAFETY: the plan writes `y`.
        unsafe {
            run(self, "scale", &[y.used], |operation| {
                raw::scale(operation, elements::<T>(y), given(factor))
            })
        }
    }

    fn axpy<'a, T: Number>(
        &self,
        factor: T,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (x, y) = (Span::read(x), Span::written(y));
        let plan = |operation| {
            check_len(operation, "x", x.len, y.len)?;
            check_apart(operation, x, y)?;
            raw::axpy(operation, given(factor), x.address, elements::<T>(y))
        };
        // SAFETY: the plan writes `y`, and reads as much of `x`.
        unsafe { run(self, "axpy", &[x.used, y.used], plan) }
    }

    fn zero<'a, T: Pod>(&self, y: impl Into<ViewMut<'a, T>>) -> Result<()> {
        touch(self, "zero", Span::written(y), true)
    }

    fn touch<'a, T: Pod>(&self, y: impl Into<ViewMut<'a, T>>) -> Result<()> {
        touch(self, "touch", Span::written(y), false)
    }
}
