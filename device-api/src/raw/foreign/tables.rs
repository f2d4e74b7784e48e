//! Pointer tables that the library builds for a C caller.
//!
//! C names one by the address of its pointers, like any other table. Since nothing writes those
//! pointers, a kernel may read them while its predecessor still runs. And since we have seen them,
//! a schedule knows the entries.

use crate::raw::schedule::cover;
use crate::raw::{Device, Footprint};
use crate::{Buffer, Result, Stream};
use std::ops::Range;
use std::sync::Arc;

pub(super) struct ForeignTable {
    pointers: Buffer<usize>,
    entries: Vec<Range<usize>>,
    /// The bytes of all entries together.
    bytes: usize,
    is_aligned: bool,
}

impl Device {
    /// Uploads a table, of which each entry that is not null has `entry_bytes`, and gives its address.
    /// There is at least one pointer.
    pub fn create_table(
        &self,
        stream: &Stream,
        pointers: &[usize],
        entry_bytes: usize,
    ) -> Result<usize> {
        let starts = pointers.iter().filter(|&&start| start != 0);
        let bytes = starts.clone().count().saturating_mul(entry_bytes);
        let entries =
            cover(starts.map(|&start| start..start.saturating_add(entry_bytes)).collect());
        let is_aligned = pointers.iter().all(|start| start.is_multiple_of(16));
        let pointers = stream.upload(pointers)?;
        stream.synchronize()?;
        let address = pointers.region.address;
        let table = Arc::new(ForeignTable { pointers, entries, bytes, is_aligned });
        self.foreign.lock().tables.insert(address, table);
        Ok(address)
    }

    /// Frees a table that no work uses any more. It returns whether there was one at `address`.
    pub fn destroy_table(&self, address: usize) -> bool {
        let removed = self.foreign.lock().tables.remove(&address);
        removed.is_some()
    }

    /// If one of these tables is at `address`, whether all its pointers are multiples of 16.
    pub fn is_table_aligned(&self, address: usize) -> Option<bool> {
        self.foreign.lock().tables.get(&address).map(|table| table.is_aligned)
    }

    /// What a caller means by `bytes` at `address`. A table of ours stands for all its entries.
    pub fn declared(&self, address: usize, bytes: usize, is_written: bool) -> Footprint {
        let (table, mut footprint) =
            (self.foreign.lock().tables.get(&address).cloned(), Footprint::default());
        match table {
            Some(table) => {
                footprint.add(address, table.pointers.len() * size_of::<usize>(), false);
                footprint.add_entries(&table.entries, table.bytes, is_written);
            }
            None => footprint.add(address, bytes, is_written),
        }
        footprint
    }
}
