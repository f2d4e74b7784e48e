//! Where the elements of a tensor are.

use std::ops::Range;

/// The most axes of a tensor.
pub const MAX_RANK: usize = 8;

/// A shape and its strides, whose size and last address do not overflow.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The first element.
    pub(crate) address: usize,
    /// The size of each.
    pub(crate) bytes: usize,
    /// The bytes from the first element to the end of the last.
    reach: usize,
    rank: usize,
    shape: [usize; MAX_RANK],
    strides: [usize; MAX_RANK],
}

impl Geometry {
    /// Checks a tensor of elements of `bytes` each, or says what is wrong with it.
    pub fn new(
        address: usize,
        bytes: usize,
        shape: &[usize],
        strides: &[usize],
        is_written: bool,
    ) -> Result<Self, String> {
        let rank = shape.len();
        if rank > MAX_RANK {
            return Err(format!("a tensor has at most {MAX_RANK} axes, not {rank}"));
        }
        let described =
            |what| Err(format!("the shape {shape:?} with the strides {strides:?} {what}"));
        if strides.len() != rank {
            return described("has not one stride for each axis");
        }
        if bytes == 0 {
            return Err("the elements have no bytes".into());
        }
        let mut axes = [(0, 1); MAX_RANK];
        std::iter::zip(strides, shape).zip(&mut axes).for_each(|((a, b), axis)| *axis = (*a, *b));
        axes.sort_unstable();
        let (mut len, mut reach, mut overlaps) = (1usize, 1usize, false);
        for (stride, extent) in axes.into_iter().filter(|&(_, extent)| extent > 1) {
            overlaps |= stride < reach;
            reach = reach.saturating_add(stride.saturating_mul(extent - 1));
            len = len.saturating_mul(extent);
        }
        let is_empty = shape.contains(&0);
        let reach = if is_empty { 0 } else { reach.saturating_mul(bytes) };
        if reach.saturating_add(address).max(len.saturating_mul(bytes)) > isize::MAX as usize {
            return described("overflows an address");
        }
        if is_written && overlaps && !is_empty {
            return described("overlaps itself, or interleaves its axes, and so cannot be written");
        }
        let mut own =
            Self { address, bytes, reach, rank, shape: [1; MAX_RANK], strides: [0; MAX_RANK] };
        own.shape[..rank].copy_from_slice(shape);
        own.strides[..rank].copy_from_slice(strides);
        Ok(own)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    /// The elements from one index to the next, on each axis.
    pub fn strides(&self) -> &[usize] {
        &self.strides[..self.rank]
    }

    /// The addresses from its first element to the end of its last.
    pub fn range(&self) -> Range<usize> {
        self.address..self.address + self.reach
    }
}
