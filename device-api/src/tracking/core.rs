//! The shared state of one device, and the critical section that all live work goes through.

use super::reclaim::Reclaimer;
use super::timeline::Timeline;
use super::tracker::History;
use super::{Access, Claim, Marker, Remains, Resource, Stamp, StreamOrigin, Tracker, Use};
use crate::contract::{Backend, EventHandle, Failure, StreamHandle};
use crate::process::{self, Role};
use crate::raw::{self, Operation};
use crate::signals::Word;
use crate::{DeviceInfo, ErrorKind, MemoryKind, Priority, Result};
use device_toolchain::Cache;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::sync::Arc;

/// How a device is set up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether `Stream::alloc` may use the vendor's pool.
    pub pools: bool,
    /// Where compiled kernels are kept.
    pub cache: Cache,
}

impl Default for Options {
    fn default() -> Self {
        Self { pools: true, cache: Cache::from_environment() }
    }
}

/// Loads every built-in program.
pub type LoadBuiltins = fn(Operation) -> Result<()>;

/// A stream's wait for a signal.
#[derive(Clone)]
pub(crate) struct Gate {
    pub word: Word,
    pub value: u32,
}

/// What the tracker has to know about an operation.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub uses: &'a [Use<'a>],
    pub gates: &'a [Gate],
    /// Whether it calls the host, which like a gate may hold the stream up for any time.
    pub calls_host: bool,
    /// The graph, if it is a replay.
    pub graph: Option<&'a Resource>,
}

impl<'a> Work<'a> {
    #[inline]
    pub fn on(uses: &'a [Use<'a>]) -> Self {
        Self { uses, gates: &[], calls_host: false, graph: None }
    }

    #[inline]
    fn slots(self) -> impl Iterator<Item = (usize, Access)> + Clone {
        Use::each(self.uses).map(|(resource, access)| (resource.slot, access))
    }
}

/// A device's state. It is never dropped, so no destructor runs while a driver shuts down.
pub(crate) struct Core {
    pub raw: raw::Device,
    pub info: DeviceInfo,
    pub options: Options,
    pub load_builtins: LoadBuiltins,
    state: Mutex<State>,
    /// Signalled when a release ends.
    pub(super) released: Condvar,
    pub(super) graveyard: Mutex<Graveyard>,
    /// The message of the first host function that panicked since the last wait.
    pub host_panic: Mutex<Option<String>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub tracker: Tracker,
    pub(super) reclaimer: Reclaimer,
    /// Signal waits that are not known to have been passed.
    gates: Vec<(Stamp, Gate)>,
    pub(super) open_recordings: usize,
    /// Threads in a driver call that may wait for the whole device.
    pub(super) releasing: usize,
    /// A timeline and the slot of a graph, if that replay was the last to hold the lock.
    last_replay: Option<(usize, usize)>,
}

/// What `Drop` has left for the next call that takes the device's lock.
#[derive(Default)]
pub(super) struct Graveyard {
    pub dropped: Vec<(Option<usize>, Remains)>,
    pub spare_events: Vec<EventHandle>,
}

impl State {
    /// Whether a stream may be waiting for the host, so that a wait for the device might not end.
    pub(super) fn is_gated(&self) -> bool {
        let is_shut = |(stamp, gate): &(Stamp, Gate)| {
            !self.tracker.is_finished(*stamp) && gate.word.load() < gate.value
        };
        self.gates.iter().any(is_shut)
    }

    pub(super) fn forget_passed_gates(&mut self) {
        self.gates.retain(|(stamp, _)| !self.tracker.is_finished(*stamp));
    }
}

impl Core {
    /// The timeline of the stream that zeroes new buffers.
    pub const UTILITY: usize = 0;

