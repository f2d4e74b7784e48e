//! Borrowed ranges of buffers.

use crate::raw::Operation;
use crate::tracking::{Access, Extent, Resource, Use};
use crate::{Buffer, Result};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

/// Where some elements are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    /// The address that kernels and copies use.
    pub address: usize,
    /// The address that the host uses. Device memory and empty buffers have none.
    pub host: Option<usize>,
    pub len: usize,
}

impl Region {
    pub fn slice<T>(self, operation: Operation, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(
                operation.invalid(format!("{start}..{end} is not within {} elements", self.len))
            );
        }
        let skipped = start as usize * size_of::<T>();
        let host = self.host.map(|host| host + skipped);
        Ok(Self { address: self.address + skipped, host, len: (end - start) as usize })
    }

    pub fn host_address(self, operation: Operation) -> Result<usize> {
        self.host.ok_or_else(|| operation.invalid("the host cannot reach this memory"))
    }
}

/// A range of a [`Buffer`], for work that reads it. `&Buffer` converts to one of all its elements.
///
/// Order is kept for each buffer as a whole. To let streams work on parts of one at the same time,
/// use [`Buffer::split_off`].
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    pub(crate) resource: &'a Arc<Resource>,
    pub(crate) region: Region,
    elements: PhantomData<fn() -> T>,
}

/// A range of a [`Buffer`], for work that writes it. `&mut Buffer` converts to one.
#[derive(Debug)]
pub struct ViewMut<'a, T>(View<'a, T>);

impl<'a, T: Pod> View<'a, T> {
    pub(super) fn new(resource: &'a Arc<Resource>, region: Region) -> Self {
        Self { resource, region, elements: PhantomData }
    }

    /// The use of exactly these elements.
    #[inline]
    pub(crate) fn used(&self, access: Access) -> Use<'a> {
        let (address, bytes) = (self.region.address, self.region.len * size_of::<T>());
        Use { extent: Extent::Bytes { address, bytes }, ..Use::of(self.resource, access) }
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A range of it.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'a, T>> {
        let region = self.region.slice::<T>(self.resource.core.raw.unchecked("slice"), range)?;
        Ok(Self { region, ..*self })
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    pub(crate) fn new(view: View<'a, T>) -> Self {
        Self(view)
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A range of it, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.0.slice(range)
    }

    /// A range of it, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.0.slice(range).map(ViewMut)
    }

    /// The elements before `index`, and the rest, so that one operation can use both.
    ///
    /// # Errors
    /// `InvalidInput` if `index` is beyond the length.
    pub fn split_at(self, index: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..index)?), Self(self.0.slice(index..)?)))
    }
}

impl<'a, T> From<&'a Buffer<T>> for View<'a, T> {
    #[inline]
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self { resource: &buffer.resource, region: buffer.region, elements: PhantomData }
    }
}

impl<'a, T> From<&'a mut Buffer<T>> for View<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::from(&*buffer)
    }
}

impl<'a, T> From<ViewMut<'a, T>> for View<'a, T> {
    #[inline]
    fn from(view: ViewMut<'a, T>) -> Self {
        view.0
    }
}

impl<'a, T> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self(buffer.into())
    }
}
