//! Calls of the runtime from a thread that is ending.
//!
//! The runtime keeps its state for each thread in a C++ `thread_local`. A user's thread-local may be
//! destroyed after that one, and a call from its destructor then corrupts the heap. So such calls
//! are made on another thread.

use device_api::ErrorKind;
use device_api::contract::{Failure, Outcome};
use std::thread;

/// A thread first touches this when it first calls the runtime. Thread-locals are destroyed in the
/// reverse order of their first use, so this goes right after the runtime's state.
struct Witness;

impl Drop for Witness {
    fn drop(&mut self) {}
}

thread_local! {
    static WITNESS: Witness = const { Witness };
}

/// Makes `call`, on this thread if the runtime's state for it still exists.
///
/// # Safety
/// `call` may run on another thread, although it holds raw pointers.
#[inline]
pub(crate) unsafe fn on_live_thread(call: impl FnOnce() -> Outcome<()>) -> Outcome<()> {
    struct Sent<F>(F);
    // SAFETY: the caller allows the call to move, and this thread waits for it.
    unsafe impl<F> Send for Sent<F> {}

    if WITNESS.try_with(|_| ()).is_ok() {
        return call();
    }
    let call = Sent(call);
    thread::scope(|scope| {
        let running = thread::Builder::new().spawn_scoped(scope, move || { call }.0());
        let no_thread =
            |error| Failure::new(ErrorKind::Driver, format!("cannot start a thread: {error}"));
        running.map_err(no_thread)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
