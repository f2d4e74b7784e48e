//! Something that enqueued work can use, and that must outlive that work.

use super::Core;
use super::history::History;
use crate::contract::{Block, Grant, Placement};
use crate::raw::progress::Stamp;
use crate::raw::reclaim::Retired;
use crate::raw::{Extents, Footprint, Operation};
use crate::sync::AtomicU32;
use crate::tables::Layout;
use crate::{Error, MemoryKind, Result, process};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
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
    pub(crate) extent: Extent<'a>,
}

/// The bytes that an operation uses of its resources.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent<'a> {
    /// They are not stated, as for a module or a graph.
    Unknown,
    /// This many from this address on.
    Bytes { address: usize, bytes: usize },
    /// The pointers and the entries of this table.
    Table(&'a Layout),
}

impl<'a> Use<'a> {
    /// No resource, which is what a scalar argument uses.
    pub const NONE: Self = Self::of_all(&[], Access::Read);

    #[inline]
    pub(crate) fn of(resource: &'a Arc<Resource>, access: Access) -> Self {
        Self::of_all(slice::from_ref(resource), access)
    }

    #[inline]
    pub(crate) const fn of_all(resources: &'a [Arc<Resource>], access: Access) -> Self {
        Self { resources, access, extent: Extent::Unknown }
    }

    /// The memory that `uses` state, for a device that checks accesses.
    pub fn grants(uses: &[Self]) -> Vec<Grant> {
        let grant = |used: &Self| {
            let is_written = used.access == Access::Write;
            match used.extent {
                Extent::Unknown => None,
                Extent::Bytes { address, bytes } => {
                    Some(Grant::Array { address, bytes, is_written })
                }
                Extent::Table(&Layout {
                    pointers,
                    extents: Extents { count, entry_bytes, totals, .. },
                    ..
                }) => Some(Grant::Table { pointers, count, entry_bytes, totals, is_written }),
            }
        };
        uses.iter().filter_map(grant).collect()
    }

    /// What `uses` touch, for a schedule.
    pub(crate) fn footprint(uses: &[Self]) -> Footprint {
        let mut footprint = Footprint::default();
        for used in uses {
            let is_written = used.access == Access::Write;
            match used.extent {
                Extent::Bytes { address, bytes } => {
                    footprint.add(address, bytes, is_written);
                    for tail in
                        used.resources.iter().filter_map(|one| one.growth_after(address + bytes))
                    {
                        // What a buffer may grow by orders the work, and adds nothing to its cost.
                        footprint.add_entries(&[tail], 0, is_written);
                    }
                }
                Extent::Table(layout) => layout.add_to(&mut footprint, is_written),
                Extent::Unknown => {}
            }
            // A module or a communicator counts as a whole.
            for resource in used.resources {
                if matches!(
                    resource.backing,
                    Backing::Owned(Retired::Module(_) | Retired::Communicator(_))
                ) {
                    footprint.add_object(&**resource, is_written);
                } else if matches!(used.extent, Extent::Unknown) {
                    footprint.merge(&Footprint::opaque());
                }
            }
        }
        footprint
    }

    #[inline]
    pub(crate) fn each(uses: &[Self]) -> impl Iterator<Item = (&'a Arc<Resource>, Access)> + Clone {
        uses.iter().flat_map(|group| group.resources.iter().map(|one| (one, group.access)))
    }

    /// The slots of `uses` in the tracker of their device.
    #[inline]
    pub(crate) fn slots(uses: &[Self]) -> impl Iterator<Item = (usize, Access)> + Clone {
        Self::each(uses).map(|(resource, access)| (resource.slot, access))
    }
}

/// What a resource owns.
pub(crate) enum Backing {
    /// Nothing, because the buffer is empty or its memory is adopted.
    None,
    /// Memory, a module or a graph, which is given back when the resource is dropped.
    Owned(Retired),
    /// A share in the allocation that this part was split from. Dropping the last part of a split
    /// buffer also drops that allocation.
    PartOf(Arc<Resource>),
}

/// An allocation, a module or a graph.
///
/// Enqueued work holds no reference to a resource. After the last handle is dropped, what it owns is
/// given back once the uses in its history have finished.
pub struct Resource {
    pub(crate) core: &'static Core,
    /// The index of its history in the device's tracker.
    pub(crate) slot: usize,
    pub(crate) kind: MemoryKind,
    pub(crate) backing: Backing,
    /// How many guards give the host access to it. While there is one, all work on it is refused.
    guards: AtomicU32,
}

