//! The vendors' own handles, in and out.

use crate::contract::{EventHandle, Grant, StreamHandle};
use crate::memory::Region;
use crate::operands::{Operands, Places};
use crate::raw::host_waits::Condition;
use crate::raw::progress::{Effects, StreamOrigin};
use crate::tracking::{Backing, Loan, Use, Work};
use crate::{Buffer, Device, Event, MemoryKind, Result, Stream};
use bytemuck::Pod;
use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    /// What this thread is lending, on devices that check accesses.
    static LENT: RefCell<Vec<Grant>> = const { RefCell::new(Vec::new()) };
}

/// The memory that a launch inside [`Stream::lend`] may reach through raw pointers.
pub(crate) fn lent_grants() -> Vec<Grant> {
    LENT.try_with(|lent| lent.borrow().clone()).unwrap_or_default()
}

/// Runs `body`, which does not unwind, with `uses` among the [`lent_grants`].
fn with_lent_grants<R>(uses: &[Use], body: impl FnOnce() -> R) -> R {
    let outer = lent_grants();
    let _ = LENT.try_with(|lent| lent.borrow_mut().extend(Use::grants(uses)));
    let result = body();
    let _ = LENT.try_with(|lent| lent.replace(outer));
    result
}

impl Device {
    /// Wraps a `hipStream_t` or `cudaStream_t` of this device. Null is the vendor's null stream.
    ///
    /// Each operation on it also records an event, so it costs a little more than one of ours.
    ///
    /// # Errors
    /// Only the [errors that any call can return](crate::Error#errors-of-any-call).
    ///
    /// # Safety
    /// The stream stays valid, and out of any capture, until the last clone is dropped.
    pub unsafe fn adopt_stream(&self, native: *mut c_void) -> Result<Stream> {
        let operation = self.core.raw.begin("adopt_stream")?;
        let lease =
            operation.lease_stream(StreamOrigin::Foreign, Some(StreamHandle::new(native)))?;
        Ok(Stream::live(self.core, lease))
    }

    /// Wraps device memory that something else allocated, and will free.
    ///
    /// # Errors
    /// Only the [errors that any call can return](crate::Error#errors-of-any-call).
    ///
    /// # Safety
    /// `pointer` is aligned and valid on this device for `len` elements. Until the buffer and every
    /// graph that uses it are dropped and their work has finished, the memory stays valid and
    /// nothing else uses it except through [`Stream::lend`].
    pub unsafe fn adopt_buffer<T: Pod>(&self, pointer: *mut T, len: usize) -> Result<Buffer<T>> {
        self.core.raw.begin("adopt_buffer")?;
        let resource = self.core.track(MemoryKind::Device, Backing::None, None);
        Ok(Buffer::new(resource, Region { address: pointer as usize, host: None, len }))
    }
}

impl Stream {
    /// Its `hipStream_t` or `cudaStream_t`, which is valid while this stream lives.
    pub fn native(&self) -> *mut c_void {
        self.handle().get()
    }

    /// Lends `buffers` to foreign code, such as BLAS, MPI or a kernel that nvcc built.
    ///
    /// `buffers` is a buffer, a view, or a tuple of those. `body` gets the [native](Self::native)
    /// stream and a device pointer for each. What it enqueues is ordered like a kernel that writes
    /// the mutable ones and reads the others. To use them from the host, as GPU-aware MPI does, it
    /// first calls [`synchronize`](Self::synchronize).
    ///
    /// Until `body` returns, conflicting work on the buffers is refused, for example through a table.
    /// Only `body` itself may enqueue such work, and only on this stream.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let stream = device.stream()?;
    /// let mut x = stream.upload(&[1.0, 2.0])?;
    /// // SAFETY: the two elements are only used by work that is enqueued on the lent stream.
    /// unsafe {
    ///     stream.lend(&mut x, |native, pointer| {
    ///         // This stands for a call of another library.
    ///         device.adopt_stream(native)?.scale(&mut device.adopt_buffer(pointer, 2)?, 3.0)
    ///     })??;
    /// }
    /// assert_eq!(stream.download(&x)?, [3.0, 6.0]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` for a buffer of another device, and `InvalidState` if one is guarded or lent.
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
        // `body` may block, so it runs under no lock. The loan keeps other work away instead.
        let (timeline, loan) = (self.0.timeline, Loan::new(self.0.timeline, &uses));
        let work = Work { loan: Some(loan), ..Work::new(&uses, Effects::default()) };
        let run = || panic::catch_unwind(AssertUnwindSafe(|| body(self.native(), pointers)));
        self.check_may_enqueue(operation)?;
        let outcome = self.submit(operation, work, |_| Ok(())).map(|()| {
            if self.core().raw.checks_accesses() { with_lent_grants(&uses, run) } else { run() }
        });
        // A submission that fails may still have begun the loan.
        let ended = operation.check_caller().and_then(|()| match &self.0.recording {
            Some(recording) => recording.end_loan(operation, timeline, loan, &uses),
            None => self.core().end_loan(operation, timeline, loan, &uses),
        });
        let value = outcome?.unwrap_or_else(|payload| panic::resume_unwind(payload));
        ended.map(|()| value)
    }

    /// Holds this stream's later work until a `hipEvent_t` or `cudaEvent_t` is reached.
    ///
    /// # Errors
    /// `InvalidState` in a recording.
    ///
    /// # Safety
    /// `event` is a valid event of this platform.
    pub unsafe fn wait_native(&self, event: *mut c_void) -> Result<()> {
        let operation = self.begin_live("wait_native", "an outside event")?;
        // For all we know, the event is reached only after this thread has done something.
        let effects = Effects { conditions: &[Condition::Unknown], ..Effects::default() };
        self.submit(operation, Work::new(&[], effects), |turn| {
            let (stream, event) = (turn.stream(), EventHandle::new(event));
            // SAFETY: the caller guarantees the event, and the turn keeps the stream valid.
            operation.call(|backend| unsafe { backend.wait_event(stream, event) })
        })
    }
}

impl Event {
    /// Its `hipEvent_t` or `cudaEvent_t`, to wait for or query while this event lives.
    pub fn native(&self) -> *mut c_void {
        self.marker.event.get()
    }
}
