//! The job's MPI ranks, which stand in a row from left to right.

use crate::solver::{Halos, Solver};
use anydevice::bytemuck::{cast_slice, cast_slice_mut};
use anydevice::{MemoryKind, Pod, Result};
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use std::mem::ManuallyDrop;
use std::slice;

pub struct Ranks {
    /// Only `finish` finalises MPI. A rank that panics must not wait for the others.
    universe: ManuallyDrop<Universe>,
    world: SimpleCommunicator,
    pub own: usize,
    pub count: usize,
}

impl Ranks {
    pub fn start() -> Self {
        let (universe, _) =
            mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts only once");
        let world = universe.world();
        Self {
            own: world.rank() as usize,
            count: world.size() as usize,
            world,
            universe: ManuallyDrop::new(universe),
        }
    }

    fn swap(&self, outgoing: &[f64], incoming: &mut [f64]) {
        let neighbours =
            [self.own.checked_sub(1), Some(self.own + 1).filter(|&right| right < self.count)];
        let halves =
            outgoing.chunks(outgoing.len() / 2).zip(incoming.chunks_mut(outgoing.len() / 2));
        mpi::request::multiple_scope(4, |scope, requests| {
            for (neighbour, (outgoing, incoming)) in neighbours.into_iter().zip(halves) {
                let Some(neighbour) = neighbour.map(|rank| self.world.process_at_rank(rank as i32))
                else {
                    continue;
                };
                requests.add(neighbour.immediate_receive_into(scope, incoming));
                requests.add(neighbour.immediate_send(scope, outgoing));
            }
            requests.wait_all(&mut Vec::new());
        });
    }

    /// Waits for the outgoing halos, and swaps them for the neighbours'.
    pub fn exchange(&self, solver: &mut Solver) -> Result<()> {
        let (stream, Halos { outgoing, incoming }) = (&solver.streams[0], &mut solver.halos);
        if self.count == 1 {
            return Ok(());
        }
        if outgoing.kind() != MemoryKind::Device {
            self.swap(&outgoing.read()?, &mut incoming.write()?);
            return Ok(());
        }
        let len = outgoing.len();
        // SAFETY: the stream is idle while MPI has the pointers, and nothing but MPI follows them.
        unsafe {
            stream.lend((&*outgoing, incoming), |_, (outgoing, incoming)| {
                stream.synchronize().map(|()| {
                    self.swap(
                        slice::from_raw_parts(outgoing, len),
                        slice::from_raw_parts_mut(incoming, len),
                    )
                })
            })?
        }
    }

    /// Gives rank 0 every rank's values, in their order. All have equally many.
    pub fn gather<T: Pod>(&self, own: &[T]) -> Vec<T> {
        let root = self.world.process_at_rank(0);
        if self.own > 0 {
            root.gather_into(cast_slice::<T, u8>(own));
            return Vec::new();
        }
        let mut all = vec![T::zeroed(); self.count * own.len()];
        root.gather_into_root(cast_slice::<T, u8>(own), cast_slice_mut::<T, u8>(&mut all));
        all
    }

    /// Ends every rank.
    pub fn abort(&self) -> ! {
        self.world.abort(1)
    }

    pub fn finish(self) {
        drop(ManuallyDrop::into_inner(self.universe));
    }
}
