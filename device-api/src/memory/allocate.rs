//! The ways to get a buffer.

use super::Region;
use crate::contract::{ALIGNMENT, Block, Placement, StreamHandle};
use crate::raw::Operation;
use crate::tracking::{Access, Core, Remains, Use, Work};
use crate::{Buffer, Device, Feature, MemoryKind, Result, Stream};
use bytemuck::Pod;
use std::mem;
use std::panic::Location;

/// The user's call that a buffer is counted under, or none for the library's own.
type Owner = Option<&'static Location<'static>>;

fn byte_size<T>(operation: Operation, len: usize) -> Result<usize> {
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
    #[track_caller]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed("alloc", Placement::Device, len)
    }

    /// Allocates `len` zeroed elements of pinned host memory.
    ///
    /// Copies to and from it overlap other work, and kernels can use it in place.
    #[track_caller]
    pub fn alloc_pinned<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeroed("alloc_pinned", Placement::Pinned, len)
    }

    /// Allocates `len` zeroed elements of unified memory. It needs [`Feature::UnifiedMemory`].
    #[track_caller]
    pub fn alloc_unified<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.core.raw.begin("alloc_unified")?.require(Feature::UnifiedMemory)?;
        self.zeroed("alloc_unified", Placement::Unified, len)
    }

    /// Allocates `len` zeroed elements of device memory, with a hint that they compress well.
    ///
    /// Without [`Feature::Compression`], this is [`alloc`](Self::alloc).
    #[track_caller]
    pub fn alloc_compressible<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let can_compress = self.info().supports(Feature::Compression);
        let placement = if can_compress { Placement::Compressible } else { Placement::Device };
        self.zeroed("alloc_compressible", placement, len)
    }

    /// Pins the elements of `values` where they are, and moves them into a buffer.
    ///
    /// `values` is left empty, or untouched if this fails. It needs [`Feature::RegisteredMemory`].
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
        self.core.make_room(operation, Placement::Registered, None)?;
        let block = self.core.retry_when_full(operation, Placement::Registered, bytes, || {
            // SAFETY: the vector moves into the remains, which outlive the registration.
            unsafe { operation.register(host, bytes) }
        })?;
        let remains = Remains::Registered(block, Box::new(mem::take(values)));
        Ok(self.wrap(block, remains, len, Some(Location::caller())))
    }

    /// A buffer whose contents are left as they were found. The caller overwrites them.
    pub(crate) fn allocate<T: Pod>(
        &self,
        operation: Operation,
        placement: Placement,
        len: usize,
        owner: Owner,
    ) -> Result<Buffer<T>> {
        let bytes = byte_size::<T>(operation, len)?;
        if bytes == 0 {
            self.core.lock().take_in_dropped(self.core, operation);
            return Ok(self.empty(placement, len));
        }
        let block = self.core.obtain(operation, placement, bytes)?;
        Ok(self.wrap(block, Remains::Memory(block), len, owner))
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
            _ => self.core.submit(
                operation,
                Core::UTILITY,
                Work::on(&[buffer.as_written()]),
                |_, stream| buffer.zero(operation, stream),
            )?,
        }
        Ok(buffer)
    }

    fn empty<T: Pod>(&self, placement: Placement, len: usize) -> Buffer<T> {
        let resource = self.core.track(MemoryKind::of(placement), Remains::Nothing);
        Buffer::new(resource, Region { address: 0, host: None, len })
    }

    fn wrap<T: Pod>(&self, block: Block, remains: Remains, len: usize, owner: Owner) -> Buffer<T> {
        if let Some(location) = owner {
            self.core.raw.mark_live(block.address, len * size_of::<T>(), location);
        }
        let resource = self.core.track(MemoryKind::of(block.placement), remains);
        Buffer::new(resource, Region { address: block.address, host: block.host, len })
    }
}

impl<T: Pod> Buffer<T> {
    fn as_written(&self) -> Use<'_> {
        Use::of(&self.resource, Access::Write)
    }

    /// Zeroes the buffer on `stream`, where it has just been stamped as written.
    fn zero(&self, operation: Operation, stream: StreamHandle) -> Result<()> {
        // SAFETY: the stamp keeps and orders the memory.
        unsafe { operation.zero(stream, self.region.address, self.len() * size_of::<T>()) }
    }
}

impl Stream {
    /// Allocates `len` zeroed elements of device memory for short-lived use on this stream.
    ///
    /// With [`Feature::MemoryPools`] they come from a stream-ordered pool, where a dropped buffer
    /// serves the next allocation before its work has even run. GPU-aware MPI may refuse such memory.
    ///
    /// In a recording, this is scratch that the graph owns and zeroes at each replay.
    #[track_caller]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let (operation, core, device) = (self.begin("alloc")?, self.core(), self.device());
        let (bytes, owner) = (byte_size::<T>(operation, len)?, Some(Location::caller()));
        let buffer = if bytes > 0 && core.options.pools && self.0.recording.is_none() {
            core.make_room(operation, Placement::Pooled, None)?;
            let block = core.retry_when_full(operation, Placement::Pooled, bytes, || {
                // SAFETY: the block's first use, which all others follow, is on this stream.
                unsafe { operation.allocate_pooled(self.0.handle, bytes) }
            })?;
            device.wrap(block, Remains::Memory(block), len, owner)
        } else if self.0.recording.is_some() {
            // The buffer may leave the recording, and be read before any replay.
            device.zeroed("alloc", Placement::Device, len)?
        } else {
            device.allocate(operation, Placement::Device, len, owner)?
        };
        self.submit(operation, Work::on(&[buffer.as_written()]), |_, stream| {
            buffer.zero(operation, stream)
        })?;
        Ok(buffer)
    }
}
