//! The job's MPI ranks, which stand in a row from left to right.

use crate::solver::{Halos, Solver};
use anydevice::bytemuck::{cast_slice, cast_slice_mut};
use anydevice::mpi::environment::Universe;
use anydevice::mpi::topology::SimpleCommunicator;
use anydevice::mpi::traits::{Communicator as _, Destination, Root, Source};
use anydevice::{Communicator, CommunicatorOptions, Device, MemoryKind, Pod, Result, mpi};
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
    pub fn start(has_communicator: bool) -> Self {
        let threading =
            if has_communicator { mpi::Threading::Multiple } else { mpi::Threading::Funneled };
        let (universe, _) =
            mpi::initialize_with_threading(threading).expect("MPI starts only once");
        let world = universe.world();
        Self {
            own: world.rank() as usize,
            count: world.size() as usize,
            world,
            universe: ManuallyDrop::new(universe),
        }
    }

    pub fn communicator(&self, device: &Device) -> Result<Option<Communicator>> {
        Communicator::from_mpi(device, &self.world, CommunicatorOptions::new()).map(Some)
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

    /// Waits for the outgoing halos, and swaps them for the neighbours', unless the graphs do that.
    pub fn exchange(&self, solver: &mut Solver) -> Result<()> {
        let (stream, Halos { outgoing, incoming }) = (&solver.streams[0], &mut solver.halos);
        if self.count == 1 || solver.communicator.is_some() {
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
