//! The ways to get a table. All bounds are checked here, once.

use super::coverage::Coverage;
use super::{Extents, Layout, Table, TableMut};
use crate::internals::Span;
use crate::raw::Operation;
use crate::tracking::{Access, Resource};
use crate::{Device, Result, Stream, View, ViewMut};
use bytemuck::Pod;
use std::ops::Range;
use std::sync::Arc;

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
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// let (a, b) = (stream.upload(&[1, 2, 3])?, stream.upload(&[4, 5, 6])?);
    /// let pieces = stream.table([&a, &b], [(1, 0..2), (0, 2..3)])?;
    /// let mut packed = stream.alloc(pieces.elements())?;
    /// stream.pack(&pieces, &mut packed)?;
    /// assert_eq!(stream.download(&packed)?, [4, 5, 3]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if an entry is outside its buffer, or a buffer belongs to another device.
    /// `InvalidState` in a recording.
    #[track_caller]
    pub fn table<'a, T: Pod>(
        &self,
        buffers: impl IntoIterator<Item = impl Into<View<'a, T>>>,
        entries: impl IntoIterator<Item = (usize, Range<usize>)>,
    ) -> Result<Table<T>> {
        self.listed(&buffers.into_iter().map(Into::into).collect::<Vec<_>>(), entries, Access::Read)
    }

    /// Builds a table for work that writes its entries, which therefore may not overlap.
    ///
    /// # Errors
    /// The same as [`table`](Self::table), and `InvalidInput` if two entries overlap.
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
        let (covered, shared) = Coverage::of(ranges.clone());
        if let Some(shared) = shared.filter(|_| access == Access::Write) {
            let both: Vec<_> = (0..ranges.len())
                .filter(|&entry| ranges[entry].contains(&shared))
                .take(2)
                .collect();
            return Err(operation
                .invalid(format!("the entries {both:?} overlap, and would be written at once")));
        }

        let (extents, totals) = Extents::of(operation, ranges.iter().map(Range::len))?;
        let starts = ranges.iter().map(|range| if range.is_empty() { 0 } else { range.start });
        let is_aligned = starts.clone().all(|start| start.is_multiple_of(16));
        let uploaded = self.upload(&starts.chain(totals.iter().copied()).collect::<Vec<_>>())?;
        let (pointers, is_uniform, sizes) =
            (uploaded.region.address, totals.is_empty(), ranges.iter().map(Range::len));
        let (totals, bytes) = (
            if is_uniform { 0 } else { pointers + size_of::<usize>() * ranges.len() },
            sizes.clone().sum(),
        );
        Ok(Table::new(Layout {
            pointers,
            extents: Extents { totals, is_constant: true, is_aligned, ..extents },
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

/// Fails unless `array` holds `count` entries of `bytes`, which start `stride` bytes apart. Entries
/// that are written may not overlap.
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

/// Builds a table of entries in `base`. `shape` is their count, size and stride, as for
/// [`check_strided`], and `write_pointers` enqueues the kernel that fills in the pointers.
pub fn strided_table<T>(
    stream: &Stream,
    operation: Operation,
    base: Span,
    shape: [usize; 3],
    write_pointers: impl FnOnce(Span) -> Result<()>,
) -> Result<Table<T>> {
    let [count, entry_bytes, stride] = shape;
    check_strided(operation, base, shape, base.used.access == Access::Write)?;
    let is_aligned = (base.address | stride).is_multiple_of(16);
    // Until a recording's work has run, its table holds nulls, which are skipped.
    let mut pointers = stream.device().alloc::<usize>(count)?;
    if entry_bytes > 0 {
        write_pointers(Span::written(&mut pointers))?;
    }
    Ok(Table::new(Layout {
        pointers: pointers.region.address,
        extents: Extents { count, entry_bytes, is_aligned, ..Extents::default() },
        bytes: count * entry_bytes,
        resources: distinct(base.used.resources.iter().cloned().chain([pointers.resource])),
        covered: Coverage::strided(base.address, count, entry_bytes, stride),
        ..Layout::default()
    }))
}

impl Device {
    /// Wraps a table that something else keeps: `count` pointers to `len` elements each, or null.
    ///
    /// # Errors
    /// `InvalidInput` if the entries together overflow an address.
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
        // SAFETY: the buffer is empty, so no memory is reached through it. It only gives the
        // tracker something to order the table's uses by.
        let resources = vec![unsafe { self.adopt_buffer::<u8>(std::ptr::null_mut(), 0) }?.resource];
        let extents = Extents { count, entry_bytes, ..Extents::default() };
        Ok(TableMut(Table::new(Layout {
            pointers: pointers as usize,
            extents,
            bytes,
            resources,
            is_adopted: true,
            ..Layout::default()
        })))
    }
}
