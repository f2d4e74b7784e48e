//! The ways to get a buffer.

use super::Region;
use crate::contract::{ALIGNMENT, Block, Placement};
use crate::raw::Operation;
use crate::raw::progress::{Stamp, Turn};
use crate::raw::reclaim::Retired;
use crate::tracking::{Access, Backing, Use, Work};
use crate::{Buffer, Device, Feature, MemoryKind, Result, Stream, View};
use bytemuck::Pod;
use std::mem;
use std::panic::Location;

/// The user's call that a buffer is reported under. The library's own buffers have none.
type Caller = Option<&'static Location<'static>>;

pub(super) fn byte_size<T>(operation: Operation, len: usize) -> Result<usize> {
    if align_of::<T>() > ALIGNMENT {
        return Err(
            operation.invalid(format!("elements may be aligned to {ALIGNMENT} bytes at most"))
        );
    }
    let size = size_of::<T>();
    let bytes = len.checked_mul(size).filter(|&bytes| isize::try_from(bytes).is_ok());
    bytes.ok_or_else(|| {
        operation.invalid(format!("{len} elements of {size} bytes overflow an address"))
    })
}

impl Device {
    /// Allocates `len` zeroed elements of device memory.
    ///
    /// This is a plain allocation of the vendor's, which GPU-aware MPI accepts.
    ///
    /// ```
    /// let device = anydevice::open()?;
    /// let x = device.alloc::<f64>(3)?;
    /// assert_eq!(device.stream()?.download(&x)?, [0.0; 3]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if there is no room even after dropped buffers have been released, and
    /// `InvalidInput` if the size in bytes overflows.
    #[track_caller]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed("alloc", Placement::Device, len)
    }

    /// Allocates `len` zeroed elements of pinned host memory.
    ///
    /// Copies to and from it overlap other work, and kernels can use it in place.
    ///
    /// ```
    /// let mut x = anydevice::open()?.alloc_pinned::<u32>(2)?;
    /// x.write()?[1] = 7;
    /// assert_eq!(*x.read()?, [0, 7]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// The same as [`alloc`](Self::alloc).
    #[track_caller]
    pub fn alloc_pinned<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed("alloc_pinned", Placement::Pinned, len)
    }

    /// Allocates `len` zeroed elements of unified memory. It needs [`Feature::UnifiedMemory`].
    ///
    /// # Errors
    /// `Unsupported` without that feature, and the errors of [`alloc`](Self::alloc).
    #[track_caller]
    pub fn alloc_unified<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.core.raw.begin("alloc_unified")?.require(Feature::UnifiedMemory)?;
        self.zeroed("alloc_unified", Placement::Unified, len)
    }

    /// Allocates `len` zeroed elements of device memory, with a hint that they compress well.
    ///
    /// Without [`Feature::Compression`], this is [`alloc`](Self::alloc).
    ///
    /// # Errors
    /// The same as [`alloc`](Self::alloc).
    #[track_caller]
    pub fn alloc_compressible<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let can_compress = self.info().supports(Feature::Compression);
        let placement = if can_compress { Placement::Compressible } else { Placement::Device };
        self.zeroed("alloc_compressible", placement, len)
    }

    /// Pins the elements of `values` where they are, and moves them into a buffer.
    ///
    /// `values` is left empty, or untouched if this fails. It needs [`Feature::RegisteredMemory`].
    ///
    /// ```
    /// let mut values = vec![1u8, 2, 3];
    /// let buffer = anydevice::open()?.register(&mut values)?;
    /// assert_eq!(*buffer.read()?, [1, 2, 3]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unsupported` without that feature, and `OutOfMemory` if the memory cannot be pinned.
    #[track_caller]
    pub fn register<T: Pod + Send + Sync>(&self, values: &mut Vec<T>) -> Result<Buffer<T>> {
        let operation = self.core.raw.begin("register")?;
        operation.require(Feature::RegisteredMemory)?;
        let (len, bytes) = (values.len(), size_of_val(values.as_slice()));
        if bytes == 0 {
            values.clear();
            return Ok(self.empty(Placement::Registered, len));
        }
        let host = values.as_mut_ptr() as usize;
        let block = operation.allocate_anew(Placement::Registered, bytes, || {
            // SAFETY: the vector moves into the resource below, and is dropped only after its memory
            // has been unregistered.
            unsafe { operation.register(host, bytes) }
        })?;
        let owned = Retired::Registration(block, Box::new(mem::take(values)));
        Ok(self.wrap(block, owned, len, Some(Location::caller()), None))
    }

    /// Allocates a buffer with unknown contents, which the caller has to overwrite.
    pub(crate) fn allocate<T: Pod>(
        &self,
        operation: Operation,
        placement: Placement,
        len: usize,
        caller: Caller,
    ) -> Result<Buffer<T>> {
        let bytes = byte_size::<T>(operation, len)?;
        if bytes == 0 {
            return Ok(self.empty(placement, len));
        }
        let block = operation.obtain(placement, bytes)?;
        Ok(self.wrap(block, Retired::Block(block), len, caller, None))
    }

    #[track_caller]
    fn zeroed<T: Pod>(
        &self,
        name: &'static str,
        placement: Placement,
        len: usize,
    ) -> Result<Buffer<T>> {
        let operation = self.core.raw.begin(name)?;
        let buffer = self.allocate(operation, placement, len, Some(Location::caller()))?;
        match buffer.region.host {
            // SAFETY: the buffer is new, so nothing else uses it.
            Some(host) if placement == Placement::Pinned => unsafe {
                (host as *mut T).write_bytes(0, len)
            },
            _ if buffer.is_empty() => {}
            _ => self.zero_new(operation, &buffer)?,
        }
        Ok(buffer)
    }

    /// Enqueues the zeroing of a buffer that no work has used yet.
    pub(super) fn zero_new<T: Pod>(&self, operation: Operation, buffer: &Buffer<T>) -> Result<()> {
        let (utility, uses) = (self.core.raw.utility().timeline, [buffer.as_written()]);
        let zero = |turn: &mut Turn| buffer.zero(operation, turn);
        self.core.submit(operation, utility, &Work::command(&uses), zero)
    }

    pub(super) fn empty<T: Pod>(&self, placement: Placement, len: usize) -> Buffer<T> {
        let resource = self.core.track(MemoryKind::of(placement), Backing::None, None);
        Buffer::new(resource, Region { address: 0, host: None, len })
    }

    /// Makes a buffer of `block`, which earlier work may use until `busy_until`.
    pub(super) fn wrap<T: Pod>(
        &self,
        block: Block,
        owned: Retired,
        len: usize,
        caller: Caller,
        busy_until: Option<Stamp>,
    ) -> Buffer<T> {
        if let Some(location) = caller {
            self.core.raw.mark_live(block.address, len * size_of::<T>(), location);
        }
        let resource =
            self.core.track(MemoryKind::of(block.placement), Backing::Owned(owned), busy_until);
        Buffer::new(resource, Region { address: block.address, host: block.host, len })
    }
}

