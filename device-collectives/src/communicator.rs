//! The user's handle of a communicator, and the ways to make one.

use crate::call::Call;
use crate::link::{Arena, Carrier, Link, Watch};
use crate::vendor::Vendor;
use bytemuck::{Pod, Zeroable};
use device_api::internals::{self, Tracked};
use device_api::raw::{Collective, Health, Operation};
use device_api::{Device, Result};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// What carries the collectives of a [`Communicator`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// Only a request: `Vendor` if that works on all ranks, and else `Mpi`.
    #[default]
    Any,
    /// NCCL or RCCL.
    Vendor,
    /// Pinned memory and MPI.
    Mpi,
}

/// How a [`Communicator`] is made.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CommunicatorOptions {
    pub(crate) transport: Transport,
    pub(crate) timeout: Duration,
}

impl Default for CommunicatorOptions {
    fn default() -> Self {
        Self { transport: Transport::Any, timeout: Duration::from_secs(600) }
    }
}

impl CommunicatorOptions {
    /// Any transport, and a timeout of ten minutes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for a transport. All ranks have to ask for the same.
    pub fn transport(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    /// Sets how long a collective may take once its stream has reached it, with its wait for the
    /// slowest rank. It also limits each step of making the communicator.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

/// The 128 plain bytes by which the ranks of one [`Communicator`] find each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct CommunicatorId([u8; 128]);

impl CommunicatorId {
    /// Makes an id for one communicator. The caller passes it to the other ranks by any means, and
    /// this process has to stay until they have joined.
    ///
    /// # Errors
    /// `Unavailable` on the host, and if NCCL or RCCL cannot be loaded.
    pub fn new(device: &Device) -> Result<Self> {
        Vendor::new_id(internals::raw(device).begin("CommunicatorId::new")?)
    }
}

/// One rank's end of a group of processes, each with a device. [`Collectives`](crate::Collectives)
/// has its operations.
///
/// It may be dropped at any time. Its memory and connections stay until its work has finished, its
/// graphs are gone, and the device is [synchronised](Device::synchronize) or trimmed.
pub struct Communicator {
    // The link is let go of first, so that the tracked share of it is the last.
    pub(crate) link: Arc<Link>,
    pub(crate) tracked: Tracked,
}

impl Communicator {
    fn make(
        (device, name): (&Device, &'static str),
        options: CommunicatorOptions,
        link: impl FnOnce(Operation) -> Result<Link>,
    ) -> Result<Self> {
        let operation = internals::begin_wait(device, name)?;
        if options.timeout.is_zero() {
            return Err(operation.invalid("the timeout has to be above zero"));
        }
        // Dropped communicators hold much memory, and a load behind a collective would wait for it.
        device.trim().and(internals::preload(device, operation))?;
        let link = Arc::new(link(operation)?);
        Ok(Self { tracked: Tracked::new(device, Box::new(link.clone())), link })
    }

    /// Joins `size` ranks over NCCL or RCCL, as the one numbered `rank`, and waits for the others.
    ///
    /// ```no_run
    /// use anydevice::{Communicator, CommunicatorId, CommunicatorOptions};
    ///
    /// let device = anydevice::open()?;
    /// let id = CommunicatorId::new(&device)?;
    /// let alone = Communicator::new(&device, &id, 0, 1, CommunicatorOptions::new())?;
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unavailable` on the host and without the library, `InvalidInput` if `rank` is not below
    /// `size`, and `Communication` if a rank does not join in time.
    pub fn new(
        device: &Device,
        id: &CommunicatorId,
        rank: usize,
        size: usize,
        options: CommunicatorOptions,
    ) -> Result<Self> {
        Self::make((device, "Communicator::new"), options, |operation| {
            if rank >= size || size > i32::MAX as usize {
                return Err(operation.invalid(format!("there is no rank {rank} among {size}")));
            }
            if options.transport == Transport::Mpi {
                return Err(operation
                    .invalid("the MPI transport needs a communicator that is made from MPI"));
            }
            let watch = Watch(Health::new(operation)?);
            let vendor = Vendor::join(
                operation,
                &watch.0,
                (id, [rank as i32, size as i32]),
                options.timeout,
            )?;
            Ok(Link {
                rank,
                size,
                carrier: Carrier::Vendor(vendor),
                watch,
                limbs: Arena::default(),
            })
        })
    }

    /// Makes one with the ranks of `world`, all of which call this. It needs the feature `mpi`.
    ///
    /// The ranks use NCCL or RCCL if that works on all of them. Otherwise they go through pinned
    /// memory and MPI, which has to be initialised with `Threading::Multiple` for that. Synchronise
    /// the device before MPI is finalised.
    ///
    /// # Errors
    /// `Unavailable` if the transport that is asked for does not work on every rank, and
    /// `Communication` if a rank does not take part in time.
    #[cfg(feature = "mpi")]
    pub fn from_mpi(
        device: &Device,
        world: &mpi::topology::SimpleCommunicator,
        options: CommunicatorOptions,
    ) -> Result<Self> {
        use mpi::raw::AsRaw;
        Self::make((device, "Communicator::from_mpi"), options, |operation| {
            operation.call(|_| crate::staged::check_running())?;
            // SAFETY: MPI is running, and a thread that has one of its communicators may call it.
            unsafe { crate::staged::link_from_mpi(operation, world.as_raw(), &options) }
        })
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.link.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.link.size
    }

    /// What carries its collectives.
    pub fn transport(&self) -> Transport {
        match self.link.carrier {
            Carrier::Vendor(_) => Transport::Vendor,
            #[cfg(feature = "mpi")]
            Carrier::Staged(_) => Transport::Mpi,
        }
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        self.link.watch.0.note_dropped();
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {} over {:?}", self.rank(), self.size(), self.transport())
    }
}

/// Makes a communicator from Fortran's handle of one of MPI.
///
/// # Safety
/// `handle` is that of a valid intracommunicator, and this thread may call MPI.
pub unsafe fn from_fortran_handle(
    device: &Device,
    handle: i32,
    options: CommunicatorOptions,
) -> Result<Communicator> {
    Communicator::make((device, "communicator_from_mpi"), options, |operation| {
        #[cfg(feature = "mpi")]
        // SAFETY: MPI is running, and the caller guarantees the rest.
        return operation.call(|_| crate::staged::check_running()).and_then(|()| unsafe {
            crate::staged::link_from_mpi(operation, mpi::ffi::RSMPI_Comm_f2c(handle), &options)
        });
        #[cfg(not(feature = "mpi"))]
        Err(operation.error(device_api::contract::Failure::new(
            device_api::ErrorKind::Unavailable,
            format!("MPI's communicator {handle} cannot be used, since this library was built without ANYDEVICE_MPI"),
        )))
    })
}

/// Checks a call of `communicator`, and makes it ready to be enqueued.
///
/// # Safety
/// The result is enqueued on a valid stream of the communicator's device, in order with its other
/// calls. The call's memory and the communicator stay valid until it has run.
pub unsafe fn prepare(
    communicator: &Communicator,
    operation: Operation,
    call: Call,
) -> Result<Collective<'_>> {
    // SAFETY: this function has the same requirements.
    unsafe { communicator.link.prepare(operation, call) }
}
