//! The method that all device timings share, and the table that they are shown in.

use crate::peers::Peers;
use anydevice::{Buffer, Graph, Pod, Result, Stream};

/// The most memory that the calls of one case use together.
const TOTAL_BYTES: usize = 2 << 30;
/// An H100's L2.
const CACHE_BYTES: usize = 50 << 20;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The microseconds of one replay.
pub fn time_replay(stream: &Stream, graph: &Graph) -> Result<f64> {
    time_call(stream, || stream.replay(graph))
}

/// The microseconds of what `enqueue` puts on `stream`: the median of 7, after one to warm up.
pub fn time_call(stream: &Stream, enqueue: impl Fn() -> Result<()>) -> Result<f64> {
    enqueue()?;
    let once = |_| {
        let start = stream.timed_event()?;
        enqueue()?;
        Ok(stream.timed_event()?.since(&start)?.as_secs_f64() * 1e6)
    };
    (0..7).map(once).collect::<Result<_>>().map(median)
}

/// How a case is repeated: 8 to 64 calls, each on its own set of buffers as far as memory allows.
#[derive(Clone, Copy)]
pub struct Repeat {
    pub sets: usize,
    bytes: usize,
}

impl Repeat {
    /// For calls whose buffers take `bytes`.
    pub fn new(bytes: usize) -> Self {
        Self { sets: (TOTAL_BYTES / bytes).clamp(1, 64), bytes }
    }

    /// The microseconds of one `call`, which is told its set.
    pub fn time(
        self,
        stream: &Stream,
        mut call: impl FnMut(&Stream, usize) -> Result<()>,
    ) -> Result<f64> {
        let calls = self.sets.max(8);
        let graph = stream
            .device()
            .record(|stream| (0..calls).try_for_each(|i| call(stream, i % self.sets)))?;
        Ok(time_replay(stream, &graph)? / calls as f64)
    }

    /// The microseconds of one `call`: back to back, and with an empty kernel before each. That
    /// kernel goes through us if the call `is_ours`, and else through the CUDA runtime.
    pub fn time_both(
        self,
        (stream, peers): (&Stream, &Peers),
        is_ours: bool,
        mut call: impl FnMut(&Stream, usize) -> Result<()>,
    ) -> Result<[f64; 2]> {
        let back_to_back = self.time(stream, &mut call)?;
        let after =
            |stream: &Stream, set| peers.empty_kernel(stream, is_ours).and(call(stream, set));
        Ok([back_to_back, self.time(stream, after)?])
    }

    /// `case`, with a star if all of its buffers fit the L2.
    pub fn label(self, case: String) -> String {
        if self.sets * self.bytes <= CACHE_BYTES { case + "*" } else { case }
    }
}

/// `len` random values from -1 to 1, and the first million of them, which the rest repeat.
pub fn random<T: Pod>(
    stream: &Stream,
    len: usize,
    convert: impl Fn(f64) -> T,
) -> Result<(Buffer<T>, Vec<T>)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let values: Vec<T> = (0..len.min(1_000_003)).map(|_| convert(2.0 * rng.f64() - 1.0)).collect();
    let (first, mut all) = (stream.upload(&values)?, stream.device().alloc(len)?);
    for start in (0..len).step_by(values.len()) {
        let count = values.len().min(len - start);
        stream.copy(first.slice(..count)?, all.slice_mut(start..start + count)?)?;
    }
    Ok((all, values))
}

/// One of our operations against one peer. A ratio is the peer's time over ours.
pub struct Comparison {
    title: String,
    /// The least geometric mean and the least single ratio that are aimed for.
    bar: Option<(f64, f64)>,
    rows: Vec<(String, f64, f64, usize)>,
}

impl Comparison {
    pub fn new(title: impl Into<String>, bar: Option<(f64, f64)>) -> Self {
        Self { title: title.into(), bar, rows: Vec::new() }
    }

    /// Adds a case that moves `bytes`, counting each array once for each read and each write.
    pub fn add(&mut self, case: String, ours: f64, peer: f64, bytes: usize) {
        self.rows.push((case, ours, peer, bytes));
    }

    pub fn print(&self) {
        println!(
            "\n{}\n{:>24} {:>9} {:>9} {:>7} {:>6}",
            self.title, "case", "ours us", "peer us", "ratio", "GB/s"
        );
        for (case, ours, peer, bytes) in &self.rows {
            println!(
                "{case:>24} {ours:9.2} {peer:9.2} {:7.3} {:6.0}",
                peer / ours,
                *bytes as f64 / ours / 1e3
            );
        }
        let ratios = || self.rows.iter().map(|(_, ours, peer, _)| peer / ours);
        let mean = (ratios().map(f64::ln).sum::<f64>() / self.rows.len() as f64).exp();
        let worst = ratios().fold(f64::INFINITY, f64::min);
        let verdict = self.bar.map_or(String::new(), |(least_mean, least)| {
            let word = if mean >= least_mean && worst >= least { "met" } else { "MISSED" };
            format!("; bar {least_mean} and {least}: {word}")
        });
        println!("= {}: geometric mean {mean:.3}, worst {worst:.3}{verdict}", self.title);
    }
}

/// A [`Comparison`] of calls back to back, and one with a kernel before each call.
pub struct BothWays([Comparison; 2]);

impl BothWays {
    pub fn new(title: &str, bars: [Option<(f64, f64)>; 2]) -> Self {
        let after = Comparison::new(format!("{title}, after a kernel"), bars[1]);
        Self([Comparison::new(title, bars[0]), after])
    }

    pub fn add(&mut self, case: &str, ours: [f64; 2], peer: [f64; 2], bytes: usize) {
        (0..2).for_each(|way| self.0[way].add(case.into(), ours[way], peer[way], bytes));
    }

    pub fn print(&self) {
        self.0.iter().for_each(Comparison::print);
    }
}

/// The aim for a sum, scale, fill or batch copy with a kernel before each call.
pub const AFTER_A_KERNEL: Option<(f64, f64)> = Some((1.15, 0.92));

/// The microseconds of a contiguous copy that reads and writes `bytes` in all.
pub fn copy_time(stream: &Stream, peers: &Peers, bytes: usize) -> Result<f64> {
    let (repeat, len) = (Repeat::new(bytes), bytes / 8);
    let (from, _) = random(stream, repeat.sets * len, |value| value as f32)?;
    let (mut to, part) = (stream.device().alloc(from.len())?, |set| set * len..(set + 1) * len);
    repeat.time(stream, |stream, set| {
        peers.copy(stream, from.slice(part(set))?, to.slice_mut(part(set))?)
    })
}
