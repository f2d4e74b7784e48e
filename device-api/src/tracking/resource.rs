//! Something that enqueued work can use, and that must outlive that work.

use super::Core;
use crate::contract::{Block, EventHandle, GraphHandle, ModuleHandle, StreamHandle};
use crate::host_functions::RecordedTask;
use crate::raw::Operation;
use crate::{Error, MemoryKind, Result};
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, mem, slice};

/// How an operation uses a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// It only reads.
    Read,
    /// It may read and write.
    Write,
}

/// Resources that an operation uses in the same way.
#[derive(Clone, Copy, Debug)]
pub struct Use<'a> {
    pub(crate) resources: &'a [Arc<Resource>],
    pub(crate) access: Access,
}

impl<'a> Use<'a> {
    /// No resource: what a scalar argument uses.
    pub const NONE: Self = Self { resources: &[], access: Access::Read };

    #[inline]
    pub(crate) fn of(resource: &'a Arc<Resource>, access: Access) -> Self {
        Self { resources: slice::from_ref(resource), access }
    }

    #[inline]
    pub(crate) fn each(uses: &[Self]) -> impl Iterator<Item = (&'a Arc<Resource>, Access)> + Clone {
        uses.iter().flat_map(|group| group.resources.iter().map(|one| (one, group.access)))
    }
}

/// What is left to give back once a handle is gone.
pub(crate) enum Remains {
    Nothing,
    Memory(Block),
    /// The block, and the value whose memory it is.
    Registered(Block, #[expect(dead_code, reason = "kept alive")] Box<dyn Any + Send + Sync>),
    /// A part of a buffer that was split.
    Part(Arc<Resource>),
    Module(ModuleHandle),
    Graph(GraphHandle, #[expect(dead_code, reason = "kept alive")] Vec<RecordedTask>),
    Event(EventHandle),
    /// A live stream, by its timeline.
    Timeline(usize),
    /// A stream that no timeline knows.
    Stream(StreamHandle),
}

/// An allocation, a module or a graph. Work does not keep it alive; its stamps keep its remains.
pub struct Resource {
    pub(crate) core: &'static Core,
    /// Where the device's tracker keeps its stamps.
    pub(crate) slot: usize,
    pub(crate) kind: MemoryKind,
    pub(crate) remains: Remains,
    /// Guards, and loans for writing. They bar all work.
    sole_claims: AtomicU32,
    /// Loans for reading. They bar work that writes.
    shared_claims: AtomicU32,
}

impl Resource {
    pub(super) fn new(
        core: &'static Core,
        slot: usize,
        kind: MemoryKind,
        remains: Remains,
    ) -> Self {
        Self { core, slot, kind, remains, sole_claims: 0.into(), shared_claims: 0.into() }
    }

    #[inline]
    pub(crate) fn is_host_visible(&self) -> bool {
        self.kind != MemoryKind::Device
    }

    #[inline]
    pub(crate) fn check_device(&self, operation: Operation, core: &Core) -> Result<()> {
        if std::ptr::eq(self.core, core) {
            return Ok(());
        }
        Err(self.foreign(operation))
    }

    #[cold]
    fn foreign(&self, operation: Operation) -> Error {
        operation.invalid(format!(
            "an argument belongs to {:?}; only a copy may span two devices",
            self.core.raw
        ))
    }

    /// Fails if a guard or a loan bars this access. Claims are only made under the device's lock.
    #[inline]
    pub(crate) fn check_unclaimed(&self, operation: Operation, access: Access) -> Result<()> {
        let is_held = |claims: &AtomicU32| claims.load(Ordering::Acquire) > 0;
        if is_held(&self.sole_claims) || (access == Access::Write && is_held(&self.shared_claims)) {
            return Err(operation.refused("a buffer is guarded or lent; drop its guard first"));
        }
        Ok(())
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        self.core.bury(Some(self.slot), mem::replace(&mut self.remains, Remains::Nothing));
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "resource {} of {:?}", self.slot, self.core.raw)
    }
}

/// Bars work on a resource while it lives. To forget one bars that work for good, which is safe.
#[derive(Debug)]
pub(crate) struct Claim<'a>(&'a AtomicU32);

impl<'a> Claim<'a> {
    /// Bars all work if `access` is `Write`, and otherwise work that writes.
    pub fn new(resource: &'a Resource, access: Access) -> Self {
        let claims = match access {
            Access::Read => &resource.shared_claims,
            Access::Write => &resource.sole_claims,
        };
        Self::shift(claims, 1, Ordering::Relaxed);
        Self(claims)
    }

    /// A count that forgotten claims have driven to its limit stays there.
    fn shift(claims: &AtomicU32, by: i32, ordering: Ordering) {
        let next = |count: u32| (count < u32::MAX).then(|| count.wrapping_add_signed(by));
        let _ = claims.fetch_update(ordering, Ordering::Relaxed, next);
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        // Publishes the host's writes to whoever enqueues next.
        Self::shift(self.0, -1, Ordering::Release);
    }
}
