//! Words that streams wait on and the host sets.

use crate::auxiliary::OwnKernel;
use crate::contract::{Placement, WordWaits};
use crate::tracking::{Access, Gate, Resource, Use, Work};
use crate::{Device, Launch, Result, Stream, process, raw};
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
        check_value(operation, value)?;
        word.atomic().store(value, Ordering::Release);
        Ok(())
    }
}

fn check_value(operation: raw::Operation, value: u32) -> Result<()> {
    if value > Signal::MAX {
        return Err(
            operation.invalid(format!("a signal's value is below 2^31, and {value} is not"))
        );
    }
    Ok(())
}

impl Device {
    /// Creates a signal.
    ///
    /// NVIDIA's driver loads code only when the whole device is idle. So there, the first signal
    /// loads all built-in algorithms, whose first use behind a wait would otherwise never return.
    /// Load your own programs, and create your streams, before a stream waits.
    pub fn signal(&self) -> Result<Signal> {
        let operation = self.core.raw.begin("signal")?;
        if operation.description().load_waits {
            OwnKernel::WaitWord.load(operation)?;
            (self.core.load_builtins)(operation)?;
        }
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
        check_value(operation, value)?;
        let word = &signal.0.0;
        let kernel = match (operation.description().word_waits, &self.0.recording) {
            (WordWaits::Always, _) | (WordWaits::Uncaptured, None) => None,
            _ => Some(OwnKernel::WaitWord.load(operation)?),
        };
        let uses = [Use::of(&word.resource, Access::Read)];
        let gates = [Gate { word: word.clone(), value }];
        // SAFETY: the word's stamp keeps it until the wait is over, and the kernel only reads it.
        self.submit(operation, Work { gates: &gates, ..Work::on(&uses) }, |_, stream| unsafe {
            let Some(kernel) = kernel else {
                return operation.call(|backend| backend.wait_word(stream, word.address, value));
            };
            let arguments = [(&raw const word.address).cast(), (&raw const value).cast()];
            operation.launch(stream, kernel, &Launch::new([1], [1]), &arguments)
        })
    }
}
