//! Axes that up to three tensors share, as `axes.h` takes them.

use super::geometry::MAX_RANK;
use bytemuck::{Pod, Zeroable};

/// A launcher may add one axis to those of a tensor.
pub const MAX_AXES: usize = MAX_RANK + 1;

/// One index, with its stride in each tensor. That is 0 in a tensor which lacks it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    pub len: usize,
    pub strides: [usize; 3],
}

impl Axis {
    /// An axis that changes nothing.
    pub const SINGLE: Self = Self { len: 1, strides: [0; 3] };

    /// Orders axes by their strides in one tensor, with those that it lacks at the end.
    pub fn order_in(&self, tensor: usize) -> usize {
        self.strides[tensor].wrapping_sub(1)
    }

    /// The axis whose steps are `each` of this one's.
    pub fn in_steps_of(self, each: usize) -> Self {
        let len = self.len.div_ceil(each);
        Self { len, strides: self.strides.map(|stride| if len > 1 { stride * each } else { 0 }) }
    }

    /// Whether `next` goes on where this one ends, in `tensor`.
    pub fn leads_to(&self, next: &Self, tensor: usize) -> bool {
        self.strides[tensor].checked_mul(self.len) == Some(next.strides[tensor])
    }
}

/// The number of elements that `axes` have.
pub fn volume(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.len).fold(1, usize::saturating_mul)
}

/// The fewest axes for the same elements, in the order of their strides in `tensor`.
pub fn simplified(axes: impl IntoIterator<Item = Axis>, tensor: usize) -> Vec<Axis> {
    let mut axes = Vec::from_iter(axes.into_iter().filter(|axis| axis.len != 1));
    let joins = |first: &Axis, next: &Axis| (0..3).all(|tensor| first.leads_to(next, tensor));
    let pairs = |len| (0..len).flat_map(move |a| (0..len).map(move |b| (a, b)));
    while let Some((a, b)) = pairs(axes.len()).find(|&(a, b)| a != b && joins(&axes[a], &axes[b])) {
        axes[a].len *= axes[b].len;
        axes.remove(b);
    }
    axes.sort_by_key(|axis| axis.order_in(tensor));
    axes
}

/// Gives `tensor` the strides of a new array with no gaps, whose first axis is contiguous.
pub fn pack<'a>(axes: impl IntoIterator<Item = &'a mut Axis>, tensor: usize) -> usize {
    axes.into_iter().fold(1, |stride, axis| {
        axis.strides[tensor] = stride;
        stride.saturating_mul(axis.len)
    })
}

/// `Axes` of `axes.h`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Axes {
    rank: usize,
    axes: [Axis; MAX_AXES],
}

impl Axes {
    pub fn new(list: &[Axis]) -> Self {
        let mut axes = [Axis::SINGLE; MAX_AXES];
        axes[..list.len()].copy_from_slice(list);
        Self { rank: list.len(), axes }
    }
}
