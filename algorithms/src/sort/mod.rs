//! Stable sorts.

pub(crate) mod launch;

use crate::elements::{Integer, Number, Sealed};
use crate::in_out::{InOut, spans};
use crate::keys::Order;
use crate::raw;
use crate::submit::{check_len, elements, items, run};
use bytemuck::Pod;
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// Sorts of a buffer or a view, enqueued on a [`Stream`].
///
/// Equal keys keep their order, whether the [`Order`] ascends or descends, and every key keeps its
/// bits. A sort takes scratch of up to about twice the size of its keys and values.
///
/// ```
/// use anydevice::{Order, Sort};
///
/// let stream = anydevice::open()?.stream()?;
/// let (mut cells, mut masses) = (stream.upload(&[7u32, 2, 7])?, stream.upload(&[1.0, 2.0, 3.0])?);
/// stream.sort_pairs(Order::ASCENDING.lowest_bits(3), &mut cells, &mut masses)?;
/// assert_eq!(stream.download(&cells)?, [2, 7, 7]);
/// assert_eq!(stream.download(&masses)?, [2.0, 1.0, 3.0]);
/// # Ok::<(), anydevice::Error>(())
/// ```
///
/// # Errors
/// Each method fails if its lengths differ or are above 2^32 − 1, if the keys do not have the
/// order's bits, or if `I` cannot hold the last index.
pub trait Sort: Sealed {
    /// Sorts the keys.
    fn sort<'a, K: Number>(&self, order: Order, keys: impl InOut<'a, K>) -> Result<()>;

    /// Sorts the keys, and moves each value with its key.
    fn sort_pairs<'a, K: Number, V: Pod>(
        &self,
        order: Order,
        keys: impl InOut<'a, K>,
        values: impl InOut<'a, V>,
    ) -> Result<()>;

    /// Writes the indices of the keys in their sorted order, for [`take`](crate::Arrange::take).
    fn argsort<'a, K: Number, I: Integer>(
        &self,
        order: Order,
        keys: impl Into<View<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
    ) -> Result<()>;

    /// Writes as many of the first keys in `order` as `top` has room for, and their indices.
    ///
    /// This gives the start of what [`sort`](Self::sort) and [`argsort`](Self::argsort) would, but
    /// does not sort the other keys. It fails if `top` is longer than `keys`.
    fn top_k<'a, K: Number, I: Integer>(
        &self,
        order: Order,
        keys: impl Into<View<'a, K>>,
        top: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
    ) -> Result<()>;
}

impl Sort for Stream {
    fn sort<'a, K: Number>(&self, order: Order, keys: impl InOut<'a, K>) -> Result<()> {
        let [x, y] = spans(keys);
        let plan = |operation| {
            check_len(operation, "the destination", y.len, x.len)?;
            raw::sort(operation, order, elements::<K>(x), y.address, None)
        };
        // SAFETY: the plan reads `x`, and writes as much of `y`.
        unsafe { run(self, "sort", &[x.used, y.used], plan) }
    }

    fn sort_pairs<'a, K: Number, V: Pod>(
        &self,
        order: Order,
        keys: impl InOut<'a, K>,
        values: impl InOut<'a, V>,
    ) -> Result<()> {
        let ([x, y], [from, to]) = (spans(keys), spans(values));
        let plan = |operation| {
            check_len(operation, "the keys' destination", y.len, x.len)?;
            check_len(operation, "the array of values", from.len, x.len)?;
            check_len(operation, "the values' destination", to.len, x.len)?;
            raw::sort(
                operation,
                order,
                elements::<K>(x),
                y.address,
                Some([from, to].map(items::<V>)),
            )
        };
        // SAFETY: the plan reads `x` and `from`, and writes `y` and `to`, all of one length.
        unsafe { run(self, "sort_pairs", &[x.used, y.used, from.used, to.used], plan) }
    }

    fn argsort<'a, K: Number, I: Integer>(
        &self,
        order: Order,
        keys: impl Into<View<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
    ) -> Result<()> {
        let (x, indices) = (Span::read(keys), Span::written(indices));
        let plan = |operation| {
            check_len(operation, "the array of indices", indices.len, x.len)?;
            raw::argsort(operation, order, elements::<K>(x), elements::<I>(indices))
        };
        // SAFETY: the plan reads `x`, and writes as many indices.
        unsafe { run(self, "argsort", &[x.used, indices.used], plan) }
    }

    fn top_k<'a, K: Number, I: Integer>(
        &self,
        order: Order,
        keys: impl Into<View<'a, K>>,
        top: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
    ) -> Result<()> {
        let (x, y, indices) = (Span::read(keys), Span::written(top), Span::written(indices));
        let plan = |operation| {
            check_len(operation, "the array of indices", indices.len, y.len)?;
            raw::top_k(operation, order, elements::<K>(x), y.address, elements::<I>(indices))
        };
        // SAFETY: the plan reads `x`, and writes `y` and as many indices.
        unsafe { run(self, "top_k", &[x.used, y.used, indices.used], plan) }
    }
}
