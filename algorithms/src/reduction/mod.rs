//! Reductions of an array to one value.

pub(crate) mod launch;

use crate::elements::{Accumulator, Float, Number, Sealed};
use crate::exact::ExactResult;
use crate::raw::{self, Outlet, Reduce};
use crate::submit::{check_len, elements, run};
use bytemuck::Pod;
use device_api::internals::Span;
use device_api::{Buffer, Result, Stream, View, ViewMut};

/// A result that is combined with what its place holds, where otherwise it would replace that.
#[derive(Debug)]
pub struct Combine<R>(pub R);

/// The place of a result: a `&mut Buffer` or a [`ViewMut`] of one element, or a [`Combine`] of one.
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait Destination<'a, T>: Sealed {
    /// The element, and whether it is combined with.
    #[doc(hidden)]
    fn resolve(self) -> (ViewMut<'a, T>, bool);
}

impl<'a, T> Destination<'a, T> for &'a mut Buffer<T> {
    fn resolve(self) -> (ViewMut<'a, T>, bool) {
        (self.into(), false)
    }
}

impl<'a, T> Destination<'a, T> for ViewMut<'a, T> {
    fn resolve(self) -> (Self, bool) {
        (self, false)
    }
}

impl<'a, T, R: Destination<'a, T>> Destination<'a, T> for Combine<R> {
    fn resolve(self) -> (ViewMut<'a, T>, bool) {
        (self.0.resolve().0, true)
    }
}

/// Reductions of a buffer or a view, enqueued on a [`Stream`].
///
/// The result is one element of any kind of memory, and the host does not wait for it. Pass
/// [`Combine`]`(&mut result)` to take in what the element holds, as the last step. Where the
/// result's type is an [`Accumulator`] wider than the elements', they are widened first.
///
/// The order of operations depends on the length and type alone, so the bits of a result are the
/// same on every platform, at every address and in every run. Any NaN comes out as [`f64::NAN`] or
/// [`f32::NAN`]. Extremes propagate NaN, and order -0 below +0.
pub trait Reduction: Sealed {
    /// The sum, which is 0 of no elements.
    fn sum<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()>;

    /// The sum with no rounding error: as an [`ExactSum`](crate::ExactSum), or rounded once to the
    /// nearest `f32` or `f64`. No overflow on the way affects it.
    fn exact_sum<'a, T: Float, A: ExactResult>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()>;

    /// The sum of `x[i] * y[i]`. Each product is rounded before it is added.
    fn dot<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()>;

    /// The least element. Of none, it is +∞ or the result type's `MAX`.
    fn min<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()>;

    /// The greatest element. Of none, it is −∞ or the result type's `MIN`.
    fn max<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()>;

    /// The largest magnitude, which is 0 of no elements.
    fn max_abs<'a, T: Float>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, T>,
    ) -> Result<()>;

    /// The first index of what [`min`](Self::min) gives, which is `u64::MAX` of no elements.
    fn argmin<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        index: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()>;

    /// The first index of what [`max`](Self::max) gives, which is `u64::MAX` of no elements.
    fn argmax<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        index: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()>;
}

/// The place of a result, and whether it is combined with.
pub(crate) fn resolve<'a, T: Pod>(result: impl Destination<'a, T>) -> (Span<'a>, bool) {
    let (view, combines) = result.resolve();
    (Span::written(view), combines)
}

/// Reduces `x`, with `y` as the second array of a dot product.
fn reduce<'a, T: Number, A: Number>(
    stream: &Stream,
    (name, reduce): (&'static str, Reduce),
    [x, y]: [Span; 2],
    result: impl Destination<'a, A>,
) -> Result<()> {
    let (result, combines) = resolve(result);
    let plan = |operation| {
        check_len(operation, "y", y.len, x.len)?;
        check_len(operation, "the result", result.len, 1)?;
        let outlet = Outlet { element: A::TYPE, address: result.address, combines };
        raw::reduce(operation, reduce, elements::<T>(x), outlet)
    };
    // SAFETY: the plan reads `x` and as much of `y`, and writes one result.
    unsafe { run(stream, name, &[x.used, y.used, result.used], plan) }
}

impl Reduction for Stream {
    fn exact_sum<'a, T: Float, A: ExactResult>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()> {
        let (name, x) = ("exact_sum", Span::read(x));
        let (result, combines) = resolve(result);
        let plan = |operation| {
            check_len(operation, "the result", result.len, 1)?;
            raw::exact_sum(operation, elements::<T>(x), A::FORM, result.address, combines)
        };
        // SAFETY: the plan reads `x`, and writes one result.
        unsafe { run(self, name, &[x.used, result.used], plan) }
    }

    fn sum<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()> {
        reduce::<T, A>(self, ("sum", Reduce::Sum), [Span::read(x); 2], result)
    }

    fn dot<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()> {
        let (x, y) = (Span::read(x), Span::read(y));
        reduce::<T, A>(self, ("dot", Reduce::Dot(y.address)), [x, y], result)
    }

    fn min<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()> {
        reduce::<T, A>(self, ("min", Reduce::Min), [Span::read(x); 2], result)
    }

    fn max<'a, T: Number, A: Accumulator<T>>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, A>,
    ) -> Result<()> {
        reduce::<T, A>(self, ("max", Reduce::Max), [Span::read(x); 2], result)
    }

    fn max_abs<'a, T: Float>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Destination<'a, T>,
    ) -> Result<()> {
        reduce::<T, T>(self, ("max_abs", Reduce::MaxAbs), [Span::read(x); 2], result)
    }

    fn argmin<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        index: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        reduce::<T, u64>(self, ("argmin", Reduce::ArgMin), [Span::read(x); 2], index.into())
    }

    fn argmax<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        index: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        reduce::<T, u64>(self, ("argmax", Reduce::ArgMax), [Span::read(x); 2], index.into())
    }
}
