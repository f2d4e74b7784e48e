//! Streams, captures and graphs that a C caller owns.
//!
//! C names a stream only by the vendor's handle, and may create, capture and destroy it through the
//! vendor's API. So this keeps a lease for each handle that has been seen, and a [`Capture`] for each
//! capture id, and asks the driver at each call whether the stream is being captured.

use super::host_waits::{Condition, OpenCapture};
use super::progress::{Effects, StreamLease, StreamOrigin};
use super::reclaim::Retired;
use super::{Capture, Captured, Device, Operation, StreamRef};
use crate::contract::{Block, GraphHandle, Placement, RELAXED_CAPTURE, StreamHandle};
use crate::{Result, process};
use std::collections::HashMap;
use std::sync::Arc;
use std::{fmt, mem};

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
}

fn lease_key(stream: StreamHandle) -> (StreamHandle, usize) {
    (stream, if stream.is_per_thread() { process::thread_token() } else { 0 })
}

/// A C caller's graph, with all that it owns.
pub struct ForeignGraph {
    handle: GraphHandle,
    captured: Box<Captured>,
}

impl fmt::Debug for ForeignGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.handle.fmt(f)
    }
}

impl Device {
    /// Whether a capture or a graph owns the block at `address`.
    pub fn is_captured(&self, address: usize) -> bool {
        self.foreign.lock().owners.contains_key(&address)
    }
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
                let mut foreign = self.device.foreign.lock();
                let capture = foreign.captures.entry(id).or_insert_with(|| Capture::new().into());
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
        self.release_after_wait()
    }

    /// Allocates `bytes`, which is from 1 to `isize::MAX`, for work after the end of `stream`.
    pub fn allocate_async(self, stream: &StreamRef, bytes: usize) -> Result<Block> {
        let block = self.allocate_on(stream, bytes)?;
        if let StreamRef::Captured(capture, _) = stream {
            self.device.foreign.lock().owners.insert(block.address, capture.clone());
        }
        Ok(block)
    }

    /// Frees a plain or pooled block at the end of `stream`. A graph's block stays with the graph.
    ///
    /// # Safety
    /// Every use of the block is ordered before the end of `stream`.
    pub unsafe fn free_async(self, stream: &StreamRef, block: Block) -> Result<()> {
        let owner = self.device.foreign.lock().owners.get(&block.address).cloned();
        let is_pooled = block.placement == Placement::Pooled;
        match (stream, owner) {
            (StreamRef::Captured(capture, _), Some(owner)) if Arc::ptr_eq(capture, &owner) => {
                self.free_after(stream, block)
            }
            (StreamRef::Captured(..), _) | (_, Some(_)) => Ok(()),
            (StreamRef::Live(lease), None) if is_pooled && self.description().pool_orders_frees => {
                // SAFETY: this pool orders the free after the stream's work, which covers every use.
                unsafe { self.free(block.address, lease.stream) }
            }
            (StreamRef::Live(_), None) => self.free_after(stream, block),
        }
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

    /// Begins a capture on a caller's stream.
    ///
    /// # Safety
    /// `stream` is valid.
    pub unsafe fn begin_capture(self, stream: StreamHandle) -> Result<()> {
        let open = self.relaxed(|| self.open_capture())?;
        // SAFETY: the caller guarantees that the stream is valid.
        self.call(|backend| unsafe { backend.begin_capture(stream) })?;
        let _ended = self.device.foreign.lock().open.insert(stream, open);
        Ok(())
    }

    /// Ends the capture that began on `stream`.
    ///
    /// # Safety
    /// `stream` is valid.
    pub unsafe fn end_capture(self, stream: StreamHandle) -> Result<ForeignGraph> {
        let device = self.device;
        // SAFETY: the caller guarantees that the stream is valid.
        let (id, handle, remaining) = unsafe {
            let id = self.capture_id(stream).unwrap_or(None);
            let handle = self.call(|backend| backend.end_capture(stream));
            (id, handle, self.capture_id(stream).unwrap_or(None))
        };
        // A call on the wrong stream fails and leaves the capture open.
        let ended = id.filter(|_| handle.is_ok() || remaining.is_none());
        let mut foreign = device.foreign.lock();
        let _open = remaining.is_none().then(|| foreign.open.remove(&stream));
        let capture = ended.and_then(|id| foreign.captures.remove(&id));
        drop(foreign);
        let captured = Box::new(capture.map(|capture| capture.end()).unwrap_or_default());
        match handle {
            Ok(handle) => Ok(ForeignGraph { handle, captured }),
            Err(error) => {
                // The caller may still hold, and later free, what it allocated in the capture.
                self.disown(&captured.blocks);
                for block in captured.blocks.into_iter().filter(|b| !device.is_live(b.address)) {
                    device.defer(Retired::Block(block), Vec::new());
                }
                Err(error)
            }
        }
    }

    fn disown(self, blocks: &[Block]) {
        let mut foreign = self.device.foreign.lock();
        blocks.iter().for_each(|block| _ = foreign.owners.remove(&block.address));
    }
}

impl ForeignGraph {
    /// Enqueues the graph.
    ///
    /// # Safety
    /// `stream` is null or valid, the memory that the graph's work uses is valid, and no other
    /// launch of this graph overlaps this one.
    pub unsafe fn launch(&self, operation: Operation, stream: StreamHandle) -> Result<()> {
        // SAFETY: the graph is valid while `self` lives, and the caller guarantees the rest.
        let launch = || operation.call(|b| unsafe { b.launch_graph(self.handle, stream) });
        let (waits, calls_host) =
            (self.captured.waits_for_host, !self.captured.closures.is_empty());
        if !waits && !calls_host {
            return launch();
        }
        let conditions = [Condition::Unknown];
        let conditions = if waits { &conditions[..] } else { &[] };
        let effects = Effects { conditions, calls_host, ..Effects::COMMAND };
        // SAFETY: the caller guarantees that the stream is null or valid.
        unsafe {
            operation.with_stream(stream, |stream| match stream {
                StreamRef::Live(lease) => operation.enqueue_counted(lease, effects, launch),
                _ if waits => operation.enqueue_host_wait(stream, launch),
                _ => launch(),
            })
        }
    }

    /// Gives up the graph and all that it owns.
    ///
    /// # Safety
    /// All of its launches have finished.
    pub unsafe fn destroy(self, operation: Operation) -> Result<()> {
        let device = operation.device;
        operation.disown(&self.captured.blocks);
        self.captured.blocks.iter().for_each(|block| _ = device.mark_cached(block.address));
        device.defer(Retired::Graph(self.handle, self.captured), Vec::new());
        operation.relaxed(|| operation.release_after_wait())
    }
}

impl Operation {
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
