//! What captured work uses, which its graph comes to own. Rust's recordings and C's captures both
//! keep it here.

use super::Operation;
use super::schedule::{Footprint, Order, Script};
use crate::Result;
use crate::contract::{Block, Placement, StreamHandle};
use crate::sync::Mutex;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;

/// Two tasks that use one block cannot run side by side. So a scheduled capture reuses a freed block
/// only after this many others, or this many bytes, have been freed.
const RESTING_BLOCKS: usize = 32;
const RESTING_BYTES: usize = 256 << 20;

/// The contents of a capture or a graph.
#[derive(Default)]
pub(crate) struct Captured {
    /// Scratch and stream-ordered memory.
    pub blocks: Vec<Block>,
    /// Host functions.
    pub closures: Vec<Box<dyn Send + Sync>>,
    /// Whether it calls host functions, of its own or of a graph inside it.
    pub calls_host: bool,
    /// Whether it waits for a word of a C caller's.
    pub waits_for_host: bool,
}

#[derive(Default)]
struct Open {
    contents: Captured,
    /// The blocks that have been freed, by stream, size and address. Later work on the same stream
    /// can use them again.
    freed: BTreeMap<(usize, usize, usize), Block>,
    /// The freed blocks that are not offered yet, oldest first.
    resting: VecDeque<(StreamHandle, Block)>,
    /// The scratch that algorithms are using now.
    scratch: Vec<Block>,
    script: Script,
}

/// A capture in progress.
pub struct Capture {
    open: Mutex<Option<Open>>,
    /// What its caller has asked for.
    pub order: Order,
    /// The stream that we first saw it on.
    pub(super) first: StreamHandle,
    is_scheduled: bool,
}

impl Capture {
    pub(crate) fn new(operation: Operation, order: Order, first: StreamHandle) -> Self {
        let is_scheduled = order == Order::Scheduled && operation.description().graph_branches > 1;
        Self { open: Mutex::new(Some(Open::default())), order, first, is_scheduled }
    }

    /// Whether we choose its edges. Otherwise the driver does, and one stream means program order.
    pub(super) fn is_scheduled(&self) -> bool {
        self.is_scheduled
    }

    /// Calls `body`, unless the capture has ended.
    pub(super) fn with_script<R>(&self, body: impl FnOnce(&mut Script) -> R) -> Option<R> {
        self.open.lock().as_mut().map(|open| body(&mut open.script))
    }

    /// The error for work that comes after [`end`](Self::end).
    pub(crate) fn ended(operation: Operation) -> crate::Error {
        operation.refused("this stream belongs to a recording that has ended")
    }

    /// Takes the contents. Only the first call gets any.
    pub(crate) fn end(&self) -> Captured {
        self.open.lock().take().unwrap_or_default().contents
    }

    /// Keeps a host function for the graph. If the capture has ended, it is dropped.
    pub(crate) fn keep(&self, operation: Operation, closure: Box<dyn Send + Sync>) -> Result<()> {
        if let Some(open) = &mut *self.open.lock() {
            open.contents.closures.push(closure);
            open.contents.calls_host = true;
            open.script.add_hidden(&Footprint::opaque());
            return Ok(());
        }
        Err(Self::ended(operation))
    }

    pub(super) fn note_host_wait(&self) {
        if let Some(open) = &mut *self.open.lock() {
            open.contents.waits_for_host = true;
            open.script.add_hidden(&Footprint::opaque());
        }
    }

    /// Notes that the capture has a graph in it that calls host functions.
    pub(super) fn note_host_call(&self) {
        if let Some(open) = &mut *self.open.lock() {
            open.contents.calls_host = true;
        }
    }

    /// Counts `block` as written by the current task, since the caller cannot know of its reuse.
    pub(super) fn note_written(&self, block: Block) {
        self.with_script(|script| script.add_hidden(&written(&[block])));
    }

    /// Counts `block` as written by every task until it is freed.
    pub(super) fn begin_scratch(&self, block: Block) {
        if let Some(open) = &mut *self.open.lock() {
            open.scratch.push(block);
            open.script.add_hidden(&written(&[block]));
        }
    }

    pub(super) fn scratch_in_use(&self) -> Footprint {
        self.open.lock().as_ref().map(|open| written(&open.scratch)).unwrap_or_default()
    }

    /// A plain block of at least `bytes`, for work at the end of `stream`.
    pub(super) fn allocate(
        &self,
        operation: Operation,
        stream: StreamHandle,
        bytes: usize,
    ) -> Result<Block> {
        let stream = stream.get::<()>() as usize;
        let reused = self.open.lock().as_mut().and_then(|Open { freed, .. }| {
            let (&key, _) = freed.range((stream, bytes, 0)..(stream + 1, 0, 0)).next()?;
            freed.remove(&key)
        });
        if let Some(block) = reused {
            return Ok(block);
        }
        let block = operation.obtain(Placement::Device, bytes)?;
        let kept = self.open.lock().as_mut().map(|open| open.contents.blocks.push(block));
        kept.map(|()| block).ok_or_else(|| {
            operation.device.defer(super::reclaim::Retired::Block(block), Vec::new());
            Self::ended(operation)
        })
    }

    /// Offers one of this capture's blocks to later work on `stream`.
    pub(super) fn free(&self, stream: StreamHandle, block: Block) {
        let Some(Open { freed, resting, scratch, .. }) = &mut *self.open.lock() else { return };
        scratch.retain(|&used| used != block);
        resting.push_back((stream, block));
        let is_full = |resting: &VecDeque<(_, Block)>| {
            let bytes: usize = resting.iter().map(|(_, block)| block.bytes).sum();
            !self.is_scheduled || resting.len() > RESTING_BLOCKS || bytes > RESTING_BYTES
        };
        while is_full(resting)
            && let Some((stream, block)) = resting.pop_front()
        {
            freed.insert((stream.get::<()>() as usize, block.bytes, block.address), block);
        }
    }
}

fn written(blocks: &[Block]) -> Footprint {
    let mut footprint = Footprint::default();
    blocks.iter().for_each(|block| footprint.add(block.address, block.bytes, true));
    footprint
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a capture")
    }
}
