//! The ring of pinned memory that the kernel `stamp` of `auxiliary.hip` writes.
//!
//! A record is four words. The low byte of each counts the laps of the ring, so a reader needs no
//! fence to tell whether a record is complete, still to come, or already overwritten.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The start or the end of a piece of work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    /// The low 56 bits of the device's clock.
    pub ticks: u64,
    pub label: u32,
    /// Tells apart spans of one label that run side by side. It has [`Self::SERIAL_BITS`].
    pub serial: u32,
    pub is_end: bool,
    /// The handle of the stream that the work was enqueued on.
    pub stream: u64,
    /// The capture that the work is in. For a replay, it is the capture that made the graph.
    pub capture: Option<u64>,
}

impl Stamp {
    pub const SERIAL_BITS: u32 = 22;

    /// The last three words of its record.
    pub fn arguments(self) -> [u64; 3] {
        let capture = self.capture.map_or(0, |id| id.wrapping_add(1));
        let span = u64::from(self.serial) << 32 | u64::from(self.label);
        [span << 1 | u64::from(self.is_end), self.stream, capture]
    }

    fn of([ticks, what, stream, capture]: [u64; 4]) -> Self {
        let (serial, label, is_end) = ((what >> 33) as u32, (what >> 1) as u32, what & 1 != 0);
        Self { ticks, label, serial, is_end, stream, capture: capture.checked_sub(1) }
    }
}

pub(super) struct Ring {
    records: &'static [[AtomicU64; 4]],
    /// How many records have been read.
    count: usize,
}

impl Ring {
    /// A device writes about a million stamps in a second at most.
    pub const RECORDS: usize = 1 << 18;
    pub const BYTES: usize = Self::RECORDS * size_of::<[AtomicU64; 4]>();

    /// # Safety
    /// `address` is that of [`BYTES`](Self::BYTES) of aligned memory, which is never freed and which
    /// only `stamp` uses from now on.
    pub unsafe fn new(address: usize) -> Self {
        // SAFETY: the caller gives this memory, and zero is a valid atomic.
        let records = unsafe {
            (address as *mut u8).write_bytes(0, Self::BYTES);
            std::slice::from_raw_parts(address as *const _, Self::RECORDS)
        };
        Self { records, count: 0 }
    }
}

/// It gives each stamp that has been written so far, or `None` for one that has been overwritten.
impl Iterator for Ring {
    type Item = Option<Stamp>;

    fn next(&mut self) -> Option<Option<Stamp>> {
        let (lap, index) = (self.count / self.records.len(), self.count % self.records.len());
        let words = self.records[index].each_ref().map(|word| word.load(Relaxed));
        let leads = words.map(|word| (word as u8).wrapping_sub(lap as u8));
        if leads.contains(&0) {
            return None;
        }
        self.count += 1;
        Some((leads == [1; 4]).then(|| Stamp::of(words.map(|word| word >> 8))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_waits_for_a_half_written_record_and_skips_an_overwritten_one() {
        let records = Vec::from_iter((0..4).map(|_| [0; 4].map(AtomicU64::new))).leak();
        let mut ring = Ring { records, count: 0 };
        let write = |number: u64, words: usize| {
            for word in &records[number as usize % 4][..words] {
                word.store(number << 8 | (number / 4 + 1), Relaxed);
            }
        };
        let mut read = || Vec::from_iter(ring.by_ref().map(|stamp| Some(stamp?.ticks)));
        write(0, 4);
        write(1, 3);
        assert_eq!(read(), [Some(0)]);
        (1..7).for_each(|number| write(number, 4));
        assert_eq!(read(), [None, None, Some(3), Some(4), Some(5), Some(6)]);
    }
}
