//! Brings the runtime to rest when the process ends, since it then takes itself apart.
//!
//! A thread that is in a call at that time crashes, and so does the runtime's own thread if work
//! finishes.

use crate::internals::Hip;
use device_api::contract::{Failure, Outcome};
use device_api::{ErrorKind, internals};
use parking_lot::Mutex;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{mem, process, ptr, thread};

/// Whatever takes longer is waiting for a signal or a long kernel, and is in nobody's way.
const PATIENCE: Duration = Duration::from_secs(2);
/// The runtime's thread still tidies up after a wait has returned, and nothing tells when it is done.
const GRACE: Duration = Duration::from_millis(50);

static IS_ENDING: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicUsize = AtomicUsize::new(0);
static DEVICES: Mutex<Vec<(&Hip, i32)>> = Mutex::new(Vec::new());
/// The process that opened them. A forked child has none of its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    /// Like `atexit`, but the handler is also given the exit status.
    safe fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    fn fflush(file: *mut c_void) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// Call when a device is opened. Exit handlers run last to first, so ours precedes the runtime's.
pub(crate) fn watch(hip: &'static Hip, device: i32) {
    OWNER.store(process::id(), SeqCst);
    DEVICES.lock().push((hip, device));
    on_exit(at_exit, ptr::null_mut());
}

extern "C" fn at_exit(status: c_int, _: *mut c_void) {
    if OWNER.load(SeqCst) != process::id() || IS_ENDING.swap(true, SeqCst) {
        return;
    }
    // The runtime's own exit handler crashes on the thread that runs host functions, so the process
    // ends here, with its status and its output but without the remaining handlers.
    if internals::is_host_function() {
        // SAFETY: null stands for all of the C library's open files.
        unsafe { fflush(ptr::null_mut()) };
        _exit(status);
    }
    let start = Instant::now();
    let wait_until = |limit, is_done: &dyn Fn() -> bool| {
        while !is_done() && start.elapsed() < limit {
            thread::sleep(Duration::from_millis(1));
        }
    };
    wait_until(PATIENCE, &|| CALLS.load(SeqCst) == 0);
    // The runtime has no wait with a time limit, so another thread waits.
    if let Ok(waiter) = thread::Builder::new().spawn(finish_work) {
        wait_until(PATIENCE, &|| waiter.is_finished());
        // Host functions that are still queued are passed over, for as long as more of them come.
        let mut skipped = None;
        while !waiter.is_finished() && skipped.replace(internals::skip_host_functions()) != skipped
        {
            wait_until(start.elapsed() + PATIENCE / 4, &|| waiter.is_finished());
        }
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
