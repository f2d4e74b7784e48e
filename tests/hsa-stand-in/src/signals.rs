//! Signals. A handle is an `Arc<Signal>`, so one may be destroyed while a queue still completes it.

use crate::bindings::*;
use crate::{Job, OK, Status, answer, worker};
use parking_lot::{Condvar, Mutex};
use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// The thread that calls the runtime's handlers, and through them users' host functions.
static HANDLERS: LazyLock<Sender<Job>> = LazyLock::new(worker);

/// Nanoseconds since the first call, counted from 1.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

/// A comparison of a signal's value with a number.
#[derive(Clone, Copy)]
pub struct Condition(pub hsa_signal_condition_t, pub i64);

impl Condition {
    pub const ZERO: Self = Self(HSA_SIGNAL_CONDITION_EQ, 0);

    pub fn holds(self, value: i64) -> bool {
        match self.0 {
            HSA_SIGNAL_CONDITION_EQ => value == self.1,
            HSA_SIGNAL_CONDITION_NE => value != self.1,
            HSA_SIGNAL_CONDITION_LT => value < self.1,
            _ => value >= self.1,
        }
    }
}

/// It begins as AMD's `amd_signal_t` does.
#[repr(C, align(64))]
#[derive(Default)]
pub struct Signal {
    kind: i64,
    value: AtomicI64,
    watchers: Mutex<Vec<(Condition, Job)>>,
    changed: Condvar,
    /// When the work that it completes began and ended.
    times: Mutex<[u64; 2]>,
}

impl Signal {
    pub fn new(value: i64) -> Arc<Self> {
        Arc::new(Self { kind: 1, value: value.into(), ..Self::default() })
    }

    /// # Safety
    /// `handle` is null or live.
    pub unsafe fn shared(handle: hsa_signal_t) -> Option<Arc<Self>> {
        let pointer = handle.handle as *const Self;
        // SAFETY: the caller vouches for the handle.
        (!pointer.is_null()).then(|| unsafe {
            Arc::increment_strong_count(pointer);
            Arc::from_raw(pointer)
        })
    }

    pub fn change(&self, to: impl FnOnce(i64) -> i64) {
        let mut watchers = self.watchers.lock();
        let value = to(self.value.load(SeqCst));
        self.value.store(value, SeqCst);
        self.changed.notify_all();
        let due: Vec<_> =
            watchers.extract_if(.., |(condition, _)| condition.holds(value)).collect();
        drop(watchers);
        due.into_iter().for_each(|(_, job)| job());
    }

    /// Says that work which began at `start` has ended.
    pub fn complete(&self, start: u64) {
        *self.times.lock() = [start, now()];
        self.change(|value| value - 1);
    }

    /// Waits until the value is `wanted` or the time is up, and gives it.
    pub fn wait(&self, wanted: impl Fn(i64) -> bool, limit: Duration) -> i64 {
        let mut watchers = self.watchers.lock();
        self.changed.wait_while_for(&mut watchers, |_| !wanted(self.value.load(SeqCst)), limit);
        self.value.load(SeqCst)
    }

    /// Runs `job`, which must not block, as soon as `condition` holds.
    pub fn when(&self, condition: Condition, job: Job) {
        let mut watchers = self.watchers.lock();
        if !condition.holds(self.value.load(SeqCst)) {
            return watchers.push((condition, job));
        }
        drop(watchers);
        job();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_signal_create(value: i64, _: u32, _: usize, out: *mut c_void) -> Status {
    // SAFETY: the answer is a handle.
    unsafe { answer(out, Arc::into_raw(Signal::new(value))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_signal_create(
    value: i64,
    _: u32,
    _: usize,
    _: u64,
    out: *mut c_void,
) -> Status {
    // SAFETY: the answer is a handle.
    unsafe { hsa_signal_create(value, 0, 0, out) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_signal_destroy(signal: *const Signal) -> Status {
    if !signal.is_null() {
        // SAFETY: the runtime gives its handle up.
        unsafe { Arc::decrement_strong_count(signal) };
    }
    OK
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_load_relaxed(signal: &Signal) -> i64 {
    signal.value.load(SeqCst)
}

macro_rules! changes {
    ($($($name:ident)* => $change:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(signal: hsa_signal_t, operand: i64) {
            // SAFETY: the handle is live. Whoever sees the change may destroy it, so this holds it.
            unsafe { Signal::shared(signal) }.inspect(|signal| signal.change(|value| $change(value, operand)));
        }
    )*)*};
}

changes! {
    hsa_signal_store_relaxed hsa_signal_store_screlease hsa_signal_silent_store_relaxed => |_, new| new;
    hsa_signal_add_relaxed => i64::wrapping_add;
    hsa_signal_subtract_relaxed => i64::wrapping_sub;
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_wait_scacquire(
    signal: &Signal,
    comparison: hsa_signal_condition_t,
    operand: i64,
    nanoseconds: u64,
) -> i64 {
    signal.wait(
        |value| Condition(comparison, operand).holds(value),
        Duration::from_nanos(nanoseconds),
    )
}

type Handler = unsafe extern "C" fn(i64, usize) -> bool;

/// Has `handler` called when `condition` holds, and again for as long as it asks for that.
fn watch(signal: Arc<Signal>, condition: Condition, handler: Handler, data: usize) {
    let held = signal.clone();
    let call = move || {
        // SAFETY: the runtime passed its own handler and data.
        if unsafe { handler(held.value.load(SeqCst), data) } {
            watch(held, condition, handler, data);
        }
    };
    signal.when(condition, Box::new(|| _ = HANDLERS.send(Box::new(call))));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_signal_async_handler(
    signal: hsa_signal_t,
    comparison: hsa_signal_condition_t,
    operand: i64,
    handler: Handler,
    data: usize,
) -> Status {
    // SAFETY: the handle is live.
    let Some(signal) = (unsafe { Signal::shared(signal) }) else {
        return HSA_STATUS_ERROR_INVALID_SIGNAL;
    };
    watch(signal, Condition(comparison, operand), handler, data);
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_profiling_get_dispatch_time(
    _: u64,
    signal: &Signal,
    out: *mut c_void,
) -> Status {
    // SAFETY: the answer is a start and an end.
    unsafe { answer(out, *signal.times.lock()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_profiling_get_async_copy_time(
    signal: &Signal,
    out: *mut c_void,
) -> Status {
    // SAFETY: the answer is a start and an end.
    unsafe { answer(out, *signal.times.lock()) }
}
