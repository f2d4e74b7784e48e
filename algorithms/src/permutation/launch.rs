//! The launcher of the permutations, which chooses the shape of their tiles.

use crate::catalogue::permutation::*;
use crate::plan::{Place, Plan, value};
use crate::tensor::axes::{Axes, Axis, MAX_AXES, simplified, volume};
use crate::tensor::expression::{indices, mistake};
use crate::tensor::geometry::Geometry;
use crate::types::Type;
use bytemuck::{Pod, Zeroable};
use device_api::Result;
use device_api::raw::Operation;

/// Beyond this many blocks, each takes several tiles, which repays the finding of its places.
const BLOCKS: usize = 1056;
/// The most tiles of a block.
const BLOCK_TILES: usize = 32;

/// `Edge` and `Edges` of the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Edges {
    rank: u32,
    edges: [[u32; 6]; MAX_AXES],
}

/// `Tiles` of the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tiles {
    count: usize,
    cut: [Axis; 2],
    others: Axes,
}

/// The shape of the tiles.
struct Tiling {
    /// In the order of the input.
    axes: Vec<Axis>,
    extents: Vec<usize>,
    /// The positions of the axes in the order of the input, and in that of the output.
    orders: [Vec<usize>; 2],
}

impl Tiling {
    /// Grows a tile along whichever tensor has the shorter run in it. So only one axis of each tensor
    /// ends up cut into parts.
    fn new(axes: Vec<Axis>, most_words: usize) -> Self {
        let mut orders = [0, 1].map(|_| Vec::from_iter(0..axes.len()));
        orders[1].sort_by_key(|&axis| axes[axis].order_in(1));
        let mut own = Self { extents: vec![1; axes.len()], axes, orders };
        loop {
            let mut candidates = [1, 0].map(|tensor| own.first_cut(tensor));
            candidates.sort_by_key(|candidate| candidate.map(|(_, run)| run));
            if !candidates.into_iter().flatten().any(|(axis, _)| own.grow(axis, most_words)) {
                break;
            }
        }
        // An axis of a few parts gets even ones. Any other keeps the alignment of a power of two.
        for (axis, extent) in own.axes.iter().zip(&mut own.extents) {
            if let parts @ ..=4 = axis.len.div_ceil(*extent) {
                *extent = axis.len.div_ceil(parts);
            }
        }
        own
    }

    /// The first axis of `tensor` that a tile does not span, and the words of a tile up to its end.
    fn first_cut(&self, tensor: usize) -> Option<(usize, usize)> {
        let mut run = 1;
        self.orders[tensor].iter().find_map(|&axis| {
            run *= self.extents[axis];
            (self.extents[axis] < self.axes[axis].len).then_some((axis, run))
        })
    }

    /// Makes a tile up to twice as long on `axis`, and tells whether it could.
    fn grow(&mut self, axis: usize, most_words: usize) -> bool {
        let (extent, words) = (self.extents[axis], self.extents.iter().product::<usize>());
        let longer = (2 * extent).min(self.axes[axis].len).min(most_words / (words / extent));
        // The offsets within a tile have 32 bits.
        let fits = |stride: &usize| stride * (longer - 1) <= u32::MAX as usize / MAX_AXES;
        let grows = longer > extent && self.axes[axis].strides.iter().all(fits);
        self.extents[axis] = if grows { longer } else { extent };
        grows
    }

    /// The two axes that may be cut into parts. The output's is first, so that blocks which run at the
    /// same time write next to each other.
    fn cuts(&self) -> [Option<usize>; 2] {
        let [first, second] = [1, 0].map(|tensor| self.first_cut(tensor).map(|(axis, _)| axis));
        [first, second.filter(|_| second != first)]
    }

