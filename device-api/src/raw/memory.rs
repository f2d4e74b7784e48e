//! Allocations, and the ledger that knows each by its address.

use super::{Device, Operation};
use crate::contract::{Block, Placement, StreamHandle};
use crate::{Allocation, Feature, MemoryKind, MemoryUsage, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::panic::Location;

#[derive(Default)]
pub(super) struct Ledger(Mutex<Books>);

#[derive(Default)]
struct Books {
    blocks: BTreeMap<usize, Entry>,
    /// The device's address of each block that the host finds at another.
    mapped: BTreeMap<usize, usize>,
    totals: [Totals; MemoryKind::COUNT],
}

struct Entry {
    block: Block,
    /// Set while the block is in the user's hands.
    live: Option<Allocation>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    held: usize,
    live: usize,
    peak: usize,
}

impl Books {
    fn set_live(&mut self, address: usize, live: Option<(usize, &'static Location<'static>)>) {
        let Some(entry) = self.blocks.get_mut(&address) else { return };
        let kind = MemoryKind::of(entry.block.placement);
        let totals = &mut self.totals[kind as usize];
        totals.live -= entry.live.as_ref().map_or(0, |allocation| allocation.bytes);
        entry.live = live.map(|(bytes, location)| Allocation { kind, bytes, location });
        totals.live += live.map_or(0, |(bytes, _)| bytes);
        totals.peak = totals.peak.max(totals.live);
    }
}

impl Ledger {
    fn enter(&self, block: Block) -> Block {
        let mut books = self.0.lock();
        books.totals[MemoryKind::of(block.placement) as usize].held += block.bytes;
        books.mapped.extend(
            block.host.filter(|&host| host != block.address).map(|host| (host, block.address)),
        );
        books.blocks.insert(block.address, Entry { block, live: None });
        block
    }

    fn strike(&self, address: usize) -> Option<Block> {
        let mut books = self.0.lock();
        books.set_live(address, None);
        let block = books.blocks.remove(&address)?.block;
        block.host.map(|host| books.mapped.remove(&host));
        books.totals[MemoryKind::of(block.placement) as usize].held -= block.bytes;
        Some(block)
    }
}

impl Device {
    /// Counts `bytes` of the block at `address` as the user's, who asked for them at `location`.
    pub fn mark_live(&self, address: usize, bytes: usize, location: &'static Location<'static>) {
        self.ledger.0.lock().set_live(address, Some((bytes, location)));
    }

    /// Counts the block at `address` as the library's again, and says whether it was the user's.
    pub fn mark_cached(&self, address: usize) -> bool {
        let mut books = self.ledger.0.lock();
        let was_live = books.blocks.get(&address).is_some_and(|entry| entry.live.is_some());
        books.set_live(address, None);
        was_live
    }

    /// The block that `pointer` is in, by the device's address or by the host's.
    pub fn block_at(&self, pointer: usize) -> Option<Block> {
        let books = self.ledger.0.lock();
        let address = books
            .mapped
            .range(..=pointer)
            .next_back()
            .map(|(host, address)| pointer - host + address);
        let holder =
            |address| books.blocks.range(..=address).next_back().map(|(_, entry)| entry.block);
        let holds = |block: &Block| {
            [block.host, Some(block.address)]
                .into_iter()
                .flatten()
                .any(|start| (start..start + block.bytes).contains(&pointer))
        };
        holder(pointer).filter(holds).or_else(|| address.and_then(holder).filter(holds))
    }

    /// Where kernels find the host's `pointer`. Outside our blocks, that is taken to be the same.
    pub fn device_address(&self, pointer: usize) -> usize {
        let shifted = |block: Block| {
            Some(
                block.address
                    + pointer.checked_sub(block.host?).filter(|&offset| offset < block.bytes)?,
            )
        };
        self.block_at(pointer).and_then(shifted).unwrap_or(pointer)
    }

    /// The totals of one kind of memory.
    pub fn usage(&self, kind: MemoryKind) -> MemoryUsage {
        let Totals { held, live, peak } = self.ledger.0.lock().totals[kind as usize];
        MemoryUsage { live, cached: held - live, peak }
    }

    /// Every block that is in the user's hands.
    pub fn live_allocations(&self) -> Vec<Allocation> {
        self.ledger.0.lock().blocks.values().filter_map(|entry| entry.live.clone()).collect()
    }
}

/// Each `unsafe` method here has the rules of the [contract](crate::contract).
#[allow(clippy::missing_safety_doc, reason = "the rules stand once, above")]
impl Operation<'_> {
    /// Allocates `bytes`, which is not zero.
    pub fn allocate(self, placement: Placement, bytes: usize) -> Result<Block> {
        if placement == Placement::Unified {
            self.require(Feature::UnifiedMemory)?;
        }
        Ok(self.device.ledger.enter(self.call(|backend| backend.allocate(placement, bytes))?))
    }

    /// Allocates `bytes`, which is not zero, from the pool.
    pub unsafe fn allocate_pooled(self, stream: StreamHandle, bytes: usize) -> Result<Block> {
        // SAFETY: the caller keeps the contract's rules.
        let block = self.call(|backend| unsafe { backend.allocate_pooled(stream, bytes) })?;
        Ok(self.device.ledger.enter(block))
    }

    /// Pins and maps `bytes`, which is not zero, of the caller's.
    pub unsafe fn register(self, host: usize, bytes: usize) -> Result<Block> {
        // SAFETY: the caller keeps the contract's rules.
        let block = self.call(|backend| unsafe { backend.register(host, bytes) })?;
        Ok(self.device.ledger.enter(block))
    }

    /// Frees the block at `address`; a pooled one, at the end of `stream`.
    pub unsafe fn free(self, address: usize, stream: StreamHandle) -> Result<()> {
        let unknown = || self.invalid(format!("{address:#x} is not an allocation of this device"));
        let block = self.device.ledger.strike(address).ok_or_else(unknown)?;
        // SAFETY: the block was live until now, and the caller keeps the contract's rules.
        self.call(|backend| unsafe {
            match block.placement {
                Placement::Pooled => backend.free_pooled(stream, block),
                _ => backend.free(block),
            }
        })
    }

    /// Enqueues a fill with zero bytes.
    pub unsafe fn zero(self, stream: StreamHandle, address: usize, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller keeps the contract's rules.
        self.call(|backend| unsafe { backend.zero(stream, address, bytes) })
    }
}
