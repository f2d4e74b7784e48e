//! Makes spans of one device's stamps, and finds the row that each belongs on.

use super::Category;
use super::file::TraceFile;
use super::ring::{Ring, Stamp};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A reading of a device's clock, the moment that it stands for, and the clock's rate.
pub(super) struct Clock {
    pub moment: Instant,
    pub ticks: u64,
    pub hertz: u64,
}

impl Clock {
    fn moment_of(&self, ticks: u64) -> Instant {
        // A stamp has only 56 bits.
        let since = (ticks.wrapping_sub(self.ticks) << 8) as i64 >> 8;
        let nanos = since.max(0) as u128 * 1_000_000_000 / u128::from(self.hertz.max(1));
        self.moment + Duration::from_nanos(nanos as u64)
    }
}

/// A replay that is running.
struct Replay {
    /// The capture that made the graph.
    capture: u64,
    stream: u64,
    /// For each of its rows, the stream of the capture whose work is shown there. A scheduled graph
    /// has only one stream, which gets another row whenever all of its rows are busy.
    branches: Vec<u64>,
}

pub(super) struct Pairing {
    ring: Ring,
    clock: Clock,
    device: String,
    /// The starts of the work that is running, each with its stream and branch.
    started: Vec<(Stamp, (u64, usize))>,
    replays: Vec<Replay>,
    /// The number of each stream, by its handle.
    streams: HashMap<u64, usize>,
    /// The row of each stream's branches.
    rows: HashMap<(u64, usize), u32>,
}

impl Pairing {
    pub fn new(ring: Ring, clock: Clock, device: String) -> Self {
        let (started, replays, streams, rows) = Default::default();
        Self { ring, clock, device, started, replays, streams, rows }
    }

    /// Writes the spans that have ended since the last call.
    pub fn drain(&mut self, labels: &[(Category, String)], file: &mut TraceFile) {
        let mut lost = 0;
        // A device may write as fast as this reads, so one call takes no more than one lap.
        for _ in 0..Ring::RECORDS {
            match self.ring.next() {
                Some(Some(stamp)) => self.enter(stamp, labels, file),
                Some(None) => {
                    lost += 1;
                    self.started.clear();
                    self.replays.clear();
                }
                None => break,
            }
        }
        if lost > 0 {
            file.warn(&format!("{lost} stamps of {} came too fast, and are lost", self.device));
        }
    }

    fn enter(&mut self, stamp: Stamp, labels: &[(Category, String)], file: &mut TraceFile) {
        let Some((category, name)) = labels.get(stamp.label as usize) else { return };
        let replayed = stamp.capture.filter(|_| *category == Category::Graph);
        if !stamp.is_end {
            let Some(capture) = replayed else {
                let place = self.place(stamp, labels);
                return self.started.push((stamp, place));
            };
            self.replays.push(Replay { capture, stream: stamp.stream, branches: Vec::new() });
            return self.started.push((stamp, (stamp.stream, 0)));
        }
        self.replays.retain(|replay| Some(replay.capture) != replayed);
        let is_start =
            |&(start, _): &(Stamp, _)| Stamp { ticks: stamp.ticks, is_end: true, ..start } == stamp;
        let Some(index) = self.started.iter().position(is_start) else { return };
        let (start, place) = self.started.remove(index);
        let times = [start, stamp].map(|stamp| self.clock.moment_of(stamp.ticks));
        let category = match category {
            Category::Kernel => "kernel",
            Category::Algorithm => "algorithm",
            Category::Collective => "collective",
            Category::Copy => "copy",
            Category::HostFunction => "host function",
            Category::Graph => "graph",
        };
        let row = self.row(place, file);
        file.span(row, category, name, times);
    }

    /// Work in a graph goes with the stream that replays it, where each further branch has a row.
    fn place(&mut self, stamp: Stamp, labels: &[(Category, String)]) -> (u64, usize) {
        // A graph inside another has no replay of its own, and goes with the one that began last.
        let own = self.replays.iter().position(|replay| Some(replay.capture) == stamp.capture);
        let index = own.or(stamp.capture.and(self.replays.len().checked_sub(1)));
        let Some(Replay { stream, branches, .. }) = index.map(|index| &mut self.replays[index])
        else {
            return (stamp.stream, 0);
        };
        let is_busy = |branch| {
            let mut there = self.started.iter().filter(|(_, place)| *place == (*stream, branch));
            there.any(|(start, _)| labels[start.label as usize].0 != Category::Graph)
        };
        let free = (0..branches.len()).find(|&b| branches[b] == stamp.stream && !is_busy(b));
        let branch = free.unwrap_or(branches.len());
        branches.extend(free.is_none().then_some(stamp.stream));
        (*stream, branch)
    }

    fn row(&mut self, (stream, branch): (u64, usize), file: &mut TraceFile) -> u32 {
        *self.rows.entry((stream, branch)).or_insert_with(|| {
            let next = self.streams.len() + 1;
            let name =
                format!("{}, stream {}", self.device, self.streams.entry(stream).or_insert(next));
            file.add_row(&if branch == 0 { name } else { format!("{name}, branch {}", branch + 1) })
        })
    }
}
