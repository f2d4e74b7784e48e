//! Selections, whose length is found on the device.

pub(crate) mod launch;

use crate::elements::{Integer, Number, Sealed};
use crate::raw;
use crate::submit::{check_len, elements, run};
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// Selections from a buffer or a view, enqueued on a [`Stream`].
///
/// What is selected keeps its order, and the rest of the destination keeps its values. `count` is
/// one element of any kind of memory. It gets the number that was selected, even where the
/// destination has room for only the first of them.
///
/// ```
/// use anydevice::Select;
///
/// let device = anydevice::open()?;
/// let stream = device.stream()?;
/// let (speeds, is_fast) = (stream.upload(&[0.5, 7.0, 9.0])?, stream.upload(&[0, 1, 1])?);
/// let (mut fast, mut count) = (device.alloc(3)?, device.alloc_pinned(1)?);
/// stream.select(&speeds, &is_fast, &mut fast, &mut count)?;
/// let count = count.read()?[0] as usize;
/// assert_eq!(stream.download(fast.slice(..count)?)?, [7.0, 9.0]);
/// # Ok::<(), anydevice::Error>(())
/// ```
pub trait Select: Sealed {
    /// Writes to `y` each `x[i]` whose `flags[i]` is not zero.
    ///
    /// # Errors
    /// This fails if `x` and `flags` differ in length, or have more than 2^32 − 1 elements.
    fn select<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        y: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()>;

    /// Writes the index of each element that is not zero. -0 counts as zero, and NaN does not.
    ///
    /// # Errors
    /// This fails if `x` has more than 2^32 − 1 elements, or if `I` cannot hold its last index.
    fn nonzero<'a, T: Number, I: Integer>(
        &self,
        x: impl Into<View<'a, T>>,
        indices: impl Into<ViewMut<'a, I>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()>;
}

impl Select for Stream {
    fn select<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        y: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        let (x, flags) = (Span::read(x), Span::read(flags));
        let (y, count) = (Span::written(y), Span::written(count));
        let plan = |operation| {
            check_len(operation, "the array of flags", flags.len, x.len)?;
            check_len(operation, "the count", count.len, 1)?;
            raw::select(operation, elements::<T>(x), flags.address, elements::<T>(y), count.address)
        };
        // SAFETY: the plan reads `x` and as many flags, and writes within `y` and the one count.
        unsafe { run(self, "select", &[x.used, flags.used, y.used, count.used], plan) }
    }

    fn nonzero<'a, T: Number, I: Integer>(
        &self,
        x: impl Into<View<'a, T>>,
        indices: impl Into<ViewMut<'a, I>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        let (x, indices, count) = (Span::read(x), Span::written(indices), Span::written(count));
        let plan = |operation| {
            check_len(operation, "the count", count.len, 1)?;
            raw::nonzero(operation, elements::<T>(x), elements::<I>(indices), count.address)
        };
        // SAFETY: the plan reads `x`, and writes within `indices` and the one count.
        unsafe { run(self, "nonzero", &[x.used, indices.used, count.used], plan) }
    }
}
