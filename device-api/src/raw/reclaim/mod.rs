//! The one owner of memory and handles that the user has let go of.
//!
//! Enqueued work holds no reference to what it uses. When the last handle is dropped, or C frees
//! memory on a stream, the item is *deferred* together with the stamps of its last uses. It is then:
//!
//! 1. *pending*, until those stamps have finished. Meanwhile a block can already serve a new
//!    allocation on the one stream that still uses it.
//! 2. *idle*, and ready for reuse by anyone.
//! 3. *released* to the driver, on request, when memory runs out, or when too much is idle.
//!
//! Each [`Budget`] has a cap. A caller who wants more while too much is pending waits for the
//! device, so a loop that never synchronises runs in bounded memory.

mod idle;
mod obtain;
mod pending;
mod release;

use super::progress::{Stamp, StreamOrigin, Timeline};
use super::{Captured, Device};
use crate::contract::{Block, GraphHandle, ModuleHandle, Placement, StreamHandle};
use crate::{MemoryKind, process};
use std::mem;

pub(super) use obtain::size_class;

/// Something that the user has let go of, and that enqueued work may still use.
pub(crate) enum Retired {
    Block(Block),
    /// Registered memory, and the value that owns that memory.
    Registration(Block, #[expect(dead_code, reason = "kept alive")] Box<dyn Send + Sync>),
    Module(ModuleHandle),
    Graph(GraphHandle, Box<Captured>),
    /// A communicator, whose drop may wait for the device and needs its graphs to be gone.
    Communicator(#[expect(dead_code, reason = "kept alive")] Box<dyn Send + Sync>),
    /// A stream that can be reused, with its timeline.
    Timeline(&'static Timeline),
    /// A stream that cannot be reused.
    Stream(StreamHandle),
}

/// The kinds of thing whose amounts are limited separately.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Budget {
    /// Bytes of device and unified memory.
    DeviceMemory,
    /// Bytes of pinned and registered memory.
    HostMemory,
    Streams,
    /// Graphs, modules, communicators, and the streams of failed captures.
    Handles,
}

impl Budget {
    const ALL: [Self; 4] = [Self::DeviceMemory, Self::HostMemory, Self::Streams, Self::Handles];

    pub fn of(placement: Placement) -> Self {
        match MemoryKind::of(placement) {
            MemoryKind::Pinned | MemoryKind::Registered => Self::HostMemory,
            _ => Self::DeviceMemory,
        }
    }

    /// How much may be pending, and also how much may be idle.
    fn cap(self, device: &Device) -> usize {
        match self {
            Self::DeviceMemory => device.description.total_memory / 16,
            Self::HostMemory => 256 << 20,
            Self::Streams => 64,
            Self::Handles => 64,
        }
    }
}

impl Retired {
    pub fn block(&self) -> Option<Block> {
        match self {
            Self::Block(block) | Self::Registration(block, _) => Some(*block),
            _ => None,
        }
    }

    /// Calls `add` with each budget that this counts against, and its amount there.
    fn amounts(&self, mut add: impl FnMut(Budget, usize)) {
        /// A registration pins whole pages, and each costs the driver as much as a large block.
        const SMALLEST_REGISTRATION: usize = 1 << 20;
        match self {
            Self::Block(block) => add(Budget::of(block.placement), block.bytes),
            Self::Registration(block, _) => {
                add(Budget::HostMemory, block.bytes.max(SMALLEST_REGISTRATION));
            }
            Self::Timeline(_) => add(Budget::Streams, 1),
            Self::Module(_) | Self::Communicator(_) | Self::Stream(_) => add(Budget::Handles, 1),
            Self::Graph(_, captured) => {
                add(Budget::Handles, 1);
                add(Budget::DeviceMemory, captured.blocks.iter().map(|block| block.bytes).sum());
            }
        }
    }
}

/// A device's pending and idle items. Nothing here calls the driver or runs a user's destructor.
#[derive(Default)]
pub(crate) struct Reclaimer {
    pending: pending::Pending,
    idle: idle::Idle,
}

impl Reclaimer {
    /// Files `retired` as pending, or as idle if all of `stamps` have finished.
    fn file(&mut self, retired: Retired, mut stamps: Vec<Stamp>) {
        Stamp::keep_last_unfinished(&mut stamps);
        match stamps.is_empty() {
            true => self.idle.insert(retired),
            false => self.pending.insert(retired, stamps),
        }
    }

    /// Takes a block that is ready for work at the end of `timeline`, or for any work if that is
    /// `None`. Its size is between `bytes` and the size class of `bytes`.
    pub(super) fn take_block(
        &mut self,
        timeline: Option<&Timeline>,
        placement: Placement,
        bytes: usize,
    ) -> Option<Block> {
        let sizes = bytes..=size_class(bytes);
        let pending = timeline.and_then(|t| self.pending.take_block(t, placement, sizes.clone()));
        pending.or_else(|| self.idle.take_block(placement, sizes))
    }

    /// Takes the pooled blocks that are idle, and those that only `timeline` still uses.
    pub(super) fn take_pooled_blocks(&mut self, timeline: Option<&Timeline>) -> Vec<Block> {
        let take = || {
            let (placement, any) = (Placement::Pooled, 0..=usize::MAX);
            let pending = timeline.and_then(|t| self.pending.take_block(t, placement, any.clone()));
            pending.or_else(|| self.idle.take_block(placement, any))
        };
        std::iter::from_fn(take).collect()
    }

    /// Takes an idle timeline that still has its stream.
    pub(super) fn take_timeline(&mut self, origin: StreamOrigin) -> Option<&'static Timeline> {
        self.idle.timelines.get_mut(&origin)?.pop()
    }

    /// Takes an idle timeline whose stream has been destroyed.
    pub(super) fn take_vacant_timeline(
        &mut self,
        origin: StreamOrigin,
    ) -> Option<&'static Timeline> {
        self.idle.vacant_timelines.get_mut(&origin)?.pop()
    }

    pub(super) fn add_vacant_timeline(&mut self, timeline: &'static Timeline) {
        self.idle.vacant_timelines.entry(timeline.origin).or_default().push(timeline);
    }
}

impl Device {
    /// Takes over `retired`, whose last uses are `stamps`. This calls no driver and never blocks, so
    /// a `Drop` can call it anywhere.
    pub(crate) fn defer(&self, mut retired: Retired, stamps: Vec<Stamp>) {
        if process::is_forked() {
            return mem::forget(retired);
        }
        if let Some(block) = retired.block() {
            self.mark_cached(block.address);
        }
        // Reserved addresses that have no memory count against no cap.
        if let Retired::Block(block @ Block { placement: Placement::Growable, .. }) = &mut retired {
            block.bytes = self.ledger.usable_bytes(block.address);
        }
        self.reclaimer.lock().file(retired, stamps);
    }
}
