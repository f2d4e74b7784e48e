//! Tensors with random shapes and strides, and their elements in plain Rust.

use crate::common::*;
use anydevice::{Pod, Tensor, TensorMut};
use fastrand::Rng;

/// The length of each index. Index 0 is the letter a.
pub fn lengths(rng: &mut Rng, rank: usize, most: usize) -> Vec<usize> {
    let (choices, mut room) = ([1, 2, 2, 3, 3, 4, 5, 8, 9, 16, 33, 70, 300, 2049, 9000], most);
    let mut draw = |_| {
        let fitting = choices.iter().filter(|&&len| len <= room).count();
        let len = choices[rng.usize(..fitting)];
        room /= len;
        if rng.u8(..40) == 0 { 0 } else { len }
    };
    let mut lens = Vec::from_iter((0..rank).map(&mut draw));
    rng.shuffle(&mut lens);
    lens
}

/// Calls `visit` for all values of `indices`, the last fastest. `at` has the value of every index.
pub fn for_each(
    lens: &[usize],
    indices: &[usize],
    at: &mut [usize],
    visit: &mut dyn FnMut(&mut [usize]),
) {
    let [first, others @ ..] = indices else { return visit(at) };
    for value in 0..lens[*first] {
        at[*first] = value;
        for_each(lens, others, at, visit);
    }
}

/// A tensor among other elements.
#[derive(Debug)]
pub struct Laid<T> {
    pub indices: Vec<usize>,
    shape: Vec<usize>,
    strides: Vec<usize>,
    offset: usize,
    pub values: Vec<T>,
    pub buffer: Buffer<T>,
}

impl<T: Pod> Laid<T> {
    /// Gives `indices` a random order as axes, and another in memory, with some gaps. An input may
    /// repeat its elements along an axis.
    pub fn new(
        (stream, rng): (&Stream, &mut Rng),
        (lens, mut indices): (&[usize], Vec<usize>),
        is_input: bool,
        values: impl FnOnce(&mut Rng, usize) -> Vec<T>,
    ) -> Result<Self> {
        rng.shuffle(&mut indices);
        let shape = Vec::from_iter(indices.iter().map(|&index| lens[index]));
        let (mut order, mut strides, mut reach) =
            (Vec::from_iter(0..shape.len()), shape.clone(), 1);
        rng.shuffle(&mut order);
        for axis in order {
            reach += usize::from(rng.u8(..6) == 0);
            strides[axis] = if is_input && rng.u8(..20) == 0 { 0 } else { reach };
            reach *= shape[axis].max(1);
        }
        let offset = rng.usize(..5).saturating_sub(2);
        let values = values(rng, offset + reach + 2);
        Ok(Self { indices, shape, strides, offset, buffer: stream.upload(&values)?, values })
    }

    pub fn letters(&self) -> String {
        self.indices.iter().map(|&index| char::from(b'a' + index as u8)).collect()
    }

    /// Where in `values` the element with these values of the indices is.
    pub fn place(&self, at: &[usize]) -> usize {
        self.offset
            + self
                .indices
                .iter()
                .zip(&self.strides)
                .map(|(&index, stride)| at[index] * stride)
                .sum::<usize>()
    }

    pub fn read(&self) -> Result<Tensor<'_, T>> {
        Tensor::strided(self.buffer.slice(self.offset..)?, &self.shape, &self.strides)
    }

    pub fn written(&mut self) -> Result<TensorMut<'_, T>> {
        TensorMut::strided(self.buffer.slice_mut(self.offset..)?, &self.shape, &self.strides)
    }
}
