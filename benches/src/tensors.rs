//! Permutations against our copy, and reductions along axes against our sum, for tensors of 1 GiB.

use crate::peers::Peers;
use crate::timing::{BothWays, Repeat, random};
use anydevice::prelude::*;
use anydevice::{Float, Operator, Tensor, TensorMut, Tensors};
use anyhow::{Result, ensure};

const BYTES: usize = 1 << 30;

/// An expression and the input's shape, whose last axis is contiguous. A 0 takes up the rest.
type Case = (&'static str, &'static [usize]);

const PERMUTATIONS: &[Case] = &[
    ("ab->ba", &[0, 8192]),
    ("ab->ba", &[0, 11_587]),
    ("ab->ba", &[0, 3]),
    ("abc->cba", &[0, 512, 512]),
    ("abc->bac", &[0, 500, 500]),
    ("abc->acb", &[0, 56, 9]),
    ("abc->bac", &[0, 6000, 3]),
    ("abcd->dbac", &[0, 100, 110, 120]),
    ("abcd->badc", &[0, 128, 128, 64]),
    ("abcde->edcba", &[0, 41, 42, 43, 44]),
    ("abcde->aebdc", &[0, 5, 6, 7, 8]),
];

const REDUCTIONS: &[Case] = &[
    ("ab->a", &[0, 1 << 20]),
    ("ab->a", &[0, 10_001]),
    ("ab->a", &[0, 504]),
    ("ab->a", &[0, 35]),
    ("ab->b", &[0, 1 << 20]),
    ("ab->b", &[0, 10_001]),
    ("ab->b", &[0, 3]),
    ("abc->ac", &[0, 512, 512]),
    ("abc->ac", &[0, 56, 9]),
    ("abc->b", &[0, 500, 500]),
];

/// The input and the output of a case.
struct Shapes {
    letters: [&'static str; 2],
    lens: [Vec<usize>; 2],
}

impl Shapes {
    fn new((expression, given): Case, len: usize) -> Self {
        let (from, to) = expression.split_once("->").expect("it has an arrow");
        let input = [&[len / given[1..].iter().product::<usize>()], &given[1..]].concat();
        let output = to.bytes().map(|letter| input[usize::from(letter - b'a')]).collect();
        Self { letters: [from, to], lens: [input, output] }
    }

    /// The positions in the input of the elements that go to `position` in the output.
    fn sources(&self, mut position: usize) -> Vec<usize> {
        let mut indices = Vec::from_iter(self.lens[0].iter().map(|&len| 0..len));
        for (letter, len) in self.letters[1].bytes().zip(&self.lens[1]).rev() {
            indices[usize::from(letter - b'a')] = position % len..position % len + 1;
            position /= len;
        }
        indices.into_iter().zip(&self.lens[0]).fold(vec![0], |starts, (range, len)| {
            starts
                .into_iter()
                .flat_map(|start| range.clone().map(move |index| start * len + index))
                .collect()
        })
    }
}

fn of_type<T: Float + Into<f64>>(
    bench @ (stream, _): (&Stream, &Peers),
    convert: fn(f64) -> T,
) -> Result<()> {
    let (name, len, repeat) =
        (std::any::type_name::<T>(), BYTES / size_of::<T>(), Repeat::new(2 * BYTES));
    let ((x, values), mut y) = (random(stream, len, convert)?, stream.device().alloc::<T>(len)?);
    for (cases, title) in
        [(PERMUTATIONS, "permutation / copy"), (REDUCTIONS, "sum along axes / sum")]
    {
        let bar = (size_of::<T>() == 8).then_some((0.9, 0.75));
        let mut comparison = BothWays::new(&format!("{name} {title}"), [bar, None]);
        for &case @ (expression, _) in cases {
            let shapes = Shapes::new(case, len);
            let [read, written] = [0, 1].map(|side| shapes.lens[side].iter().product::<usize>());
            let ours = repeat.time_both(bench, true, |stream, _| {
                let from = Tensor::row_major(x.slice(..read)?, &shapes.lens[0])?;
                let to = &mut TensorMut::row_major(y.slice_mut(..written)?, &shapes.lens[1])?;
                match read == written {
                    true => stream.permute(expression, &from, to),
                    false => stream.reduce_axes(Operator::Sum, expression, &from, to),
                }
            })?;
            for position in [written * 2 / 7, written - 1] {
                let wanted: f64 =
                    shapes.sources(position).iter().map(|i| values[i % values.len()].into()).sum();
                let found: f64 = stream.download(y.slice(position..=position)?)?[0].into();
                ensure!(
                    (found - wanted).abs() <= 1e-4 * (1.0 + wanted.abs()),
                    "{expression} is wrong"
                );
            }
            let peer = repeat.time_both(bench, true, |stream, _| match read == written {
                true => stream.copy(x.slice(..read)?, y.slice_mut(..read)?),
                false => stream.sum(x.slice(..read)?, y.slice_mut(..1)?),
            })?;
            comparison.add(
                &format!("{expression} {:?}", shapes.lens[0]),
                ours,
                peer,
                (read + written) * size_of::<T>(),
            );
        }
        comparison.print();
    }
    Ok(())
}

pub fn run(stream: &Stream) -> Result<()> {
    let peers = Peers::load(stream)?;
    of_type((stream, &peers), |value| value)?;
    of_type((stream, &peers), |value| value as f32)
}
