//! Closures that run on the host, in a stream's order.

use crate::operands::{Operands, Places};
use crate::process::Role;
use crate::raw::Operation;
use crate::tracking::{Core, Use, Work};
use crate::{Result, Stream};
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};

struct Task {
    core: &'static Core,
    body: Box<dyn FnMut() + Send>,
}

/// A task that a graph calls at each replay.
pub(crate) struct RecordedTask(*mut Task);

// SAFETY: the task is `Send`, and this handle gives no access to it but to drop it.
unsafe impl Send for RecordedTask {}
// SAFETY: a shared handle gives no access at all.
unsafe impl Sync for RecordedTask {}

impl Drop for RecordedTask {
    fn drop(&mut self) {
        // SAFETY: the pointer comes from a box, and this is dropped after the last replay.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

/// Runs user code on a driver's thread, where a panic must not unwind.
fn contain(core: &Core, body: impl FnOnce()) {
    Role::HostFunction.play(|| {
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(body)) else { return };
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        core.host_panic.lock().get_or_insert_with(|| text.to_owned());
    });
}

/// # Safety
/// `task` is a live `Task`, which nothing else uses meanwhile.
unsafe extern "C" fn run(task: *mut c_void) {
    // SAFETY: the caller vouches for the task.
    let task = unsafe { &mut *task.cast::<Task>() };
    contain(task.core, &mut task.body);
}

/// # Safety
/// `task` is a boxed `Task`, which is given up.
unsafe extern "C" fn run_and_drop(task: *mut c_void) {
    // SAFETY: the caller gives the box up.
    let task = unsafe {
        run(task);
        Box::from_raw(task.cast::<Task>())
    };
    contain(task.core, move || drop(task));
}

impl Stream {
    /// Enqueues a call of `function` on the host, with `buffers` as slices.
    ///
    /// `buffers` is a pinned, registered or unified buffer, a view of one, or a tuple of those. The
    /// call is ordered like a kernel that writes the mutable ones and reads the others. In a
    /// recording, it happens at each replay.
    ///
    /// `function` may set a [`Signal`](crate::Signal) and drop handles. Any other call of this
    /// library fails there. If it panics, the next wait for the device returns an error.
    pub fn host_fn<'a, B: Operands<'a>>(
        &self,
        buffers: B,
        mut function: impl for<'s> FnMut(<B::Places as Places>::Slices<'s>) + Send + 'static,
    ) -> Result<()> {
        let operation = self.begin("host_fn")?;
        let mut uses = Vec::new();
        let places = buffers.declare(&mut uses);
        if !Use::each(&uses).all(|(resource, _)| resource.is_host_visible()) {
            return Err(operation.invalid("a host function cannot reach device memory"));
        }
        // SAFETY: the stamps keep the memory and order all other uses around the call. The slices do
        // not conflict with each other, since the caller could borrow them all at once.
        self.call_host(operation, &uses, move || function(unsafe { places.slices() }))
    }

    pub(crate) fn call_host(
        &self,
        operation: Operation,
        uses: &[Use],
        body: impl FnMut() + Send + 'static,
    ) -> Result<()> {
        let task = Box::into_raw(Box::new(Task { core: self.core(), body: Box::new(body) }));
        let mut unsent = Some(RecordedTask(task));
        let function = match &self.0.recording {
            Some(recording) => {
                // If it comes back, the recording has ended and `submit` will say so.
                unsent = unsent.and_then(|task| recording.keep(task).err());
                run
            }
            None => run_and_drop,
        };
        // An unsent task is dropped on return, where its destructors run under no lock.
        self.submit(operation, Work { calls_host: true, ..Work::on(uses) }, |_, stream| {
            // SAFETY: a live stream gets the box. A graph keeps it, and its replays never overlap.
            unsafe { operation.call(|backend| backend.call_host(stream, function, task.cast())) }?;
            std::mem::forget(unsent.take());
            Ok(())
        })
    }
}
