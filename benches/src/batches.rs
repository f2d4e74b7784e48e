//! Operations over pointer tables, with shuffled entries.

use crate::peers::Peers;
use crate::timing::{Comparison, Repeat, random};
use anydevice::Result;
use anydevice::prelude::*;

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
    repeat: Repeat,
    sets: Vec<Set>,
    len: usize,
    lead: usize,
    label: String,
    bytes: usize,
}

impl<'a> Case<'a> {
    fn new(stream: &'a Stream, entry_bytes: usize, count: usize, lead: usize) -> Result<Self> {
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
        let mut case = Self { stream, repeat, sets, len, lead, label, bytes };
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

    fn time(&mut self, mut call: impl FnMut(&Stream, &mut Set) -> Result<()>) -> Result<f64> {
        self.repeat.time(self.stream, |stream, set| call(stream, &mut self.sets[set]))
    }

    /// CUB's copy, and ours through tables that any kernel may have written, as C codes' are.
    fn time_raw_tables(&mut self, peers: &Peers) -> Result<[f64; 2]> {
        let stream = self.stream;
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
        let cub = self.repeat.time(stream, |stream, index| {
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
        let raw = self.repeat.time(stream, |stream, index| {
            let [from, to] = &mut adopted[index];
            stream.batch_copy(from, to)
        })?;
        Ok([cub, raw])
    }
}

/// Times the cases that `shapes` give as an entry's bytes, a count and a lead.
fn compare(
    stream: &Stream,
    peers: &Peers,
    shapes: &[(usize, usize, usize)],
    has_bars: bool,
) -> Result<()> {
    let prefix = if has_bars { "batch" } else { "other batch" };
    let mut comparisons = [
        ("copy / cudaMemcpy", (1.15, 0.92)),
        ("gather / cudaMemcpy", (1.15, 0.92)),
        ("scatter / cudaMemcpy", (1.15, 0.92)),
        ("copy / CUB", (2.0, 2.0)),
        ("copy with raw tables / cudaMemcpy", (1.15, 0.92)),
        ("accumulate / 1.5 cudaMemcpy", (1.4, 0.95)),
        ("fill / cudaMemset", (1.0, 0.85)),
    ]
    .map(|(title, bar)| Comparison::new(format!("{prefix} {title}"), has_bars.then_some(bar)));
    for &(entry_bytes, count, lead) in shapes {
        let mut case = Case::new(stream, entry_bytes, count, lead)?;
        let len = case.len;
        let memcpy =
            case.time(|s, set| peers.copy(s, set.x.slice(..count * len)?, (&mut set.y).into()))?;
        let memset = case.time(|s, set| peers.memset(s, set.y.slice_mut(..count * len)?))?;
        let copy = case.time(|s, set| s.batch_copy(&set.from, &mut set.to))?;
        let [cub, raw] = case.time_raw_tables(peers)?;
        let rows = [
            (copy, memcpy, 2),
            (case.time(|s, set| s.gather(&set.from, &mut set.y, len))?, memcpy, 2),
            (case.time(|s, set| s.scatter(&set.x, len, &mut set.to))?, memcpy, 2),
            (copy, cub, 2),
            (raw, memcpy, 2),
            (case.time(|s, set| s.batch_accumulate(&set.from, &mut set.to))?, 1.5 * memcpy, 3),
            (case.time(|s, set| s.batch_fill(&mut set.to, 0.3))?, memset, 1),
        ];
        for (comparison, (ours, peer, passes)) in comparisons.iter_mut().zip(rows) {
            comparison.add(case.label.clone(), ours, peer, passes * case.bytes);
        }
        drop(case);
        stream.device().synchronize()?;
    }
    comparisons.iter().for_each(Comparison::print);
    Ok(())
}

pub fn run(stream: &Stream) -> anyhow::Result<()> {
    let peers = Peers::load(stream)?;
    let counts = [1, 10, 100, 1000, 10_000, 100_000];
    let usual: Vec<_> = counts
        .into_iter()
        .flat_map(|count| [1152, 2304, 4032, 6912].map(|bytes| (bytes, count, 0)))
        .collect();
    compare(stream, &peers, &usual, true)?;
    compare(stream, &peers, &[(64, 100_000, 0), (48_000, 10_000, 0), (2304, 100_000, 1)], false)?;

    let mut comparison = Comparison::new("gather into pinned memory / cudaMemcpy", None);
    for count in [100, 10_000] {
        let mut case = Case::new(stream, 2304, count, 0)?;
        let (len, mut pinned) = (case.len, stream.device().alloc_pinned(case.bytes / 4)?);
        let ours = case.time(|s, set| s.gather(&set.from, &mut pinned, len))?;
        let peer = case.time(|s, set| peers.copy(s, (&set.x).into(), (&mut pinned).into()))?;
        comparison.add(case.label, ours, peer, case.bytes);
    }
    comparison.print();
    Ok(())
}
