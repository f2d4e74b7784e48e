//! Operations over pointer tables, with shuffled entries.

use crate::peers::Peers;
use crate::timing::{AFTER_A_KERNEL, BothWays, Repeat, random};
use anydevice::Result;
use anydevice::prelude::*;

/// An entry's bytes, the number of entries, and the unused floats before the first.
type Shape = (usize, usize, usize);

/// One call's buffers: `count` entries of `len` floats on each side, after `lead` unused ones.
struct Set {
    x: Buffer<f32>,
    y: Buffer<f32>,
    from: Table<f32>,
    to: TableMut<f32>,
    /// The positions of the entries of `from` and `to`.
    orders: [Vec<usize>; 2],
}

struct Case<'a> {
    stream: &'a Stream,
    peers: &'a Peers,
    repeat: Repeat,
    sets: Vec<Set>,
    len: usize,
    lead: usize,
    label: String,
    bytes: usize,
}

impl<'a> Case<'a> {
    fn new(
        stream: &'a Stream,
        peers: &'a Peers,
        (entry_bytes, count, lead): Shape,
    ) -> Result<Self> {
        let (len, bytes) = (entry_bytes / 4, entry_bytes * count);
        let (repeat, mut rng) = (Repeat::new(2 * bytes), fastrand::Rng::with_seed(2));
        let mut set = || {
            let orders = [(); 2].map(|()| {
                let mut order: Vec<_> = (0..count).map(|entry| lead + entry * len).collect();
                rng.shuffle(&mut order);
                order
            });
            let entries = |side: usize| orders[side].iter().map(|&start| (0, start..start + len));
            let (x, _) = random(stream, lead + count * len, |value| value as f32)?;
            let mut y = stream.device().alloc(x.len())?;
            let (from, to) =
                (stream.table([&x], entries(0))?, stream.table_mut([&mut y], entries(1))?);
            Ok(Set { x, y, from, to, orders })
        };
        let sets = (0..repeat.sets).map(|_| set()).collect::<Result<_>>()?;
        let label =
            repeat.label(format!("{count} x {entry_bytes}{}", if lead > 0 { "+4" } else { "" }));
        let mut case = Self { stream, peers, repeat, sets, len, lead, label, bytes };
        case.check()?;
        Ok(case)
    }

    /// Checks each operation on the last entry.
    fn check(&mut self) -> Result<()> {
        let Self { stream, len, lead, .. } = *self;
        let Set { x, y, from, to, orders } = &mut self.sets[0];
        let entry =
            |buffer: &Buffer<f32>, start: usize| stream.download(buffer.slice(start..start + len)?);
        let (last, [source, target]) =
            (x.len() - len, orders.each_ref().map(|order| order[order.len() - 1]));
        stream.batch_copy(from, to).and(stream.batch_accumulate(from, to))?;
        assert!(entry(y, target)?.iter().zip(entry(x, source)?).all(|(y, x)| *y == 2.0 * x));
        stream.gather(from, y.slice_mut(lead..)?, len)?;
        assert_eq!(entry(y, last)?, entry(x, source)?);
        stream.scatter(x.slice(lead..)?, len, to)?;
        assert_eq!(entry(y, target)?, entry(x, last)?);
        stream.batch_fill(to, 0.5)?;
        assert_eq!(entry(y, target)?, vec![0.5; len]);
        Ok(())
    }

    fn time(
        &mut self,
        is_ours: bool,
        mut call: impl FnMut(&Stream, &mut Set) -> Result<()>,
    ) -> Result<[f64; 2]> {
        let call = |stream: &Stream, set: usize| call(stream, &mut self.sets[set]);
        self.repeat.time_both((self.stream, self.peers), is_ours, call)
    }

    /// CUB's copy, and ours through tables that any kernel may have written, as a C code's own are.
    fn time_raw_tables(&mut self) -> Result<[[f64; 2]; 2]> {
        let Self { stream, peers, .. } = *self;
        let sizes = stream.upload(&vec![4 * self.len as u32; self.sets[0].orders[0].len()])?;
        let pointers = |buffer: &Buffer<f32>, order: &[usize]| {
            // SAFETY: the pointer is only used by work that is lent the buffer again.
            let base = unsafe { stream.lend(buffer, |_, pointer| pointer as usize) }?;
            stream.upload(&order.iter().map(|start| base + 4 * start).collect::<Vec<_>>())
        };
        let tables = self
            .sets
            .iter()
            .map(|set| Ok([pointers(&set.x, &set.orders[0])?, pointers(&set.y, &set.orders[1])?]));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let cub = self.repeat.time_both((stream, peers), false, |stream, index| {
            let Set { x, y, .. } = &mut self.sets[index];
            // SAFETY: the tables point into `x` and `y`.
            unsafe { peers.batched_copy(stream, x, y, &tables[index], &sizes) }
        })?;
        // SAFETY: the tables and their entries outlive the timing, and all work is on one stream.
        let adopt = |table: &Buffer<usize>| unsafe {
            stream.lend(table, |_, pointers| {
                stream.device().adopt_table::<f32>(pointers.cast(), sizes.len(), self.len)
            })?
        };
        let mut adopted = tables
            .iter()
            .map(|[from, to]| Ok([adopt(from)?, adopt(to)?]))
            .collect::<Result<Vec<_>>>()?;
        let raw = self.repeat.time_both((stream, peers), true, |stream, index| {
            let [from, to] = &mut adopted[index];
            stream.batch_copy(from, to)
        })?;
        Ok([cub, raw])
    }
}

