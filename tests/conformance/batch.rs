use crate::common::*;
use crate::numbers::{Sample, check, for_each_type};
use proptest::prelude::any;
use std::ops::Range;

type Entry = (usize, Range<usize>);

/// Entries of these lengths, shuffled over two buffers at any offset, some of them left empty.
fn place(rng: &mut fastrand::Rng, lens: &[usize], has_empties: bool) -> (Vec<Entry>, usize) {
    let (mut order, mut ends): (Vec<_>, _) = ((0..lens.len()).collect(), [0; 2]);
    rng.shuffle(&mut order);
    let mut entries = vec![(0, 0..0); lens.len()];
    for index in order {
        let buffer = rng.usize(..2);
        let start = if rng.bool() {
            usize::next_multiple_of(ends[buffer], 16)
        } else {
            ends[buffer] + rng.usize(..5)
        };
        ends[buffer] = start + if has_empties && rng.u8(..5) == 0 { 0 } else { lens[index] };
        entries[index] = (buffer, start..ends[buffer]);
    }
    (entries, ends[0].max(ends[1]) + 3)
}

/// Random tables, on the device and as plain vectors.
struct Case<T> {
    rng: fastrand::Rng,
    sources: Vec<Entry>,
    targets: Vec<Entry>,
    xs: [Vec<T>; 2],
    ys: [Vec<T>; 2],
}

impl<T: Sample> Case<T> {
    fn new((count, len, kind, seed): (usize, usize, u8, u64)) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let lens: Vec<_> =
            (0..count).map(|_| if kind == 0 { rng.usize(..=len) } else { len }).collect();
        let [(sources, x_len), (targets, y_len)] =
            [(); 2].map(|()| place(&mut rng, &lens, kind < 2));
        let [xs, ys] = [x_len, y_len].map(|len| [(); 2].map(|()| T::many(rng.u64(..), len)));
        Self { rng, sources, targets, xs, ys }
    }

    /// Checks that `operation` makes each element of the destination `expected` of its entry, its
    /// place there, the source's element if any, and its own.
    fn check(
        &self,
        operation: impl Fn(&Stream, &Table<T>, &mut TableMut<T>) -> Result<()>,
        expected: impl Fn(usize, usize, Option<T>, T) -> T,
    ) -> Test {
        let [stream] = streams();
        let mut wanted = self.ys.clone();
        for (entry, ((from, source), (to, target))) in
            self.sources.iter().zip(&self.targets).enumerate()
        {
            for (i, y) in wanted[*to][target.clone()].iter_mut().enumerate() {
                *y = expected(entry, i, self.xs[*from][source.clone()].get(i).copied(), *y);
            }
        }
        for mode in MODES {
            let [x, mut y] = [&self.xs, &self.ys]
                .map(|pair| pair.each_ref().map(|values| stream.upload(values).unwrap()));
            let (from, mut to) = (
                stream.table(&x, self.sources.clone())?,
                stream.table_mut(&mut y, self.targets.clone())?,
            );
            mode.run(&stream, |stream| operation(stream, &from, &mut to))?;
            for (y, wanted) in y.iter().zip(&wanted) {
                assert!(bytes(&stream.download(y)?) == bytes(wanted), "{mode:?} {y:?}");
            }
        }
        Ok(())
    }
}

fn for_cases<T: Sample>(property: impl Fn(Case<T>) -> Test) {
    check(14, (0..70usize, 0..150usize, 0..3u8, any::<u64>()), |shape| property(Case::new(shape)));
}

#[test]
#[serial]
fn operations_on_tables_match_plain_rust_and_stay_in_their_entries() {
    fn all<T: Sample>() {
        for_cases::<T>(|mut case| {
            let value = T::random(&mut case.rng);
            case.check(|s, _, to| s.batch_fill(to, value), |_, _, _, _| value)?;
            case.check(|s, _, to| s.batch_zero(to), |_, _, _, _| T::zeroed())?;
            case.check(|s, _, to| s.batch_touch(to), |_, _, _, y| y)?;
            case.check(|s, from, to| s.batch_copy(from, to), |_, _, x, y| x.unwrap_or(y))?;
            case.check(
                |s, from, to| s.batch_accumulate(from, to),
                |_, _, x, y| x.map_or(y, |x| y.plus(x)),
            )
        });
    }
    for_each_type!(all);
}

