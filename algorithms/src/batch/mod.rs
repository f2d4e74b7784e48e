//! Operations on the entries of pointer tables.

pub(crate) mod launch;

use crate::elements::{Number, Sealed, given};
use crate::raw::{self, Change, Side, Type};
use crate::submit::run;
use bytemuck::Pod;
use device_api::internals::{self, Layout, Span};
use device_api::raw::{Extents, Operation};
use device_api::{Result, Stream, Table, TableMut, View, ViewMut};

/// Operations on every entry of a [`Table`] in one launch, enqueued on a [`Stream`].
///
/// Empty entries are skipped. Of two tables, the entries that are not empty have to agree in
/// length. A source may not overlap its destination.
///
/// ```
/// use anydevice::prelude::*;
///
/// let stream = anydevice::open()?.stream()?;
/// let field = stream.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
/// let halo = stream.table([&field], [(0, 6..8), (0, 0..3)])?;
/// let mut message = stream.device().alloc_pinned(halo.elements())?;
/// stream.pack(&halo, &mut message)?;
/// assert_eq!(*message.read()?, [6, 7, 0, 1, 2]);
/// # Ok::<(), anydevice::Error>(())
/// ```
pub trait Batch: Sealed {
    /// A table of `count` entries of `len` elements, `stride` apart in `base`, built on the device.
    fn strided_table<'a, T: Pod>(
        &self,
        base: impl Into<View<'a, T>>,
        count: usize,
        len: usize,
        stride: usize,
    ) -> Result<Table<T>>;

    /// The same, to be written through. Its entries may not overlap.
    fn strided_table_mut<'a, T: Pod>(
        &self,
        base: impl Into<ViewMut<'a, T>>,
        count: usize,
        len: usize,
        stride: usize,
    ) -> Result<TableMut<T>>;

    /// Sets each element to `value`.
    fn batch_fill<T: Number>(&self, to: &mut TableMut<T>, value: T) -> Result<()>;

    /// Sets each byte to zero.
    fn batch_zero<T: Pod>(&self, to: &mut TableMut<T>) -> Result<()>;

    /// Reads each byte and writes it back, which draws unified memory to the device.
    fn batch_touch<T: Pod>(&self, to: &mut TableMut<T>) -> Result<()>;

    /// Copies each entry of `from` to that of `to`.
    fn batch_copy<T: Pod>(&self, from: &Table<T>, to: &mut TableMut<T>) -> Result<()>;

    /// Adds each entry of `from` to that of `to`.
    fn batch_accumulate<T: Number>(&self, from: &Table<T>, to: &mut TableMut<T>) -> Result<()>;

    /// Copies entry `i` to the elements of `to` from `i * stride` on.
    fn gather<'a, T: Pod>(
        &self,
        from: &Table<T>,
        to: impl Into<ViewMut<'a, T>>,
        stride: usize,
    ) -> Result<()>;

    /// Fills entry `i` with the elements of `from` from `i * stride` on.
    fn scatter<'a, T: Pod>(
        &self,
        from: impl Into<View<'a, T>>,
        stride: usize,
        to: &mut TableMut<T>,
    ) -> Result<()>;

    /// Copies the entries to `to`, back to back. It has as many elements as they have together.
    fn pack<'a, T: Pod>(&self, from: &Table<T>, to: impl Into<ViewMut<'a, T>>) -> Result<()>;

    /// Undoes [`pack`](Self::pack).
    fn unpack<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, to: &mut TableMut<T>) -> Result<()>;
}

fn strided<T: Pod>(
    stream: &Stream,
    base: Span,
    count: usize,
    len: usize,
    stride: usize,
) -> Result<Table<T>> {
    let name = "strided_table";
    let bytes = |elements: usize| elements.saturating_mul(size_of::<T>());
    let write_pointers = |pointers: Span| {
        let plan = |operation| {
            raw::strided_pointers(operation, pointers.address, count, base.address, bytes(stride))
        };
        // SAFETY: the plan writes the `count` pointers.
        unsafe { run(stream, name, &[pointers.used], plan) }
    };
    internals::strided_table(
        stream,
        internals::begin(stream, name)?,
        base,
        [count, bytes(len), bytes(stride)],
        write_pointers,
    )
}

fn change(stream: &Stream, name: &'static str, change: Change, to: &Layout) -> Result<()> {
    // SAFETY: the plan writes the entries.
    unsafe {
        run(stream, name, &[to.written()], |operation| {
            raw::batch(operation, change, Side::Table(to.pointers), &to.extents)
        })
    }
}