/// For each operation in the order of `compare`, its aims back to back and after a kernel.
type Bars = [[Option<(f64, f64)>; 2]; 7];

fn compare(
    stream: &Stream,
    peers: &Peers,
    prefix: &str,
    shapes: &[Shape],
    bars: Bars,
) -> Result<()> {
    let titles = [
        "copy / cudaMemcpy",
        "gather / cudaMemcpy",
        "scatter / cudaMemcpy",
        "copy / CUB",
        "copy with raw tables / cudaMemcpy",
        "accumulate / cuBLAS's axpy",
        "fill / cudaMemset",
    ];
    let new = |(title, bars)| BothWays::new(&format!("{prefix} {title}"), bars);
    let mut comparisons: Vec<_> = titles.into_iter().zip(bars).map(new).collect();
    for &shape in shapes {
        let mut case = Case::new(stream, peers, shape)?;
        let (len, all) = (case.len, case.bytes / 4);
        let memcpy =
            case.time(false, |s, set| peers.copy(s, set.x.slice(..all)?, (&mut set.y).into()))?;
        let axpy =
            case.time(false, |s, set| peers.axpy(s, set.x.slice(..all)?, (&mut set.y).into()))?;
        let memset = case.time(false, |s, set| peers.memset(s, set.y.slice_mut(..all)?))?;
        let copy = case.time(true, |s, set| s.batch_copy(&set.from, &mut set.to))?;
        let [cub, raw] = case.time_raw_tables()?;
        let rows = [
            (copy, memcpy, 2),
            (case.time(true, |s, set| s.gather(&set.from, &mut set.y, len))?, memcpy, 2),
            (case.time(true, |s, set| s.scatter(&set.x, len, &mut set.to))?, memcpy, 2),
            (copy, cub, 2),
            (raw, memcpy, 2),
            (case.time(true, |s, set| s.batch_accumulate(&set.from, &mut set.to))?, axpy, 3),
            (case.time(true, |s, set| s.batch_fill(&mut set.to, 0.3))?, memset, 1),
        ];
        for (comparison, (ours, peer, passes)) in comparisons.iter_mut().zip(rows) {
            comparison.add(&case.label, ours, peer, passes * case.bytes);
        }
        drop(case);
        stream.device().synchronize()?;
    }
    comparisons.iter().for_each(BothWays::print);
    Ok(())
}

pub fn run(stream: &Stream) -> anyhow::Result<()> {
    let (peers, none) = (&Peers::load(stream)?, [None; 2]);
    let counts = [1, 10, 100, 1000, 10_000, 100_000];
    let usual: Vec<_> = counts
        .into_iter()
        .flat_map(|count| [1152, 2304, 4032, 6912].map(|bytes| (bytes, count, 0)))
        .collect();
    let aim = |mean, worst| [Some((mean, worst)), None];
    let (moves, odd) = (aim(1.15, 0.92), aim(0.85, 0.85));
    let bars =
        [[moves[0], AFTER_A_KERNEL], moves, moves, aim(2.0, 2.0), moves, none, aim(1.0, 0.85)];
    compare(stream, peers, "batch", &usual, bars)?;
    let bars = [odd, none, none, none, none, none, odd];
    compare(stream, peers, "batch, aligned to 4 only,", &[(2304, 100_000, 1)], bars)?;
    compare(stream, peers, "other batch", &[(64, 100_000, 0), (48_000, 10_000, 0)], [none; 7])?;

    let mut comparison = BothWays::new("gather into pinned memory / cudaMemcpy", none);
    for count in [100, 10_000] {
        let mut case = Case::new(stream, peers, (2304, count, 0))?;
        let (len, mut pinned) = (case.len, stream.device().alloc_pinned(case.bytes / 4)?);
        let ours = case.time(true, |s, set| s.gather(&set.from, &mut pinned, len))?;
        let peer =
            case.time(false, |s, set| peers.copy(s, (&set.x).into(), (&mut pinned).into()))?;
        comparison.add(&case.label, ours, peer, case.bytes);
    }
    comparison.print();

    let mut comparison = BothWays::new("copy / our batch copy", aim(0.98, 0.98));
    let mut case = Case::new(stream, peers, (1 << 20, 1024, 0))?;
    let batch = case.time(true, |s, set| s.batch_copy(&set.from, &mut set.to))?;
    comparison.add("1 GiB", case.time(true, |s, set| s.copy(&set.x, &mut set.y))?, batch, 2 << 30);
    comparison.print();
    Ok(())
}
