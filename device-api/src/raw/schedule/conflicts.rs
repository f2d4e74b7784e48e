//! Finds the earlier tasks that each task conflicts with.
//!
//! Memory is kept as segments that do not overlap. Each has its last writer, and the readers since.
//! A thousand tasks may have read one segment, so a set of tasks is not a list. It is a node of a
//! graph that refers to smaller sets, and each task adds only a few nodes to that graph.

use super::Footprint;
use std::collections::BTreeMap;
use std::ops::Range;

/// A read of more segments than this joins them into one, so that it is cheap to repeat. A later
/// task that uses only a part then waits for the earlier users of the whole.
const MOST_SEGMENTS: usize = 32;

/// A set of tasks. It refers only to sets that come before it.
pub(super) struct Set {
    /// If this is a task, the set has only that, and `parts` are the sets that it has to follow.
    /// Otherwise the set is the union of `parts`.
    pub task: Option<usize>,
    pub parts: Vec<usize>,
    /// The task that wrote the largest piece of this task's memory.
    pub lead: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Segment {
    /// Indices of sets.
    writer: Option<usize>,
    readers: Option<usize>,
}

struct Memory {
    /// By first address. Each ends where the next begins.
    segments: BTreeMap<usize, Segment>,
    sets: Vec<Set>,
}

impl Memory {
    /// Makes segments begin at both ends of `range`.
    fn split(&mut self, range: &Range<usize>) {
        for address in [range.start, range.end] {
            let around = self.segments.range(..=address).next_back().map(|(_, &segment)| segment);
            self.segments.insert(address, around.unwrap_or_default());
        }
    }

    /// Makes `range` one segment, and returns those that it was.
    fn join(&mut self, range: &Range<usize>) -> Vec<Segment> {
        let starts: Vec<_> = self.segments.range(range.clone()).map(|(&start, _)| start).collect();
        let old = starts.iter().filter_map(|start| self.segments.remove(start)).collect();
        self.segments.insert(range.start, Segment::default());
        old
    }

    fn union(&mut self, parts: impl Iterator<Item = Option<usize>>) -> Option<usize> {
        let parts: Vec<_> = parts.flatten().collect();
        if parts.len() < 2 {
            return parts.first().copied();
        }
        self.sets.push(Set { task: None, parts, lead: None });
        Some(self.sets.len() - 1)
    }

    /// Makes `range` consist of few whole segments, and loses no conflict.
    fn prepare(&mut self, range: &Range<usize>) {
        self.split(range);
        if self.segments.range(range.clone()).nth(MOST_SEGMENTS).is_some() {
            let old = self.join(range);
            let writer = self.union(old.iter().map(|segment| segment.writer));
            let readers = self.union(old.iter().map(|segment| segment.readers));
            self.segments.insert(range.start, Segment { writer, readers });
        }
    }

    fn add(&mut self, task: usize, footprint: &Footprint) {
        let everything = 0..usize::MAX;
        let (reads, writes) = match footprint.is_opaque {
            true => (&[][..], std::slice::from_ref(&everything)),
            false => (&footprint.reads[..], &footprint.writes[..]),
        };
        let (mut parts, mut lead) = (Vec::new(), None);
        let all_reads = reads.iter().map(|range| (range, false));
        for (range, is_written) in all_reads.chain(writes.iter().map(|range| (range, true))) {
            self.prepare(range);
            let mut end = range.end;
            for (&start, segment) in self.segments.range(range.clone()).rev() {
                parts.extend(
                    segment.writer.into_iter().chain(segment.readers.filter(|_| is_written)),
                );
                let writer = segment.writer.and_then(|set| self.sets[set].task);
                lead = lead.max(writer.map(|writer| (end - start, writer)));
                end = start;
            }
        }
        let own = Some(self.sets.len());
        self.sets.push(Set { task: Some(task), parts, lead: lead.map(|(_, writer)| writer) });

        for range in reads {
            self.split(range);
            let read: Vec<_> = self.segments.range(range.clone()).map(|(&a, &s)| (a, s)).collect();
            for (start, segment) in read {
                let readers = self.union([segment.readers, own].into_iter());
                self.segments.insert(start, Segment { readers, ..segment });
            }
        }
        for range in writes {
            self.split(range);
            self.join(range);
            self.segments.insert(range.start, Segment { writer: own, readers: None });
        }
    }
}

/// The sets for tasks with these footprints, in program order.
pub(super) fn find<'a>(footprints: impl Iterator<Item = &'a Footprint>) -> Vec<Set> {
    let mut memory = Memory { segments: BTreeMap::new(), sets: Vec::new() };
    footprints.enumerate().for_each(|(task, footprint)| memory.add(task, footprint));
    memory.sets
}
