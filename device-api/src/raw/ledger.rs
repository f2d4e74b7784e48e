//! The list of a device's allocations, and the usage counters that follow from it.

use super::Device;
use crate::contract::{Block, Grant, Placement};
use crate::sync::Mutex;
use crate::{Allocation, MemoryKind, MemoryUsage};
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::Location;

#[derive(Default)]
pub(super) struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Every block, by its address on the device.
    blocks: BTreeMap<usize, Entry>,
    /// For each block that has another address on the host: from that address to the device's.
    mapped: BTreeMap<usize, usize>,
    /// From the start to the end of each range of host memory that is registered, or about to be.
    registered: BTreeMap<usize, usize>,
    totals: [Totals; MemoryKind::COUNT],
}

struct Entry {
    block: Block,
    /// This is set while the user holds the block, and empty while the library does.
    live: Option<Allocation>,
    /// For reserved addresses, the offset at which each mapping ends.
    mappings: Option<Vec<usize>>,
}

impl Entry {
    /// The memory that it takes.
    fn bytes(&self) -> usize {
        self.mappings.as_ref().map_or(self.block.bytes, |ends| ends.last().copied().unwrap_or(0))
    }
}

#[derive(Clone, Copy, Default)]
struct Totals {
    allocated: usize,
    live: usize,
    peak: usize,
}

impl Entries {
    fn set_live(&mut self, address: usize, live: Option<(usize, &'static Location<'static>)>) {
        let Some(entry) = self.blocks.get_mut(&address) else { return };
        let kind = MemoryKind::of(entry.block.placement);
        let totals = &mut self.totals[kind as usize];
        totals.live -= entry.live.as_ref().map_or(0, |allocation| allocation.bytes);
        entry.live = live.map(|(bytes, location)| Allocation { kind, bytes, location });
        totals.live += live.map_or(0, |(bytes, _)| bytes);
        totals.peak = totals.peak.max(totals.live);
    }

    fn block_at(&self, pointer: usize) -> Option<Block> {
        let nearest =
            |address| self.blocks.range(..=address).next_back().map(|(_, entry)| entry.block);
        let contains = |block: &Block| {
            let mut starts = block.host.into_iter().chain([block.address]);
            starts.any(|start| (start..start + block.bytes).contains(&pointer))
        };
        nearest(pointer).filter(contains).or_else(|| {
            let (_, &address) = self.mapped.range(..=pointer).next_back()?;
            nearest(address).filter(contains)
        })
    }
}

impl Ledger {
    pub fn insert(&self, block: Block) -> Block {
        self.insert_entry(Entry { block, live: None, mappings: None })
    }

    /// Enters reserved addresses, which have no memory yet.
    pub fn insert_reserved(&self, block: Block) -> Block {
        self.insert_entry(Entry { block, live: None, mappings: Some(Vec::new()) })
    }

    fn insert_entry(&self, entry: Entry) -> Block {
        let (mut entries, block) = (self.0.lock(), entry.block);
        entries.totals[MemoryKind::of(block.placement) as usize].allocated += entry.bytes();
        if let Some(host) = block.host.filter(|&host| host != block.address) {
            entries.mapped.insert(host, block.address);
        }
        entries.blocks.insert(block.address, entry);
        block
    }

    /// The bytes of the block at `address` that have memory.
    pub fn usable_bytes(&self, address: usize) -> usize {
        self.0.lock().blocks.get(&address).map_or(0, Entry::bytes)
    }

    /// Notes that the reserved addresses at `address` now have memory up to the offset `end`.
    pub fn add_mapping(&self, address: usize, end: usize) {
        let Entries { blocks, totals, .. } = &mut *self.0.lock();
        let Some(entry) = blocks.get_mut(&address) else { return };
        totals[MemoryKind::Device as usize].allocated += end.saturating_sub(entry.bytes());
        entry.mappings.get_or_insert_default().push(end);
    }

    /// Counts at least `bytes` of the live block at `address` as live.
    pub fn extend_live(&self, address: usize, bytes: usize) {
        let mut entries = self.0.lock();
        let live = entries.blocks.get(&address).and_then(|entry| entry.live.clone());
        entries.set_live(address, live.map(|live| (live.bytes.max(bytes), live.location)));
    }

