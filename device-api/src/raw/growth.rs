//! Blocks that grow in place. Their `bytes` are their capacity.

use super::Operation;
use super::reclaim::Budget;
use crate::contract::{Block, Outcome, Placement, VirtualMemory};
use crate::{Feature, Result};

impl Operation {
    /// Calls `body` with the device's virtual memory and its page size, if it has that.
    fn with_pages<T>(
        self,
        body: impl FnOnce(&dyn VirtualMemory, usize) -> Outcome<T>,
    ) -> Result<Option<T>> {
        let is_usable = self.device.options.virtual_memory
            && self.description().features.contains(&Feature::VirtualMemory);
        self.call(|backend| {
            let pages = backend.virtual_memory().filter(|_| is_usable);
            pages.map(|pages| body(pages, pages.page_bytes()?)).transpose()
        })
    }

    /// A block that can grow to `capacity`, which is from 1 to `isize::MAX`. Without virtual memory,
    /// all of that is allocated now.
    pub fn allocate_growable(self, capacity: usize) -> Result<Block> {
        let placement = Placement::Growable;
        self.allocate_anew(placement, capacity, || {
            match self.with_pages(|pages, page| pages.reserve(capacity.next_multiple_of(page)))? {
                Some(address) => {
                    Ok(self.device.ledger.insert_reserved(Block::new(placement, address, capacity)))
                }
                None => self.allocate(placement, capacity),
            }
        })
    }

    /// Makes the first `bytes` of a growable block usable, calls `initialise`, and then counts them
    /// as live if the block is. If this fails, the block's contents and its live size are unchanged.
    ///
    /// # Safety
    /// The block is allocated, and no other thread grows or frees it meanwhile.
    pub unsafe fn grow(
        self,
        block: Block,
        bytes: usize,
        initialise: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if block.placement != Placement::Growable || bytes > block.bytes {
            return Err(self.invalid(format!(
                "this memory has no capacity for {bytes} bytes, which alloc_growable would reserve"
            )));
        }
        let (ledger, start) = (&self.device.ledger, self.device.ledger.usable_bytes(block.address));
        let map = |pages: &dyn VirtualMemory, page| {
            let end = bytes.next_multiple_of(page);
            // SAFETY: these are the reserved pages that follow the last mapping.
            unsafe { pages.map(block.address + start, end - start) }?;
            ledger.add_mapping(block.address, end);
            Ok(())
        };
        if bytes > start {
            self.make_room(Budget::DeviceMemory, |_| None::<()>)?;
            self.retry_when_full(block.placement, bytes - start, || {
                self.with_pages(map).map(|_| block)
            })?;
        }
        initialise().map(|()| ledger.extend_live(block.address, bytes))
    }

    /// # Safety
    /// `block` is a reservation whose mappings have these `ends`, and no work uses it any more.
    pub(super) unsafe fn free_reserved(self, block: Block, ends: &[usize]) -> Result<()> {
        // SAFETY: each range is that of one mapping, or of the whole reservation.
        let free = |pages: &dyn VirtualMemory, page| unsafe {
            let mut ranges = [0].iter().chain(ends).zip(ends);
            ranges.try_for_each(|(start, end)| pages.unmap(block.address + start, end - start))?;
            pages.unreserve(block.address, block.bytes.next_multiple_of(page))
        };
        self.with_pages(free).map(drop)
    }
}
