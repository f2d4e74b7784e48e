//! Making and destroying communicators.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use anydevice::{Communicator, CommunicatorId, CommunicatorOptions, Result, Transport, bytemuck};
use device_collectives::raw;
use std::time::Duration;

/// One rank's end of a group of processes, each with a device.
pub struct anydevice_communicator {
    pub(crate) device: &'static anydevice_device,
    pub(crate) safe: Communicator,
}

/// What carries the collectives of a communicator.
pub type anydevice_transport = i32;
/// Only a request: the vendor's library if that works on all ranks, and else MPI.
pub const ANYDEVICE_TRANSPORT_ANY: anydevice_transport = 0;
/// NCCL or RCCL.
pub const ANYDEVICE_TRANSPORT_VENDOR: anydevice_transport = 1;
/// Pinned memory and MPI, which has to be initialised with MPI_THREAD_MULTIPLE.
pub const ANYDEVICE_TRANSPORT_MPI: anydevice_transport = 2;

/// The size of the id by which the ranks of one communicator find each other.
pub const ANYDEVICE_COMMUNICATOR_ID_BYTES: i32 = 128;

/// Writes the communicator that `make` gives for these options to `out`.
///
/// # Safety
/// `out` is null or writable.
unsafe fn create(
    device: &'static anydevice_device,
    (transport, seconds): (anydevice_transport, f64),
    out: *mut *mut anydevice_communicator,
    make: impl FnOnce(CommunicatorOptions) -> Result<Communicator>,
) -> Result<()> {
    let transport =
        choice(&[Transport::Any, Transport::Vendor, Transport::Mpi], transport, "a transport")?;
    let options = CommunicatorOptions::new().transport(transport);
    let options = match Duration::try_from_secs_f64(seconds.clamp(f64::MIN, u32::MAX.into())) {
        Ok(Duration::ZERO) => options,
        Ok(timeout) => options.timeout(timeout),
        Err(_) => return Err(invalid(format!("{seconds} is no timeout"))),
    };
    let boxed = |safe| Box::into_raw(Box::new(anydevice_communicator { device, safe }));
    // SAFETY: this function has the same requirement.
    unsafe { write_result(out, || make(options).map(boxed)) }
}

/// Writes a new id of ANYDEVICE_COMMUNICATOR_ID_BYTES. The caller passes it to the other ranks by any means.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_communicator_id(
    device: Option<&'static anydevice_device>,
    out_id: *mut u8,
) -> anydevice_status {
    // SAFETY: `out_id` is null or has room for an id, which needs no alignment.
    on_device(device, "communicator_id", |device, _| unsafe {
        write_result(out_id.cast(), || CommunicatorId::new(&device.safe))
    })
}

/// Joins `size` ranks over NCCL or RCCL, and waits for the others. A collective fails if it takes more
/// than `timeout` seconds once its stream has reached it. A timeout of 0 means ten minutes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_communicator_create(
    device: Option<&'static anydevice_device>,
    id: *const u8,
    rank: i32,
    size: i32,
    timeout: f64,
    out_communicator: *mut *mut anydevice_communicator,
) -> anydevice_status {
    // SAFETY: `id` is null or has the bytes of an id, and `out_communicator` is null or writable.
    on_device(device, "communicator_create", |device, _| unsafe {
        let id = bytemuck::from_bytes(list(id, size_of::<CommunicatorId>(), "the id")?);
        let (rank, size) = (rank_number(rank)?, rank_number(size)?);
        create(device, (ANYDEVICE_TRANSPORT_VENDOR, timeout), out_communicator, |options| {
            Communicator::new(&device.safe, id, rank, size, options)
        })
    })
}

/// The same with the ranks of an MPI communicator, all of which call this. `world` is Fortran's handle
/// of that, as MPI_Comm_c2f gives it. The library has to be built with ANYDEVICE_MPI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_communicator_from_mpi(
    device: Option<&'static anydevice_device>,
    world: i32,
    transport: anydevice_transport,
    timeout: f64,
    out_communicator: *mut *mut anydevice_communicator,
) -> anydevice_status {
    // SAFETY: the caller passes a valid communicator from a thread that may call MPI, and
    // `out_communicator` is null or writable.
    on_device(device, "communicator_from_mpi", |device, _| unsafe {
        create(device, (transport, timeout), out_communicator, |options| {
            raw::from_fortran_handle(&device.safe, world, options)
        })
    })
}

/// Gives this rank's number, the number of ranks, and what carries their collectives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_communicator_describe(
    communicator: Option<&anydevice_communicator>,
    out_rank: *mut i32,
    out_size: *mut i32,
    out_transport: *mut anydevice_transport,
) -> anydevice_status {
    guarded("communicator_describe", || {
        let own = &given(communicator, "the communicator")?.safe;
        let numbers = [
            (out_rank, own.rank()),
            (out_size, own.size()),
            (out_transport, own.transport() as usize),
        ];
        // SAFETY: each place is null or writable.
        numbers
            .into_iter()
            .try_for_each(|(out, number)| unsafe { write_result(out, || Ok(number as i32)) })
    })
}

/// Waits for its device, and destroys a communicator whose graphs have been destroyed. Null is ignored.
/// The handle must not be used again, whatever the status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_communicator_destroy(
    communicator: *mut anydevice_communicator,
) -> anydevice_status {
    // SAFETY: the handle is null or valid.
    let Some(&anydevice_communicator { device, .. }) = (unsafe { communicator.as_ref() }) else {
        return ANYDEVICE_OK;
    };
    on_device(Some(device), "communicator_destroy", |device, operation| {
        operation.call(|backend| backend.synchronize())?;
        // SAFETY: the caller gives the handle up, and none of its work is left.
        drop(unsafe { Box::from_raw(communicator) });
        device.safe.trim().and(operation.check_collectives())
    })
}

pub(crate) fn rank_number(rank: i32) -> Result<usize> {
    usize::try_from(rank).map_err(|_| invalid(format!("{rank} is no rank")))
}
