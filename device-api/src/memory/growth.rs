//! Buffers that grow in place.

use super::allocate::byte_size;
use crate::contract::Placement;
use crate::raw::progress::Turn;
use crate::raw::reclaim::Retired;
use crate::tracking::Work;
use crate::{Buffer, Device, Result, Stream};
use bytemuck::Pod;
use std::panic::Location;

impl Device {
    /// Allocates `len` zeroed elements of device memory that can [grow](Stream::grow) in place, up to
    /// `capacity`.
    ///
    /// With [`Feature::VirtualMemory`](crate::Feature::VirtualMemory), only the pages that are in use
    /// take memory. Without it, and by default on AMD's GPUs, the whole capacity is allocated now.
    /// GPU-aware MPI may refuse this memory.
    ///
    /// # Errors
    /// `InvalidInput` if `len` is above `capacity`, and the errors of [`alloc`](Self::alloc).
    #[track_caller]
    pub fn alloc_growable<T: Pod>(&self, len: usize, capacity: usize) -> Result<Buffer<T>> {
        let operation = self.core.raw.begin("alloc_growable")?;
        if len > capacity {
            return Err(
                operation.invalid(format!("{len} elements exceed a capacity of {capacity}"))
            );
        }
        let bytes @ 1.. = byte_size::<T>(operation, capacity)? else {
            return Ok(self.empty(Placement::Device, len));
        };
        let block = operation.allocate_growable(bytes)?;
        let mut buffer = self.wrap(block, Retired::Block(block), 0, Some(Location::caller()), None);
        // SAFETY: only this function has the buffer, which owns the block.
        unsafe { operation.grow(block, len * size_of::<T>(), || Ok(())) }?;
        buffer.region.len = len;
        self.zero_new(operation, &buffer).map(|()| buffer)
    }
}

impl<T: Pod> Buffer<T> {
    /// The length that it can [grow](Stream::grow) to. That is its own length, unless it comes from
    /// [`Device::alloc_growable`] and has not been split.
    pub fn capacity(&self) -> usize {
        self.resource.growable_block().map_or(self.len(), |block| block.bytes / size_of::<T>())
    }
}

impl Stream {
    /// Makes `buffer` at least `len` elements long, and zeroes the new ones in this stream's order.
    ///
    /// Its address stays the same, so its graphs and tables stay valid. They keep the lengths that
    /// they were made with, but a recorded kernel that was given the whole buffer may also use the
    /// new elements.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// let mut x = stream.device().alloc_growable(2, 1 << 20)?;
    /// stream.copy_from_slice(&[1, 2], &mut x)?;
    /// stream.grow(&mut x, 3)?;
    /// assert_eq!(stream.download(&x)?, [1, 2, 0]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if `len` is above the [capacity](Buffer::capacity), `OutOfMemory` if there is no
    /// room, and `InvalidState` in a recording. The buffer is unchanged then.
    pub fn grow<T: Pod>(&self, buffer: &mut Buffer<T>, len: usize) -> Result<()> {
        let operation = self.begin_live("grow", "the growth of a buffer")?;
        self.check_may_enqueue(operation)?;
        buffer.resource.check_device(operation, self.core())?;
        let (capacity, block) = (buffer.capacity(), buffer.resource.growable_block());
        if len > capacity {
            return Err(operation.invalid(format!(
                "{len} elements exceed this buffer's capacity of {capacity}; only alloc_growable reserves room to grow"
            )));
        }
        let Some(block) = block.filter(|_| len > buffer.len()) else { return Ok(()) };
        let [old, new] = [buffer.len(), len].map(|len| len * size_of::<T>());
        // SAFETY: the new elements have memory, and belong to the buffer that this operation writes.
        let zero = |turn: &mut Turn| unsafe {
            operation.zero(turn.stream(), block.address + old, new - old)
        };
        let submit = || self.submit(operation, Work::command(&[buffer.as_written()]), zero);
        // SAFETY: the buffer keeps its block allocated, and only its one owner can grow that.
        unsafe { operation.grow(block, new, submit) }?;
        buffer.region.len = len;
        Ok(())
    }
}
