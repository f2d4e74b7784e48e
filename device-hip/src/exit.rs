//! Brings the runtime to rest when the process ends, since it then takes itself apart.
//!
//! A thread that is in a call at that time crashes, and so does the runtime's own thread if work
//! finishes.

use crate::internals::Hip;
use device_api::ErrorKind;
use device_api::contract::{Failure, Outcome};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{mem, process, thread};

/// Whatever takes longer is waiting for a signal or a long kernel, and is in nobody's way.
const PATIENCE: Duration = Duration::from_secs(2);
/// The runtime's thread still tidies up after a wait has returned, and nothing tells when it is done.
const GRACE: Duration = Duration::from_millis(50);

static IS_ENDING: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicUsize = AtomicUsize::new(0);
static DEVICES: Mutex<Vec<(&Hip, i32)>> = Mutex::new(Vec::new());
/// The process that opened them. A forked child has none of its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Call when a device is opened. Exit handlers run last to first, so ours precedes the runtime's.
pub(crate) fn watch(hip: &'static Hip, device: i32) {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    OWNER.store(process::id(), SeqCst);
    DEVICES.lock().push((hip, device));
    atexit(at_exit);
}

extern "C" fn at_exit() {
    if OWNER.load(SeqCst) != process::id() || IS_ENDING.swap(true, SeqCst) {
        return;
    }
    let start = Instant::now();
    let wait_until = |is_done: &dyn Fn() -> bool| {
        while !is_done() && start.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
    };
    wait_until(&|| CALLS.load(SeqCst) == 0);
    // The runtime has no wait with a time limit, so another thread waits.
    if let Ok(waiter) = thread::Builder::new().spawn(finish_work) {
        wait_until(&|| waiter.is_finished());
    }
    thread::sleep(GRACE);
}

fn finish_work() {
    for (hip, device) in mem::take(&mut *DEVICES.lock()) {
        // SAFETY: the runtime has counted this device, and neither call takes a pointer.
        let _ = unsafe { ask!(hip, hipSetDevice(device)).and(ask!(hip, hipDeviceSynchronize())) };
    }
}

/// Stands for a call of the runtime while it lives.
pub(crate) struct Call(());

impl Call {
    #[inline]
    pub fn begin() -> Outcome<Self> {
        CALLS.fetch_add(1, SeqCst);
        let call = Self(());
        if IS_ENDING.load(SeqCst) {
            return Err(Failure::new(ErrorKind::Exiting, "the process is exiting"));
        }
        Ok(call)
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        CALLS.fetch_sub(1, SeqCst);
    }
}