    fn tiles(&self) -> Tiles {
        let of = |axis: usize| self.axes[axis].in_steps_of(self.extents[axis]);
        let cut = self.cuts().map(|axis| axis.map_or(Axis::SINGLE, of));
        let others = (0..self.axes.len()).filter(|&axis| !self.cuts().contains(&Some(axis)));
        let others = simplified(others.map(of), 1);
        Tiles { count: volume(&cut) * volume(&others), cut, others: Axes::new(&others) }
    }

    fn edges(&self, tensor: usize) -> Edges {
        let mut all = Edges::zeroed();
        for &axis in self.orders[tensor].iter().filter(|&&axis| self.extents[axis] > 1) {
            let (Axis { len, strides }, extent) = (self.axes[axis], self.extents[axis]);
            let last = |cut| if cut == Some(axis) { (len - 1) % extent + 1 } else { extent };
            let ([first, second], inverse) =
                (self.cuts().map(last), (1usize << 32).div_ceil(extent));
            let shared_stride = self.extents[..axis].iter().product();
            let edge = [extent, inverse, strides[tensor], shared_stride, first, second];
            all.edges[all.rank as usize] = edge.map(|field| field as u32);
            all.rank += 1;
        }
        all
    }
}

/// Adds a launch that copies elements of `bytes` each. The first two strides of `axes` are those of
/// `places`, which are the input and the output.
pub(crate) fn then_permute(
    plan: Plan<'static>,
    operation: Operation,
    (places, bytes): ([Place; 2], usize),
    axes: impl IntoIterator<Item = Axis>,
) -> Result<Plan<'static>> {
    let in_bytes =
        |Axis { len, strides: [x, y, _] }| Axis { len, strides: [x * bytes, y * bytes, 0] };
    let mut axes = Vec::from_iter(axes.into_iter().map(in_bytes));
    if volume(&axes) == 0 {
        return Ok(plan);
    }
    // The bytes that are contiguous in both tensors become an axis of the widest words that fit.
    axes = simplified(axes.into_iter().chain([Axis { len: bytes, strides: [1, 1, 0] }]), 0);
    let run =
        axes.iter().position(|axis| axis.strides == [1, 1, 0]).map_or(1, |at| axes.remove(at).len);
    let strides = axes.iter().flat_map(|axis| axis.strides);
    let all = strides.chain(places.map(Place::low_bits)).fold(run, |a, b| a | b);
    let word = Type::widest_word(all);
    let in_words =
        |axis: Axis| Axis { strides: axis.strides.map(|own| own / word.bytes()), ..axis };
    let run = Axis { len: run / word.bytes(), strides: [1, 1, 0] };
    let axes = simplified([run].into_iter().chain(axes.into_iter().map(in_words)), 0);
    let tiling = Tiling::new(axes, PERMUTE_THREADS * (PERMUTE_BYTES / word.bytes()).min(16));

    let (tiles, [in_x, in_y]) = (tiling.tiles(), [0, 1].map(|tensor| tiling.edges(tensor)));
    let blocks = tiles.count.min(BLOCKS).max(tiles.count.div_ceil(BLOCK_TILES));
    let arguments =
        [places[0].read(), places[1].written(), value(&tiles), value(&in_x), value(&in_y)];
    plan.then(operation, PERMUTE.load(operation, word)?, (blocks, PERMUTE_THREADS), &arguments)
}

/// Copies `x` to `y`, whose elements are equally large.
pub fn permute(
    operation: Operation,
    expression: &str,
    x: &Geometry,
    y: &Geometry,
) -> Result<Plan<'static>> {
    let all = indices(operation, expression, &[x, y])?;
    if let Some(index) = all.iter().find(|index| !index.is_in[1]) {
        let cause =
            format!("the output lacks index {}, which only a reduction can drop", index.letter);
        return Err(mistake(operation, expression, &cause));
    }
    let places = [x, y].map(|tensor| Place::At(tensor.address));
    then_permute(Plan::default(), operation, (places, x.bytes), all.iter().map(|index| index.axis))
}
