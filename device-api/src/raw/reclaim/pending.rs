//! Items that enqueued work may still use.

use super::{Budget, Retired};
use crate::contract::{Block, Placement};
use crate::raw::progress::{Stamp, Timeline};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// An item's place in the list: the id and sequence number of its first stamp, and a serial number.
type Key = (usize, u64, u64);
/// A block's place in the index: the id of its timeline, its placement and size, and its serial number.
type BlockKey = (usize, Placement, usize, u64);

struct Entry {
    retired: Retired,
    /// Its uses that had not finished when it was filed, one for each timeline.
    stamps: Vec<Stamp>,
}

#[derive(Default)]
pub(super) struct Pending {
    entries: BTreeMap<Key, Entry>,
    /// An index of the blocks that only one timeline still uses.
    single_stream_blocks: BTreeMap<BlockKey, Key>,
    /// The amount in each budget.
    amounts: [usize; Budget::ALL.len()],
    /// How many entries are graphs with host functions.
    pub graphs_with_closures: usize,
    next_serial: u64,
    /// The id of the timeline that is polled next.
    cursor: usize,
}

impl Entry {
    fn block_key(&self, (timeline, _, serial): Key) -> Option<BlockKey> {
        match (&self.retired, self.stamps.len()) {
            (Retired::Block(block), 1) => Some((timeline, block.placement, block.bytes, serial)),
            _ => None,
        }
    }

    fn has_closures(&self) -> bool {
        matches!(&self.retired, Retired::Graph(_, captured) if !captured.closures.is_empty())
    }
}

impl Pending {
    pub fn amount(&self, budget: Budget) -> usize {
        self.amounts[budget as usize]
    }

    /// Adds an item. It has at least one stamp.
    pub fn insert(&mut self, retired: Retired, stamps: Vec<Stamp>) {
        let key = (stamps[0].timeline.id, stamps[0].sequence, self.next_serial);
        let entry = Entry { retired, stamps };
        self.next_serial += 1;
        entry.retired.amounts(|budget, amount| self.amounts[budget as usize] += amount);
        self.graphs_with_closures += usize::from(entry.has_closures());
        self.single_stream_blocks.extend(entry.block_key(key).map(|block| (block, key)));
        self.entries.insert(key, entry);
    }

    fn remove(&mut self, key: Key) -> Option<Entry> {
        let entry = self.entries.remove(&key)?;
        entry.retired.amounts(|budget, amount| self.amounts[budget as usize] -= amount);
        self.graphs_with_closures -= usize::from(entry.has_closures());
        entry.block_key(key).map(|block| self.single_stream_blocks.remove(&block));
        Some(entry)
    }

    /// Takes a block of one of these sizes that only `timeline` still uses.
    pub fn take_block(
        &mut self,
        timeline: &Timeline,
        placement: Placement,
        sizes: RangeInclusive<usize>,
    ) -> Option<Block> {
        let key = |bytes, serial| (timeline.id, placement, bytes, serial);
        let fitting = key(*sizes.start(), 0)..=key(*sizes.end(), u64::MAX);
        let (_, &found) = self.single_stream_blocks.range(fitting).next()?;
        self.remove(found)?.retired.block()
    }

    /// The last stamp that items wait for on each of at most `limit` timelines. Successive calls go
    /// round all timelines, so that the cost of one call does not grow with their number.
    pub fn next_stamps(&mut self, limit: usize) -> Vec<Stamp> {
        let mut stamps: Vec<Stamp> = Vec::new();
        while stamps.len() < limit {
            let mut keys = self.entries.range((self.cursor, 0, 0)..).chain(&self.entries);
            let Some((&(id, ..), _)) = keys.next() else { break };
            if stamps.first().is_some_and(|first| first.timeline.id == id) {
                break;
            }
            self.cursor = id + 1;
            let last = self.entries.range(..(self.cursor, 0, 0)).next_back();
            stamps.extend(last.map(|(_, entry)| entry.stamps[0]));
        }
        stamps
    }

    /// Takes the oldest item that is filed under `timeline`, if that stamp has finished.
    pub fn take_finished(&mut self, timeline: &Timeline) -> Option<(Retired, Vec<Stamp>)> {
        let (&key, oldest) = self.entries.range((timeline.id, 0, 0)..).next()?;
        if !(oldest.stamps[0].is_on(timeline) && oldest.stamps[0].is_finished()) {
            return None;
        }
        self.remove(key).map(|Entry { retired, stamps }| (retired, stamps))
    }

    /// The stamps of all items.
    pub fn all_stamps(&self) -> impl Iterator<Item = Stamp> {
        self.entries.values().flat_map(|entry| entry.stamps.iter().copied())
    }
}
