//! One rank's end of a communicator, which turns a call into work for a stream.

use crate::call::Call;
#[cfg(feature = "mpi")]
use crate::staged::Staged;
use crate::transfer::{Part, Transfer};
use crate::vendor::Vendor;
use device_algorithms::ExactSum;
use device_algorithms::raw::{self, Plan};
use device_api::Result;
use device_api::contract::{Block, Placement, StreamHandle};
use device_api::raw::{Category, Collective, Health, HostCall, Operation, OwnedBlock, Reach};
use parking_lot::Mutex;
use std::sync::Arc;

/// Memory that each call of a communicator uses in its turn. An outgrown block stays, since graphs
/// and earlier calls may use it, but all of those together are smaller than the latest.
#[derive(Default)]
pub struct Arena(pub Mutex<Vec<OwnedBlock>>);

impl Arena {
    /// A block of at least `bytes`. All of one arena have the same placement.
    pub fn get(&self, operation: Operation, placement: Placement, bytes: usize) -> Result<Block> {
        let latest = self.0.lock().last().map(|own| own.block);
        if let Some(block) = latest.filter(|block| block.bytes >= bytes) {
            return Ok(block);
        }
        let bytes =
            bytes.max(2 * latest.map_or(2048, |block| block.bytes)).min(isize::MAX as usize);
        let new = OwnedBlock::new(operation, placement, bytes)?;
        let block = new.block;
        self.0.lock().push(new);
        Ok(block)
    }
}

/// What a transport makes of a transfer.
#[derive(Default)]
pub struct Steps<'a> {
    pub before: Vec<Plan<'static>>,
    /// The call of the vendor's library, or else the host function.
    pub on_stream: Option<Box<dyn FnOnce(StreamHandle) -> Result<()> + 'a>>,
    pub on_host: Option<Box<dyn FnMut() + Send>>,
    pub after: Vec<Plan<'static>>,
}

pub enum Carrier {
    Vendor(Vendor),
    #[cfg(feature = "mpi")]
    Staged(Staged),
}

/// The health of a communicator, which the device stops watching once this has been dropped.
pub struct Watch(pub Arc<Health>);

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.note_dropped();
        self.0.note_closed();
    }
}

/// It is dropped only when no work uses it any more.
pub struct Link {
    pub rank: usize,
    pub size: usize,
    pub carrier: Carrier,
    pub watch: Watch,
    /// The integers that stand for exact sums.
    pub limbs: Arena,
}

/// The places in the driver's queue that a transport's own work is counted as.
const TRANSPORT_COMMANDS: usize = 40;

impl Link {
    /// Lets `transfer` add integers in the place of its exact sums, and gives the two plans that
    /// convert those.
    fn with_limbs(
        &self,
        operation: Operation,
        transfer: &mut Transfer,
    ) -> Result<[Plan<'static>; 2]> {
        let [x, y] = transfer.sides();
        let len @ 1.. = x.bytes / size_of::<ExactSum>() else { return Ok(Default::default()) };
        let bytes = len.saturating_mul(raw::SPREAD_SUM_BYTES);
        let address = self.limbs.get(operation, Placement::Device, bytes)?.address;
        (transfer.inputs[0], transfer.outputs[0]) =
            (Part { address, bytes, ..x }, Part { address, bytes, ..y });
        raw::spread_and_carry(operation, [x.address, address, y.address], len)
    }

    /// # Safety
    /// The result is enqueued on a valid stream of the operation's device, which is this link's, in
    /// order with this link's other calls. The call's memory stays valid and free of conflicting use,
    /// and the link stays alive, until it has run.
    pub unsafe fn prepare(&self, operation: Operation, call: Call) -> Result<Collective<'_>> {
        let health = &self.watch.0;
        health.check(operation)?;
        let mut transfer = call.checked(operation, [self.rank, self.size])?;
        let [first, last] = match transfer.is_exact {
            true => self.with_limbs(operation, &mut transfer)?,
            false => Default::default(),
        };
        let Steps { mut before, on_stream, on_host, mut after } = match &self.carrier {
            // SAFETY: this function has the same requirements.
            Carrier::Vendor(vendor) => unsafe { vendor.steps(operation, transfer) },
            #[cfg(feature = "mpi")]
            // SAFETY: as above.
            Carrier::Staged(staged) => unsafe { staged.steps(operation, transfer) },
        }?;
        before.insert(0, first);
        after.push(last);
        let launches: usize = before.iter().chain(&after).map(Plan::launches).sum();
        // SAFETY: the plans use the call's memory and this link's, and the caller guarantees both and
        // the stream. They need no scratch.
        let enqueue = move |stream, host_call: HostCall| unsafe {
            let launch = |plan: Plan| plan.enqueue_untraced(operation, stream, 0, Reach::Trusted);
            let all = || {
                before.into_iter().try_for_each(launch)?;
                on_stream.map_or_else(host_call, |call| call(stream))?;
                after.into_iter().try_for_each(launch)
            };
            operation.traced(stream, Category::Collective, None, all)
        };
        let commands = (launches + TRANSPORT_COMMANDS) as u64;
        Ok(Collective { health, commands, host_function: on_host, enqueue: Box::new(enqueue) })
    }
}
