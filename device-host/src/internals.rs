//! A stream's queue of commands, and the thread that carries them out.

use crate::branches::Graph;
use crate::copy;
use crate::graphs::Capture;
use crate::kernels::Packet;
use device_api::ErrorKind;
use device_api::contract::{Failure, HostFunction, Outcome, Transfer};
use device_toolchain::float_environment;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

/// With this many commands queued, the caller waits for the stream, as it would for a GPU's.
const CROWDED: usize = 4096;
/// How often a wait for a word looks at it.
const POLL: Duration = Duration::from_micros(50);
/// A word that has been waited for this long may be one that only the waiting caller would set. So
/// queues then take any number of commands, where a GPU's would block.
const PATIENCE: Duration = Duration::from_secs(1);

/// How many streams, of any host device, have waited longer than that for a word.
static STALLED: AtomicUsize = AtomicUsize::new(0);

/// A device's first fault. After it, streams only pass their points.
#[derive(Default)]
pub(crate) struct Health(OnceLock<Failure>);

impl Health {
    pub fn check(&self) -> Outcome<()> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }
}

/// A place in a stream, and when the stream got there.
pub(crate) type Point = Arc<OnceLock<Instant>>;

/// Each command's addresses stay valid until it has run, by the contract's rules.
pub(crate) enum Command {
    Launch(Packet),
    Copy(Transfer),
    Zero { address: usize, bytes: usize },
    CallHost { function: HostFunction, data: usize },
    Reach(Point),
    Await(Point),
    AwaitWord { address: usize, value: u32 },
    Graph(Arc<Graph>),
}

#[derive(Default)]
pub(crate) struct State {
    commands: VecDeque<Command>,
    /// Whether a command has been taken and has not finished.
    is_busy: bool,
    has_thread: bool,
    is_closed: bool,
    pub capture: Option<Arc<Capture>>,
    /// The commands of the capture that this stream's next one comes after.
    pub ends: Vec<usize>,
}

pub(crate) struct Queue {
    health: Arc<Health>,
    pub state: Mutex<State>,
    has_work: Condvar,
    has_room: Condvar,
}

impl Queue {
    pub fn new(health: Arc<Health>) -> Arc<Self> {
        let (state, has_work, has_room) = Default::default();
        Arc::new(Self { health, state, has_work, has_room })
    }

    /// Enqueues `command`, or adds it to the stream's capture.
    pub fn push(self: &Arc<Self>, command: Command) -> Outcome<()> {
        let mut state = self.state.lock();
        if let State { capture: Some(capture), ends, .. } = &mut *state {
            *ends = vec![capture.add(command, ends)];
            return Ok(());
        }
        if !state.has_thread {
            let queue = self.clone();
            let spawned =
                thread::Builder::new().name("anydevice-stream".into()).spawn(move || queue.serve());
            let no_thread =
                |error| Failure::new(ErrorKind::Driver, format!("cannot start a thread: {error}"));
            spawned.map_err(no_thread)?;
            state.has_thread = true;
        }
        while state.commands.len() >= CROWDED && STALLED.load(Ordering::Relaxed) == 0 {
            self.has_room.wait_for(&mut state, PATIENCE / 100);
        }
        state.commands.push_back(command);
        self.has_work.notify_one();
        Ok(())
    }

    pub fn is_idle(&self) -> Outcome<bool> {
        let state = self.state.lock();
        if state.capture.is_some() {
            return Err(Failure::new(ErrorKind::InvalidState, "the stream is being captured"));
        }
        self.health.check().map(|()| state.commands.is_empty() && !state.is_busy)
    }

    /// Waits for the commands that have been enqueued, even if a capture has begun since.
    pub fn drain(self: &Arc<Self>) -> Outcome<()> {
        let (mut state, end) = (self.state.lock(), Point::default());
        if state.is_busy || !state.commands.is_empty() {
            state.commands.push_back(Command::Reach(end.clone()));
            drop(state);
            end.wait();
        }
        self.health.check()
    }

    /// Lets the thread end, once it has run all commands.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.has_work.notify_one();
    }

    fn serve(&self) {
        float_environment::reset();
        let mut state = self.state.lock();
        loop {
            match state.commands.pop_front() {
                // Under the lock, so that whoever sees the last point also sees an idle stream.
                Some(Command::Reach(point)) => _ = point.set(Instant::now()),
                Some(command) => {
                    state.is_busy = true;
                    MutexGuard::unlocked(&mut state, || self.run(&command, usize::MAX));
                    state.is_busy = false;
                }
                None if state.is_closed => return,
                None => self.has_work.wait(&mut state),
            }
            if state.commands.len() == CROWDED / 2 {
                self.has_room.notify_all();
            }
        }
    }

    /// Waits until `word` is at least `value`, or the device has faulted.
    fn await_word(&self, word: &AtomicU32, value: u32) {
        let (start, mut is_stalled) = (Instant::now(), false);
        while word.load(Ordering::Acquire) < value && self.health.0.get().is_none() {
            thread::sleep(POLL);
            if !is_stalled && start.elapsed() > PATIENCE {
                is_stalled = true;
                STALLED.fetch_add(1, Ordering::Relaxed);
            }
        }
        STALLED.fetch_sub(is_stalled.into(), Ordering::Relaxed);
    }

    /// Carries out a command, for which it may wake this many other cores.
    fn run(&self, command: &Command, helpers: usize) {
        let is_healthy = || self.health.0.get().is_none();
        // SAFETY: whoever enqueued the command keeps the contract's rules.
        unsafe {
            match *command {
                Command::Reach(ref point) => _ = point.set(Instant::now()),
                _ if !is_healthy() => {}
                Command::Launch(ref packet) => {
                    _ = packet.run(helpers).map_err(|fault| self.health.0.set(fault))
                }
                Command::Copy(ref transfer) => copy::run(transfer, helpers),
                Command::Zero { address, bytes } => copy::zero(address, bytes, helpers),
                Command::CallHost { function, data } => {
                    function(data as _);
                    float_environment::reset();
                }
                Command::Await(ref point) => _ = point.wait(),
                Command::AwaitWord { address, value } => {
                    self.await_word(AtomicU32::from_ptr(address as _), value)
                }
                Command::Graph(ref graph) => {
                    graph.run(&|command, helpers| self.run(command, helpers))
                }
            }
        }
    }
}
