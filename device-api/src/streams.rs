//! Queues of work.

use crate::contract::StreamHandle;
use crate::process::{self, Role};
use crate::raw::progress::{StreamOrigin, Timeline, Turn};
use crate::raw::{Operation, Order, StreamLease, StreamRef};
use crate::sync::Backoff;
use crate::tracking::{Branch, Core, Recording, Work, panics};
use crate::{Device, Result};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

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
    pub raw: StreamRef,
    pub timeline: &'static Timeline,
    pub recording: Option<Arc<Recording>>,
    /// Whether it is a fork in a recording.
    is_recorded_fork: bool,
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Some(recording) = self.recording.as_ref().filter(|_| self.is_recorded_fork)
            && !process::is_forked()
        {
            recording.drop_fork(Branch { timeline: self.timeline, stream: self.raw.handle() });
        }
    }
}

impl Device {
    /// Creates a stream.
    ///
    /// Dropped streams are reused. If more than 64 of them still have work, this waits for one.
    ///
    /// ```
    /// let stream = anydevice::open()?.stream()?;
    /// assert!(stream.is_done()?);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// Only the [errors that any call can return](crate::Error#errors-of-any-call).
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(Priority::Normal)
    }

    /// Creates a stream with a priority, which is a hint.
    ///
    /// # Errors
    /// Only the [errors that any call can return](crate::Error#errors-of-any-call).
    pub fn stream_with_priority(&self, priority: Priority) -> Result<Stream> {
        let lease =
            self.core.raw.begin("stream")?.lease_stream(StreamOrigin::Own(priority), None)?;
        Ok(Stream::live(self.core, lease))
    }
}

impl Stream {
    pub(crate) fn live(core: &'static Core, lease: StreamLease) -> Self {
        let (device, timeline) = (Device { core }, lease.timeline);
        let raw = StreamRef::Live(Arc::new(lease));
        Self(Arc::new(Inner { device, raw, timeline, recording: None, is_recorded_fork: false }))
    }

    pub(crate) fn recorded(
        core: &'static Core,
        recording: Arc<Recording>,
        Branch { timeline, stream }: Branch,
        is_recorded_fork: bool,
    ) -> Self {
        let (device, raw) =
            (Device { core }, StreamRef::Captured(recording.capture.clone(), stream));
        Self(Arc::new(Inner {
            device,
            raw,
            timeline,
            recording: Some(recording),
            is_recorded_fork,
        }))
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.0.device.core
    }

    /// The vendor's stream.
    #[inline]
    pub(crate) fn handle(&self) -> StreamHandle {
        self.0.raw.handle()
    }

    #[inline]
    pub(crate) fn begin(&self, name: &'static str) -> Result<Operation> {
        self.core().raw.begin(name)
    }

    /// Starts an operation that cannot be recorded. `what` names it in the error.
    #[inline]
    pub(crate) fn begin_live(&self, name: &'static str, what: &str) -> Result<Operation> {
        let operation = self.begin(name)?;
        match self.0.recording {
            Some(_) => Err(operation.refused(format!("{what} cannot be recorded"))),
            None => Ok(operation),
        }
    }

    /// Fails if a recording's closure is using a stream from outside the recording.
    #[inline]
    pub(crate) fn check_may_enqueue(&self, operation: Operation) -> Result<()> {
        if self.0.recording.is_none() && Role::current() == Role::Recorder {
            return Err(operation.refused(
                "this work would run at once, unrecorded; use the stream that the closure is given",
            ));
        }
        Ok(())
    }

    /// Orders `work`, and calls `enqueue` with the stream's turn to give it to the driver.
    ///
    /// When `enqueue` is called, the work has been stamped on all that it uses. So those resources
    /// stay allocated until it has finished, and all conflicting work is ordered before or after it.
    #[inline]
    pub(crate) fn submit<R>(
        &self,
        operation: Operation,
        work: Work,
        enqueue: impl FnOnce(&mut Turn) -> Result<R>,
    ) -> Result<R> {
        self.check_may_enqueue(operation)?;
        match &self.0.recording {
            None => self.core().submit(operation, self.0.timeline, &work, enqueue),
            Some(recording) => recording.submit(operation, self.0.timeline, &work, enqueue),
        }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for all the work that has been enqueued.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// stream.fill(&mut stream.alloc::<f32>(1000)?, 1.0)?;
    /// stream.synchronize()?;
    /// assert!(stream.is_done()?);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `HostFunction` if a host function of this stream, or one that it waited for, has panicked.
    /// `InvalidState` in a recording.
    pub fn synchronize(&self) -> Result<()> {
        self.begin_live("synchronize", "a wait for the device")?;
        let operation = self.core().begin_wait("synchronize")?;
        let latest = self.0.timeline.last_enqueued();
        // SAFETY: this handle's lease keeps the stream valid.
        operation.call(|backend| unsafe { backend.synchronize_stream(self.handle()) })?;
        self.0.timeline.advance(latest.sequence);
        panics::report_to_stream(operation, latest)
    }

    /// Whether all the work that has been enqueued has finished. This does not wait.
    ///
    /// # Errors
    /// The same as [`synchronize`](Self::synchronize).
    pub fn is_done(&self) -> Result<bool> {
        let (operation, timeline) = (self.begin_live("is_done", "a query")?, self.0.timeline);
        let (latest, mut backoff) = (timeline.last_enqueued(), Backoff::default());
        loop {
            match timeline.try_query(operation)? {
                Some(true) => return panics::report_to_stream(operation, latest).map(|()| true),
                // The thread that has the turn is polling or recording a marker. That is over in a
                // moment unless the stream is full, and then what we know of its work has to do.
                None if timeline.latest() == latest => {
                    if backoff.pause() > Duration::from_millis(10) {
                        let is_done = latest.poll(operation)?;
                        let report = || panics::report_to_stream(operation, latest);
                        return is_done.then(report).transpose().map(|_| is_done);
                    }
                }
                _ => return Ok(false),
            }
        }
    }

    /// Creates a stream whose work comes after all that has been enqueued on this one.
    ///
    /// In a recording this starts a branch of the graph, which the recording's end joins. In a
    /// [scheduled](Device::schedule) one it gives the same stream, since the library finds the branches.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// let (mut left, mut right) = (stream.alloc::<u32>(4)?, stream.alloc::<u32>(4)?);
    /// let side = stream.fork()?;
    /// stream.fill(&mut left, 1)?; // these two may run at the same time
    /// side.fill(&mut right, 2)?;
    /// stream.join(&side)?;
    /// stream.synchronize()?;
    /// assert!(side.is_done()?);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidState` if this stream is from outside the current recording, or from one that has ended.
    pub fn fork(&self) -> Result<Self> {
        let operation = self.begin("fork")?;
        let start = self.mark(operation, false)?;
        let fork = match &self.0.recording {
            Some(recording) if recording.capture.order == Order::Scheduled => {
                return Ok(self.clone());
            }
            Some(recording) => {
                let branch = recording.add_branch(operation, self.0.timeline)?;
                Self::recorded(self.core(), recording.clone(), branch, true)
            }
            None => self.device().stream()?,
        };
        fork.wait_during(operation, &start).map(|()| fork)
    }

    /// Puts this stream's later work after all that has been enqueued on `other`.
    ///
    /// # Errors
    /// The same as [`wait`](Self::wait).
    pub fn join(&self, other: &Self) -> Result<()> {
        self.wait(&other.event()?)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.0.recording.is_some() { "recorded stream" } else { "stream" };
        write!(f, "{role} {} of {:?}", self.0.timeline.id, self.0.device)
    }
}
