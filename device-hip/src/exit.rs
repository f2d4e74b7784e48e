//! Keeps other threads out of the runtime while the process ends, since it then takes itself apart.

use device_api::ErrorKind;
use device_api::contract::{Failure, Outcome};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// A call that takes longer is waiting for the device, where it is in nobody's way.
const PATIENCE: Duration = Duration::from_secs(2);

static IS_ENDING: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The thread that ends the process runs the application's destructors, which may still call.
    static ENDS_THE_PROCESS: Cell<bool> = const { Cell::new(false) };
}

/// Call once the runtime has started. Exit handlers run last to first, so ours precedes its own.
pub(crate) fn watch() {
    extern "C" fn at_exit() {
        ENDS_THE_PROCESS.set(true);
        IS_ENDING.store(true, SeqCst);
        let start = Instant::now();
        while CALLS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    atexit(at_exit);
}

/// Stands for a call of the runtime while it lives.
pub(crate) struct Call(());

impl Call {
    #[inline]
    pub fn begin() -> Outcome<Self> {
        CALLS.fetch_add(1, SeqCst);
        let call = Self(());
        if IS_ENDING.load(SeqCst) && !ENDS_THE_PROCESS.get() {
            return Err(Failure::new(ErrorKind::InvalidState, "the process is ending"));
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
