//! Pointer tables, which own what they point into.

mod build;
mod coverage;
mod layout;

pub use build::{check_strided, strided_table};
pub use layout::{Extents, Layout};

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

/// Pointers on the device to ranges of buffers, for work that reads them.
///
/// A table keeps its buffers alive, and work through it is ordered like work on each of them.
/// Entries may differ in length, be empty, and overlap. As a kernel's parameter it is a
/// `const T* const*`, with null for an empty entry, and its argument is a `&Table<T>`.
pub struct Table<T> {
    pub(crate) layout: Arc<Layout>,
    elements: PhantomData<fn() -> T>,
}

/// A [`Table`] whose entries do not overlap, for work that writes them.
///
/// As a kernel's parameter it is a `T* const*`, and its argument is a `&mut TableMut<T>`.
#[derive(Debug)]
pub struct TableMut<T>(pub(crate) Table<T>);

/// A table without its element type.
pub fn layout<T>(table: &Table<T>) -> &Arc<Layout> {
    &table.layout
}

/// Makes a table writable. It has to come from [`strided_table`], over a span that is written.
pub fn into_mut<T>(table: Table<T>) -> TableMut<T> {
    TableMut(table)
}

impl<T> Table<T> {
    fn new(layout: Layout) -> Self {
        Self { layout: Arc::new(layout), elements: PhantomData }
    }

    /// The number of its entries, including the empty ones.
    pub fn len(&self) -> usize {
        self.layout.extents.count
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of elements in all entries together.
    pub fn elements(&self) -> usize {
        self.layout.bytes.checked_div(size_of::<T>()).unwrap_or(0)
    }
}

impl<T> Deref for TableMut<T> {
    type Target = Table<T>;

    fn deref(&self) -> &Table<T> {
        &self.0
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("entries", &self.len())
            .field("elements", &self.elements())
            .finish()
    }
}
