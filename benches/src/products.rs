//! Matrix products against cuBLAS, with an alpha of 1 and a beta of 0.

use crate::peers::Peers;
use crate::timing::{BothWays, Repeat, random};
use anydevice::prelude::*;
use anydevice::{Engine, Float, Multiply, Product, Strided};
use anyhow::{Result, ensure};
use std::ops::Range;

/// One case, as `peers.cu` takes it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Products {
    /// `m`, `n`, `k` and the number of entries.
    sizes: [i32; 4],
    has_one_a: bool,
    /// Whether the entries are shuffled, and reached through tables.
    has_tables: bool,
}

/// `m`, `n` and `k`, and whether all entries have one A.
type Shape = ([i32; 3], bool);

#[rustfmt::skip]
const TUNED: &[Shape] = &[
    ([20, 9, 20], true), ([35, 9, 35], true), ([56, 9, 56], true), ([84, 9, 84], true),
    ([21, 9, 56], true), ([8, 64, 8], true), ([56, 9, 9], false), ([20, 9, 9], false),
    ([4; 3], false), ([8; 3], false), ([16; 3], false), ([23; 3], false), ([32; 3], false),
];
/// No choice of the kernels was made by timing these.
#[rustfmt::skip]
const UNTUNED: &[Shape] = &[
    ([120, 9, 120], true), ([10, 15, 10], true), ([64, 5, 27], true), ([6; 3], false), ([13, 40, 11], false),
];
const LARGE: &[Shape] =
    &[([256; 3], true), ([1024; 3], true), ([4096; 3], true), ([8192, 512, 200], true)];

/// Random inputs, and room for the results.
struct Bench<'a, T> {
    stream: &'a Stream,
    peers: &'a Peers,
    inputs: Buffer<T>,
    outputs: Buffer<T>,
}

/// The operands of one call.
struct Set<T> {
    ranges: [Range<usize>; 3],
    tables: Option<(Table<T>, Table<T>, TableMut<T>)>,
    /// What the peer gets, and the buffer of its tables.
    addresses: [usize; 3],
    _pointers: Buffer<usize>,
}

fn address<T: anydevice::Pod>(stream: &Stream, buffer: &Buffer<T>) -> anydevice::Result<usize> {
    // SAFETY: the pointer is only turned into a number here.
    unsafe { stream.lend(buffer, |_, pointer| pointer as usize) }
}

impl Products {
    /// The elements of one A, one B and one C, and those of all of them.
    fn lens(self) -> [[usize; 3]; 2] {
        let [m, n, k, count] = self.sizes.map(|size| size as usize);
        [
            [m * k, k * n, m * n],
            [if self.has_one_a { 1 } else { count } * m * k, count * k * n, count * m * n],
        ]
    }
}

