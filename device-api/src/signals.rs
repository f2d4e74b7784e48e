//! Numbers that streams wait for and the host sets.

use crate::auxiliary::OwnKernel;
use crate::contract::Placement;
use crate::raw::Operation;
use crate::raw::host_waits::{Condition, Word};
use crate::raw::progress::Effects;
use crate::tracking::{Access, Resource, Use, Work};
use crate::{Device, Result, Stream, process};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// A signal's memory, which outlives the signal while a stream or a graph may read it.
#[derive(Debug)]
struct PinnedWord {
    resource: Arc<Resource>,
    address: usize,
    host: usize,
}

impl PinnedWord {
    fn atomic(&self) -> &AtomicU32 {
        // SAFETY: `resource` keeps this aligned, pinned word alive, and all access to it is atomic.
        unsafe { AtomicU32::from_ptr(self.host as *mut u32) }
    }
}

impl Word for PinnedWord {
    fn load(&self) -> u32 {
        self.atomic().load(Ordering::Acquire)
    }
}

/// A number that the host sets and streams wait for, with [`Stream::wait_signal`].
///
/// It starts at zero. Clones are the same signal, and dropping the last one releases every stream
/// that waits for it, now or in a later replay.
#[derive(Clone, Debug)]
pub struct Signal(Arc<Setter>);

/// The user's share of a signal. Once it is gone, nobody could set the word any more.
#[derive(Debug)]
struct Setter(Arc<PinnedWord>);

impl Drop for Setter {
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
    ///
    /// # Errors
    /// `InvalidInput` if `value` is above [`MAX`](Self::MAX), and `Forked` in a forked child.
    pub fn set(&self, value: u32) -> Result<()> {
        let word = &self.0.0;
        let operation = word.resource.core.raw.unchecked("set");
        if process::is_forked() {
            return operation.check_caller();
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
    /// loads the array, batch, reduction and debugging algorithms, which can then be used for the
    /// first time behind a wait. Any other load waits until the signal is set.
    ///
    /// # Errors
    /// `Compile` or `Unavailable` if those algorithms have to be compiled, and that fails.
    pub fn signal(&self) -> Result<Signal> {
        let operation = self.core.raw.begin("signal")?;
        self.preload(operation)?;
        let buffer = self.allocate::<u32>(operation, Placement::Pinned, 1, None)?;
        let (address, host) = (buffer.region.address, buffer.region.host_address(operation)?);
        let word = PinnedWord { resource: buffer.resource, address, host };
        word.atomic().store(0, Ordering::Release);
        Ok(Signal(Arc::new(Setter(Arc::new(word)))))
    }

    /// Loads what may be used behind a wait for the host, if a load there would have to wait too.
    pub(crate) fn preload(&self, operation: Operation) -> Result<()> {
        if !operation.description().load_waits {
            return Ok(());
        }
        OwnKernel::WaitWord.load(operation).and((self.core.preload)(operation))
    }
}

impl Stream {
    /// Holds this stream's later work until `signal` is at least `value`.
    ///
    /// Streams share the GPU's hardware queues, so others may be held too. Set the signal before
    /// you wait for any stream, or from another thread. A stream holds about 1,000 operations behind
    /// the wait, and the call that would add another waits until the signal is set.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let (stream, ready) = (device.stream()?, device.signal()?);
    /// stream.wait_signal(&ready, 1)?;
    /// assert!(!stream.is_done()?);
    /// ready.set(1)?;
    /// stream.synchronize()?;
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if `value` is above [`Signal::MAX`], or the signal belongs to another device.
    pub fn wait_signal(&self, signal: &Signal, value: u32) -> Result<()> {
        let operation = self.begin("wait_signal")?;
        let word = &signal.0.0;
        let wait = operation.word_wait(word.address, value, self.0.recording.is_some())?;
        let uses = [Use::of(&word.resource, Access::Read)];
        let conditions = [Condition::AtLeast(word.clone(), value)];
        let work = Work::new(&uses, Effects { conditions: &conditions, ..Effects::COMMAND });
        // SAFETY: the word is among the uses, so it stays pinned until the wait is over.
        self.submit(operation, work, |turn| unsafe { wait.enqueue(operation, turn.stream()) })
    }
}
