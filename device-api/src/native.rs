//! The vendors' own handles, in and out.

use crate::contract::{EventHandle, StreamHandle};
use crate::memory::Region;
use crate::operands::{Operands, Places};
use crate::tracking::{Claim, Remains, StreamOrigin, Use, Work};
use crate::{Buffer, Device, Event, MemoryKind, Result, Stream, raw};
use bytemuck::Pod;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};

impl Device {
    /// Wraps a `hipStream_t` or `cudaStream_t` of this device. Null is the vendor's null stream.
    ///
    /// Each operation on it also records an event, so it costs a little more than one of ours.
    ///
    /// # Safety
    /// The stream stays valid, and out of any capture, until the last clone is dropped.
    pub unsafe fn adopt_stream(&self, native: *mut c_void) -> Result<Stream> {
        let operation = self.core.raw.begin("adopt_stream")?;
        let handle = StreamHandle::new(native);
        let mut state = self.core.lock();
        state.collect(self.core, operation)?;
        let timeline = state.add_timeline(handle, StreamOrigin::Adopted);
        Ok(Stream::new(self.core, timeline, handle, None))
    }

    /// Wraps device memory that something else allocated, and will free.
    ///
    /// # Safety
    /// `pointer` is aligned and valid on this device for `len` elements. Until the buffer and every
    /// graph that uses it are dropped and their work has finished, the memory stays valid and
    /// nothing else uses it except through [`Stream::lend`].
    pub unsafe fn adopt_buffer<T: Pod>(&self, pointer: *mut T, len: usize) -> Result<Buffer<T>> {
        self.core.tidy(self.core.raw.begin("adopt_buffer")?)?;
        let resource = self.core.track(MemoryKind::Device, Remains::Nothing);
        Ok(Buffer::new(resource, Region { address: pointer as usize, host: None, len }))
    }
}

impl Stream {
    /// Its `hipStream_t` or `cudaStream_t`, which is valid while this stream lives.
    pub fn native(&self) -> *mut c_void {
        self.0.handle.get()
    }

    /// Lends `buffers` to foreign code, such as BLAS, MPI or a kernel that nvcc built.
    ///
    /// `buffers` is a buffer, a view, or a tuple of those. `body` gets the [native](Self::native)
    /// stream and a device pointer for each. What it enqueues is ordered like a kernel that writes
    /// the mutable ones and reads the others. To use them from the host, as GPU-aware MPI does, it
    /// first calls [`synchronize`](Self::synchronize).
    ///
    /// # Safety
    /// The pointers are used only within their lengths, as declared, and only by work that has
    /// finished when `body` returns or that it enqueued on this stream.
    pub unsafe fn lend<'a, B: Operands<'a>, R>(
        &self,
        buffers: B,
        body: impl FnOnce(*mut c_void, <B::Places as Places>::Pointers) -> R,
    ) -> Result<R> {
        let operation = self.begin("lend")?;
        let mut uses = Vec::new();
        let pointers = buffers.declare(&mut uses).pointers();
        // `body` may block, so it cannot hold the lock. Claims keep other work away in its place.
        let is_live = self.0.recording.is_none();
        let _claims: Vec<_> = self.submit(operation, Work::on(&uses), |_, _| {
            let claimed = Use::each(&uses).filter(|_| is_live);
            Ok(claimed.map(|(resource, access)| Claim::new(resource, access)).collect())
        })?;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| body(self.native(), pointers)));
        let stamped = match raw::check_caller() {
            Err(failure) => Err(operation.error(failure)),
            Ok(()) if is_live => self.core().stamp_claimed(operation, self.0.timeline, &uses),
            Ok(()) => self.submit(operation, Work::on(&uses), |_, _| Ok(())),
        };
        let value = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        stamped.map(|()| value)
    }

    /// Holds this stream's later work until a `hipEvent_t` or `cudaEvent_t` is reached.
    ///
    /// # Safety
    /// `event` is a valid event of this platform.
    pub unsafe fn wait_native(&self, event: *mut c_void) -> Result<()> {
        let operation = self.begin_live("wait_native", "an outside event")?;
        self.submit(operation, Work::on(&[]), |_, stream| {
            // SAFETY: the caller vouches for the event.
            operation.call(|backend| unsafe { backend.wait_event(stream, EventHandle::new(event)) })
        })
    }
}

impl Event {
    /// Its `hipEvent_t` or `cudaEvent_t`, to wait for or query while this event lives.
    pub fn native(&self) -> *mut c_void {
        self.marker.handle.get()
    }
}
