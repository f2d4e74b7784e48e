//! Work that is recorded once and replayed many times.

use crate::contract::GraphHandle;
use crate::process::Role;
use crate::raw::Operation;
use crate::tracking::{Access, Gate, Recording, Remains, Resource, Use, Work};
use crate::{Device, MemoryKind, Result, Stream};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

/// Recorded work, which [`Stream::replay`] enqueues for the price of one launch.
///
/// A graph owns the buffers, modules and closures that it uses. Their other handles may be used or
/// dropped freely. Clones are the same graph.
#[derive(Clone)]
pub struct Graph(Arc<Inner>);

struct Inner {
    handle: GraphHandle,
    reads: Vec<Arc<Resource>>,
    /// The graph itself is the first, so its replays never overlap.
    writes: Vec<Arc<Resource>>,
    gates: Vec<Gate>,
    calls_host: bool,
}

impl Device {
    /// Records what `body` enqueues on the stream that it is given, and on that stream's forks.
    ///
    /// Nothing runs until the graph is replayed. Scalar arguments are fixed now, so a value that
    /// changes between replays belongs in a buffer. Allocations and loads happen once, at once.
    ///
    /// `body` cannot wait for the device, copy to or from a slice, use a stream or an event from
    /// outside, replay or record again. If it fails or panics, the recording is discarded and the
    /// device still works.
    pub fn record(&self, body: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        let operation = self.core.raw.begin("record")?;
        if Role::current() == Role::Recorder {
            return Err(operation.refused("recordings cannot be nested"));
        }
        self.core.tidy(operation)?;
        let (recording, handle) = Recording::begin(self.core, operation)?;
        let stream = Stream::new(self.core, Recording::ORIGIN, handle, Some(recording.clone()));
        let outcome =
            panic::catch_unwind(AssertUnwindSafe(|| Role::Recorder.play(|| body(&stream))));
        let graph = self.finish(operation, &recording);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)).and(graph)
    }

    fn finish(&self, operation: Operation, recording: &Recording) -> Result<Graph> {
        crate::raw::check_caller().map_err(|failure| operation.error(failure))?;
        let (handle, contents) = recording.finish(operation)?;
        let calls_host = !contents.tasks.is_empty();
        let itself = self.core.track(MemoryKind::Device, Remains::Graph(handle, contents.tasks));
        let (mut reads, mut writes) = (Vec::new(), vec![itself]);
        for (resource, access) in contents.resources {
            if access == Access::Read { &mut reads } else { &mut writes }.push(resource);
        }
        Ok(Graph(Arc::new(Inner { handle, reads, writes, gates: contents.gates, calls_host })))
    }
}

impl Stream {
    /// Enqueues a graph's work. It is ordered like one kernel that uses all of the graph's buffers.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let operation = self.begin_live("replay", "a replay")?;
        let Inner { handle, reads, writes, gates, calls_host } = &*graph.0;
        let uses = [
            Use { resources: reads, access: Access::Read },
            Use { resources: writes, access: Access::Write },
        ];
        let work = Work { uses: &uses, gates, calls_host: *calls_host, graph: Some(&writes[0]) };
        self.submit(operation, work, |_, stream| {
            // SAFETY: the graph and all that it uses are stamped with this replay.
            operation.call(|backend| unsafe { backend.launch_graph(*handle, stream) })
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inner { reads, writes, .. } = &*self.0;
        f.debug_struct("Graph")
            .field("reads", &reads.len())
            .field("writes", &(writes.len() - 1))
            .finish()
    }
}
