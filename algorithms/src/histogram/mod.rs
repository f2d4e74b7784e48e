//! Counts of integer bins.

pub(crate) mod launch;

use crate::elements::{Integer, Sealed};
use crate::submit::{ErrorCount, elements, run};
use crate::{Destination, raw};
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// The histogram of a buffer or a view, enqueued on a [`Stream`].
pub trait Histogram: Sealed {
    /// Sets `counts[b]` to the number of `bins` that equal `b`.
    ///
    /// A bin that is negative, or not below the length of `counts`, is counted in `errors` instead.
    /// That is one element of any kind of memory, and a [`Combine`](crate::Combine) adds to it.
    ///
    /// ```
    /// use anydevice::Histogram;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// let (mut counts, mut errors) = (stream.alloc::<u32>(3)?, stream.alloc(1)?);
    /// stream.histogram(&stream.upload(&[2, 0, 2, -1])?, &mut counts, &mut errors)?;
    /// assert_eq!(stream.download(&counts)?, [1, 0, 2]);
    /// assert_eq!(stream.download(&errors)?, [1]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// This fails if there are more than 2^32 − 1 bins to count, or more than `C` can hold, or if
    /// `C` has only 8 bits.
    fn histogram<'a, B: Integer, C: Integer>(
        &self,
        bins: impl Into<View<'a, B>>,
        counts: impl Into<ViewMut<'a, C>>,
        errors: impl Destination<'a, u64>,
    ) -> Result<()>;
}

impl Histogram for Stream {
    fn histogram<'a, B: Integer, C: Integer>(
        &self,
        bins: impl Into<View<'a, B>>,
        counts: impl Into<ViewMut<'a, C>>,
        errors: impl Destination<'a, u64>,
    ) -> Result<()> {
        let (x, counts, errors) =
            (Span::read(bins), Span::written(counts), ErrorCount::new(errors));
        let plan = |operation| {
            raw::histogram(
                operation,
                elements::<B>(x),
                elements::<C>(counts),
                errors.raw(operation)?,
            )
        };
        // SAFETY: the plan reads `x`, and writes within `counts` and the one count of errors.
        unsafe { run(self, "histogram", &[x.used, counts.used, errors.span.used], plan) }
    }
}
