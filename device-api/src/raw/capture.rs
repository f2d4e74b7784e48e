//! What captured work uses, which its graph comes to own. Rust's recordings and C's captures both
//! keep it here.

use super::Operation;
use crate::Result;
use crate::contract::{Block, Placement, StreamHandle};
use crate::sync::Mutex;
use std::collections::BTreeMap;
use std::fmt;

/// The contents of a capture or a graph.
#[derive(Default)]
pub(crate) struct Captured {
    /// Scratch and stream-ordered memory.
    pub blocks: Vec<Block>,
    /// Host functions.
    pub closures: Vec<Box<dyn Send + Sync>>,
    /// Whether it waits for a word of a C caller's.
    pub waits_for_host: bool,
}

#[derive(Default)]
struct Open {
    contents: Captured,
    /// The blocks that have been freed, by stream, size and address. Later work on the same stream
    /// can use them again.
    freed: BTreeMap<(usize, usize, usize), Block>,
}

/// A capture in progress.
pub struct Capture(Mutex<Option<Open>>);

impl Capture {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(Some(Open::default())))
    }

    /// The error for work that comes after [`end`](Self::end).
    pub(crate) fn ended(operation: Operation) -> crate::Error {
        operation.refused("this stream belongs to a recording that has ended")
    }

    /// Takes the contents. Only the first call gets any.
    pub(crate) fn end(&self) -> Captured {
        self.0.lock().take().unwrap_or_default().contents
    }

    /// Keeps a host function for the graph. If the capture has ended, it is dropped.
    pub(crate) fn keep(&self, operation: Operation, closure: Box<dyn Send + Sync>) -> Result<()> {
        if let Some(open) = &mut *self.0.lock() {
            open.contents.closures.push(closure);
            return Ok(());
        }
        Err(Self::ended(operation))
    }

    pub(super) fn note_host_wait(&self) {
        if let Some(open) = &mut *self.0.lock() {
            open.contents.waits_for_host = true;
        }
    }

    /// A plain block of at least `bytes`, for work at the end of `stream`.
    pub(super) fn allocate(
        &self,
        operation: Operation,
        stream: StreamHandle,
        bytes: usize,
    ) -> Result<Block> {
        let stream = stream.get::<()>() as usize;
        let reused = self.0.lock().as_mut().and_then(|Open { freed, .. }| {
            let (&key, _) = freed.range((stream, bytes, 0)..(stream + 1, 0, 0)).next()?;
            freed.remove(&key)
        });
        if let Some(block) = reused {
            return Ok(block);
        }
        let block = operation.obtain(Placement::Device, bytes)?;
        let kept = self.0.lock().as_mut().map(|open| open.contents.blocks.push(block));
        kept.map(|()| block).ok_or_else(|| {
            operation.device.defer(super::reclaim::Retired::Block(block), Vec::new());
            Self::ended(operation)
        })
    }

    /// Offers one of this capture's blocks to later work on `stream`.
    pub(super) fn free(&self, stream: StreamHandle, block: Block) {
        if let Some(open) = &mut *self.0.lock() {
            open.freed.insert((stream.get::<()>() as usize, block.bytes, block.address), block);
        }
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a capture")
    }
}
