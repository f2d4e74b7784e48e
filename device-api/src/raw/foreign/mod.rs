//! Streams, captures and graphs that a C caller owns.
//!
//! C names a stream only by the vendor's handle, and may create, capture and destroy it through the
//! vendor's API. So this keeps a lease for each handle that has been seen, and a [`Capture`] for each
//! capture id, and asks the driver at each call whether the stream is being captured.

mod graphs;
mod memory;
mod tables;

pub use graphs::ForeignGraph;

use super::host_waits::{self, Condition, OpenCapture};
use super::progress::{Effects, StreamLease, StreamOrigin};
use super::{Capture, Operation, Order, StreamRef};
use crate::contract::{RELAXED_CAPTURE, StreamHandle};
use crate::{Result, process};
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

/// We never learn of a stream that is destroyed through the vendor's API. So above this many leases,
/// all are dropped, and the streams that are still in use get new ones.
const MAX_LEASES: usize = 256;

#[derive(Default)]
pub(super) struct Foreign {
    /// By stream, and for the per-thread stream also by thread.
    leases: HashMap<(StreamHandle, usize), Arc<StreamLease>>,
    /// By the driver's id. One that is ended through the vendor's API stays for good, since its
    /// graph may live that long.
    captures: HashMap<u64, Arc<Capture>>,
    /// The captures that began through us and are not known to have ended, by their first stream.
    open: HashMap<StreamHandle, OpenCapture>,
    /// For each block that the caller allocated in a capture, by address, the owning capture.
    owners: HashMap<usize, Arc<Capture>>,
    /// The tables that we have built for the caller, by the address of their pointers.
    tables: HashMap<usize, Arc<tables::ForeignTable>>,
}

fn lease_key(stream: StreamHandle) -> (StreamHandle, usize) {
    (stream, if stream.is_per_thread() { process::thread_token() } else { 0 })
}

impl Operation {
    /// Runs `body` so that it may allocate, load and poll, even if a strict capture is open.
    pub fn relaxed<T>(self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let mode = self.call(|backend| backend.swap_capture_mode(RELAXED_CAPTURE))?;
        let result = body();
        self.call(|backend| backend.swap_capture_mode(mode)).and(result)
    }

    /// The id of the capture that `stream` is in.
    ///
    /// # Safety
    /// `stream` is null or valid.
    pub unsafe fn capture_id(self, stream: StreamHandle) -> Result<Option<u64>> {
        if stream.get::<()>().is_null() {
            return Ok(None);
        }
        // SAFETY: the caller guarantees that the stream is valid.
        self.call(|backend| unsafe { backend.capture_id(stream) })
    }

    /// Runs `body`, in relaxed mode, with the lease or the capture of a caller's stream.
    ///
    /// # Safety
    /// `stream` is null or valid, and neither begins nor ends a capture, until this returns. `body`
    /// does not keep its argument.
    pub unsafe fn with_stream<T>(
        self,
        stream: StreamHandle,
        body: impl FnOnce(&StreamRef) -> Result<T>,
    ) -> Result<T> {
        // SAFETY: the caller guarantees that the stream is null or valid.
        let id = unsafe { self.capture_id(stream) }?;
        self.relaxed(|| match id {
            Some(id) => {
                // The capture may have begun through the vendor's API, where nobody counted it.
                let _open = OpenCapture::begin();
                let mut foreign = self.device.foreign.lock();
                let new = || Capture::new(self, Order::Streams, stream).into();
                let capture = foreign.captures.entry(id).or_insert_with(new);
                let stream = StreamRef::Captured(capture.clone(), stream);
                drop(foreign);
                body(&stream)
            }
            None => body(&StreamRef::Live(self.lease_of(stream)?)),
        })
    }

    /// The lease of a stream that is not being captured. What this removes from the maps is dropped
    /// after the lock, since those drops take other locks.
    fn lease_of(self, stream: StreamHandle) -> Result<Arc<StreamLease>> {
        let mut foreign = self.device.foreign.lock();
        let _ended = foreign.open.remove(&stream);
        let known = foreign.leases.get(&lease_key(stream)).cloned();
        drop(foreign);
        if let Some(lease) = known {
            return Ok(lease);
        }
        let new = Arc::new(self.lease_stream(StreamOrigin::Foreign, Some(stream))?);
        let mut foreign = self.device.foreign.lock();
        let _old = (foreign.leases.len() >= MAX_LEASES).then(|| mem::take(&mut foreign.leases));
        let lease = foreign.leases.entry(lease_key(stream)).or_insert_with(|| new.clone()).clone();
        drop(foreign);
        Ok(lease)
    }

