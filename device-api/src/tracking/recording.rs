//! A capture in progress. It orders its own streams, and never touches the live stamps.

use super::timeline::Timeline;
use super::tracker::History;
use super::{Access, Core, Gate, Remains, Resource, StreamOrigin, Tracker, Use, Work};
use crate::Result;
use crate::contract::{GraphHandle, StreamHandle};
use crate::host_functions::RecordedTask;
use crate::raw::Operation;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;

/// What a recording's work uses, all of which its graph will own.
#[derive(Default)]
pub(crate) struct Contents {
    /// By their slots in the recording's tracker.
    pub resources: Vec<(Arc<Resource>, Access)>,
    pub gates: Vec<Gate>,
    pub tasks: Vec<RecordedTask>,
}

#[derive(Default)]
struct Open {
    tracker: Tracker,
    /// From a resource's live slot to its slot here.
    slots: HashMap<usize, usize>,
    contents: Contents,
}

pub(crate) struct Recording {
    core: &'static Core,
    open: Mutex<Option<Open>>,
}

impl Recording {
    /// The timeline of the stream that the capture begins and ends on.
    pub const ORIGIN: usize = 0;

    /// Begins a capture, which `finish` has to end.
    pub fn begin(core: &'static Core, operation: Operation) -> Result<(Arc<Self>, StreamHandle)> {
        let stream = capture_stream(core, operation)?;
        core.lock_between_releases().open_recordings += 1;
        // SAFETY: the stream is idle and ours alone.
        if let Err(error) = operation.call(|backend| unsafe { backend.begin_capture(stream) }) {
            core.lock().open_recordings -= 1;
            core.bury(None, Remains::Stream(stream));
            return Err(error);
        }
        let mut open = Open::default();
        open.tracker.timelines.push(Timeline::new(stream, StreamOrigin::Capture, 0));
        Ok((Arc::new(Self { core, open: Mutex::new(Some(open)) }), stream))
    }

    fn with_open<R>(
        &self,
        operation: Operation,
        body: impl FnOnce(&mut Open) -> Result<R>,
    ) -> Result<R> {
        match &mut *self.open.lock() {
            Some(open) => body(open),
            None => Err(operation.refused("this stream belongs to a recording that has ended")),
        }
    }

    /// Adds a stream that continues from the end of `parent`.
    pub fn fork(&self, operation: Operation, parent: usize) -> Result<(usize, StreamHandle)> {
        self.with_open(operation, |Open { tracker, .. }| {
            let stamp = tracker.issue(parent, std::iter::empty());
            let marker = tracker.timelines[parent].mark(self.core, operation, false)?;
            let stream = capture_stream(self.core, operation)?;
            let mut line = Timeline::new(stream, StreamOrigin::Capture, 0);
            line.wait(operation, &marker, stamp)
                .inspect_err(|_| self.core.bury(None, Remains::Stream(stream)))?;
            tracker.timelines.push(line);
            Ok((tracker.timelines.len() - 1, stream))
        })
    }

    /// Orders `work` among the recording's streams, notes what it uses, and has `enqueue` issue it.
    pub fn submit<R>(
        &self,
        operation: Operation,
        timeline: usize,
        work: Work,
        enqueue: impl FnOnce(&mut Tracker, StreamHandle) -> Result<R>,
    ) -> Result<R> {
        Use::each(work.uses).try_for_each(|(one, _)| one.check_device(operation, self.core))?;
        self.with_open(operation, |Open { tracker, slots, contents }| {
            let mut uses = Vec::new();
            for (resource, access) in Use::each(work.uses) {
                let slot = *slots.entry(resource.slot).or_insert_with(|| {
                    contents.resources.push((resource.clone(), access));
                    tracker.add_slot(History::default())
                });
                contents.resources[slot].1 = contents.resources[slot].1.max(access);
                uses.push((slot, access));
            }
            contents.gates.extend_from_slice(work.gates);
            tracker.order(self.core, operation, timeline, uses.iter().copied())?;
            tracker.issue(timeline, uses.into_iter());
            let stream = tracker.timelines[timeline].stream;
            enqueue(tracker, stream)
        })
    }

    /// Keeps a host function for the graph, or hands it back if the recording has ended.
    pub fn keep(&self, task: RecordedTask) -> Result<(), RecordedTask> {
        let Some(open) = &mut *self.open.lock() else { return Err(task) };
        open.contents.tasks.push(task);
        Ok(())
    }

    /// Joins every fork and ends the capture. Only the first call does anything.
    pub fn finish(&self, operation: Operation) -> Result<(GraphHandle, Contents)> {
        let open = self.open.lock().take();
        let Open { mut tracker, contents, .. } =
            open.ok_or_else(|| operation.refused("the recording has ended"))?;
        let mut joined = Ok(());
        for fork in 1..tracker.timelines.len() {
            let end = tracker.issue(fork, std::iter::empty());
            joined = joined.and(tracker.wait(self.core, operation, Self::ORIGIN, end));
        }
        let origin = tracker.timelines[Self::ORIGIN].stream;
        // SAFETY: the capture began on this stream.
        let graph = operation.call(|backend| unsafe { backend.end_capture(origin) });
        if let (Err(_), Ok(graph)) = (&joined, &graph) {
            self.core.bury(None, Remains::Graph(*graph, Vec::new()));
        }
        let graph = joined.and(graph);

        let mut state = self.core.lock();
        state.open_recordings -= 1;
        for Timeline { stream, .. } in &tracker.timelines {
            match graph {
                Ok(_) => state.reclaimer.capture_streams.push(*stream),
                // Drivers differ on the state that a failed capture leaves its streams in.
                Err(_) => state.reclaimer.unneeded.push(Remains::Stream(*stream)),
            }
        }
        drop(state);
        Ok((graph?, contents))
    }
}

fn capture_stream(core: &Core, operation: Operation) -> Result<StreamHandle> {
    let spare = core.lock().reclaimer.capture_streams.pop();
    spare.map_or_else(|| operation.call(|backend| backend.create_stream(None)), Ok)
}
