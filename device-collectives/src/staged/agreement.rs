//! How the ranks of an MPI communicator agree on a transport.

use super::Staged;
use super::world::World;
use crate::link::{Arena, Carrier, Link, Watch};
use crate::vendor::Vendor;
use crate::{CommunicatorId, CommunicatorOptions, Transport};
use bytemuck::Zeroable;
use device_algorithms::raw;
use device_api::contract::Failure;
use device_api::raw::{Health, Operation};
use device_api::{ErrorKind, Result};
use mpi::ffi::MPI_Comm;
use std::sync::Arc;
use std::time::Duration;

/// Gives `own` back if every rank's has succeeded. The outer error is one of MPI.
fn on_all_ranks<T>(
    operation: Operation,
    world: &World,
    own: Result<T>,
    what: &str,
) -> Result<Result<T>> {
    // Another rank may fail only when its own timeout has passed, and has to clean up after that.
    let patience = world.timeout.saturating_mul(2).saturating_add(Duration::from_secs(5));
    let [has_failed] = operation.call(|_| world.union_within(patience, [own.is_err().into()]))?;
    let elsewhere =
        || operation.error(Failure::new(ErrorKind::Unavailable, format!("another rank {what}")));
    Ok(own.and_then(|value| if has_failed == 0 { Ok(value) } else { Err(elsewhere()) }))
}

/// Sets up the vendor's library on all ranks, or on none. The outer error is one of MPI.
fn over_vendor(
    operation: Operation,
    world: &World,
    options: &CommunicatorOptions,
) -> Result<Result<(Carrier, Watch)>> {
    let place @ [rank, _] = operation.call(|_| world.place())?;
    let own_id =
        |()| if rank == 0 { Vendor::new_id(operation) } else { Ok(CommunicatorId::zeroed()) };
    let prepared = Vendor::check_available(operation)
        .and_then(own_id)
        .and_then(|id| Ok((id, Watch(Health::new(operation)?))));
    let (id, watch) = match on_all_ranks(operation, world, prepared, "lacks NCCL or RCCL")? {
        Ok(prepared) => prepared,
        Err(error) => return Ok(Err(error)),
    };
    let id = bytemuck::cast(operation.call(|_| world.union::<16>(bytemuck::cast(id)))?);
    let joined = Vendor::join(operation, &watch.0, (&id, place), options.timeout);
    let outcome = on_all_ranks(
        operation,
        world,
        joined.map(|vendor| (Carrier::Vendor(vendor), watch)),
        "could not set up NCCL or RCCL",
    )?;
    Ok(outcome.inspect_err(|error| log::warn!("{error}")))
}

/// The parts of a link that stages through MPI, apart from its communicator.
fn for_staging(operation: Operation) -> Result<Watch> {
    if !World::allows_any_thread() {
        let text = "collectives over MPI need it to be initialised with MPI_THREAD_MULTIPLE";
        return Err(operation.error(Failure::new(ErrorKind::Unavailable, text)));
    }
    // Only exact sums need these kernels, so nothing else fails for want of a compiler.
    if operation.description().load_waits {
        let _ = raw::preload_for_ranks(operation);
    }
    Health::new(operation).map(Watch)
}

/// # Safety
/// `other` is a valid intracommunicator, and this thread may call MPI.
pub unsafe fn link_from_mpi(
    operation: Operation,
    other: MPI_Comm,
    options: &CommunicatorOptions,
) -> Result<Link> {
    // SAFETY: this function has the same requirements.
    let world = operation.call(|_| unsafe { World::copy_of(other, options.timeout) })?;
    let own = [options.transport as u64, operation.description().target.platform() as u64];
    let [requests, platforms] = operation.call(|_| world.union(own.map(|choice| 1 << choice)))?;
    if !requests.is_power_of_two() {
        return Err(operation.invalid("the ranks ask for different transports"));
    }
    let [rank, size] = operation.call(|_| world.place())?.map(|number| number as usize);
    let link = |(carrier, watch)| Link { rank, size, carrier, watch, limbs: Arena::default() };
    if options.transport != Transport::Mpi {
        let mixed = || {
            operation
                .error(Failure::new(ErrorKind::Unavailable, "the ranks are on different platforms"))
        };
        match if platforms.is_power_of_two() {
            over_vendor(operation, &world, options)?
        } else {
            Err(mixed())
        } {
            Err(error) if options.transport == Transport::Any => {
                log::info!("collectives go through MPI: {error}")
            }
            outcome => return outcome.map(link),
        }
    }
    let watch =
        on_all_ranks(operation, &world, for_staging(operation), "cannot stage through MPI")??;
    let staged =
        Staged { world: Arc::new(world), health: watch.0.clone(), pinned: Arena::default() };
    Ok(link((Carrier::Staged(staged), watch)))
}
