//! A thread that runs for as long as any host wait is in the account.
//!
//! The user's threads may all be blocked in the driver then, so it does three things in their place.
//! It removes the waits that are over. It drops the closures of dropped graphs, one of which may
//! hold the last handle of the signal that a stream waits for. And it warns about a thread that is
//! stuck on a full stream.
#![allow(clippy::mutable_key_type, reason = "a stamp's order depends on nothing that changes")]

use super::host_waits::{self, FullStream, WARN_AFTER};
use super::progress::{Stamp, Timeline};
use super::{Device, Operation};
use crate::contract::RELAXED_CAPTURE;
use crate::sync::{sleep, thread};
use std::collections::BTreeMap;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(10);
const TICKS_TO_WARN: u128 = WARN_AFTER.as_millis() / TICK.as_millis();

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Whether the process has begun to exit. This is known from the first host wait on.
pub fn is_exiting() -> bool {
    IS_EXITING.load(SeqCst)
}

/// Starts the thread, and returns whether that has worked.
pub(super) fn start() -> bool {
    extern "C" fn at_exit() {
        IS_EXITING.store(true, SeqCst);
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler only stores to an atomic. It is registered after the driver's own, so it
    // runs before the driver shuts down.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(at_exit) });
    let started = thread::Builder::new().name("anydevice-monitor".into()).spawn(run);
    started
        .inspect_err(|error| log::warn!("cannot start a thread to watch signals: {error}"))
        .is_ok()
}

fn run() {
    let mut enqueueing = BTreeMap::new();
    for tick in 1.. {
        sleep(TICK);
        if is_exiting() {
            return;
        }
        let operations = Device::all().into_iter().map(|device| device.unchecked("monitor"));
        let operations: Vec<_> = operations.collect();
        // In the default mode, a query here would ruin a strict capture on another thread.
        for operation in operations.iter().filter(|_| tick == 1) {
            let _ = operation.call(|backend| backend.swap_capture_mode(RELAXED_CAPTURE));
        }
        operations.iter().for_each(|operation| operation.collect_closures());
        host_waits::remove_passed(operations[0]);
        if tick % TICKS_TO_WARN == 0 {
            enqueueing = warn_about_full_streams(&operations, &enqueueing);
        }
        if host_waits::dismiss_monitor() {
            return;
        }
    }
}

/// Warns about each operation that is still being enqueued since the previous call. It returns the
/// operations that are being enqueued now, each with whether it has been warned about.
fn warn_about_full_streams(
    operations: &[Operation],
    earlier: &BTreeMap<Stamp, bool>,
) -> BTreeMap<Stamp, bool> {
    let timelines = operations.iter().flat_map(|operation| Timeline::all_live(operation.device));
    let stamps = timelines.map(Timeline::latest).filter(|s| *s > s.timeline.last_enqueued());
    let check = |stamp: Stamp| {
        let known = earlier.get(&stamp).copied();
        let warns = known == Some(false) && host_waits::is_any_blocked(operations[0]);
        if warns {
            log::warn!("{}", FullStream(stamp.timeline));
        }
        (stamp, warns || known == Some(true))
    };
    stamps.map(check).collect()
}
