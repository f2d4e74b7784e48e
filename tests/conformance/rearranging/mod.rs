//! Scans, selections, sorts, histograms, segments and the other rearrangements.

mod arrange;
mod histogram;
mod scan;
mod segments;
mod select;
mod sort;

use crate::common::*;
use crate::numbers::{Key, OPERATORS, Sample, is_checked};
use anydevice::{Operator, Pod, View, ViewMut};

#[derive(Clone, Copy, Debug)]
enum Shape {
    Random,
    Sorted,
    Constant,
    /// Nearly all are one value.
    Skewed,
    /// Some are [`Key::special`].
    Special,
}

/// One seeded case of a property.
#[derive(Clone, Copy, Debug)]
struct Case {
    len: usize,
    shape: Shape,
    mode: Mode,
    seed: u64,
}

impl Case {
    fn rng(self) -> fastrand::Rng {
        fastrand::Rng::with_seed(!self.seed)
    }

    fn values<T: Key>(self) -> Vec<T> {
        self.shaped(T::many(self.seed, self.len))
    }

    fn shaped<T: Key>(self, mut values: Vec<T>) -> Vec<T> {
        let (mut rng, first, special) = (self.rng(), values.first().copied(), T::special());
        match self.shape {
            Shape::Random => {}
            Shape::Sorted => values.sort_by(|a, b| a.compare(*b)),
            Shape::Constant => values.iter_mut().for_each(|value| *value = first.unwrap()),
            Shape::Skewed => values
                .iter_mut()
                .filter(|_| rng.u8(..) > 8)
                .for_each(|value| *value = first.unwrap()),
            // Late ones leave a scan something else to do before them.
            Shape::Special => values.iter_mut().skip(self.len / 2).take(12).for_each(|value| {
                *value = special[rng.usize(..special.len())];
            }),
        }
        values
    }

    /// Puts `values` at some alignment, between other bytes.
    fn place<T: Pod>(self, stream: &Stream, values: &[T]) -> Result<Placed<T>> {
        let mut guard = T::zeroed();
        bytemuck::bytes_of_mut(&mut guard).fill(0xa5);
        let before = fastrand::Rng::with_seed(self.seed ^ bytes(values).len() as u64).usize(..17);
        let all = [&vec![guard; before], values, &[guard; 3]].concat();
        Ok(Placed { buffer: stream.upload(&all)?, before, all })
    }

    /// The same for an array that will be written.
    fn room<T: Sample>(self, stream: &Stream, len: usize) -> Result<Placed<T>> {
        self.place(stream, &T::many(5, len))
    }
}

/// A part of a buffer, whose other elements must not change.
struct Placed<T> {
    buffer: Buffer<T>,
    before: usize,
    all: Vec<T>,
}

impl<T: Pod> Placed<T> {
    fn view(&self) -> View<'_, T> {
        self.buffer.slice(self.before..self.all.len() - 3).unwrap()
    }

    fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.slice_mut(self.before..self.all.len() - 3).unwrap()
    }

    /// Fails unless the part starts with the bits of `wanted`, and nothing else has changed.
    fn expect(&self, stream: &Stream, wanted: &[T]) -> Test {
        let (found, mut all) = (stream.download(&self.buffer)?, self.all.clone());
        all[self.before..][..wanted.len()].copy_from_slice(wanted);
        let differs = |&i: &usize| bytes(&found[i..=i]) != bytes(&all[i..=i]);
        let first = || (0..all.len()).find(differs).map(|i| i as isize - self.before as isize);
        anyhow::ensure!(bytes(&found) == bytes(&all), "element {:?} differs", first());
        Ok(())
    }
}

/// The lengths just around the edges of a group, a block, a tile, several tiles, and 32 tiles.
const EDGES: [usize; 7] = [1, 32, 256, 4096, 6144, 3 * 4096, 33 * 4096];

/// Checks `property` for a seeded case at each of the first `count` of [`EDGES`]. The checker is slow,
/// and gets only a short one and a long one.
#[track_caller]
fn cases(count: u32, property: impl Fn(&Stream, Case) -> Test) {
    use Shape::*;
    // The name of the property has its types, so each type of a test gets other cases.
    let name = std::any::type_name_of_val(&property);
    let seed = name.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte));
    let ([stream], mut rng) = (streams(), fastrand::Rng::with_seed(seed));
    let edges = if is_checked() { &[256, 3 * 4096] } else { &EDGES[..count as usize] };
    for edge in edges {
        let shape = [Random, Random, Sorted, Constant, Skewed, Special, Special][rng.usize(..7)];
        let (len, mode) = (edge + rng.usize(..3) - 1, MODES[rng.usize(..2)]);
        let case = Case { len, shape, mode, seed: rng.u64(..) };
        if let Err(error) = property(&stream, case) {
            panic!("{name}, {case:?}: {error:#}");
        }
    }
}
