//! Reductions of the segments of an array.

pub(crate) mod launch;

use crate::elements::{Integer, Number, Sealed};
use crate::keys::Operator;
use crate::submit::{ErrorCount, check_len, elements, run};
use crate::{Destination, raw};
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// Reductions of the segments of a buffer or a view, enqueued on a [`Stream`].
pub trait Segments: Sealed {
    /// Sets `y[s]` to the combination of `x[offsets[s]..offsets[s + 1]]`.
    ///
    /// The time hardly depends on how unevenly the elements are divided. The order of operations
    /// depends on the two offsets alone, so the bits are the same on every platform, at every address
    /// and in every run.
    ///
    /// A segment that ends before its start, or reaches outside `x`, gets the result of no elements
    /// and is counted in `errors`. That is one element of any kind of memory, and a
    /// [`Combine`](crate::Combine) adds to it.
    ///
    /// ```
    /// use anydevice::{Operator, Segments};
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// let (x, rows) = (stream.upload(&[1.0, 2.0, 4.0])?, stream.upload(&[0, 2, 2, 3])?);
    /// let (mut sums, mut errors) = (stream.alloc(3)?, stream.alloc(1)?);
    /// stream.reduce_segments(Operator::Sum, &x, &rows, &mut sums, &mut errors)?;
    /// assert_eq!(stream.download(&sums)?, [3.0, 0.0, 4.0]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// This fails unless `offsets` has one element more than `y`, or if `x` has more than 2^32 − 1.
    fn reduce_segments<'a, T: Number, I: Integer>(
        &self,
        operator: Operator,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, I>>,
        y: impl Into<ViewMut<'a, T>>,
        errors: impl Destination<'a, u64>,
    ) -> Result<()>;
}

impl Segments for Stream {
    fn reduce_segments<'a, T: Number, I: Integer>(
        &self,
        operator: Operator,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, I>>,
        y: impl Into<ViewMut<'a, T>>,
        errors: impl Destination<'a, u64>,
    ) -> Result<()> {
        let (x, offsets) = (Span::read(x), Span::read(offsets));
        let (y, errors) = (Span::written(y), ErrorCount::new(errors));
        let plan = |operation| {
            check_len(operation, "the array of offsets", offsets.len, y.len + 1)?;
            let (x, offsets) = (elements::<T>(x), elements::<I>(offsets));
            raw::reduce_segments(operation, operator, x, offsets, y.address, errors.raw(operation)?)
        };
        // SAFETY: the plan reads `offsets` and within `x`, and writes `y` and the one count of errors.
        unsafe {
            run(self, "reduce_segments", &[x.used, offsets.used, y.used, errors.span.used], plan)
        }
    }
}
