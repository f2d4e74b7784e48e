//! The particles on a device, and their time step.

use anydevice::prelude::*;
use anydevice::{Arrange, Histogram, Operator, Order, Result, Scan, Sort, ViewMut};

/// The distance beyond which two particles do not act on each other.
const CUTOFF: f64 = 2.5;
/// That of the lattice at the start, which gives a density of 0.8.
const SPACING: f64 = 1.077;
const TIME_STEP: f64 = 0.004;

type Vectors = Buffer<[f64; 3]>;

anydevice::kernel_struct! {
    /// The struct of the same name in particles.hip.
    struct Particles<'a> {
        count: u32,
        cells: u32,
        side: f64,
        cutoff: f64,
        time_step: f64,
        positions: &'a mut Vectors,
        velocities: &'a mut Vectors,
        forces: &'a mut Vectors,
    }
}

anydevice::kernel_struct! {
    /// The struct of the same name in particles.hip.
    struct CellList<'a> {
        starts: &'a Buffer<u32>,
        order: &'a Buffer<u32>,
        sorted: &'a Vectors,
    }
}

/// The cube and what is in it.
pub struct State {
    pub side: f64,
    pub positions: Vectors,
    pub velocities: Vectors,
    pub forces: Vectors,
}

impl State {
    fn cells(&self) -> u32 {
        (self.side / CUTOFF) as u32
    }

    fn argument(&mut self, time_step: f64) -> Particles<'_> {
        let (count, cells) = (self.positions.len() as u32, self.cells());
        let Self { side, positions, velocities, forces } = self;
        Particles {
            count,
            cells,
            side: *side,
            cutoff: CUTOFF,
            time_step,
            positions,
            velocities,
            forces,
        }
    }
}

pub struct System {
    pub state: State,
    /// The cells and indices that were out of range, which should be none.
    pub errors: Buffer<u64>,
    cells: Buffer<u32>,
    starts: Buffer<u32>,
    order: Buffer<u32>,
    sorted: Vectors,
    kinetic: Buffer<f64>,
    potential: Buffer<f64>,
    drift: Kernel<(Particles<'static>, Out<u32>)>,
    kick: Kernel<(Particles<'static>, CellList<'static>, Out<f64>, Out<f64>)>,
}

impl System {
    /// Puts `count` particles on a lattice. Their forces are zero until [`start`](Self::start).
    pub fn new(stream: &Stream, count: usize, seed: u64) -> Result<Self> {
        let device = stream.device();
        // SAFETY: the source holds device code only.
        let module = unsafe { device.load(&anydevice::include_program!("particles")) }?;
        let row = (1u32..).find(|&row| (row as usize).pow(3) >= count).unwrap_or(1);
        // A particle must not reach two images of another.
        let side = (f64::from(row) * SPACING).max(2.0 * CUTOFF);
        let vectors = || device.alloc(count);
        let mut state =
            State { side, positions: vectors()?, velocities: vectors()?, forces: vectors()? };
        let place = module.kernel::<(Particles, u32, u64)>("place<double>")?;
        // SAFETY: each array has `count` elements.
        unsafe { stream.launch(&place, Launch::linear(count), (state.argument(0.0), row, seed)) }?;
        Ok(Self {
            errors: device.alloc(1)?,
            cells: device.alloc(count)?,
            // One more, empty cell gives the end of the last.
            starts: device.alloc(state.cells().pow(3) as usize + 1)?,
            order: device.alloc(count)?,
            sorted: vectors()?,
            kinetic: device.alloc(count)?,
            potential: device.alloc(count)?,
            drift: module.kernel("drift<double>")?,
            kick: module.kernel("kick<double>")?,
            state,
        })
    }

    /// Finds the first forces, and writes the kinetic and the potential energy.
    pub fn start(&mut self, stream: &Stream, energies: ViewMut<f64>) -> Result<()> {
        self.step(stream, 0.0, energies)
    }

    /// A graph of as many steps as `energies` has pairs, each of which writes its pair.
    pub fn schedule(&mut self, device: &Device, mut energies: ViewMut<f64>) -> Result<Graph> {
        device.schedule(|stream| {
            let mut firsts = (0..energies.len()).step_by(2);
            firsts.try_for_each(|at| self.step(stream, TIME_STEP, energies.slice_mut(at..at + 2)?))
        })
    }

    fn step(&mut self, stream: &Stream, time_step: f64, mut energies: ViewMut<f64>) -> Result<()> {
        let Self { state, errors, cells, starts, order, sorted, kinetic, potential, drift, kick } =
            self;
        let shape = Launch::linear(cells.len());
        // SAFETY: each array has an element for each particle.
        unsafe { stream.launch(drift, shape, (state.argument(time_step), &mut *cells)) }?;

        stream.histogram(&*cells, &mut *starts, Combine(&mut *errors))?;
        stream.exclusive_scan(Operator::Sum, &mut *starts)?;
        stream.argsort(
            Order::ASCENDING.lowest_bits(starts.len().ilog2() + 1),
            &*cells,
            &mut *order,
        )?;
        stream.take(&state.positions, &*order, &mut *sorted, Combine(&mut *errors))?;

        let list = CellList { starts, order, sorted };
        let arguments = (state.argument(time_step), list, &mut *kinetic, &mut *potential);
        // SAFETY: the kernel's cells are those of `starts`, whose values are at most the count, and
        // `order` is a permutation.
        unsafe { stream.launch(kick, shape, arguments) }?;
        stream.sum(&*kinetic, energies.slice_mut(..1)?)?;
        stream.sum(&*potential, energies.slice_mut(1..)?)
    }
}
