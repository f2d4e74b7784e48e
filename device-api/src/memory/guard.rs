//! The host's access to pinned, registered and unified buffers.

use crate::raw::Operation;
use crate::tracking::{Access, Claim};
use crate::{Buffer, Result};
use bytemuck::Pod;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};

/// A buffer's elements, to read. While it lives, work on the buffer is refused.
#[derive(Debug)]
pub struct ReadGuard<'a, T>(Guard<'a, T>);

/// A buffer's elements, to read and write. While it lives, work on the buffer is refused.
#[derive(Debug)]
pub struct WriteGuard<'a, T>(Guard<'a, T>);

/// A reference in a field would count as live until a `drop` of the guard returns, which is after
/// the claim has gone and a graph may write again. So this holds a pointer.
#[derive(Debug)]
struct Guard<'a, T> {
    elements: *mut [T],
    _claim: Claim<'a>,
}

// SAFETY: a guard stands for a reference to its elements, and its claim is an atomic counter.
unsafe impl<T: Send + Sync> Send for Guard<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Guard<'_, T> {}

impl<T: Pod> Buffer<T> {
    /// Waits for the work that writes this buffer, and gives its elements to the host.
    ///
    /// Device memory has no guards: [download](crate::Stream::download) it.
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        self.read_during(self.resource.core.begin_wait("read")?)
    }

    /// Waits for all work that uses this buffer, and gives its elements to the host to change.
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        self.guard(self.resource.core.begin_wait("write")?, Access::Write).map(WriteGuard)
    }

    pub(crate) fn read_during(&self, operation: Operation) -> Result<ReadGuard<'_, T>> {
        self.guard(operation, Access::Read).map(ReadGuard)
    }

    fn guard(&self, operation: Operation, access: Access) -> Result<Guard<'_, T>> {
        if !self.resource.is_host_visible() {
            return Err(operation.invalid(
                "the host cannot reach device memory; download it, or use a pinned buffer",
            ));
        }
        let core = self.resource.core;
        let claim = core.claim_for_host(operation, &self.resource, access)?;
        core.end_wait(operation)?;
        let start = self.region.host.map_or(NonNull::dangling().as_ptr(), |host| host as *mut T);
        Ok(Guard { elements: ptr::slice_from_raw_parts_mut(start, self.len()), _claim: claim })
    }
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: earlier writes have finished, the claim bars later ones, and the buffer is borrowed.
        unsafe { &*self.0.elements }
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: as in `deref_mut`.
        unsafe { &*self.0.elements }
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: earlier uses have finished, the claim bars later ones, and the buffer is borrowed
        // mutably.
        unsafe { &mut *self.0.elements }
    }
}
