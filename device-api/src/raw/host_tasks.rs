//! Closures that a stream calls on a thread of the driver's.

use super::{Category, Operation, StreamRef};
use crate::Result;
use crate::contract::StreamHandle;
use crate::process::Role;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The closure must not unwind, neither when it is called nor when it is dropped.
type Closure = Box<dyn FnMut() + Send>;

static IS_SKIPPING: AtomicBool = AtomicBool::new(false);
static SKIPPED: AtomicU64 = AtomicU64::new(0);

/// Makes streams pass over all host functions from now on, so that an exit does not have to wait
/// for them. It returns how many have been passed over so far.
pub fn skip_host_functions() -> u64 {
    IS_SKIPPING.store(true, Relaxed);
    SKIPPED.load(Relaxed)
}

fn must_skip() -> bool {
    let must_skip = IS_SKIPPING.load(Relaxed);
    if must_skip {
        SKIPPED.fetch_add(1, Relaxed);
    }
    must_skip
}

/// Owns a closure that a driver's thread may call through a pointer.
struct Owner(NonNull<Closure>);

// SAFETY: the closure is `Send`, and all that this handle can do with it is drop it.
unsafe impl Send for Owner {}
// SAFETY: a shared reference to this handle gives no access to the closure.
unsafe impl Sync for Owner {}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: the pointer comes from a box, and the owner is dropped only when no call is left.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// # Safety
/// `closure` points to a live `Closure`, which nothing else uses during the call.
unsafe extern "C" fn call(closure: *mut c_void) {
    if !must_skip() {
        // SAFETY: the caller guarantees exclusive access to a live closure.
        Role::HostFunction.run(unsafe { &mut *closure.cast::<Closure>() });
    }
}

/// # Safety
/// `closure` points to a boxed `Closure`, which the caller gives up.
unsafe extern "C" fn call_and_drop(closure: *mut c_void) {
    if !must_skip() {
        // SAFETY: the caller gives up the box.
        let closure = unsafe { Box::from_raw(closure.cast::<Closure>()) };
        Role::HostFunction.run(closure);
    }
}

/// A closure that is ready to be enqueued.
pub(crate) struct HostTask {
    closure: NonNull<Closure>,
    /// On a live stream we own the closure until the driver has taken it. In a capture, this is
    /// `None` because the capture owns it.
    owner: Option<Owner>,
}

impl HostTask {
    pub fn new(
        operation: Operation,
        stream: &StreamRef,
        closure: impl FnMut() + Send + 'static,
    ) -> Result<Self> {
        let closure = NonNull::from(Box::leak(Box::new(Box::new(closure) as Closure)));
        let owner = match stream {
            StreamRef::Live(_) => Some(Owner(closure)),
            StreamRef::Captured(capture, _) => {
                capture.keep(operation, Box::new(Owner(closure))).map(|()| None)?
            }
        };
        Ok(Self { closure, owner })
    }

    /// Gives the closure to the driver. If that fails, it is dropped with the task, so the caller
    /// can let go of its locks first.
    ///
    /// # Safety
    /// This is called once, on the stream that the task was made for, which is still valid. If that
    /// stream was being captured, the capture is still open, and its graph's replays never overlap.
    pub unsafe fn enqueue(&mut self, operation: Operation, stream: StreamHandle) -> Result<()> {
        let function = if self.owner.is_some() { call_and_drop } else { call };
        let closure = self.closure.as_ptr().cast();
        // SAFETY: a live stream calls the closure once and takes over the box. A graph owns its
        // closure for as long as it can be replayed, and makes one call at a time.
        unsafe {
            let call = || operation.call(|backend| backend.call_host(stream, function, closure));
            operation.traced(stream, Category::HostFunction, None, call)?;
        }
        std::mem::forget(self.owner.take());
        Ok(())
    }
}
