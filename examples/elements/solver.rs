//! The time step. Each element is a small matrix of values, with x down its columns and y along its rows.

use crate::basis::Basis;
use anydevice::prelude::*;
use anydevice::{Engine, Multiply, Product, Result};

/// Both components are positive, so all that flows into an element comes from the west and the south.
pub const VELOCITY: [f64; 2] = [1.0, 0.5];

/// The values of all elements, row by row, with tables of each element and of its two neighbours.
pub struct Field {
    pub values: Buffer<f64>,
    own: TableMut<f64>,
    west: Table<f64>,
    south: Table<f64>,
}

impl Field {
    fn new(stream: &Stream, grid: usize, initial: &[f64]) -> Result<Self> {
        let (mut values, len) = (stream.upload(initial)?, initial.len() / (grid * grid));
        let shifted = |x: usize, y: usize| {
            let neighbour = move |own: usize| (own / grid + y) % grid * grid + (own + x) % grid;
            (0..grid * grid).map(neighbour).map(|index| (0, index * len..(index + 1) * len))
        };
        let west = stream.table([&values], shifted(grid - 1, 0))?;
        let south = stream.table([&values], shifted(0, grid - 1))?;
        Ok(Self { own: stream.table_mut([&mut values], shifted(0, 0))?, values, west, south })
    }
}

pub struct Solver {
    /// The solution, and two fields that the stages of a step take turns to write.
    pub fields: [Field; 3],
    /// The matrices of [`Basis::advection`].
    operators: [Buffer<f64>; 2],
    nodes: usize,
}

impl Solver {
    pub fn new(stream: &Stream, basis: &Basis, grid: usize, initial: &[f64]) -> Result<Self> {
        let ([own, upwind], field) = (basis.advection(), || Field::new(stream, grid, initial));
        let operators = [stream.upload(&own)?, stream.upload(&upwind)?];
        Ok(Self { fields: [field()?, field()?, field()?], operators, nodes: basis.nodes.len() })
    }

    /// Adds to one field the change of another over `time`, which counts in elements' lengths.
    fn add_change(&mut self, stream: &Stream, [from, to]: [usize; 2], time: f64) -> Result<()> {
        let [from, to] = self.fields.get_disjoint_mut([from, to]).expect("the two fields differ");
        let ([own, upwind], [x, y]) = (&self.operators, VELOCITY.map(|speed| speed * time));
        let along_x = Product::new(self.nodes, self.nodes, self.nodes).engine(Engine::Own);
        let along_y = along_x.transpose_b();
        stream.multiply(along_x, x, own, &from.own, 1.0, &mut to.own)?;
        stream.multiply(along_x, x, upwind, &from.west, 1.0, &mut to.own)?;
        stream.multiply(along_y, y, &from.own, own, 1.0, &mut to.own)?;
        stream.multiply(along_y, y, &from.south, upwind, 1.0, &mut to.own).map(drop)
    }

    /// Advances the solution by its Taylor series in Horner's form, to one order more than in space.
    pub fn step(&mut self, stream: &Stream, time: f64) -> Result<()> {
        let mut from = 0;
        for term in (2..=self.nodes + 1).rev() {
            let ([solution, stages @ ..], to) = (&mut self.fields, 1 + term % 2);
            stream.copy(&solution.values, &mut stages[to - 1].values)?;
            self.add_change(stream, [from, to], time / term as f64)?;
            from = to;
        }
        self.add_change(stream, [from, 0], time)
    }
}
