//! Captures on a C caller's streams, and the graphs that they give.

use crate::contract::{Block, GraphHandle, StreamHandle};
use crate::raw::host_waits::Condition;
use crate::raw::progress::Effects;
use crate::raw::reclaim::Retired;
use crate::raw::schedule::Outline;
use crate::raw::{Capture, Captured, Operation, Order, StreamRef};
use crate::{Error, Result};
use std::fmt;
use std::sync::Arc;

/// A C caller's graph, with all that it owns.
pub struct ForeignGraph {
    handle: GraphHandle,
    captured: Box<Captured>,
    outline: Outline,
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
    pub unsafe fn begin_capture(self, stream: StreamHandle, order: Order) -> Result<()> {
        let open = self.relaxed(|| self.open_capture())?;
        // SAFETY: the caller guarantees that the stream is valid.
        self.call(|backend| unsafe { backend.begin_capture(stream) })?;
        let _ended = self.device.foreign.lock().open.insert(stream, open);
        // SAFETY: as above.
        if let Some(id) = unsafe { self.capture_id(stream) }?.filter(|_| order == Order::Scheduled)
        {
            let capture = Arc::new(Capture::new(self, order, stream));
            self.device.foreign.lock().captures.insert(id, capture);
        }
        Ok(())
    }

    /// The scheduled capture that began on `stream`, if one is open.
    ///
    /// # Safety
    /// `stream` is null or valid.
    pub unsafe fn scheduled_capture(self, stream: StreamHandle) -> Result<Option<Arc<Capture>>> {
        // SAFETY: the caller guarantees that the stream is null or valid.
        let (id, foreign) = (unsafe { self.capture_id(stream) }?, self.device.foreign.lock());
        let fits = |own: &&Arc<Capture>| own.order == Order::Scheduled && own.first == stream;
        Ok(id.and_then(|id| foreign.captures.get(&id)).filter(fits).cloned())
    }

    /// Ends the capture that began on `stream`.
    ///
    /// # Safety
    /// `stream` is valid.
    pub unsafe fn end_capture(self, stream: StreamHandle) -> Result<ForeignGraph> {
        let device = self.device;
        // SAFETY: the caller guarantees that the stream is valid.
        let (id, outline, handle, remaining) = unsafe {
            let id = self.capture_id(stream).unwrap_or(None);
            let outline = self.scheduled_capture(stream).and_then(|capture| match capture {
                Some(capture) => capture.arrange(self, stream),
                None => Ok(Outline::unknown()),
            });
            let handle = self.finish_capture(stream);
            (id, outline, handle, self.capture_id(stream).unwrap_or(None))
        };
        // A call on the wrong stream fails and leaves the capture open.
        let ended = id.filter(|_| handle.is_ok() || remaining.is_none());
        let mut foreign = device.foreign.lock();
        let _open = remaining.is_none().then(|| foreign.open.remove(&stream));
        let capture = ended.and_then(|id| foreign.captures.remove(&id));
        drop(foreign);
        let captured = Box::new(capture.map(|capture| capture.end()).unwrap_or_default());
        match (handle, outline) {
            (Ok(handle), Ok(outline)) => Ok(ForeignGraph { handle, captured, outline }),
            (Ok(handle), Err(error)) => self.discard(Some(handle), *captured, error),
            (Err(error), _) => self.discard(None, *captured, error),
        }
    }

    fn discard<T>(
        self,
        handle: Option<GraphHandle>,
        captured: Captured,
        error: Error,
    ) -> Result<T> {
        let device = self.device;
        handle.inspect(|&handle| device.defer(Retired::Graph(handle, Box::default()), Vec::new()));
        // The caller may still hold, and later free, what it allocated in the capture.
        self.disown(&captured.blocks);
        for block in captured.blocks.into_iter().filter(|b| !device.is_live(b.address)) {
            device.defer(Retired::Block(block), Vec::new());
        }
        Err(error)
    }

    fn disown(self, blocks: &[Block]) {
        let mut foreign = self.device.foreign.lock();
        blocks.iter().for_each(|block| _ = foreign.owners.remove(&block.address));
    }
}

impl ForeignGraph {
    /// Enqueues the graph, or adds it to the capture that `stream` is in.
    ///
    /// # Safety
    /// `stream` is null or valid, the memory that the graph's work uses is valid, and no other
    /// launch of this graph overlaps this one. The graph outlives the launches of any that has it.
    pub unsafe fn launch(&self, operation: Operation, stream: StreamHandle) -> Result<()> {
        // SAFETY: the graph is valid while `self` lives, and the caller guarantees the rest.
        let launch = || unsafe { operation.launch_graph(self.handle, stream) };
        let Captured { waits_for_host: waits, calls_host, .. } = *self.captured;
        // SAFETY: the caller guarantees that the stream is null or valid.
        if !waits && !calls_host && unsafe { operation.capture_id(stream) }?.is_none() {
            // SAFETY: as above.
            return unsafe { operation.enqueue_commands(stream, 1, launch) };
        }
        // The graph may hold collectives, which must not run again once they have failed.
        operation.check_collectives()?;
        let conditions = [Condition::Unknown];
        let conditions = if waits { &conditions[..] } else { &[] };
        let effects = Effects { conditions, calls_host, ..Effects::COMMAND };
        // SAFETY: the caller guarantees that the stream is null or valid.
        unsafe {
            operation.with_stream(stream, |stream| match stream {
                StreamRef::Live(lease) => operation.enqueue_counted(lease, effects, launch),
                StreamRef::Captured(capture, stream) => self.nest(operation, capture, *stream),
            })
        }
    }

    /// # Safety
    /// `stream` is in `capture`, whose graph this one outlives.
    unsafe fn nest(
        &self,
        operation: Operation,
        capture: &Capture,
        stream: StreamHandle,
    ) -> Result<()> {
        // SAFETY: the graph is valid while `self` lives, and the caller guarantees the stream.
        operation.call(|backend| unsafe { backend.nest_graph(self.handle, stream) })?;
        // Two launches of one graph share its scratch, so they keep their order.
        let mut footprint = self.outline.footprint.clone();
        footprint.add_object(&*self.captured, true);
        capture.with_script(|script| script.add_hidden(&footprint));
        if self.captured.waits_for_host {
            capture.note_host_wait();
        }
        if self.captured.calls_host {
            capture.note_host_call();
        }
        Ok(())
    }

    /// Its tasks and their edges in Graphviz's language.
    pub fn to_dot(&self) -> String {
        self.outline.to_dot()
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
