//! Reports a host function's panic to those who wait for it.
//!
//! A panic is kept with the stamp of its operation. It is reported once to the stream that ran it,
//! and once for each buffer that it was writing. Until its own stream has reported it, each stream
//! that was made to wait for it hears of it once too, and `Device::synchronize` reports it.

use super::Resource;
use crate::contract::Failure;
use crate::raw::progress::Stamp;
use crate::raw::{self, Operation};
use crate::sync::{AtomicBool, Mutex, process_wide};
use crate::{ErrorKind, Result};
use std::collections::{BTreeSet, VecDeque};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// How many panics are remembered. Beyond that, the oldest is forgotten.
const MAX_PANICS: usize = 64;

/// The stamps of the calls that a host function has yet to get, oldest first. A recorded one is
/// called once for each replay.
#[derive(Default)]
pub(crate) struct Calls(Mutex<VecDeque<Stamp>>);

impl Calls {
    /// Runs `enqueue`, which asks the driver for one more call of each function, as `stamp`.
    pub fn expect(
        functions: &[Arc<Self>],
        stamp: Stamp,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        functions.iter().for_each(|calls| calls.0.lock().push_back(stamp));
        enqueue().inspect_err(|_| functions.iter().for_each(|calls| _ = calls.0.lock().pop_back()))
    }

    /// The stamp of the call that is now beginning.
    pub fn next(&self) -> Option<Stamp> {
        self.0.lock().pop_front()
    }
}

struct Panic {
    stamp: Stamp,
    message: String,
    /// Whether its own stream, or the whole device, has been told.
    is_settled: AtomicBool,
    /// The ids of the timelines and the addresses of the resources that have been told.
    told: Mutex<BTreeSet<Told>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Told {
    Stream(usize),
    Buffer(usize),
}

process_wide! {
    static PANICS: Mutex<VecDeque<Arc<Panic>>> = Mutex::new(VecDeque::new());
}

process_wide! {
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
}

/// Notes that the host function of the operation `stamp` has panicked.
pub(crate) fn note(stamp: Stamp, message: String) {
    let (is_settled, told) = (AtomicBool::new(false), Mutex::default());
    let mut panics = PANICS.lock();
    if panics.len() == MAX_PANICS {
        // A panic that has not been reported is worth more than one that has.
        let settled = panics.iter().position(|panic| panic.is_settled.load(SeqCst));
        panics.remove(settled.unwrap_or(0));
    }
    panics.push_back(Arc::new(Panic { stamp, message, is_settled, told }));
    HAS_PANICKED.store(true, SeqCst);
}

/// Whether any host function of this process has panicked.
#[inline]
pub(super) fn is_any() -> bool {
    HAS_PANICKED.load(SeqCst)
}

impl Panic {
    /// Whether the stream that ran it is still in use.
    fn has_stream(&self) -> bool {
        self.stamp.timeline.leased_at().is_some_and(|start| start < self.stamp.sequence)
    }

    /// Whether a wait for `waited` includes this panic's operation, directly or through the streams
    /// that its stream has been made to wait for.
    fn precedes(&self, waited: Stamp) -> bool {
        if waited.is_on(self.stamp.timeline) {
            // The timeline may have gone on to serve an unrelated stream.
            let start = waited.timeline.leased_at().unwrap_or(0);
            let is_new_stream = self.stamp.sequence <= start && start <= waited.sequence;
            return waited >= self.stamp && !is_new_stream;
        }
        let (mut seen, mut open) = (BTreeSet::from([waited]), vec![waited]);
        while let Some(reached) = open.pop() {
            let awaited = reached.timeline.awaited.lock();
            let earlier = awaited.values().filter(|awaited| awaited.since <= reached.sequence);
            for stamp in earlier.map(|awaited| awaited.last) {
                if stamp.is_on(self.stamp.timeline) && stamp >= self.stamp {
                    return true;
                }
                if !stamp.is_on(self.stamp.timeline) && seen.insert(stamp) {
                    open.push(stamp);
                }
            }
        }
        false
    }

    /// Whether it is news to a caller who has waited for `waited`.
    fn tell_stream(&self, waited: Stamp) -> bool {
        let is_news = !self.is_settled.load(SeqCst)
            && self.precedes(waited)
            && self.told.lock().insert(Told::Stream(waited.timeline.id));
        if is_news && (waited.is_on(self.stamp.timeline) || !self.has_stream()) {
            self.is_settled.store(true, SeqCst);
        }
        is_news
    }
}

/// Fails if a collective has, or with the first panic that `tell` finds to be news. It is asked
/// about all of them, so that one error stands for all that have happened so far.
fn report(operation: Operation, mut tell: impl FnMut(&Panic) -> bool) -> Result<()> {
    operation.check_collectives()?;
    if !is_any() {
        return Ok(());
    }
    let mut panics = PANICS.lock().clone();
    panics.retain(|panic| tell(panic));
    let Some(first) = panics.front() else { return Ok(()) };
    let text = format!("a host function panicked: {}", first.message);
    Err(operation.error(Failure::new(ErrorKind::HostFunction, text)))
}

/// Ends a wait for a stream or an event, up to `waited`.
pub(crate) fn report_to_stream(operation: Operation, waited: Stamp) -> Result<()> {
    report(operation, |panic| panic.tell_stream(waited))
}

/// Ends a wait for the contents of `buffer`, in which the stamps `waited` were waited for.
pub(crate) fn report_to_buffer(
    operation: Operation,
    buffer: &Resource,
    waited: &[Stamp],
) -> Result<()> {
    report(operation, |panic| {
        let key = || Told::Buffer(ptr::from_ref(buffer) as usize);
        if buffer.last_write() == Some(panic.stamp) {
            return panic.told.lock().insert(key());
        }
        waited.iter().any(|&stamp| panic.tell_stream(stamp))
    })
}

/// Ends a wait for all work on `device`.
pub(crate) fn report_to_device(operation: Operation, device: &raw::Device) -> Result<()> {
    report(operation, |panic| {
        ptr::eq(panic.stamp.timeline.device, device) && !panic.is_settled.swap(true, SeqCst)
    })
}
