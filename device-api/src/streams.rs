//! Queues of work.

use crate::contract::StreamHandle;
use crate::process::Role;
use crate::raw::Operation;
use crate::tracking::{Core, Recording, Remains, StreamOrigin, Tracker, Work};
use crate::{Buffer, Device, Result};
use parking_lot::Mutex;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A hint of whose kernels go first when several streams have work ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// The device's lowest.
    Low,
    /// The vendor's default, which on NVIDIA GPUs is the lowest.
    Normal,
    /// The device's highest.
    High,
}

/// A queue of work that runs in order, while the caller goes on.
///
/// Work on different streams may overlap. Where it uses the same buffer and one side writes, it is
/// put in the order of the calls, with no event of the caller's. Clones are the same stream.
#[derive(Clone)]
pub struct Stream(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub device: Device,
    pub handle: StreamHandle,
    /// In the recording's tracker if there is one, and otherwise in the device's.
    pub timeline: usize,
    pub recording: Option<Arc<Recording>>,
    /// The algorithms' working memory.
    pub scratch: OnceLock<Buffer<u8>>,
    /// Streams that stand for this one on other devices.
    pub proxies: Mutex<Vec<Stream>>,
}

impl Drop for Inner {
    fn drop(&mut self) {
        if self.recording.is_none() {
            self.device.core.bury(None, Remains::Timeline(self.timeline));
        }
    }
}

impl Device {
    /// Creates a stream.
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(Priority::Normal)
    }

    /// Creates a stream with a priority, which is a hint.
    pub fn stream_with_priority(&self, priority: Priority) -> Result<Stream> {
        let operation = self.core.raw.begin("stream")?;
        let origin = StreamOrigin::Own(priority);
        let mut state = self.core.lock();
        state.collect(self.core, operation)?;
        if let Some(timeline) = state.take_idle_timeline(origin) {
            let handle = state.tracker.timelines[timeline].stream;
            return Ok(Stream::new(self.core, timeline, handle, None));
        }
        drop(state);
        let level = match priority {
            Priority::Low => Some(0.0),
            Priority::Normal => None,
            Priority::High => Some(1.0),
        };
        let handle = operation.call(|backend| backend.create_stream(level))?;
        let timeline = self.core.lock().add_timeline(handle, origin);
        Ok(Stream::new(self.core, timeline, handle, None))
    }
}

impl Stream {
    pub(crate) fn new(
        core: &'static Core,
        timeline: usize,
        handle: StreamHandle,
        recording: Option<Arc<Recording>>,
    ) -> Self {
        let (scratch, proxies) = Default::default();
        Self(Arc::new(Inner {
            device: Device { core },
            handle,
            timeline,
            recording,
            scratch,
            proxies,
        }))
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.0.device.core
    }

    #[inline]
    pub(crate) fn begin(&self, name: &'static str) -> Result<Operation<'static>> {
        self.core().raw.begin(name)
    }

    /// Starts an operation that cannot be recorded, for the reason that `what` names.
    pub(crate) fn begin_live(&self, name: &'static str, what: &str) -> Result<Operation<'static>> {
        let operation = self.begin(name)?;
        match self.0.recording {
            Some(_) => Err(operation.refused(format!("{what} cannot be recorded"))),
            None => Ok(operation),
        }
    }

    /// Orders `work`, and has `enqueue` issue it under the lock.
    #[inline]
    pub(crate) fn submit<R>(
        &self,
        operation: Operation,
        work: Work,
        enqueue: impl FnOnce(&mut Tracker, StreamHandle) -> Result<R>,
    ) -> Result<R> {
        match &self.0.recording {
            None if Role::current() == Role::Recorder => Err(operation.refused(
                "this work would run at once, unrecorded; use the stream that `record` gives",
            )),
            None => self.core().submit(operation, self.0.timeline, work, enqueue),
            Some(recording) => recording.submit(operation, self.0.timeline, work, enqueue),
        }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for all the work that has been enqueued.
    pub fn synchronize(&self) -> Result<()> {
        self.begin_live("synchronize", "a wait for the device")?;
        let operation = self.core().begin_wait("synchronize")?;
        let latest = self.core().lock().tracker.latest(self.0.timeline);
        // SAFETY: the stream lives as long as this handle.
        operation.call(|backend| unsafe { backend.synchronize_stream(self.0.handle) })?;
        self.core().advance(latest);
        self.core().end_wait(operation)
    }

    /// Whether all the work that has been enqueued has finished.
    pub fn is_done(&self) -> Result<bool> {
        let operation = self.begin_live("is_done", "a query")?;
        let latest = self.core().lock().tracker.latest(self.0.timeline);
        // SAFETY: the stream lives as long as this handle.
        let is_done = operation.call(|backend| unsafe { backend.query_stream(self.0.handle) })?;
        if is_done {
            self.core().advance(latest);
            self.core().end_wait(operation)?;
        }
        Ok(is_done)
    }

    /// Creates a stream whose work comes after all that has been enqueued on this one.
    ///
    /// In a recording this starts a branch of the graph, which the recording's end joins.
    pub fn fork(&self) -> Result<Self> {
        let operation = self.begin("fork")?;
        let Some(recording) = &self.0.recording else {
            let fork = self.device().stream()?;
            fork.join(self)?;
            return Ok(fork);
        };
        let (timeline, handle) = recording.fork(operation, self.0.timeline)?;
        Ok(Self::new(self.core(), timeline, handle, Some(recording.clone())))
    }

    /// Puts this stream's later work after all that has been enqueued on `other`.
    pub fn join(&self, other: &Self) -> Result<()> {
        self.wait(&other.event()?)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.0.recording.is_some() { "recorded stream" } else { "stream" };
        write!(f, "{role} {} of {:?}", self.0.timeline, self.0.device)
    }
}
