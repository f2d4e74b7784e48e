//! The ways to get a table. All bounds are checked here, once.

use super::{Extents, Layout, Table, TableMut};
use crate::internals::Span;
use crate::raw::Operation;
use crate::tracking::{Access, Resource};
use crate::{Device, Result, Stream, View, ViewMut};
use bytemuck::Pod;
use std::ops::Range;
use std::sync::Arc;

/// Sorts and merges `ranges`, and gives the first address that two of them share, if any.
fn merge(ranges: &mut Vec<Range<usize>>) -> Option<usize> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by_key(|range| range.start);
    let mut shared = None;
    ranges.dedup_by(|next, kept| {
        shared = shared.or((next.start < kept.end).then_some(next.start));
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
    ranges.shrink_to_fit();
    shared
}

fn distinct(resources: impl Iterator<Item = Arc<Resource>>) -> Vec<Arc<Resource>> {
    let mut resources: Vec<_> = resources.collect();
    resources.sort_unstable_by_key(Arc::as_ptr);
    resources.dedup_by(|a, b| Arc::ptr_eq(a, b));
    resources
}

impl Stream {
    /// Builds a table, and enqueues its upload.
    ///
    /// Each entry is the position of a buffer or view among `buffers`, and a range of its elements.
    #[track_caller]
    pub fn table<'a, T: Pod>(
        &self,
        buffers: impl IntoIterator<Item = impl Into<View<'a, T>>>,
        entries: impl IntoIterator<Item = (usize, Range<usize>)>,
    ) -> Result<Table<T>> {
        self.listed(&buffers.into_iter().map(Into::into).collect::<Vec<_>>(), entries, Access::Read)
    }

    /// The same, to be written through. Its entries may not overlap.
    #[track_caller]
    pub fn table_mut<'a, T: Pod>(
        &self,
        buffers: impl IntoIterator<Item = impl Into<ViewMut<'a, T>>>,
        entries: impl IntoIterator<Item = (usize, Range<usize>)>,
    ) -> Result<TableMut<T>> {
        let views: Vec<View<T>> = buffers.into_iter().map(|buffer| buffer.into().into()).collect();
        self.listed(&views, entries, Access::Write).map(TableMut)
    }

    #[track_caller]
    fn listed<T: Pod>(
        &self,
        views: &[View<T>],
        entries: impl IntoIterator<Item = (usize, Range<usize>)>,
        access: Access,
    ) -> Result<Table<T>> {
        let operation = self.begin_live("table", "the upload of a table")?;
        views.iter().try_for_each(|view| view.resource.check_device(operation, self.core()))?;
        let locate = |(entry, (buffer, range)): (usize, (usize, Range<usize>))| {
            let unknown = || {
                operation.invalid(format!(
                    "entry {entry} is in buffer {buffer}, but there are {}",
                    views.len()
                ))
            };
            let region = views.get(buffer).ok_or_else(unknown)?.region.slice::<T>(operation, range);
            let region =
                region.map_err(|error| error.with_advice(format_args!("that is entry {entry}")))?;
            Ok(region.address..region.address + region.len * size_of::<T>())
        };
        let ranges = entries.into_iter().enumerate().map(locate).collect::<Result<Vec<_>>>()?;
        let mut covered = ranges.clone();
        if let Some(shared) = merge(&mut covered).filter(|_| access == Access::Write) {
            let both: Vec<_> = (0..ranges.len())
                .filter(|&entry| ranges[entry].contains(&shared))
                .take(2)
                .collect();
            return Err(operation
                .invalid(format!("the entries {both:?} overlap, and would be written at once")));
        }

        let (extents, totals) = Extents::of(operation, ranges.iter().map(Range::len))?;
        let starts = ranges.iter().map(|range| if range.is_empty() { 0 } else { range.start });
        let uploaded = self.upload(&starts.chain(totals.iter().copied()).collect::<Vec<_>>())?;
        let (pointers, is_uniform, sizes) =
            (uploaded.region.address, totals.is_empty(), ranges.iter().map(Range::len));
        let (totals, bytes) = (
            if is_uniform { 0 } else { pointers + size_of::<usize>() * ranges.len() },
            sizes.clone().sum(),
        );
        Ok(Table::new(Layout {
            pointers,
            extents: Extents { totals, is_constant: true, ..extents },
            bytes,
            resources: distinct(
                views.iter().map(|view| view.resource.clone()).chain([uploaded.resource]),
            ),
            sizes: if is_uniform { Vec::new() } else { sizes.collect() },
            covered,
            ..Layout::default()
        }))
    }
}

