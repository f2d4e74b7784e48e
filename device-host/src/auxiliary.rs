//! Profiler marks, which the host does not have.

use crate::control::Cpu;
use device_api::contract::{Auxiliary, Profiler};

impl Auxiliary for Cpu {
    fn profiler(&self) -> Option<Profiler> {
        None
    }
}