#[test]
#[serial]
fn entries_move_to_and_from_strided_and_packed_arrays() {
    fn all<T: Sample>() {
        let [stream] = streams();
        for_cases::<T>(|mut case| {
            let stride = 150 + case.rng.usize(..3);
            let values = T::many(1, case.targets.len() * stride + 2);
            let array = stream.upload(&values)?;
            case.check(
                |s, _, to| s.scatter(array.slice(1..)?, stride, to),
                |entry, i, _, _| values[1 + entry * stride + i],
            )?;
            let start = |entry: usize| {
                case.targets[..entry].iter().map(|(_, range)| range.len()).sum::<usize>()
            };
            case.check(
                |s, _, to| s.unpack(array.slice(..to.elements())?, to),
                |entry, i, _, _| values[start(entry) + i],
            )?;

            let x = case.xs.each_ref().map(|values| stream.upload(values).unwrap());
            let from = stream.table(&x, case.sources.clone())?;
            let entries: Vec<_> = case
                .sources
                .iter()
                .map(|(buffer, range)| &case.xs[*buffer][range.clone()])
                .collect();
            let mut wanted = values.clone();
            entries.iter().enumerate().for_each(|(i, entry)| {
                wanted[1 + i * stride..][..entry.len()].copy_from_slice(entry)
            });
            for mode in MODES {
                let (mut strided, mut packed) =
                    (device().alloc_pinned(values.len())?, device().alloc(from.elements())?);
                strided.write()?.copy_from_slice(&values);
                mode.run(&stream, |s| {
                    s.gather(&from, strided.slice_mut(1..)?, stride).and(s.pack(&from, &mut packed))
                })?;
                assert!(
                    *strided.read()? == wanted && stream.download(&packed)? == entries.concat(),
                    "{mode:?}"
                );
            }
            Ok(())
        });
    }
    for_each_type!(all: u8, f32, f64);
}

#[test]
#[serial]
fn strided_tables_are_built_on_the_device_for_any_plain_type() -> Test {
    let [stream] = streams();
    let x = stream.upload(&(0..10).map(|i| [i; 3]).collect::<Vec<[u8; 3]>>())?;
    for mode in MODES {
        let mut y = device().alloc(9)?;
        mode.run(&stream, |stream| {
            let windows = stream.strided_table(x.slice(4..)?, 3, 2, 1)?;
            stream.batch_copy(&windows, &mut stream.strided_table_mut(&mut y, 3, 2, 3)?)?;
            stream.batch_zero(&mut stream.strided_table_mut(&mut y, 0, 2, 3)?)?;
            stream.batch_zero(&mut stream.strided_table_mut(&mut y, 5, 0, usize::MAX)?)
        })?;
        assert_eq!(stream.download(&y)?, [4, 5, 0, 5, 6, 0, 6, 7, 0].map(|i| [i; 3]));
    }
    Ok(())
}

#[test]
#[serial]
fn tables_that_would_race_or_overrun_are_refused() -> Test {
    let [stream] = streams();
    let (mut x, mut y) = (device().alloc::<u32>(10)?, device().alloc::<u32>(10)?);
    assert_fails(stream.table([&x], [(0, 0..4), (0, 8..11)]), InvalidInput, &["entry 1", "8..11"]);
    assert_fails(stream.table([&x], [(1, 0..4)]), InvalidInput, &["buffer 1"]);
    assert_fails(
        stream.table_mut([&mut x], [(0, 5..9), (0, 0..2), (0, 3..6)]),
        InvalidInput,
        &["[0, 2]", "overlap"],
    );
    assert_fails(stream.strided_table(&x, 3, 3, 4), InvalidInput, &["fit"]);
    assert_fails(stream.strided_table_mut(&mut x, 2, 3, 2), InvalidInput, &["overlap"]);
    let from = stream.table([&x], [(0, 0..4), (0, 2..5)])?;
    for (entries, cause) in [
        (vec![(1, 0..4)], "2 entries"),
        (vec![(1, 0..4), (1, 4..8)], "entry 1"),
        (vec![(1, 0..4), (0, 4..7)], "overlap"),
    ] {
        let mut to = stream.table_mut([&mut x, &mut y], entries)?;
        assert_fails(stream.batch_copy(&from, &mut to), InvalidInput, &[cause]);
    }
    assert_fails(stream.gather(&from, &mut y, 3), InvalidInput, &["overlap"]);
    assert_fails(stream.gather(&from, &mut y, 7), InvalidInput, &["fit"]);
    assert_fails(stream.pack(&from, &mut y), InvalidInput, &["28", "40"]);
    assert_fails(stream.pack(&from, x.slice_mut(3..)?), InvalidInput, &["overlaps"]);
    assert_fails(x.split_off(5), InvalidState, &["table"]);
    Ok(())
}