/// Fails unless `array` holds `count` entries of `bytes`, `stride` bytes apart, which are apart if written.
pub fn check_strided(
    operation: Operation,
    array: Span,
    [count, bytes, stride]: [usize; 3],
    is_written: bool,
) -> Result<()> {
    let end = if count == 0 || bytes == 0 {
        0
    } else {
        (count - 1).saturating_mul(stride).saturating_add(bytes)
    };
    let problem = match () {
        _ if end > array.bytes => format!("do not fit {} bytes", array.bytes),
        _ if is_written && count > 1 && stride < bytes => "overlap".to_owned(),
        _ if count.checked_mul(bytes).is_none() => "overflow an address".to_owned(),
        _ => return Ok(()),
    };
    Err(operation.invalid(format!("{count} entries of {bytes} bytes, {stride} apart, {problem}")))
}

/// A table of `shape`, as [`check_strided`] takes it, whose pointers `write_pointers` enqueues.
pub fn strided_table<T>(
    stream: &Stream,
    operation: Operation,
    base: Span,
    shape: [usize; 3],
    write_pointers: impl FnOnce(Span) -> Result<()>,
) -> Result<Table<T>> {
    let [count, entry_bytes, stride] = shape;
    check_strided(operation, base, shape, base.used.access == Access::Write)?;
    // Until a recording's work has run, its table holds nulls, which are skipped.
    let mut pointers = stream.device().alloc::<usize>(count)?;
    if entry_bytes > 0 {
        write_pointers(Span::written(&mut pointers))?;
    }
    let entry = |index| base.address + index * stride..base.address + index * stride + entry_bytes;
    let mut covered = (0..if entry_bytes > 0 { count } else { 0 }).map(entry).collect();
    merge(&mut covered);
    Ok(Table::new(Layout {
        pointers: pointers.region.address,
        extents: Extents { count, entry_bytes, ..Extents::default() },
        bytes: count * entry_bytes,
        resources: distinct(base.used.resources.iter().cloned().chain([pointers.resource])),
        covered,
        ..Layout::default()
    }))
}

impl Device {
    /// Wraps a table that something else keeps: `count` pointers to `len` elements each, or null.
    ///
    /// # Safety
    /// The device can reach the pointers and the entries, under the rules of
    /// [`adopt_buffer`](Self::adopt_buffer), except that earlier work on the same stream may write
    /// the pointers. No entry that an operation writes overlaps another that it reads or writes.
    pub unsafe fn adopt_table<T: Pod>(
        &self,
        pointers: *const *mut T,
        count: usize,
        len: usize,
    ) -> Result<TableMut<T>> {
        let sizes = len
            .checked_mul(size_of::<T>())
            .and_then(|entry| Some((entry, entry.checked_mul(count)?)));
        let overflow =
            || self.core.raw.unchecked("adopt_table").invalid("the entries overflow an address");
        let (entry_bytes, bytes) = sizes.ok_or_else(overflow)?;
        // SAFETY: the buffer only stands for the memory in the tracker.
        let resources = vec![unsafe { self.adopt_buffer::<u8>(std::ptr::null_mut(), 0) }?.resource];
        let extents = Extents { count, entry_bytes, ..Extents::default() };
        Ok(TableMut(Table::new(Layout {
            pointers: pointers as usize,
            extents,
            bytes,
            resources,
            ..Layout::default()
        })))
    }
}
