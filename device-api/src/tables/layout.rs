//! Where a table's entries are, and the checks between a source and a destination.

use super::coverage::Coverage;
use crate::Result;
use crate::internals::Span;
use crate::raw::{Footprint, Operation};
use crate::tracking::{Access, Extent, Resource, Use};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

/// The sizes of a batch's entries, as its kernels take them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extents {
    /// The number of entries.
    pub count: usize,
    /// The size of the longest entry.
    pub entry_bytes: usize,
    /// Where the device has `count + 1` running totals of the entries' bytes, and then as many of
    /// their 16-byte pieces. It is 0 if all entries are equally long.
    pub totals: usize,
    /// The number of pieces in all entries. It is set if the entries that are not empty differ in
    /// length, or if most are empty.
    pub ragged_pieces: Option<usize>,
    /// Whether no kernel writes the table itself.
    pub is_constant: bool,
    /// Whether every pointer is known to be a multiple of 16.
    pub is_aligned: bool,
}

impl Extents {
    /// The extents of entries of these sizes. It also returns the running totals, if any are needed,
    /// which the caller uploads and points `totals` at.
    pub fn of(
        operation: Operation,
        sizes: impl Iterator<Item = usize> + Clone,
    ) -> Result<(Self, Vec<usize>)> {
        /// The unit that batch kernels share their work in.
        const PIECE_BYTES: usize = 16;
        sizes
            .clone()
            .try_fold(0, usize::checked_add)
            .ok_or_else(|| operation.invalid("the entries overflow an address"))?;
        let (entry_bytes, mut totals) = (sizes.clone().max().unwrap_or(0), Vec::new());
        for unit in
            [1, PIECE_BYTES].into_iter().filter(|_| sizes.clone().any(|size| size != entry_bytes))
        {
            totals.extend([0].into_iter().chain(sizes.clone()).scan(0, |total, size| {
                *total += size.div_ceil(unit);
                Some(*total)
            }));
        }
        let (count, differ) =
            (sizes.clone().count(), sizes.clone().any(|size| size != entry_bytes && size != 0));
        let is_sparse = sizes.filter(|&size| size == 0).count() > count / 2;
        let ragged_pieces = totals.last().copied().filter(|_| differ || is_sparse);
        Ok((Self { count, entry_bytes, ragged_pieces, ..Self::default() }, totals))
    }
}

/// A table without its element type.
#[derive(Debug, Default)]
pub struct Layout {
    /// The address of the pointers on the device.
    pub pointers: usize,
    /// The entries' sizes.
    pub extents: Extents,
    /// The bytes of all entries together.
    pub bytes: usize,
    /// The pointers' memory, and each distinct allocation that they point into.
    pub(super) resources: Vec<Arc<Resource>>,
    /// Each entry's bytes, if they are not all the same.
    pub(super) sizes: Vec<usize>,
    /// The addresses that the entries cover. For an adopted table they are unknown, and this is empty.
    pub(super) covered: Coverage,
    pub(super) is_adopted: bool,
    /// A few ranges that cover those addresses, once a recording has needed them.
    pub(super) outline: OnceLock<Vec<Range<usize>>>,
    /// The index and the bytes of the shortest entry that is not empty, once that has been needed.
    pub(super) shortest: OnceLock<Option<(usize, usize)>>,
    /// The sources that have passed `check_source`, and those that have passed `check_disjoint`.
    pub(super) sources: Passed,
    pub(super) disjoint: Passed,
}

/// The tables that have passed a check, by address. The weak reference keeps another table from
/// getting that address.
#[derive(Debug, Default)]
pub(super) struct Passed(Mutex<HashMap<usize, Weak<Layout>>>);

impl Passed {
    /// Runs `check`, unless `table` has passed before.
    fn check_once(&self, table: &Arc<Layout>, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let key = Arc::as_ptr(table) as usize;
        if self.0.lock().contains_key(&key) {
            return Ok(());
        }
        check()?;
        // Dropped tables are removed only when the map is full, which keeps the cost linear.
        let mut passed = self.0.lock();
        if passed.len() == passed.capacity() {
            passed.retain(|_, known| known.strong_count() > 0);
            let live = passed.len();
            passed.reserve(live);
        }
        passed.insert(key, Arc::downgrade(table));
        Ok(())
    }
}

impl Layout {
    /// A use that reads the entries.
    pub fn read(&self) -> Use<'_> {
        Use { resources: &self.resources, access: Access::Read, extent: Extent::Table(self) }
    }

    /// A use that writes them.
    pub fn written(&self) -> Use<'_> {
        Use { access: Access::Write, ..self.read() }
    }

    /// Adds the pointers, which are read, and the entries.
    pub(crate) fn add_to(&self, footprint: &mut Footprint, is_written: bool) {
        if self.is_adopted {
            return footprint.merge(&Footprint::opaque());
        }
        footprint.add(self.pointers, self.extents.count * size_of::<usize>(), false);
        let entries = self.outline.get_or_init(|| self.covered.outline());
        footprint.add_entries(entries, self.bytes, is_written);
    }

    /// Fails if an entry shares a byte with `array`.
    pub fn check_apart(&self, operation: Operation, array: Span) -> Result<()> {
        if self.covered.overlaps(&(array.address..array.address + array.bytes)) {
            return Err(operation.invalid("an entry of the table overlaps the array"));
        }
        Ok(())
    }

    /// The index and the bytes of the shortest entry that is not empty.
    pub fn shortest(&self) -> Option<(usize, usize)> {
        let Extents { count, entry_bytes, .. } = self.extents;
        let uniform = (self.sizes.is_empty() && count > 0).then_some(entry_bytes);
        let sizes = self.sizes.iter().copied().chain(uniform).enumerate();
        *self.shortest.get_or_init(|| sizes.filter(|entry| entry.1 > 0).min_by_key(|entry| entry.1))
    }

    /// Fails if an entry shares a byte with one of `source`. A pair is examined only once.
    pub fn check_disjoint(&self, operation: Operation, source: &Arc<Self>) -> Result<()> {
        self.disjoint.check_once(source, || self.check_no_overlap(operation, source))
    }

    fn check_no_overlap(&self, operation: Operation, source: &Self) -> Result<()> {
        if source.covered.overlaps_any(&self.covered) {
            return Err(operation.invalid("the source and the destination overlap"));
        }
        Ok(())
    }

    /// Fails unless `source` can be copied to this table. A pair is examined only once.
    pub fn check_source(&self, operation: Operation, source: &Arc<Self>) -> Result<()> {
        let check =
            || self.check_sizes(operation, source).and(self.check_no_overlap(operation, source));
        self.sources.check_once(source, check)
    }

    fn check_sizes(&self, operation: Operation, source: &Self) -> Result<()> {
        let (count, offered) = (self.extents.count, source.extents.count);
        if count != offered {
            return Err(operation
                .invalid(format!("the source has {offered} entries and the destination {count}")));
        }
        let size = |table: &Self, entry| {
            table.sizes.get(entry).copied().unwrap_or(table.extents.entry_bytes)
        };
        for entry in 0..count.min(self.sizes.len().max(source.sizes.len()).max(1)) {
            let (from, to) = (size(source, entry), size(self, entry));
            if from != to && from != 0 && to != 0 {
                return Err(operation.invalid(format!(
                    "entry {entry} has {from} bytes in the source and {to} in the destination"
                )));
            }
        }
        Ok(())
    }
}
