//! The addresses that a table's entries cover.

use crate::raw::schedule::{MOST_RANGES, cover};
use std::ops::Range;

/// Ranges of addresses that are in order and do not touch.
#[derive(Debug)]
pub(super) enum Coverage {
    Listed(Vec<Range<usize>>),
    /// `count` ranges of `bytes`, `stride` apart. However many there are, this takes no memory.
    Strided {
        start: usize,
        count: usize,
        bytes: usize,
        stride: usize,
    },
}

impl Default for Coverage {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl Coverage {
    /// The coverage of `ranges`, and the first address that two of them share, if there is one.
    pub fn of(mut ranges: Vec<Range<usize>>) -> (Self, Option<usize>) {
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
        (Self::Listed(ranges), shared)
    }

    /// The coverage of `count` entries of `bytes`, `stride` apart, which may overlap.
    pub fn strided(start: usize, count: usize, bytes: usize, stride: usize) -> Self {
        if count == 0 || bytes == 0 {
            Self::default()
        } else if count == 1 || stride <= bytes {
            let all = start..start + (count - 1) * stride + bytes;
            Self::Listed(vec![all])
        } else {
            Self::Strided { start, count, bytes, stride }
        }
    }

    /// A few ranges that cover it.
    pub fn outline(&self) -> Vec<Range<usize>> {
        match *self {
            // All its gaps are equally wide, so `cover` would close them all.
            Self::Strided { start, count, .. } if count > MOST_RANGES => {
                std::iter::once(start..self.range(count - 1).end).collect()
            }
            _ => cover((0..self.len()).map(|index| self.range(index)).collect()),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Listed(ranges) => ranges.len(),
            Self::Strided { count, .. } => *count,
        }
    }

    fn range(&self, index: usize) -> Range<usize> {
        match *self {
            Self::Listed(ref ranges) => ranges[index].clone(),
            Self::Strided { start, bytes, stride, .. } => {
                start + index * stride..start + index * stride + bytes
            }
        }
    }

    /// The index of the first range that ends after `address`, or the number of ranges.
    fn first_ending_after(&self, address: usize) -> usize {
        match *self {
            Self::Listed(ref ranges) => ranges.partition_point(|own| own.end <= address),
            Self::Strided { start, count, bytes, stride } => {
                address.checked_sub(start + bytes).map_or(0, |past| past / stride + 1).min(count)
            }
        }
    }

    /// Whether it shares an address with `range`.
    pub fn overlaps(&self, range: &Range<usize>) -> bool {
        let next = self.first_ending_after(range.start);
        !range.is_empty() && next < self.len() && self.range(next).start < range.end
    }

    /// Whether it shares an address with `other`.
    pub fn overlaps_any(&self, other: &Self) -> bool {
        let (few, many) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        if few.len() == 0 {
            return false;
        }
        // Only the ranges that lie between the other's first and last can overlap it.
        let (start, end) = (many.range(0).start, many.range(many.len() - 1).end);
        let ranges = (few.first_ending_after(start)..few.len()).map(|index| few.range(index));
        ranges.take_while(|range| range.start < end).any(|range| many.overlaps(&range))
    }
}

#[cfg(test)]
mod tests {
    use super::Coverage;

    #[test]
    fn strided_entries_overlap_exactly_where_they_share_an_address() {
        let shapes = || {
            let sizes = (0..4).flat_map(|count| (0..4).map(move |bytes| (count, bytes)));
            sizes.flat_map(|(count, bytes)| {
                (0..6).flat_map(move |start| (0..6).map(move |s| (start, count, bytes, s)))
            })
        };
        let addresses = |(start, count, bytes, stride): (usize, usize, usize, usize)| {
            (0..count).fold(0u64, |set, i| set | ((1 << bytes) - 1) << (start + i * stride))
        };
        for (a, b) in shapes().flat_map(|a| shapes().map(move |b| (a, b))) {
            let [first, second] = [a, b].map(|s| Coverage::strided(s.0, s.1, s.2, s.3));
            assert_eq!(
                first.overlaps_any(&second),
                addresses(a) & addresses(b) != 0,
                "{a:?} {b:?}"
            );
        }
    }
}