impl<T: Float + From<f32> + Into<f64>> Bench<'_, T> {
    fn set(&mut self, case: Products, index: usize) -> Result<Set<T>> {
        let (stream, [each, all], count) = (self.stream, case.lens(), case.sizes[3] as usize);
        let [a, b, c] = all.map(|len| len.next_multiple_of(64));
        let starts = [index * (a + b), index * (a + b) + a, index * c];
        let entries = [0, 1, 2].map(|operand| {
            let mut order = Vec::from_iter(0..if case.has_tables { count } else { 0 });
            fastrand::Rng::with_seed((3 * index + operand) as u64).shuffle(&mut order);
            let step = if operand == 0 && case.has_one_a { 0 } else { each[operand] };
            Vec::from_iter(order.into_iter().map(|entry| starts[operand] + entry * step))
        });
        let (inputs, outputs) = (address(stream, &self.inputs)?, address(stream, &self.outputs)?);
        let at = |operand: usize, start: usize| {
            [inputs, inputs, outputs][operand] + start * size_of::<T>()
        };
        let pointers = (0..3)
            .flat_map(|operand| entries[operand].iter().map(move |&start| at(operand, start)));
        let pointers = stream.upload(&Vec::from_iter(pointers))?;
        let (table, mut tables) = (address(stream, &pointers)?, None);
        if case.has_tables {
            let of = |operand: usize| {
                entries[operand].iter().map(move |&start| (0, start..start + each[operand]))
            };
            let [a, b] = [0, 1].map(|operand| stream.table([&self.inputs], of(operand)));
            tables = Some((a?, b?, stream.table_mut([&mut self.outputs], of(2))?));
        }
        Ok(Set {
            ranges: [0, 1, 2].map(|operand| starts[operand]..starts[operand] + all[operand]),
            addresses: [0, 1, 2].map(|operand| {
                if case.has_tables {
                    table + 8 * count * operand
                } else {
                    at(operand, starts[operand])
                }
            }),
            tables,
            _pointers: pointers,
        })
    }

    fn call(
        &mut self,
        stream: &Stream,
        case: Products,
        set: &mut Set<T>,
        is_ours: bool,
    ) -> anydevice::Result<Engine> {
        if !is_ours {
            // SAFETY: `set` has made the addresses for this case.
            unsafe {
                self.peers.multiply(stream, &case, (&self.inputs, &mut self.outputs), set.addresses)
            }?;
            return Ok(Engine::Vendor);
        }
        let ([m, n, k, count], [a, b, c]) =
            (case.sizes.map(|size| size as usize), set.ranges.clone());
        let (product, one, zero) = (Product::new(m, n, k), T::from(1.0), T::from(0.0));
        let a = Strided::new(self.inputs.slice(a)?, count, if case.has_one_a { 0 } else { m * k });
        match &mut set.tables {
            Some((_, b, c)) if case.has_one_a => stream.multiply(product, one, a, &*b, zero, c),
            Some((a, b, c)) => stream.multiply(product, one, &*a, &*b, zero, c),
            None => {
                let (b, c) = (self.inputs.slice(b)?, self.outputs.slice_mut(c)?);
                stream.multiply(
                    product,
                    one,
                    a,
                    Strided::new(b, count, k * n),
                    zero,
                    Strided::new(c, count, m * n),
                )
            }
        }
    }

    fn compare(
        &mut self,
        title: &str,
        bar: Option<(f64, f64)>,
        shapes: &[Shape],
        has_tables: bool,
    ) -> Result<()> {
        let (stream, mut comparison) = (self.stream, BothWays::new(title, [bar, None]));
        let (counts, engine): (&[_], _) = if shapes == LARGE {
            (&[1], Engine::Vendor)
        } else {
            (&[10, 1000, 100_000], Engine::Specialised)
        };
        for (&([m, n, k], has_one_a), &count) in
            shapes.iter().flat_map(|shape| counts.iter().map(move |count| (shape, count)))
        {
            let case = Products { sizes: [m, n, k, count], has_one_a, has_tables };
            let bytes = case.lens()[1].iter().sum::<usize>() * size_of::<T>();
            let repeat = Repeat::new(bytes);
            let mut sets =
                (0..repeat.sets).map(|index| self.set(case, index)).collect::<Result<Vec<_>>>()?;
            let checked = ..case.lens()[1][2].min(1 << 16);
            let [ours, peer] = [true, false].map(|is_ours| -> Result<_> {
                stream.fill(self.outputs.slice_mut(checked)?, T::from(f32::NAN))?;
                ensure!(
                    self.call(stream, case, &mut sets[0], is_ours)? == engine || !is_ours,
                    "another engine ran"
                );
                let results = stream.download(self.outputs.slice(checked)?)?;
                if engine == Engine::Vendor {
                    // A large product lowers the card's clock, which the next one must not inherit.
                    std::thread::sleep(std::time::Duration::from_millis(300));
                }
                let bench = (stream, self.peers);
                let call = |stream: &Stream, set: usize| {
                    self.call(stream, case, &mut sets[set], is_ours).map(drop)
                };
                Ok((results, repeat.time_both(bench, is_ours, call)?))
            });
            let ((found, ours), (wanted, peer)) = (ours?, peer?);
            let is_close = |(a, b): (T, T)| (a.into() - b.into()).abs() < 1e-2;
            ensure!(found.into_iter().zip(wanted).all(is_close), "{m}x{n}x{k} differs from cuBLAS");
            comparison.add(&repeat.label(format!("{m}x{n}x{k} by {count}")), ours, peer, bytes);
        }
        comparison.print();
        Ok(())
    }
}

fn of_type<T: Float + From<f32> + Into<f64>>(
    stream: &Stream,
    peers: &Peers,
    convert: fn(f64) -> T,
) -> Result<()> {
    let (name, len) = (std::any::type_name::<T>(), (5 << 29) / size_of::<T>());
    let (inputs, outputs) = (random(stream, len, convert)?.0, stream.device().alloc(len)?);
    let (mut bench, is_f64) = (Bench { stream, peers, inputs, outputs }, size_of::<T>() == 8);
    bench.compare(
        &format!("{name} products in tables / cuBLAS"),
        is_f64.then_some((2.0, 0.95)),
        TUNED,
        true,
    )?;
    if is_f64 {
        bench.compare("the same for shapes that were not tuned", None, UNTUNED, true)?;
        bench.compare("f64 strided products / cuBLAS", None, TUNED, false)?;
    }
    bench.compare(&format!("large {name} products / cuBLAS"), Some((0.98, 0.98)), LARGE, false)
}

pub fn run(stream: &Stream) -> Result<()> {
    let peers = Peers::load(stream)?;
    of_type(stream, &peers, |value| value)?;
    of_type(stream, &peers, |value| value as f32)
}