impl<T: Pod> Buffer<T> {
    pub(super) fn as_written(&self) -> Use<'_> {
        View::from(self).used(Access::Write)
    }

    /// Zeroes the buffer, in an operation that has declared it as written.
    fn zero(&self, operation: Operation, turn: &Turn) -> Result<()> {
        // SAFETY: the fill covers exactly this buffer, which is among the operation's uses.
        unsafe { operation.zero(turn.stream(), self.region.address, self.len() * size_of::<T>()) }
    }
}

impl Stream {
    /// Allocates `len` zeroed elements of device memory for short-lived use on this stream.
    ///
    /// A dropped buffer that only this stream has used can serve this call before its work has even
    /// run. With [`Feature::MemoryPools`] the memory is from a pool, and GPU-aware MPI may refuse it.
    ///
    /// In a recording, this is scratch that the graph owns and zeroes at each replay.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// for step in 0..10 {
    ///     let mut work = stream.alloc::<f64>(1000)?;
    ///     stream.fill(&mut work, step.into())?;
    /// }
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// The errors of [`Device::alloc`], and `InvalidState` if this stream is from outside the current
    /// recording.
    #[track_caller]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let (operation, device) = (self.begin("alloc")?, self.device());
        self.check_may_enqueue(operation)?;
        let buffer = match byte_size::<T>(operation, len)? {
            // The buffer may leave the recording, and be read before any replay.
            _ if self.0.recording.is_some() => device.zeroed("alloc", Placement::Device, len)?,
            0 => device.empty(Placement::Device, len),
            bytes => {
                let block = operation.allocate_on(&self.0.raw, bytes)?;
                let busy_until = Some(self.0.timeline.latest());
                device.wrap(block, Retired::Block(block), len, Some(Location::caller()), busy_until)
            }
        };
        let uses = [buffer.as_written()];
        self.submit(operation, Work::command(&uses), |turn| buffer.zero(operation, turn))?;
        Ok(buffer)
    }
}
