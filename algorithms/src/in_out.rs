//! The operand of an algorithm that can work in place.

use crate::elements::Sealed;
use bytemuck::Pod;
use device_api::internals::Span;
use device_api::{Buffer, View, ViewMut};

/// What an algorithm reads and writes: a `&mut Buffer` or a [`ViewMut`] to work in place, or a pair
/// `(from, to)` of equal lengths.
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait InOut<'a, T>: Sealed {
    /// The source, unless that is the destination, and the destination.
    #[doc(hidden)]
    fn resolve(self) -> (Option<View<'a, T>>, ViewMut<'a, T>);
}

impl<'a, T> InOut<'a, T> for &'a mut Buffer<T> {
    fn resolve(self) -> (Option<View<'a, T>>, ViewMut<'a, T>) {
        (None, self.into())
    }
}

impl<'a, T> InOut<'a, T> for ViewMut<'a, T> {
    fn resolve(self) -> (Option<View<'a, T>>, Self) {
        (None, self)
    }
}

impl<'a, T, From: Into<View<'a, T>>, To: Into<ViewMut<'a, T>>> InOut<'a, T> for (From, To) {
    fn resolve(self) -> (Option<View<'a, T>>, ViewMut<'a, T>) {
        (Some(self.0.into()), self.1.into())
    }
}

/// The source and the destination.
pub fn spans<'a, T: Pod>(arrays: impl InOut<'a, T>) -> [Span<'a>; 2] {
    let (from, to) = arrays.resolve();
    let to = Span::written(to);
    [from.map_or(to, Span::read), to]
}