fn between<T>(
    stream: &Stream,
    name: &'static str,
    change: impl Fn(Side) -> Change,
    from: &Table<T>,
    to: &Table<T>,
) -> Result<()> {
    let (from, to) = (internals::layout(from), internals::layout(to));
    let plan = |operation| {
        to.check_source(operation, from)?;
        let extents = Extents {
            is_constant: from.extents.is_constant && to.extents.is_constant,
            is_aligned: from.extents.is_aligned && to.extents.is_aligned,
            ..to.extents
        };
        raw::batch(
            operation,
            change(Side::Table(from.pointers)),
            Side::Table(to.pointers),
            &extents,
        )
    };
    // SAFETY: the plan writes the entries of `to`, and reads those of `from`, which are as long.
    unsafe { run(stream, name, &[from.read(), to.written()], plan) }
}

/// Checks that `array` has a place for each entry: `stride` apart, or else back to back.
fn places<T>(
    operation: Operation,
    table: &Layout,
    array: Span,
    stride: Option<usize>,
    is_written: bool,
) -> Result<Side> {
    table.check_apart(operation, array)?;
    let Extents { count, entry_bytes, .. } = table.extents;
    match stride.map(|stride| stride.saturating_mul(size_of::<T>())) {
        Some(stride) => {
            internals::check_strided(operation, array, [count, entry_bytes, stride], is_written)?;
            Ok(Side::Strided(array.address, stride))
        }
        None if array.bytes == table.bytes => Ok(Side::Packed(array.address)),
        None => Err(operation.invalid(format!(
            "the entries have {} bytes, and the array has {}",
            table.bytes, array.bytes
        ))),
    }
}

fn gather<T>(
    stream: &Stream,
    name: &'static str,
    from: &Table<T>,
    to: Span,
    stride: Option<usize>,
) -> Result<()> {
    let from = internals::layout(from);
    let plan = |operation| {
        let to = places::<T>(operation, from, to, stride, true)?;
        raw::batch(operation, Change::Copy(Side::Table(from.pointers)), to, &from.extents)
    };
    // SAFETY: the plan reads the entries, and writes their places in `to`.
    unsafe { run(stream, name, &[from.read(), to.used], plan) }
}

fn scatter<T>(
    stream: &Stream,
    name: &'static str,
    from: Span,
    stride: Option<usize>,
    to: &Table<T>,
) -> Result<()> {
    let to = internals::layout(to);
    let plan = |operation| {
        let from = places::<T>(operation, to, from, stride, false)?;
        raw::batch(operation, Change::Copy(from), Side::Table(to.pointers), &to.extents)
    };
    // SAFETY: the plan writes the entries, and reads their places in `from`.
    unsafe { run(stream, name, &[from.used, to.written()], plan) }
}

impl Batch for Stream {
    fn strided_table<'a, T: Pod>(
        &self,
        base: impl Into<View<'a, T>>,
        count: usize,
        len: usize,
        stride: usize,
    ) -> Result<Table<T>> {
        strided(self, Span::read(base), count, len, stride)
    }

    fn strided_table_mut<'a, T: Pod>(
        &self,
        base: impl Into<ViewMut<'a, T>>,
        count: usize,
        len: usize,
        stride: usize,
    ) -> Result<TableMut<T>> {
        strided(self, Span::written(base), count, len, stride).map(internals::into_mut)
    }

    fn batch_fill<T: Number>(&self, to: &mut TableMut<T>, value: T) -> Result<()> {
        change(self, "batch_fill", Change::Fill(T::TYPE, given(value)), internals::layout(to))
    }

    fn batch_zero<T: Pod>(&self, to: &mut TableMut<T>) -> Result<()> {
        change(self, "batch_zero", Change::Fill(Type::U8, given(0u8)), internals::layout(to))
    }

    fn batch_touch<T: Pod>(&self, to: &mut TableMut<T>) -> Result<()> {
        change(self, "batch_touch", Change::Touch, internals::layout(to))
    }

    fn batch_copy<T: Pod>(&self, from: &Table<T>, to: &mut TableMut<T>) -> Result<()> {
        between(self, "batch_copy", Change::Copy, from, to)
    }

    fn batch_accumulate<T: Number>(&self, from: &Table<T>, to: &mut TableMut<T>) -> Result<()> {
        between(self, "batch_accumulate", |from| Change::Accumulate(T::TYPE, from), from, to)
    }

    fn gather<'a, T: Pod>(
        &self,
        from: &Table<T>,
        to: impl Into<ViewMut<'a, T>>,
        stride: usize,
    ) -> Result<()> {
        gather(self, "gather", from, Span::written(to), Some(stride))
    }

    fn scatter<'a, T: Pod>(
        &self,
        from: impl Into<View<'a, T>>,
        stride: usize,
        to: &mut TableMut<T>,
    ) -> Result<()> {
        scatter(self, "scatter", Span::read(from), Some(stride), to)
    }

    fn pack<'a, T: Pod>(&self, from: &Table<T>, to: impl Into<ViewMut<'a, T>>) -> Result<()> {
        gather(self, "pack", from, Span::written(to), None)
    }

    fn unpack<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, to: &mut TableMut<T>) -> Result<()> {
        scatter(self, "unpack", Span::read(from), None, to)
    }
}
