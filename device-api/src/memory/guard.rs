//! The host's access to pinned, registered and unified buffers.

use crate::raw::Operation;
use crate::tracking::{Access, HostClaim, Resource, panics};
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

/// This holds a pointer, because a reference would count as live until a `drop` of the guard has
/// returned. By then the claim is gone, and a graph may be writing the elements again.
#[derive(Debug)]
struct Guard<'a, T> {
    elements: *mut [T],
    _claim: HostClaim<'a>,
}

// SAFETY: a guard stands for a reference to its elements, and its claim is an atomic counter.
unsafe impl<T: Send + Sync> Send for Guard<'_, T> {}
// SAFETY: a shared guard only gives shared references to its elements.
unsafe impl<T: Sync> Sync for Guard<'_, T> {}

impl<T: Pod> Buffer<T> {
    /// Waits for the work that writes this buffer, and gives its elements to the host.
    ///
    /// Device memory has no guards: [download](crate::Stream::download) it.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let (stream, mut total) = (device.stream()?, device.alloc_pinned::<i32>(1)?);
    /// stream.sum(&stream.upload(&[1, 2, 3])?, &mut total)?;
    /// assert_eq!(total.read()?[0], 6);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` for device memory, `HostFunction` if a host function panicked on the way to
    /// these contents, and `InvalidState` in a recording.
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        self.read_copy_of(self.resource.core.begin_wait("read")?, &self.resource)
    }

    /// Waits for all work that uses this buffer, and gives its elements to the host to change.
    ///
    /// # Errors
    /// The same as [`read`](Self::read).
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        let operation = self.resource.core.begin_wait("write")?;
        self.guard(operation, Access::Write, &self.resource).map(WriteGuard)
    }

    /// Reads this buffer, which holds a copy of `original`. If a host function panicked while it was
    /// writing the original, that is reported.
    pub(crate) fn read_copy_of(
        &self,
        operation: Operation,
        original: &Resource,
    ) -> Result<ReadGuard<'_, T>> {
        self.guard(operation, Access::Read, original).map(ReadGuard)
    }

    fn guard(
        &self,
        operation: Operation,
        access: Access,
        original: &Resource,
    ) -> Result<Guard<'_, T>> {
        if !self.resource.is_host_visible() {
            return Err(operation.invalid(
                "the host cannot reach device memory; download it, or use a pinned buffer",
            ));
        }
        let (claim, waited) = self.resource.claim_for_host(operation, access)?;
        panics::report_to_buffer(operation, original, &waited)?;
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
        // SAFETY: earlier uses have finished, and the claim bars later ones.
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
