//! Collectives that go through pinned memory, and through MPI in a host function.

mod agreement;
mod world;

pub use agreement::link_from_mpi;
pub use world::check_running;

use crate::link::{Arena, Steps};
use crate::transfer::{Part, Transfer};
use device_algorithms::raw::{self, Change, Side};
use device_api::contract::{ALIGNMENT, Failure, Placement};
use device_api::raw::{Extents, Health, Operation};
use device_api::{ErrorKind, Result};
use std::sync::Arc;
use std::{mem, thread};
use world::World;

/// MPI counts in 32 bits.
const MAX_BYTES: usize = i32::MAX as usize;

pub struct Staged {
    /// Any thread may call it.
    world: Arc<World>,
    health: Arc<Health>,
    pinned: Arena,
}

impl Staged {
    /// # Safety
    /// The requirements of [`Link::prepare`](crate::link::Link::prepare) hold.
    pub unsafe fn steps(&self, operation: Operation, mut transfer: Transfer) -> Result<Steps<'_>> {
        let parts = || transfer.inputs.iter().chain(&transfer.outputs);
        if let Some(Part { bytes, .. }) = parts().find(|part| part.bytes > MAX_BYTES) {
            return Err(operation.invalid(format!(
                "over MPI an array has less than 2 GiB, and one has {bytes} bytes"
            )));
        }
        let padded = |part: &Part| part.bytes.next_multiple_of(ALIGNMENT);
        let block = self.pinned.get(operation, Placement::Pinned, parts().map(padded).sum())?;
        let mut offset = 0;
        // A kernel copies, since a driver's copy between two host addresses may block the caller.
        let mut stage = |part: &mut Part, is_input: bool| {
            let (own, staged) = (Side::Packed(part.address), Side::Packed(block.address + offset));
            let ([from, to], entry_bytes) =
                (if is_input { [own, staged] } else { [staged, own] }, part.bytes);
            part.address = block.host.expect("the block is pinned") + offset;
            offset += padded(part);
            raw::batch(
                operation,
                Change::Copy(from),
                to,
                &Extents { count: 1, entry_bytes, ..Extents::default() },
            )
        };
        let before =
            transfer.inputs.iter_mut().map(|part| stage(part, true)).collect::<Result<_>>()?;
        let after =
            transfer.outputs.iter_mut().map(|part| stage(part, false)).collect::<Result<_>>()?;

        let (world, health) = (self.world.clone(), self.health.clone());
        let on_host = move || {
            if health.failure().is_some() {
                return;
            }
            // SAFETY: any thread may call MPI. The communicator's calls take turns with the pinned
            // memory, which is leaked after a failure.
            let run = || unsafe { world.run(&transfer) };
            // A GPU-aware MPI calls the driver, which the thread of a host function must not do.
            let outcome = thread::scope(|scope| {
                thread::Builder::new().spawn_scoped(scope, run).ok()?.join().ok()
            });
            let lost =
                || Err(Failure::new(ErrorKind::Communication, "cannot run a thread for MPI"));
            let _ = outcome.unwrap_or_else(lost).map_err(|cause| health.fail(cause));
        };
        Ok(Steps { before, on_stream: None, on_host: Some(Box::new(on_host)), after })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // A request that has been given up may still write there.
        if self.health.failure().is_some() {
            mem::forget(mem::take(&mut self.pinned));
        }
    }
}
