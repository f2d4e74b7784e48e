//! Where a call comes from: a forked child, a host function, a recording or ordinary code.

use crate::ErrorKind;
use crate::contract::{Failure, Outcome};
use crate::sync::thread_local;
use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

static FORKED: AtomicBool = AtomicBool::new(false);

/// Makes [`is_forked`] true in every child that is forked from now on.
pub(crate) fn watch_forks() {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    static WATCHING: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, which is allowed after a fork.
    WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

/// Whether this is a forked child. It has neither the driver's threads nor ours, and a lock that
/// another thread held at the fork stays locked, so even a `Drop` must not take one.
#[inline]
pub(crate) fn is_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// Fails in a forked child and in a host function, where no driver may be called.
#[inline]
pub(crate) fn check_caller() -> Outcome<()> {
    if is_forked() {
        let text = "this process was forked after a device was opened; fork first, or exec";
        return Err(Failure::new(ErrorKind::Forked, text));
    }
    if Role::current() == Role::HostFunction {
        let text = "a host function may not call the device API";
        return Err(Failure::new(ErrorKind::InvalidState, text));
    }
    Ok(())
}

/// The kind of user code that a thread is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Ordinary code.
    Caller,
    /// The closure of `Device::record`.
    Recorder,
    /// A host function, on a thread of the driver's.
    HostFunction,
}

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Caller) };
}

/// A number that no other thread has or has had. It also works in a thread-local's destructor.
pub(crate) fn thread_token() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    thread_local! {
        static TOKEN: usize = NEXT.fetch_add(1, Ordering::Relaxed);
    }
    TOKEN.with(|&token| token)
}

impl Role {
    #[inline]
    pub fn current() -> Self {
        ROLE.with(Cell::get)
    }

    /// Runs `body` in this role.
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        struct Restore(Role);
        impl Drop for Restore {
            fn drop(&mut self) {
                ROLE.with(|role| role.set(self.0));
            }
        }
        let _restore = Restore(ROLE.with(|role| role.replace(self)));
        body()
    }
}