    /// Removes a block. For reserved addresses, this also gives the end of each mapping.
    pub fn remove(&self, address: usize) -> Option<(Block, Option<Vec<usize>>)> {
        let mut entries = self.0.lock();
        entries.set_live(address, None);
        let entry = entries.blocks.remove(&address)?;
        let block = entry.block;
        if let Some(host) = block.host {
            entries.mapped.remove(&host);
            entries.registered.remove(&host);
        }
        entries.totals[MemoryKind::of(block.placement) as usize].allocated -= entry.bytes();
        Some((block, entry.mappings))
    }

    /// Every live allocation, and if `with_cached` also the blocks that the library holds.
    pub fn grants(&self, with_cached: bool) -> Vec<Grant> {
        let grant = |entry @ Entry { block, live, .. }: &Entry| {
            let bytes =
                live.as_ref().map(|live| live.bytes).or(with_cached.then_some(entry.bytes()))?;
            Some(Grant::Array { address: block.address, bytes, is_written: true })
        };
        self.0.lock().blocks.values().filter_map(grant).collect()
    }

    /// Reserves host memory for a registration. This returns false if the memory is an allocation
    /// of ours, or if any of it is registered already.
    pub fn reserve(&self, range: Range<usize>) -> bool {
        let mut entries = self.0.lock();
        let before_end = entries.registered.range(..range.end).next_back();
        let is_free = before_end.is_none_or(|(_, &end)| end <= range.start)
            && entries.block_at(range.start).is_none();
        if is_free {
            entries.registered.insert(range.start, range.end);
        }
        is_free
    }

    /// Undoes [`reserve`](Self::reserve) after the registration has failed.
    pub fn cancel_reservation(&self, start: usize) {
        self.0.lock().registered.remove(&start);
    }
}

impl Device {
    /// Counts `bytes` of the block at `address` as live. The user asked for them at `location`.
    pub fn mark_live(&self, address: usize, bytes: usize, location: &'static Location<'static>) {
        self.ledger.0.lock().set_live(address, Some((bytes, location)));
    }

    /// Counts the block at `address` as cached, and returns whether it was live.
    pub fn mark_cached(&self, address: usize) -> bool {
        let mut entries = self.ledger.0.lock();
        let was_live = entries.blocks.get(&address).is_some_and(|entry| entry.live.is_some());
        entries.set_live(address, None);
        was_live
    }

    /// Whether the user holds the block at `address`.
    pub(super) fn is_live(&self, address: usize) -> bool {
        self.ledger.0.lock().blocks.get(&address).is_some_and(|entry| entry.live.is_some())
    }

    /// Where the part that is in use of a growable block ends, if `pointer` is in one.
    pub(crate) fn growable_end(&self, pointer: usize) -> Option<usize> {
        let entries = self.ledger.0.lock();
        let block =
            entries.block_at(pointer).filter(|block| block.placement == Placement::Growable)?;
        let entry = &entries.blocks[&block.address];
        Some(block.address + entry.live.as_ref().map_or(entry.bytes(), |live| live.bytes))
    }

    /// The block that contains `pointer`, which may be an address on the device or on the host.
    pub fn block_at(&self, pointer: usize) -> Option<Block> {
        self.ledger.0.lock().block_at(pointer)
    }

    /// The address at which kernels find the host's `pointer`. Outside our blocks it is unchanged.
    pub fn device_address(&self, pointer: usize) -> usize {
        let translate = |block: Block| {
            let offset = pointer.checked_sub(block.host?).filter(|&offset| offset < block.bytes)?;
            Some(block.address + offset)
        };
        self.block_at(pointer).and_then(translate).unwrap_or(pointer)
    }

    /// The totals of one kind of memory.
    pub fn usage(&self, kind: MemoryKind) -> MemoryUsage {
        let Totals { allocated, live, peak } = self.ledger.0.lock().totals[kind as usize];
        MemoryUsage { live, cached: allocated - live, peak }
    }

    /// Every block that the user holds.
    pub fn live_allocations(&self) -> Vec<Allocation> {
        self.ledger.0.lock().blocks.values().filter_map(|entry| entry.live.clone()).collect()
    }
}
