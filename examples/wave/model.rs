//! The ground, the source and the receivers, in metres and seconds.
//!
//! `libm` gives the same bits on every machine, which the C library's `exp` does not.

use std::f64::consts::PI;

/// The side of the square.
const SIDE: f64 = 4000.0;
/// Each layer's lower edge as a share of the side, and its speed of sound.
const LAYERS: [(f64, f64); 3] = [(0.45, 1800.0), (0.7, 2400.0), (1.0, FASTEST)];
const FASTEST: f64 = 3000.0;
/// The peak frequency and the delay of the source's Ricker wavelet.
const FREQUENCY: f64 = 8.0;
const DELAY: f64 = 0.16;
/// The absorbing edge's share of the side, and its rate of decay at the very edge.
const SPONGE: f64 = 0.1;
const DECAY: f64 = 70.0;

/// Places as x and depth, in sixteenths of the side.
pub const SOURCE: [usize; 2] = [8, 5];
pub const RECEIVERS: [[usize; 2]; 6] = [[3, 3], [5, 3], [7, 3], [9, 3], [11, 3], [13, 3]];

#[derive(Clone, Copy)]
pub struct Model {
    /// The points along each side.
    pub grid: usize,
    /// Whether the fastest layer fills the whole square.
    pub is_uniform: bool,
}

impl Model {
    pub fn spacing(self) -> f64 {
        SIDE / self.grid as f64
    }

    pub fn time_step(self) -> f64 {
        0.5 * self.spacing() / FASTEST
    }

    /// The grid point that is nearest to a place.
    pub fn point(self, place: [usize; 2]) -> [usize; 2] {
        place.map(|sixteenths| (sixteenths * self.grid + 8) / 16)
    }

    /// The square of the Courant number in a row.
    pub fn courant(self, row: usize) -> f64 {
        let layer = LAYERS
            .iter()
            .find(|(edge, _)| (row as f64) < edge * self.grid as f64 && !self.is_uniform);
        let number = layer.map_or(FASTEST, |(_, speed)| *speed) * self.time_step() / self.spacing();
        number * number
    }

    /// The share of the field that one step keeps, in a row or a column.
    pub fn damping(self, index: usize) -> f64 {
        let distance = index.min(self.grid - index) as f64 / self.grid as f64;
        let depth = (1.0 - distance / SPONGE).max(0.0);
        libm::exp(-DECAY * depth * depth * self.time_step())
    }

    /// What the source adds to its point in a step.
    pub fn wavelet(self, step: usize) -> f64 {
        let phase = PI * FREQUENCY * (step as f64 * self.time_step() - DELAY);
        let scale = self.time_step() / self.spacing();
        scale * scale * (1.0 - 2.0 * phase * phase) * libm::exp(-phase * phase)
    }
}