    pub fn open(
        backend: Box<dyn Backend>,
        options: Options,
        load_builtins: LoadBuiltins,
    ) -> Result<&'static Self> {
        let raw = raw::Device::new(backend, options.cache.clone());
        let utility = raw.begin("open")?.call(|backend| backend.create_stream(None))?;
        let mut state = State::default();
        state.tracker.timelines.push(Timeline::new(
            utility,
            StreamOrigin::Own(Priority::Normal),
            0,
        ));
        Ok(Box::leak(Box::new(Self {
            info: DeviceInfo::new(raw.description().clone()),
            raw,
            options,
            load_builtins,
            state: Mutex::new(state),
            released: Condvar::new(),
            graveyard: Mutex::default(),
            host_panic: Mutex::default(),
        })))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.last_replay = None;
        state
    }

    /// Takes the lock once no release is under way, to start something that would stall one.
    pub(super) fn lock_between_releases(&self) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        self.released.wait_while(&mut state, |state| state.releasing > 0);
        state.last_replay = None;
        state
    }

    /// Starts an operation that waits for the device.
    pub fn begin_wait(&self, name: &'static str) -> Result<Operation<'_>> {
        let operation = self.raw.begin(name)?;
        if Role::current() == Role::Recorder {
            return Err(operation.refused("a recording cannot wait for the device"));
        }
        Ok(operation)
    }

    /// Ends such an operation, which is where a host function's panic comes to light.
    pub fn end_wait(&self, operation: Operation) -> Result<()> {
        let Some(message) = self.host_panic.lock().take() else { return Ok(()) };
        let text = format!("a host function panicked: {message}");
        Err(operation.error(Failure::new(ErrorKind::HostFunction, text)))
    }

    pub fn track(&'static self, kind: MemoryKind, remains: Remains) -> Arc<Resource> {
        let slot = self.lock().tracker.add_slot(History::default());
        Arc::new(Resource::new(self, slot, kind, remains))
    }

    /// A part of `whole` that starts with the history of `like`, and is tracked on its own.
    pub fn track_part(&'static self, whole: Arc<Resource>, like: &Resource) -> Arc<Resource> {
        let tracker = &mut self.lock().tracker;
        let slot = tracker.add_slot(tracker.histories[like.slot].clone());
        Arc::new(Resource::new(self, slot, like.kind, Remains::Part(whole)))
    }

    /// Checks `work`, orders it after what conflicts with it, stamps it, and has `enqueue` issue it.
    #[inline]
    pub fn submit<R>(
        &'static self,
        operation: Operation,
        timeline: usize,
        work: Work,
        enqueue: impl FnOnce(&mut Tracker, StreamHandle) -> Result<R>,
    ) -> Result<R> {
        let is_gated = !work.gates.is_empty();
        let mut state = if is_gated { self.lock_between_releases() } else { self.state.lock() };
        let own_graph = work.graph.filter(|graph| std::ptr::eq(graph.core, self));
        let replay = own_graph.map(|graph| (timeline, graph.slot));
        // Nobody has seen the stamps of the replay before, so they can stand for this one too. A
        // loop of replays thus costs the same for any number of buffers.
        if replay.is_some() && state.last_replay == replay {
            let stream = state.tracker.timelines[timeline].stream;
            return enqueue(&mut state.tracker, stream);
        }
        state.last_replay = None;
        let mut host_visible = false;
        for &Use { resources, access } in work.uses {
            for resource in resources {
                resource.check_device(operation, self)?;
                resource.check_unclaimed(operation, access)?;
                host_visible |= resource.is_host_visible();
            }
        }
        // A wait for another stream, explicit or automatic, may be a wait for that stream's gate.
        let may_meet_gate = !state.gates.is_empty()
            && (work.uses.is_empty() || !state.tracker.is_alone(timeline, work.slots()))
            && state.is_gated();
        let line = &mut state.tracker.timelines[timeline];
        let (stream, is_adopted) = (line.stream, line.origin == StreamOrigin::Adopted);
        // Whoever waits for earlier work must not be held up by this.
        if (is_gated || work.calls_host || may_meet_gate) && line.issued > line.finished {
            line.marker_after(self, operation, line.issued)?;
        }
        state.tracker.order(self, operation, timeline, work.slots())?;
        let stamp = state.tracker.issue(timeline, work.slots());
        if is_gated {
            state.forget_passed_gates();
            state.gates.extend(work.gates.iter().map(|gate| (stamp, gate.clone())));
        }
        let result = enqueue(&mut state.tracker, stream);
        if host_visible || is_adopted {
            let marked =
                state.tracker.timelines[timeline].marker_after(self, operation, stamp.count);
            return result.and_then(|value| marked.map(|_| value));
        }
        state.last_replay = replay.filter(|_| !is_gated && !work.calls_host);
        result
    }

    /// Stamps `uses` for foreign work that has been enqueued while they were claimed.
    pub fn stamp_claimed(
        &'static self,
        operation: Operation,
        timeline: usize,
        uses: &[Use],
    ) -> Result<()> {
        let tracker = &mut self.lock().tracker;
        tracker.issue(timeline, Work::on(uses).slots());
        let line = &mut tracker.timelines[timeline];
        let host_visible = Use::each(uses).any(|(resource, _)| resource.is_host_visible());
        if host_visible || line.origin == StreamOrigin::Adopted {
            line.mark(self, operation, false)?;
        }
        Ok(())
    }

    /// Bars all work on `resource`, and waits for the work that conflicts with `access`.
    pub fn claim_for_host<'a>(
        &'static self,
        operation: Operation,
        resource: &'a Resource,
        access: Access,
    ) -> Result<Claim<'a>> {
        let state = self.lock();
        let claim = Claim::new(resource, Access::Write);
        let stamps = state.tracker.histories[resource.slot].conflicts(access).collect();
        self.await_stamps(operation, state, stamps)?;
        Ok(claim)
    }

    /// Lets go of the lock and blocks until `stamps` have finished.
    pub fn await_stamps(
        &'static self,
        operation: Operation,
        mut state: MutexGuard<State>,
        stamps: Vec<Stamp>,
    ) -> Result<()> {
        let mut markers: Vec<(Stamp, Arc<Marker>)> = Vec::new();
        for stamp in stamps {
            if !state.tracker.is_finished(stamp) {
                let line = &mut state.tracker.timelines[stamp.timeline];
                let (count, marker) = line.marker_after(self, operation, stamp.count)?;
                markers.push((Stamp { count, ..stamp }, marker));
            }
        }
        drop(state);
        for (stamp, marker) in markers {
            marker.synchronize(operation)?;
            self.advance(stamp);
        }
        Ok(())
    }

    /// Notes that `stamp` has finished.
    pub fn advance(&self, stamp: Stamp) {
        self.lock().tracker.timelines[stamp.timeline].advance(stamp.count);
    }

    /// Takes over what a dropped handle leaves. This is all that any `Drop` does.
    pub fn bury(&self, slot: Option<usize>, remains: Remains) {
        match process::is_forked() {
            true => std::mem::forget(remains),
            false => self.graveyard.lock().dropped.push((slot, remains)),
        }
    }

    pub(super) fn spare_event(&self, event: EventHandle) {
        if !process::is_forked() {
            self.graveyard.lock().spare_events.push(event);
        }
    }

    pub(super) fn take_spare_event(&self) -> Option<EventHandle> {
        self.graveyard.lock().spare_events.pop()
    }
}