impl Core {
    /// Starts to track a resource. If `busy_until` is given, all uses have to come after that stamp.
    pub fn track(
        &'static self,
        kind: MemoryKind,
        backing: Backing,
        busy_until: Option<Stamp>,
    ) -> Arc<Resource> {
        let mut history = History::default();
        busy_until.inspect(|&stamp| history.enter_ordered(stamp, Access::Write));
        let slot = self.tracker().add_slot(history);
        Arc::new(Resource { core: self, slot, kind, backing, guards: AtomicU32::new(0) })
    }
}

impl Resource {
    /// A new part of `whole`, which starts with this resource's history and is tracked on its own.
    pub(crate) fn new_part(&self, whole: Arc<Self>) -> Arc<Self> {
        let mut tracker = self.core.tracker();
        let history = tracker.histories[self.slot].clone();
        let (core, kind, slot) = (self.core, self.kind, tracker.add_slot(history));
        let (backing, guards) = (Backing::PartOf(whole), AtomicU32::new(0));
        Arc::new(Self { core, slot, kind, backing, guards })
    }

    /// Its block, if that can grow. The parts of a split buffer cannot.
    pub(crate) fn growable_block(&self) -> Option<Block> {
        let Backing::Owned(Retired::Block(block)) = self.backing else { return None };
        (block.placement == Placement::Growable).then_some(block)
    }

    /// The addresses that it may still grow by, if it ends at `end` now.
    fn growth_after(&self, end: usize) -> Option<Range<usize>> {
        let block = self.growable_block()?;
        (self.core.raw.growable_end(block.address) == Some(end))
            .then_some(end..block.address + block.bytes)
    }

    #[inline]
    pub(crate) fn is_host_visible(&self) -> bool {
        self.kind != MemoryKind::Device
    }

    /// The last operation that wrote it.
    pub(super) fn last_write(&self) -> Option<Stamp> {
        self.core.tracker().histories[self.slot].last_write()
    }

    #[inline]
    pub(crate) fn check_device(&self, operation: Operation, core: &Core) -> Result<()> {
        if std::ptr::eq(self.core, core) {
            return Ok(());
        }
        Err(self.wrong_device(operation))
    }

    #[cold]
    fn wrong_device(&self, operation: Operation) -> Error {
        operation.invalid(format!(
            "an argument belongs to {:?}; only a copy may span two devices",
            self.core.raw
        ))
    }

    /// Fails if the resource has a guard. Guards are only taken under the tracker's lock, so the
    /// answer holds for as long as the caller keeps that lock.
    #[inline]
    pub(crate) fn check_unguarded(&self, operation: Operation) -> Result<()> {
        if self.guards.load(Ordering::Acquire) > 0 {
            return Err(operation.refused("a buffer is guarded; drop its guard first"));
        }
        Ok(())
    }

    /// Bars all new work on the resource, and waits for the work that conflicts with `access`. It
    /// also returns the stamps of that work.
    pub(crate) fn claim_for_host(
        &self,
        operation: Operation,
        access: Access,
    ) -> Result<(HostClaim<'_>, Vec<Stamp>)> {
        let tracker = self.core.tracker();
        HostClaim::count(&self.guards, 1, Ordering::Relaxed);
        let (claim, stamps) =
            (HostClaim(&self.guards), tracker.histories[self.slot].conflicts(access));
        drop(tracker);
        stamps.iter().try_for_each(|stamp| stamp.synchronize(operation))?;
        Ok((claim, stamps))
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        let backing = mem::replace(&mut self.backing, Backing::None);
        if process::is_forked() {
            return mem::forget(backing);
        }
        let mut tracker = self.core.tracker();
        let stamps = tracker.remove_slot(self.slot).conflicts(Access::Write);
        if let Backing::PartOf(whole) = &backing {
            // No work uses the whole directly, so these stamps only keep its memory alive.
            let history = &mut tracker.histories[whole.slot];
            stamps.iter().for_each(|&stamp| history.enter_ordered(stamp, Access::Read));
        }
        drop(tracker);
        if let Backing::Owned(retired) = backing {
            self.core.raw.defer(retired, stamps);
        }
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "resource {} of {:?}", self.slot, self.core.raw)
    }
}

/// Bars all work on a resource while it lives. Forgetting it bars that work for good, which is safe.
#[derive(Debug)]
pub(crate) struct HostClaim<'a>(&'a AtomicU32);

impl HostClaim<'_> {
    /// Changes the number of guards. If forgotten guards have driven it to its limit, it stays there.
    fn count(guards: &AtomicU32, by: i32, ordering: Ordering) {
        let next = |count: u32| (count < u32::MAX).then(|| count.wrapping_add_signed(by));
        let _ = guards.fetch_update(ordering, Ordering::Relaxed, next);
    }
}

impl Drop for HostClaim<'_> {
    fn drop(&mut self) {
        // The release makes the host's writes visible to the thread that enqueues next.
        Self::count(self.0, -1, Ordering::Release);
    }
}
