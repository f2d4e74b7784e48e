//! Shuttle's locks, atomics and threads, under the names that the crate uses.

pub(crate) use shuttle::sync::MutexGuard;
pub(crate) use shuttle::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
pub(crate) use shuttle::{thread, thread_local};
use std::time::Duration;

#[derive(Default)]
pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }
}

/// No time passes, so that a seed always gives the same schedule.
pub(crate) fn sleep(_: Duration) {
    thread::yield_now();
}

#[derive(Default)]
pub(crate) struct Backoff(());

impl Backoff {
    pub fn pause(&mut self) -> Duration {
        thread::yield_now();
        Duration::ZERO
    }
}

/// Declares a variable that each schedule gets afresh.
macro_rules! process_wide {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;) => {
        shuttle::lazy_static! { static ref $name: $type = $value; }
    };
}
pub(crate) use process_wide;
