//! The owning handle of an allocation.

use super::Region;
use crate::tracking::{Access, Remains, Resource};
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

    /// Its elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where it lives.
    pub fn kind(&self) -> MemoryKind {
        self.resource.kind
    }

    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        Device { core: self.resource.core }
    }

    /// A range of it, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::from(self).slice(range)
    }

    /// A range of it, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.slice(range).map(ViewMut::new)
    }

    /// Keeps the elements before `index` and returns the rest, without a copy.
    ///
    /// From now on the two are ordered apart, so streams can work on both at once. The memory is
    /// freed when all parts are gone. This fails, and changes nothing, while a graph or a table
    /// holds the buffer.
    pub fn split_off(&mut self, index: usize) -> Result<Self> {
        let core = self.resource.core;
        let operation = core.raw.begin("split_off")?;
        let front = self.region.slice::<T>(operation, ..index)?;
        let back = self.region.slice::<T>(operation, index..)?;
        self.resource.check_unclaimed(operation, Access::Write)?;
        if Arc::get_mut(&mut self.resource).is_none() {
            return Err(operation.refused("a graph, a table or a module holds this buffer"));
        }
        let whole = match &self.resource.remains {
            Remains::Part(whole) => whole.clone(),
            _ => {
                let whole = self.resource.clone();
                self.resource = core.track_part(whole.clone(), &whole);
                whole
            }
        };
        self.region = front;
        Ok(Self::new(core.track_part(whole, &self.resource), back))
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, Resource { kind, core, .. }) = (std::any::type_name::<T>(), &*self.resource);
        write!(f, "[{element}; {}] in {kind} memory of {:?}", self.region.len, core.raw)
    }
}
