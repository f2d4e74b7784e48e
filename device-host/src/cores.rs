//! The cores that help a stream's thread with large work.

use device_toolchain::float_environment;
use parking_lot::RwLock;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::{iter, mem, thread};

/// The work that pays for waking another core.
pub const HELPER_NANOS: u64 = 40_000;

static COUNT: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads(count() - 1);
    let builder = builder.thread_name(|index| format!("anydevice-core-{index}"));
    builder.start_handler(|_| float_environment::reset()).build().ok()
});

/// The cores that this process may use.
pub fn count() -> usize {
    *COUNT
}

/// How many other cores should help with work that takes one core this long.
pub fn worth_waking(nanos: u64) -> usize {
    (nanos / HELPER_NANOS).min(count() as u64 - 1) as usize
}

/// Lets helpers join some work until it is dropped, and then waits for those that have.
struct Invitation(Arc<RwLock<Option<&'static (dyn Fn() + Sync)>>>);

impl Drop for Invitation {
    fn drop(&mut self) {
        *self.0.write() = None;
    }
}

/// Calls `work` on this thread, and at the same time on up to `helpers` others. That number comes
/// from [`worth_waking`]. Any one call must be able to finish all the work by itself.
///
/// A helper that is busy with another stream's work joins when it is free, and is not waited for.
pub fn share(helpers: usize, work: impl Fn() + Sync) {
    static UNANSWERED: AtomicUsize = AtomicUsize::new(0);
    let wants_help = helpers > 0 && UNANSWERED.load(Relaxed) < 64 * count();
    let Some(pool) = wants_help.then(|| HELPERS.as_ref()).flatten() else { return work() };
    // SAFETY: helpers use the reference only under the read lock, and the invitation withdraws it
    // under the write lock before `work` is dropped, even in a panic.
    let shared = unsafe { mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(&work) };
    let invitation = Invitation(Arc::new(RwLock::new(Some(shared))));
    UNANSWERED.fetch_add(helpers, Relaxed);
    for offer in iter::repeat_n(invitation.0.clone(), helpers) {
        pool.spawn(move || {
            UNANSWERED.fetch_sub(1, Relaxed);
            if let Some(offer) = offer.try_read() {
                offer.inspect(|work| work());
            }
        });
    }
    work();
}