    /// Destroys a caller's stream. The memory of its work is freed once that work has finished.
    ///
    /// # Safety
    /// `stream` is valid, and is not used again.
    pub unsafe fn destroy_stream(self, stream: StreamHandle) -> Result<()> {
        let mut foreign = self.device.foreign.lock();
        let _removed = (foreign.leases.remove(&lease_key(stream)), foreign.open.remove(&stream));
        drop(foreign);
        // SAFETY: the caller gives the stream up, and no marker of ours reads a foreign stream.
        self.call(|backend| unsafe { backend.destroy_stream(stream) })
    }

    /// Waits for all work on the device, whoever enqueued it, and gives back freed memory.
    pub fn synchronize_device(self) -> Result<()> {
        self.call(|backend| backend.synchronize())?;
        // The driver allows that wait only outside captures, so any that seem open have ended.
        let ended = mem::take(&mut self.device.foreign.lock().open);
        drop(ended);
        self.release_after_wait().and(self.check_collectives())
    }

    /// Runs `enqueue` as one operation of a live stream, with a marker after it.
    fn enqueue_counted(
        self,
        lease: &StreamLease,
        effects: Effects,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        lease.timeline.enqueue(self, effects, |turn| {
            turn.issue();
            enqueue()
        })
    }

    /// Runs `enqueue`, which gives `stream` this many launches or copies.
    ///
    /// They are counted only where a full queue would block other threads, and only while some
    /// stream may be waiting for the host, since counting costs an event.
    ///
    /// # Safety
    /// `stream` is null or valid.
    pub unsafe fn enqueue_commands(
        self,
        stream: StreamHandle,
        commands: usize,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.description().queue_depth.is_none() || !host_waits::are_any_entered() {
            return enqueue();
        }
        let effects = Effects { commands: commands as u64, ..Effects::default() };
        // SAFETY: the caller guarantees that the stream is null or valid.
        unsafe {
            self.with_stream(stream, |stream| match stream {
                StreamRef::Live(lease) => self.enqueue_counted(lease, effects, enqueue),
                StreamRef::Captured(..) => enqueue(),
            })
        }
    }

    /// Runs `enqueue`, which makes `stream` wait for the host, and enters that wait in the account.
    pub fn enqueue_host_wait(
        self,
        stream: &StreamRef,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let effects = Effects { conditions: &[Condition::Unknown], ..Effects::COMMAND };
        match stream {
            StreamRef::Live(lease) => self.enqueue_counted(lease, effects, enqueue),
            StreamRef::Captured(capture, _) => enqueue().map(|()| capture.note_host_wait()),
        }
    }

    /// Enqueues a collective of a C caller's, who orders those of one communicator.
    pub fn enqueue_collective(
        self,
        stream: &StreamRef,
        collective: super::Collective,
    ) -> Result<()> {
        let super::Collective { health, commands, host_function, enqueue } = collective;
        let task = host_function.map(|function| super::HostTask::new(self, stream, function));
        let (mut task, conditions) = (task.transpose()?, &[Condition::Ranks(health.clone())]);
        let effects = Effects { commands, conditions, calls_host: task.is_some() };
        // SAFETY: a `StreamRef` is valid for the duration of the call that it was made for. The
        // caller of a graph keeps its launches from overlapping.
        let mut call =
            || task.iter_mut().try_for_each(|task| unsafe { task.enqueue(self, stream.handle()) });
        let all = || enqueue(stream.handle(), &mut call);
        match stream {
            StreamRef::Live(lease) => self.enqueue_counted(lease, effects, all),
            StreamRef::Captured(capture, _) => all().map(|()| capture.note_host_wait()),
        }
    }

    /// Enqueues `call`, a host function of a C caller's. A capture keeps it for its graph.
    pub fn enqueue_host_function(
        self,
        stream: &StreamRef,
        call: impl FnMut() + Send + 'static,
    ) -> Result<()> {
        let mut task = super::HostTask::new(self, stream, call)?;
        // SAFETY: a `StreamRef` is valid for the duration of the call that it was made for. The
        // caller of a graph keeps its launches from overlapping.
        let mut enqueue = || unsafe { task.enqueue(self, stream.handle()) };
        match stream {
            StreamRef::Live(lease) => {
                let effects = Effects { calls_host: true, ..Effects::default() };
                self.enqueue_counted(lease, effects, enqueue)
            }
            StreamRef::Captured(..) => enqueue(),
        }
    }
}
