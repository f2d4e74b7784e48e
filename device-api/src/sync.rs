//! The locks, atomics and threads that the protocol between streams is built on.
//!
//! This crate's own tests replace them with shuttle's, which runs threads in an order that it
//! chooses. See `tracking/interleavings`.

#[cfg(test)]
pub(crate) use crate::tracking::interleavings::primitives::*;
#[cfg(not(test))]
pub(crate) use real::*;
#[cfg(test)]
pub(crate) use {Mutex as BriefMutex, MutexGuard as BriefGuard};

#[cfg(not(test))]
mod real {
    pub(crate) use crate::brief_lock::{BriefGuard, BriefMutex};
    pub(crate) use crate::contract::Backoff;
    pub(crate) use parking_lot::{Mutex, MutexGuard};
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
    pub(crate) use std::{thread, thread::sleep, thread_local};

    /// Declares a variable that the whole process shares.
    macro_rules! process_wide {
        ($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;) => {
            $(#[$doc])* static $name: $type = $value;
        };
    }
    pub(crate) use process_wide;
}
