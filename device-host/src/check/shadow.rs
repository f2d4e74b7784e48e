//! The accesses to each address that a later one could race with.
//!
//! For each kind of access a cell keeps the latest one. Reads and atomics do not race among
//! themselves, so of those it also keeps the one furthest from the latest that is not ordered before
//! it: of another block, else of another warp, else of another lane. If any earlier access races with
//! a new one, then one of these two does, unless partial warp barriers or atomics order just those.

use super::Touch;
use super::order::{Access, Order};
use super::sites::QuickMap;
use std::ops::Range;

const PAGE_BYTES: usize = 512;
/// The most bytes that one cell stands for.
const MAX_CELL_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Write,
    AtomicWrite,
    Read,
    AtomicRead,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Write, Self::AtomicWrite, Self::Read, Self::AtomicRead];

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    fn conflicts(self) -> &'static [Self] {
        match self {
            Self::Write => &Self::ALL,
            Self::AtomicWrite => &[Self::Write, Self::Read],
            Self::Read => &[Self::Write, Self::AtomicWrite],
            Self::AtomicRead => &[Self::Write],
        }
    }

    /// How many accesses of this kind a cell keeps.
    fn kept(self) -> usize {
        if self == Self::Write { 1 } else { 2 }
    }
}

/// The cells of some memory. They are as large as its accesses allow, and shrink when they must.
struct Page {
    cell_bytes: usize,
    /// By kind. A list is empty until the page has had an access of its kind.
    accesses: [Vec<Access>; 4],
}

impl Page {
    fn cells(&self, offsets: &Range<usize>) -> Range<usize> {
        let shift = self.cell_bytes.trailing_zeros();
        offsets.start >> shift..((offsets.end - 1) >> shift) + 1
    }

    fn kept(&self, kind: Kind, cells: &Range<usize>) -> &[Access] {
        let range = cells.start * kind.kept()..cells.end * kind.kept();
        self.accesses[kind as usize].get(range).unwrap_or_default()
    }

    #[cold]
    fn split_cells(&mut self, cell_bytes: usize) {
        let parts = self.cell_bytes / cell_bytes;
        for (kind, accesses) in Kind::ALL.into_iter().zip(&mut self.accesses) {
            *accesses = accesses.chunks(kind.kept()).flat_map(|cell| cell.repeat(parts)).collect();
        }
        self.cell_bytes = cell_bytes;
    }

    #[inline]
    fn enter(
        &mut self,
        offsets: Range<usize>,
        touch: &Touch,
        order: &mut Order,
    ) -> Result<(), (Kind, Access)> {
        let fitting = 1 << (offsets.start | offsets.end | MAX_CELL_BYTES).trailing_zeros();
        if fitting < self.cell_bytes {
            self.split_cells(fitting);
        }
        let (Touch { kind, access, .. }, cells) = (*touch, self.cells(&offsets));
        let word = order.word(touch.address, touch.is_shared);
        for &other in kind.conflicts() {
            for &earlier in self.kept(other, &cells) {
                if !order.precedes(earlier, access.thread, word) {
                    return Err((other, earlier));
                }
            }
        }
        let (own, kept) = (&mut self.accesses[kind as usize], kind.kept());
        if own.is_empty() {
            *own = vec![Access::NONE; PAGE_BYTES / self.cell_bytes * kept];
        }
        for cell in own[cells.start * kept..cells.end * kept].chunks_exact_mut(kept) {
            if let [latest, furthest] = cell
                && order.distance(*latest, access) >= order.distance(*furthest, access).max(1)
            {
                *furthest = *latest;
            }
            cell[0] = access;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Shadow {
    /// By their address divided by their size.
    pages: QuickMap<Page>,
}

/// The number of each page that an access touches, and the offsets in it.
#[inline]
fn pages(address: usize, bytes: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    (address / PAGE_BYTES..(address + bytes).div_ceil(PAGE_BYTES)).map(move |number| {
        let start = number * PAGE_BYTES;
        (number, address.max(start) - start..(address + bytes - start).min(PAGE_BYTES))
    })
}

impl Shadow {
    /// Forgets all accesses.
    pub fn clear(&mut self) {
        self.pages
            .values_mut()
            .flat_map(|page| &mut page.accesses)
            .for_each(|kept| kept.fill(Access::NONE));
    }

    /// Whether any of these bytes has been written. A struct is read whole, with its padding.
    #[inline]
    pub fn is_any_written(&self, address: usize, bytes: usize) -> bool {
        pages(address, bytes).any(|(number, offsets)| {
            let Some(page) = self.pages.get(&number) else { return false };
            let is_written = |kind| {
                page.kept(kind, &page.cells(&offsets)).iter().any(|&kept| kept != Access::NONE)
            };
            is_written(Kind::Write) || is_written(Kind::AtomicWrite)
        })
    }

    /// Remembers an access, or gives an earlier one that it races with.
    #[inline]
    pub(super) fn enter(&mut self, touch: &Touch, order: &mut Order) -> Result<(), (Kind, Access)> {
        pages(touch.address, touch.bytes).try_for_each(|(number, offsets)| {
            let new = || Page { cell_bytes: MAX_CELL_BYTES, accesses: Default::default() };
            self.pages.entry(number).or_insert_with(new).enter(offsets, touch, order)
        })
    }
}
