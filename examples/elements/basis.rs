//! Lagrange polynomials through the Gauss points of the interval from 0 to 1.

use std::f64::consts::PI;

pub struct Basis {
    pub nodes: Vec<f64>,
    /// The weights with which the nodes integrate.
    pub weights: Vec<f64>,
}

/// The Legendre polynomial of `degree` at `x`, and its slope there.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let next = |(value, before): (f64, f64), n: f64| {
        (((2.0 * n - 1.0) * x * value - (n - 1.0) * before) / n, value)
    };
    let (value, before) = (1..=degree).map(|n| n as f64).fold((1.0, 0.0), next);
    (value, degree as f64 * (x * value - before) / (x * x - 1.0))
}

impl Basis {
    /// The `len` polynomials whose degree is one less.
    pub fn new(len: usize) -> Self {
        let node_and_weight = |index: usize| {
            // The `libm` crate gives the same bits on every machine, which the system's does not.
            let guess = -libm::cos(PI * (index as f64 + 0.75) / (len as f64 + 0.5));
            let root = (0..8).fold(guess, |x, _| x - legendre(len, x).0 / legendre(len, x).1);
            let slope = legendre(len, root).1;
            ((root + 1.0) / 2.0, 1.0 / ((1.0 - root * root) * slope * slope))
        };
        let (nodes, weights) = (0..len).map(node_and_weight).unzip();
        Self { nodes, weights }
    }

    /// The polynomial that is 1 at node `i`, at `x`, and its slope there.
    fn polynomial(&self, i: usize, x: f64) -> (f64, f64) {
        let others = self.nodes.iter().filter(|&&node| node != self.nodes[i]);
        others.fold((1.0, 0.0), |(value, slope), node| {
            let gap = self.nodes[i] - node;
            (value * (x - node) / gap, (slope * (x - node) + value) / gap)
        })
    }

    /// The rates of change in an element of length 1 at a speed of 1, as two matrices that are stored
    /// column by column. The first takes its own values, and the second those of its upwind neighbour.
    pub fn advection(&self) -> [Vec<f64>; 2] {
        let (len, at) = (self.nodes.len(), |i, x| self.polynomial(i, x).0);
        let entries = (0..len * len).map(|index| (index % len, index / len)).map(|(i, j)| {
            let inside = self.weights[j] * self.polynomial(i, self.nodes[j]).1;
            let (outflow, inflow) = (at(i, 1.0) * at(j, 1.0), at(i, 0.0) * at(j, 1.0));
            ((inside - outflow) / self.weights[i], inflow / self.weights[i])
        });
        let (own, upwind) = entries.unzip();
        [own, upwind]
    }
}
