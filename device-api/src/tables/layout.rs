//! Where a table's entries are, and the checks between a source and a destination.

use crate::Result;
use crate::internals::Span;
use crate::raw::Operation;
use crate::tracking::{Access, Resource, Use};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// The sizes of a batch's entries, as its kernels take them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extents {
    /// The entries.
    pub count: usize,
    /// The bytes of the longest.
    pub entry_bytes: usize,
    /// Where the device has `count + 1` running totals of the entries' bytes, and then as many of
    /// their 16-byte pieces. It is 0 if all entries are equally long.
    pub totals: usize,
    /// The pieces of all entries, if those that are not empty differ in length, or most are empty.
    pub ragged_pieces: Option<usize>,
    /// Whether no kernel writes the table itself.
    pub is_constant: bool,
}

impl Extents {
    /// The extents of entries of these sizes, and the words that `totals` has to point at, if any.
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
    /// Where the device has the pointers.
    pub pointers: usize,
    /// The entries' sizes.
    pub extents: Extents,
    /// The bytes of all entries together.
    pub bytes: usize,
    /// The pointers' memory, and each distinct allocation that they point into.
    pub(super) resources: Vec<Arc<Resource>>,
    /// Each entry's bytes, if they are not all the same.
    pub(super) sizes: Vec<usize>,
    /// The addresses that the entries cover, in order and apart. An adopted table has none.
    pub(super) covered: Vec<Range<usize>>,
    /// The sources that have passed `check_source`.
    pub(super) sources: Mutex<Vec<Weak<Layout>>>,
}

impl Layout {
    /// A use that reads the entries.
    pub fn read(&self) -> Use<'_> {
        Use { resources: &self.resources, access: Access::Read }
    }

    /// A use that writes them.
    pub fn written(&self) -> Use<'_> {
        Use { resources: &self.resources, access: Access::Write }
    }

    fn overlaps(&self, range: &Range<usize>) -> bool {
        let next = self.covered.partition_point(|own| own.end <= range.start);
        !range.is_empty() && self.covered.get(next).is_some_and(|own| own.start < range.end)
    }

    /// Fails if an entry shares a byte with `array`.
    pub fn check_apart(&self, operation: Operation, array: Span) -> Result<()> {
        if self.overlaps(&(array.address..array.address + array.bytes)) {
            return Err(operation.invalid("an entry of the table overlaps the array"));
        }
        Ok(())
    }

    /// Fails unless `source` can be copied to this table. A pair is examined only once.
    pub fn check_source(&self, operation: Operation, source: &Arc<Self>) -> Result<()> {
        let mut sources = self.sources.lock();
        if sources.iter().any(|known| known.as_ptr() == Arc::as_ptr(source)) {
            return Ok(());
        }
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
        if source.covered.iter().any(|range| self.overlaps(range)) {
            return Err(operation.invalid("the source and the destination overlap"));
        }
        sources.retain(|known| known.strong_count() > 0);
        sources.push(Arc::downgrade(source));
        Ok(())
    }
}
