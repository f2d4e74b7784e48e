//! The memory that work reads and writes, as ranges of addresses.

use std::ops::Range;

/// A table or a graph is described by at most this many ranges, which bounds the cost of using it.
pub(crate) const MOST_RANGES: usize = 256;

/// What a piece of work may touch.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub(super) reads: Vec<Range<usize>>,
    pub(super) writes: Vec<Range<usize>>,
    /// Whether it also has effects that no range describes.
    pub(super) is_opaque: bool,
    /// The bytes that it moves, as far as its ranges tell.
    pub(super) bytes: usize,
}

impl Footprint {
    /// Work that keeps its order with all other work.
    pub fn opaque() -> Self {
        Self { is_opaque: true, ..Self::default() }
    }

    /// Adds `bytes` from `address` on.
    pub fn add(&mut self, address: usize, bytes: usize, is_written: bool) {
        let range = address..address.saturating_add(bytes);
        self.add_entries(std::slice::from_ref(&range), bytes, is_written);
    }

    /// Adds a table's entries, which have `bytes` in all and lie within `ranges`.
    pub(crate) fn add_entries(&mut self, ranges: &[Range<usize>], bytes: usize, is_written: bool) {
        let list = if is_written { &mut self.writes } else { &mut self.reads };
        list.extend(ranges.iter().filter(|range| !range.is_empty()).cloned());
        self.bytes = self.bytes.saturating_add(bytes);
    }

    /// Adds something that is not memory, such as a module. The address of `owner` stands for it,
    /// which no buffer can have while `owner` lives.
    pub(crate) fn add_object<T>(&mut self, owner: &T, is_written: bool) {
        self.add(std::ptr::from_ref(owner) as usize, 1, is_written);
    }

    /// Adds all of `other`.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.reads.extend_from_slice(&other.reads);
        self.writes.extend_from_slice(&other.writes);
        self.is_opaque |= other.is_opaque;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }

    /// The footprint of a graph of `parts`. It counts as large only if one of those is.
    pub(super) fn of_graph<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        Self {
            reads: cover(parts.clone().flat_map(|part| part.reads.iter().cloned()).collect()),
            writes: cover(parts.clone().flat_map(|part| part.writes.iter().cloned()).collect()),
            is_opaque: parts.clone().any(|part| part.is_opaque),
            bytes: parts.map(|part| part.bytes).max().unwrap_or(0),
        }
    }
}

/// At most [`MOST_RANGES`] ranges that cover `ranges`. The narrowest gaps are the ones to be closed.
pub(crate) fn cover(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let close_gaps = |ranges: &mut Vec<Range<usize>>, widest: usize| {
        ranges.dedup_by(|next, kept| {
            let is_near = next.start.saturating_sub(kept.end) <= widest;
            kept.end = if is_near { kept.end.max(next.end) } else { kept.end };
            is_near
        });
    };
    ranges.sort_unstable_by_key(|range| range.start);
    close_gaps(&mut ranges, 0);
    if let Some(surplus) = ranges.len().checked_sub(MOST_RANGES + 1) {
        let mut gaps: Vec<_> = ranges.windows(2).map(|pair| pair[1].start - pair[0].end).collect();
        close_gaps(&mut ranges, *gaps.select_nth_unstable(surplus).1);
    }
    ranges.shrink_to_fit();
    ranges
}