#[test]
#[serial]
fn a_table_keeps_its_targets_for_a_held_stream_and_for_a_graph() -> Test {
    let [reader, writer] = streams();
    for mode in MODES {
        let (old, mut seen) = (writer.upload(&[7u32; 1000])?, device().alloc_pinned(1000)?);
        let (from, mut to) =
            (writer.table([&old], [(0, 0..1000)])?, writer.table_mut([&mut seen], [(0, 0..1000)])?);
        let guard = seen.read()?;
        assert_fails(
            mode.run(&reader, |stream| stream.batch_copy(&from, &mut to)),
            InvalidState,
            &["guard"],
        );
        drop((guard, old));
        let gate = gate(&reader)?;
        mode.run(&reader, move |stream| stream.batch_copy(&from, &mut to))?;
        (0..4).try_for_each(|_| {
            writer.upload(&[9u32; 1000]).and(writer.upload(&[0usize])).map(drop)
        })?;
        drop(gate);
        assert_eq!(*seen.read()?, [7; 1000]);
    }
    Ok(())
}

#[test]
#[serial]
fn a_users_kernel_takes_tables_and_a_foreign_table_is_adopted() -> Test {
    let source = "extern \"C\" __global__ void heads(const int* const* from, int* const* to, uint64_t* copy) {
        if (from[threadIdx.x]) *to[threadIdx.x] = *from[threadIdx.x];
        copy[threadIdx.x] = threadIdx.x == 1 ? 0 : uint64_t(to[threadIdx.x]);
    }";
    let ([stream], module) = (streams(), try_load(&program("heads.hip", source))?);
    let kernel = module.kernel::<(Table<i32>, TableMut<i32>, Out<u64>)>("heads")?;
    let (x, mut y, mut pointers) =
        (stream.upload(&[1, 2, 3])?, device().alloc(6)?, device().alloc(3)?);
    let (from, mut to) = (
        stream.table([&x], [(0, 2..3), (0, 0..1), (0, 0..0)])?,
        stream.strided_table_mut(&mut y, 3, 2, 2)?,
    );
    // SAFETY: three threads each use one entry. The foreign table points into `y`, which is lent.
    unsafe {
        stream.launch(&kernel, Launch::new([1], [3]), (&from, &mut to, &mut pointers))?;
        let steps = stream.strided_table(&x, 3, 2, 0)?;
        stream.lend((&pointers, &mut y), |_, (pointers, _)| {
            stream.batch_accumulate(&steps, &mut device().adopt_table(pointers.cast(), 3, 2)?)
        })??;
    }
    assert_eq!(stream.download(&y)?, [4, 2, 1, 0, 1, 2]);
    Ok(())
}

#[test]
#[serial]
#[ignore = "needs a GPU with 9 GiB of memory"]
fn a_batch_beyond_32_bits_gives_exact_results() -> Test {
    let ([stream], len) = (streams(), (1 << 32) + 257);
    let (mut x, mut y, mut sum) =
        (device().alloc::<u8>(len)?, device().alloc(len)?, device().alloc_pinned::<u64>(1)?);
    let mut from = stream.table_mut([&mut x], [(0, 1..len)])?;
    stream.batch_fill(&mut from, 3)?;
    stream.pack(&from, y.slice_mut(1..)?)?;
    stream.sum(&y, &mut sum)?;
    assert_eq!(sum.read()?[0], 3 * (len as u64 - 1));
    Ok(())
}

#[test]
#[serial]
fn empty_entries_cost_no_more_than_their_pointers() -> Test {
    let ([stream], mut x) = (streams(), device().alloc::<u64>(1 << 21)?);
    let entries = std::iter::repeat_n((0, 0..0), 1_000_000).chain([(0, 1..1 << 21)]);
    stream.batch_fill(&mut stream.table_mut([&mut x], entries)?, 3)?;
    assert_eq!(stream.download(x.slice(..2)?)?, [0, 3]);
    Ok(())
}
