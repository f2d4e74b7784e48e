//! What the core has to know of work between ranks.
//!
//! A collective is a host wait, since it ends only when other ranks act. It may also fail long after
//! it was enqueued, and then leaves wrong values behind. So from then on every wait on its device
//! fails, until the user has heard of that and has dropped the communicator.

use super::reclaim::Retired;
use super::{Device, Operation};
use crate::contract::{Block, Failure, Placement, StreamHandle};
use crate::{ErrorKind, Result};
use parking_lot::Mutex;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock};

/// Memory of the library's own, with any contents. No work may use it once it is dropped.
#[derive(Debug)]
pub struct OwnedBlock {
    device: &'static Device,
    /// The memory.
    pub block: Block,
}

impl OwnedBlock {
    /// At least `bytes`, which is from 1 to `isize::MAX`.
    pub fn new(operation: Operation, placement: Placement, bytes: usize) -> Result<Self> {
        Ok(Self { device: operation.device, block: operation.obtain(placement, bytes)? })
    }
}

impl Drop for OwnedBlock {
    fn drop(&mut self) {
        self.device.defer(Retired::Block(self.block), Vec::new());
    }
}

/// Whether the collectives of one communicator have failed.
#[derive(Debug)]
pub struct Health {
    /// Three pinned words that kernels may write. They are the numbers of collectives that have begun
    /// and that have ended, and a flag for a failure. A kernel sets that if the ranks' calls differ.
    words: OwnedBlock,
    failure: OnceLock<Failure>,
    is_reported: AtomicBool,
    /// The user has dropped the communicator.
    is_dropped: AtomicBool,
    /// None of its work is left.
    is_closed: AtomicBool,
}

impl Health {
    /// Starts to watch a new communicator of the operation's device.
    pub fn new(operation: Operation) -> Result<Arc<Self>> {
        let (words, failure) =
            (OwnedBlock::new(operation, Placement::Pinned, 12)?, OnceLock::new());
        let [is_reported, is_dropped, is_closed] = Default::default();
        let health = Arc::new(Self { words, failure, is_reported, is_dropped, is_closed });
        health.atomics().iter().for_each(|word| word.store(0, Release));
        let Watched { all, has_any } = &operation.device.communicators;
        all.lock().push(health.clone());
        has_any.store(true, Release);
        Ok(health)
    }

    fn atomics(&self) -> &[AtomicU32; 3] {
        let host = self.words.block.host.expect("the words are pinned");
        // SAFETY: `words` keeps this aligned memory alive, and the host only uses it atomically.
        unsafe { &*(host as *const [AtomicU32; 3]) }
    }

    /// Where kernels find the three words.
    pub fn address(&self) -> usize {
        self.words.block.address
    }

    /// The number of the collective that has begun on the device and has not ended, if there is one.
    pub fn pending(&self) -> Option<u32> {
        let [begun, ended] = [0, 1].map(|index| self.atomics()[index].load(Acquire));
        (begun != ended).then_some(begun)
    }

    /// Notes a failure, unless there has been one, and gives the first.
    pub fn fail(&self, cause: Failure) -> Failure {
        let first = || {
            let advice = "the results of this communicator's later calls are wrong too, so drop it";
            Failure {
                kind: ErrorKind::Communication,
                text: format!("{}; {advice}", cause.text),
                ..cause
            }
        };
        let failure = self.failure.get_or_init(first).clone();
        self.atomics()[2].store(1, Release);
        failure
    }

    /// The cause of a failure in which the ranks' calls differed.
    pub fn mismatch() -> Failure {
        let text = "the ranks' calls differ in their kind, type, operator, root or lengths, or \
            another rank has given up";
        Failure::new(ErrorKind::Communication, text)
    }

    /// Its first failure.
    pub fn failure(&self) -> Option<Failure> {
        let has_failed = self.atomics()[2].load(Acquire) != 0;
        has_failed.then(|| self.fail(Self::mismatch())).or_else(|| self.failure.get().cloned())
    }

    /// Tells the user of its failure, if it has one.
    pub fn check(&self, operation: Operation) -> Result<()> {
        let Some(failure) = self.failure() else { return Ok(()) };
        self.is_reported.store(true, Release);
        Err(operation.error(failure))
    }

    /// Notes that the user has dropped the communicator.
    pub fn note_dropped(&self) {
        self.is_dropped.store(true, Release);
    }

    /// Notes that none of its work is left.
    pub fn note_closed(&self) {
        self.is_closed.store(true, Release);
    }

    fn is_settled(&self) -> bool {
        match self.is_reported.load(Acquire) {
            true => self.is_dropped.load(Acquire),
            false => self.is_closed.load(Acquire) && self.failure().is_none(),
        }
    }
}

/// The communicators of a device that a wait has to ask.
#[derive(Default)]
pub(super) struct Watched {
    all: Mutex<Vec<Arc<Health>>>,
    /// Whether there has ever been one, so that a wait can tell without the lock.
    has_any: AtomicBool,
}

impl Operation {
    /// Ends a wait for the device. This fails if a collective has.
    #[inline]
    pub fn check_collectives(self) -> Result<()> {
        let Watched { all, has_any } = &self.device.communicators;
        if !has_any.load(Acquire) {
            return Ok(());
        }
        // Dropping the last reference to one takes another lock, so that happens on return.
        let mut listed = all.lock();
        let (_settled, open) =
            (Vec::from_iter(listed.extract_if(.., |one| one.is_settled())), listed.clone());
        drop(listed);
        open.iter().map(|health| health.check(self)).fold(Ok(()), Result::and)
    }
}

/// Enqueues a collective's host function.
pub type HostCall<'a> = &'a mut dyn FnMut() -> Result<()>;

type Enqueue<'a> = Box<dyn FnOnce(StreamHandle, HostCall) -> Result<()> + 'a>;

/// One operation between ranks, ready to be enqueued.
#[allow(missing_debug_implementations, reason = "it consists of closures")]
pub struct Collective<'a> {
    /// That of its communicator.
    pub health: &'a Arc<Health>,
    /// The places that it takes in the driver's queue.
    pub commands: u64,
    /// What it runs on the host, if anything. This does not unwind.
    pub host_function: Option<Box<dyn FnMut() + Send>>,
    /// Enqueues all of it on the vendor's stream, with the host function at its place.
    pub enqueue: Enqueue<'a>,
}
