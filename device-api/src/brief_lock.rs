//! A lock that is never held for long, and that costs half as much as a general one.
//!
//! Nobody sleeps on it, so a plain store unlocks it. Each launch takes it once, and a second atomic
//! exchange there would be half a percent of the launch.

use crate::contract::Backoff;
use parking_lot::lock_api::{self, GuardNoSend, RawMutex};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(crate) type BriefMutex<T> = lock_api::Mutex<BriefLock, T>;
pub(crate) type BriefGuard<'a, T> = lock_api::MutexGuard<'a, BriefLock, T>;

pub(crate) struct BriefLock(AtomicBool);

impl BriefLock {
    #[cold]
    fn wait(&self) {
        let mut backoff = Backoff::default();
        while self.0.load(Relaxed) || !self.try_lock() {
            backoff.pause();
        }
    }
}

// SAFETY: only the thread whose swap finds the flag clear gets the lock, and that swap acquires what
// the last holder's store has released.
unsafe impl RawMutex for BriefLock {
    const INIT: Self = Self(AtomicBool::new(false));
    type GuardMarker = GuardNoSend;

    #[inline]
    fn lock(&self) {
        if !self.try_lock() {
            self.wait();
        }
    }

    #[inline]
    fn try_lock(&self) -> bool {
        !self.0.swap(true, Acquire)
    }

    #[inline]
    unsafe fn unlock(&self) {
        self.0.store(false, Release);
    }
}
