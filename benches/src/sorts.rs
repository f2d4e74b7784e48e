//! Scans, selections, histograms, segments and sorts, against CUB.

use crate::peers::Peers;
use crate::timing::{BothWays, Repeat};
use anydevice::prelude::*;
use anydevice::{
    Histogram, Numbers, Operator, Order, Pod, Scan, Segments, Select, Sort, View, ViewMut,
};
use anyhow::{Result, ensure};

/// The kinds of `peer_sorts.cu`.
#[derive(Clone, Copy)]
pub enum Kind {
    Scan,
    /// The second array has the flags, and the second result is the count.
    Select,
    /// The extent is the number of bins.
    Histogram,
    /// The second array has the offsets, and the extent is the number of segments.
    Segments,
    SortKeys,
    /// The second array and result are the values, and the extent is the keys' bits.
    SortPairs,
}

/// The two arrays that a call reads, and the two that it writes.
pub type Arrays<'a, X, A, B> = (View<'a, X>, View<'a, A>, ViewMut<'a, X>, ViewMut<'a, B>);

/// One length of one operation.
struct Case<X, A> {
    x: Vec<X>,
    second: Vec<A>,
    /// The lengths of the two results.
    written: [usize; 2],
    extent: usize,
    /// How many of the first result both sides have to agree on.
    compared: usize,
}

impl<X, A> Case<X, A> {
    fn new(x: Vec<X>, second: Vec<A>, written: [usize; 2], extent: usize) -> Self {
        Self { x, second, written, extent, compared: written[0] }
    }
}

fn many<T>(len: usize, mut make: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| make(&mut rng)).collect()
}

/// Random f64 whose sums are exact, so that both sides give the same bits.
fn summands(len: usize) -> Vec<f64> {
    many(len, |rng| f64::from(rng.i32(-(1 << 20)..1 << 20)) / 1048576.0)
}

fn compare<X: Numbers, A: Pod, B: Pod>(
    bench @ (stream, peers): (&Stream, &Peers),
    (title, kind, bar): (&str, Kind, (f64, f64)),
    lengths: &[u32],
    make: impl Fn(usize) -> Case<X, A>,
    ours: impl Fn(&Stream, Arrays<X, A, B>) -> anydevice::Result<()>,
) -> Result<()> {
    let mut comparison = BothWays::new(&format!("{title} / CUB"), [Some(bar), None]);
    for bits in lengths {
        let Case { x, second, written, extent, compared } = make(1 << bits);
        let bytes = size_of_val(&x[..])
            + size_of_val(&second[..])
            + written[0] * size_of::<X>()
            + written[1] * size_of::<B>();
        let repeat = Repeat::new(bytes);
        let (x, second) = (stream.upload(&x)?, stream.upload(&second)?);
        let set = |_| {
            let mut copies = (stream.alloc(x.len())?, stream.alloc(second.len())?);
            stream.copy(&x, &mut copies.0).and(stream.copy(&second, &mut copies.1))?;
            anyhow::Ok((
                copies.0,
                copies.1,
                stream.alloc::<X>(written[0])?,
                stream.alloc::<B>(written[1])?,
            ))
        };
        let mut sets = (0..repeat.sets).map(set).collect::<Result<Vec<_>>>()?;
        let (mut times, mut results) = (Vec::new(), Vec::new());
        let mut checksum = stream.alloc(1)?;
        for is_ours in [true, false] {
            stream.zero(&mut sets[0].2)?;
            times.push(repeat.time_both(bench, is_ours, |stream, set| {
                let (x, second, y, other) = &mut sets[set];
                let arrays = ((&*x).into(), (&*second).into(), y.into(), other.into());
                if is_ours {
                    ours(stream, arrays)
                } else {
                    // SAFETY: each case gives its arrays the types and lengths that its kind needs.
                    unsafe { peers.sorts(stream, kind, arrays, extent) }
                }
            })?);
            stream.checksum(sets[0].2.slice(..compared)?, &mut checksum)?;
            results.push(stream.download(&checksum)?);
        }
        ensure!(results[0] == results[1], "{title} of 2^{bits} differs from CUB's");
        comparison.add(&repeat.label(format!("2^{bits}")), times[0], times[1], bytes);
    }
    comparison.print();
    Ok(())
}

pub fn run(stream: &Stream) -> Result<()> {
    let peers = Peers::load(stream)?;
    let (bench, all, near) = ((stream, &peers), &[10, 16, 20, 24, 27], (1.1, 0.9));
    peers.with_sort_scratch(|| {
        let case = |len| Case::new(summands(len), Vec::<u8>::new(), [len, 0], 0);
        compare(
            bench,
            ("scan of f64", Kind::Scan, (1.15, 0.97)),
            all,
            case,
            |s, (x, _, y, _): Arrays<_, _, u8>| s.inclusive_scan(Operator::Sum, (x, y)),
        )?;
        let case = |len| Case::new(summands(len), many(len, |rng| rng.u8(..2)), [len, 1], 0);
        compare(
            bench,
            ("select of f64", Kind::Select, near),
            all,
            case,
            |s, (x, flags, y, count)| s.select(x, flags, y, count),
        )?;
        for bins in [256, 1_000_000] {
            let case = |len| {
                Case::new(
                    many(len, |rng| rng.u32(..bins)),
                    Vec::<u8>::new(),
                    [bins as usize, 1],
                    bins as usize,
                )
            };
            compare(
                bench,
                (&format!("histogram of {bins} bins"), Kind::Histogram, near),
                all,
                case,
                |s, (x, _, counts, errors)| s.histogram(x, counts, errors),
            )?;
        }
        for mean in [8, 1000] {
            let case = |len: usize| {
                let mut offsets = many(len / mean - 1, |rng| rng.u32(..len as u32));
                offsets.extend([0, len as u32]);
                offsets.sort_unstable();
                Case::new(summands(len), offsets, [len / mean, 1], len / mean)
            };
            compare(
                bench,
                (&format!("sums of segments of {mean}"), Kind::Segments, near),
                all,
                case,
                |s, (x, offsets, y, errors)| {
                    s.reduce_segments(Operator::Sum, x, offsets, y, errors)
                },
            )?;
        }

        let keys = |len| {
            Case::new(many(len, |rng| 2.0 * rng.f64() - 1.0), Vec::<u8>::new(), [len, 100], 0)
        };
        compare(
            bench,
            ("sort of f64", Kind::SortKeys, (1.2, 0.85)),
            all,
            keys,
            |s, (x, _, y, _): Arrays<_, _, u32>| s.sort(Order::ASCENDING, (x, y)),
        )?;
        for bits in [32, 20] {
            let case = |len| {
                let keys = many(len, |rng| rng.u32(..) >> (32 - bits));
                Case::new(keys, Vec::from_iter(0..len as u32), [len, len], bits as usize)
            };
            compare(
                bench,
                (&format!("sort of pairs by {bits} bits"), Kind::SortPairs, (1.2, 0.85)),
                all,
                case,
                |s, (x, values, y, sorted)| {
                    s.sort_pairs(Order::ASCENDING.lowest_bits(bits), (x, y), (values, sorted))
                },
            )?;
        }
        let case = |len| Case { compared: 100, ..keys(len) };
        compare(
            bench,
            ("top 100 of f64", Kind::SortKeys, (4.0, 4.0)),
            &all[2..],
            case,
            |s, (x, _, mut y, indices): Arrays<_, _, u32>| {
                s.top_k(Order::ASCENDING, x, y.slice_mut(..100)?, indices)
            },
        )
    })
}
