//! Words that streams wait on and the host sets.

use crate::contract::Placement;
use crate::tracking::{Access, Gate, Resource, Use, Work};
use crate::{Device, Result, Stream, process, raw};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// A signal's memory, which outlives the signal while a stream or a graph may read it.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    resource: Arc<Resource>,
    address: usize,
    host: usize,
}

impl Word {
    fn atomic(&self) -> &AtomicU32 {
        // SAFETY: `resource` keeps this aligned, pinned word alive, and all access to it is atomic.
        unsafe { AtomicU32::from_ptr(self.host as *mut u32) }
    }

    pub fn load(&self) -> u32 {
        self.atomic().load(Ordering::Acquire)
    }
}

/// A number that the host sets and streams wait for, with [`Stream::wait_signal`].
///
/// It starts at zero. Clones are the same signal, and dropping the last one releases every stream
/// that waits for it, now or in a later replay.
#[derive(Clone, Debug)]
pub struct Signal(Arc<Releaser>);

#[derive(Debug)]
struct Releaser(Word);

impl Drop for Releaser {
    fn drop(&mut self) {
        // A forked child may not even have the memory mapped.
        if !process::is_forked() {
            self.0.atomic().store(Signal::MAX, Ordering::Release);
        }
    }
}

impl Signal {
    /// The largest value. Above it, the vendors' comparisons disagree.
    pub const MAX: u32 = (1 << 31) - 1;

    /// Sets the value. A host function may call this.
    ///
    /// Lower it only when the waits for the higher value have been passed, or they may miss it.
    pub fn set(&self, value: u32) -> Result<()> {
        let word = &self.0.0;
        let operation = word.resource.core.raw.unchecked("set");
        if process::is_forked() {
            return raw::check_caller().map_err(|failure| operation.error(failure));
        }
        operation.check_word(value)?;
        word.atomic().store(value, Ordering::Release);
        Ok(())
    }
}

impl Device {
    /// Creates a signal.
    ///
    /// NVIDIA's driver loads code only when the whole device is idle. So there, the first signal
    /// loads all built-in algorithms, whose first use behind a wait would otherwise never return.
    /// Load your own programs, and create your streams, before a stream waits.
    pub fn signal(&self) -> Result<Signal> {
        let operation = self.core.raw.begin("signal")?;
        crate::internals::prepare_for_waits(self, operation)?;
        let buffer = self.allocate::<u32>(operation, Placement::Pinned, 1, None)?;
        let (address, host) = (buffer.region.address, buffer.region.host_address(operation)?);
        let word = Word { resource: buffer.resource, address, host };
        word.atomic().store(0, Ordering::Release);
        Ok(Signal(Arc::new(Releaser(word))))
    }
}

impl Stream {
    /// Holds this stream's later work until `signal` is at least `value`.
    ///
    /// Streams share the GPU's hardware queues, so others may be held too. Set the signal before
    /// you wait for any stream, or from another thread.
    pub fn wait_signal(&self, signal: &Signal, value: u32) -> Result<()> {
        let operation = self.begin("wait_signal")?;
        let word = &signal.0.0;
        let wait = operation.word_wait(word.address, value, self.0.recording.is_some())?;
        let uses = [Use::of(&word.resource, Access::Read)];
        let gates = [Gate { word: word.clone(), value }];
        // SAFETY: the word's stamp keeps it until the wait is over.
        self.submit(operation, Work { gates: &gates, ..Work::on(&uses) }, |_, stream| unsafe {
            wait.enqueue(operation, stream)
        })
    }
}
