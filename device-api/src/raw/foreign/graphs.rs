//! Captures on a C caller's streams, and the graphs that they give.

use crate::Result;
use crate::contract::{Block, GraphHandle, StreamHandle};
use crate::raw::host_waits::Condition;
use crate::raw::progress::Effects;
use crate::raw::reclaim::Retired;
use crate::raw::{Captured, Operation, StreamRef};
use std::fmt;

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

impl Operation {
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
            let handle = self.finish_capture(stream);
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
        let launch = || unsafe { operation.launch_graph(self.handle, stream) };
        let (waits, calls_host) =
            (self.captured.waits_for_host, !self.captured.closures.is_empty());
        if !waits && !calls_host {
            // SAFETY: the caller guarantees that the stream is null or valid.
            return unsafe { operation.enqueue_commands(stream, 1, launch) };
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
    /// All of its launches have finished, and it is not launched again.
    pub unsafe fn destroy(mut self, operation: Operation) -> Result<()> {
        // The caller may free what the closures use as soon as this returns. The graph's handle may
        // be destroyed later, but it calls them only when it is launched.
        self.captured.closures.clear();
        let device = operation.device;
        operation.disown(&self.captured.blocks);
        self.captured.blocks.iter().for_each(|block| _ = device.mark_cached(block.address));
        device.defer(Retired::Graph(self.handle, self.captured), Vec::new());
        operation.relaxed(|| operation.release_after_wait())
    }
}
