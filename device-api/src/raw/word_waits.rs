//! A stream's wait for a word of memory.

use super::{Kernel, Operation, Reach};
use crate::auxiliary::OwnKernel;
use crate::contract::{StreamHandle, WordWaits};
use crate::{Launch, Result, Signal};

/// A wait whose kernel, if it needs one, has been loaded.
#[derive(Clone, Copy, Debug)]
pub struct WordWait {
    kernel: Option<&'static Kernel>,
    address: usize,
    value: u32,
}

impl Operation {
    pub(crate) fn check_word(self, value: u32) -> Result<()> {
        if value > Signal::MAX {
            return Err(self.invalid(format!("a signal's value is below 2^31, and {value} is not")));
        }
        Ok(())
    }

    /// Prepares a wait until the pinned word at `address` is at least `value`.
    pub fn word_wait(self, address: usize, value: u32, is_captured: bool) -> Result<WordWait> {
        self.check_word(value)?;
        let kernel = match (self.description().word_waits, is_captured) {
            (WordWaits::Always, _) | (WordWaits::Uncaptured, false) => None,
            _ => Some(OwnKernel::WaitWord.load(self)?),
        };
        Ok(WordWait { kernel, address, value })
    }
}

impl WordWait {
    /// Enqueues the wait.
    ///
    /// # Safety
    /// `stream` is valid, and the word stays pinned until the stream has passed the wait.
    pub unsafe fn enqueue(self, operation: Operation, stream: StreamHandle) -> Result<()> {
        let Self { kernel, address, value } = self;
        let arguments = [(&raw const address).cast(), (&raw const value).cast()];
        // SAFETY: the caller guarantees the stream and the word. The kernel takes these two
        // arguments, and only reads the word.
        unsafe {
            match kernel {
                Some(kernel) => operation.launch(
                    stream,
                    kernel,
                    &Launch::new([1], [1]),
                    &arguments,
                    Reach::Trusted,
                ),
                None => operation.call(|backend| backend.wait_word(stream, address, value)),
            }
        }
    }
}
