//! A job of one rank, for builds without MPI. ranks.rs says what each method does.

use crate::solver::Solver;
use anydevice::{Communicator, Device, Pod, Result};

pub struct Ranks {
    pub own: usize,
    pub count: usize,
}

impl Ranks {
    pub fn start(_: bool) -> Self {
        Self { own: 0, count: 1 }
    }

    pub fn communicator(&self, _: &Device) -> Result<Option<Communicator>> {
        Ok(None)
    }

    pub fn exchange(&self, _: &mut Solver) -> Result<()> {
        Ok(())
    }

    pub fn gather<T: Pod>(&self, own: &[T]) -> Vec<T> {
        own.to_vec()
    }

    pub fn abort(&self) -> ! {
        std::process::exit(1)
    }

    pub fn finish(self) {}
}
