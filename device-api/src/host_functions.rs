//! Closures that run on the host, in a stream's order.

use crate::contract::StreamHandle;
use crate::operands::{Operands, Places};
use crate::raw::progress::{Effects, Stamp};
use crate::raw::{HostCall, HostTask, Operation};
use crate::tracking::panics::{self, Calls};
use crate::tracking::{Use, Work};
use crate::{Result, Stream, unwind};
use std::slice;
use std::sync::Arc;

/// A user's closure. Its panics are noted for those who wait, since they must not reach the driver.
struct Contained<F> {
    /// It is only taken out to be dropped.
    function: Option<F>,
    calls: Arc<Calls>,
    /// The operation that called it last.
    stamp: Option<Stamp>,
    is_recorded: bool,
}

impl<F: FnMut()> Contained<F> {
    fn call(&mut self) {
        self.stamp = self.calls.next().or(self.stamp);
        let panic = self.function.as_mut().and_then(unwind::catch);
        if let Some((stamp, message)) = self.stamp.zip(panic) {
            panics::note(stamp, message);
        }
    }
}

impl<F> Drop for Contained<F> {
    fn drop(&mut self) {
        let Some(message) = unwind::catch(|| drop(self.function.take())) else { return };
        // A live stream drops the closure as part of its operation. Nobody waits for a graph's drop.
        match self.stamp.filter(|_| !self.is_recorded) {
            Some(stamp) => panics::note(stamp, message),
            None => log::warn!("a host function panicked when it was dropped: {message}"),
        }
    }
}

impl Stream {
    /// Enqueues a call of `function` on the host, with `buffers` as slices.
    ///
    /// `buffers` is a pinned, registered or unified buffer, a view of one, or a tuple of those. The
    /// call is ordered like a kernel that writes the mutable ones and reads the others. In a
    /// recording, it happens at each replay.
    ///
    /// `function` may set a [`Signal`](crate::Signal) and drop handles. Any other call of this
    /// library fails there. If it panics, the next wait for this stream returns an error, and so
    /// does the next read of each buffer that it was writing.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let (stream, mut x) = (device.stream()?, device.alloc_pinned::<u32>(2)?);
    /// stream.fill(&mut x, 3)?;
    /// stream.host_fn(&mut x, |x| x[0] += x[1])?;
    /// assert_eq!(*x.read()?, [6, 3]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` for device memory, or for a buffer of another device. `InvalidState` if a buffer
    /// is guarded or lent.
    pub fn host_fn<'a, B: Operands<'a>>(
        &self,
        buffers: B,
        mut function: impl for<'s> FnMut(<B::Places as Places>::Slices<'s>) + Send + 'static,
    ) -> Result<()> {
        let operation = self.begin("host_fn")?;
        let mut uses = Vec::new();
        let places = buffers.declare(&mut uses);
        if !Use::each(&uses).all(|(resource, _)| resource.is_host_visible()) {
            return Err(operation.invalid("a host function cannot reach device memory"));
        }
        // SAFETY: the buffers are the uses of this operation, so they stay allocated and no
        // conflicting work runs during the call. The slices do not conflict with each other, since
        // the caller could borrow them all at once.
        let call = move || function(unsafe { places.clone().slices() });
        self.call_host(operation, Work::new(&uses, Effects::default()), call)
    }

    /// Enqueues `function` as the operation that `work` describes.
    pub(crate) fn call_host(
        &self,
        operation: Operation,
        work: Work,
        function: impl FnMut() + Send + 'static,
    ) -> Result<()> {
        let work = Work { effects: Effects::default(), ..work };
        self.call_host_within(operation, work, function, |_, call| call())
    }

    /// The same for an operation that `enqueue` gives to the driver, with the call among other work.
    pub(crate) fn call_host_within(
        &self,
        operation: Operation,
        work: Work,
        function: impl FnMut() + Send + 'static,
        enqueue: impl FnOnce(StreamHandle, HostCall) -> Result<()>,
    ) -> Result<()> {
        let (calls, is_recorded) = (Arc::<Calls>::default(), self.0.recording.is_some());
        let mut contained =
            Contained { function: Some(function), calls: calls.clone(), stamp: None, is_recorded };
        // A task that is never enqueued is dropped on return, when no lock is held any more.
        let mut task = HostTask::new(operation, &self.0.raw, move || contained.call())?;
        let effects = Effects { calls_host: true, ..work.effects };
        let host_functions = slice::from_ref(&calls);
        self.submit(operation, Work { effects, host_functions, ..work }, |turn| {
            let expected = if is_recorded { &[] } else { host_functions };
            let (stream, stamp) = (turn.stream(), turn.timeline.latest());
            // SAFETY: this is the task's own stream. In a recording, `submit` has found the capture
            // open, and a graph's replays are ordered after each other.
            let mut call =
                || Calls::expect(expected, stamp, || unsafe { task.enqueue(operation, stream) });
            enqueue(stream, &mut call)
        })
    }
}
