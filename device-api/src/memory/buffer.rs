//! The owning handle of an allocation.

use super::Region;
use crate::tracking::{Backing, Resource};
use crate::{Device, MemoryKind, Result, View, ViewMut};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

/// Elements that kernels can use, in any [kind](MemoryKind) of memory.
///
/// It may be dropped at any time: the memory stays until the work that uses it has finished.
pub struct Buffer<T> {
    pub(crate) resource: Arc<Resource>,
    pub(crate) region: Region,
    elements: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(resource: Arc<Resource>, region: Region) -> Self {
        Self { resource, region, elements: PhantomData }
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The kind of memory that it is in.
    pub fn kind(&self) -> MemoryKind {
        self.resource.kind
    }

    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        Device { core: self.resource.core }
    }

    /// A range of it, to read.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// let x = stream.upload(&[1, 2, 3])?;
    /// assert_eq!(stream.download(x.slice(1..)?)?, [2, 3]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if the range is not within the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::from(self).slice(range)
    }

    /// A range of it, to write.
    ///
    /// # Errors
    /// `InvalidInput` if the range is not within the buffer.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.slice(range).map(ViewMut::new)
    }

    /// Keeps the elements before `index` and returns the rest, without a copy.
    ///
    /// From now on the two are ordered apart, so streams can work on both at once. The memory is
    /// freed when all parts are gone.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// let mut front = stream.upload(&[1, 2, 3])?;
    /// let back = front.split_off(1)?;
    /// assert_eq!((stream.download(&front)?, stream.download(&back)?), (vec![1], vec![2, 3]));
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if `index` is beyond the length, and `InvalidState` while a graph or a table
    /// holds the buffer. The buffer is unchanged then.
    pub fn split_off(&mut self, index: usize) -> Result<Self> {
        let operation = self.resource.core.raw.begin("split_off")?;
        let front = self.region.slice::<T>(operation, ..index)?;
        let back = self.region.slice::<T>(operation, index..)?;
        self.resource.check_unguarded(operation)?;
        if Arc::get_mut(&mut self.resource).is_none() {
            return Err(operation.refused("a graph, a table or a module holds this buffer"));
        }
        let whole = match &self.resource.backing {
            Backing::PartOf(whole) => whole.clone(),
            _ => {
                let whole = self.resource.clone();
                self.resource = whole.new_part(whole.clone());
                whole
            }
        };
        self.region = front;
        Ok(Self::new(self.resource.new_part(whole), back))
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, Resource { kind, core, .. }) = (std::any::type_name::<T>(), &*self.resource);
        write!(f, "[{element}; {}] in {kind} memory of {:?}", self.region.len, core.raw)
    }
}
