//! What the C interface keeps on its callers' behalf: scratch, and what captured work refers to.

use crate::control::anydevice_device;
use anydevice::Result;
use device_algorithms::raw::SCRATCH_BYTES;
use device_api::contract::{Block, EventHandle, Placement, StreamHandle};
use device_api::raw::Operation;
use std::collections::HashMap;
use std::ptr;
use std::thread::{self, ThreadId};

/// How many freed blocks wait for reuse where there is no pool.
const MAX_SPARES: usize = 64;

/// What a capture's work uses. A graph takes it over; that of a capture which others end stays.
#[derive(Default)]
pub struct Captured {
    pub blocks: Vec<usize>,
    pub closures: Vec<Box<dyn Send>>,
    scratch: HashMap<StreamHandle, usize>,
    /// Blocks that the capture has freed, and that later work on the same stream may have.
    freed: Vec<(StreamHandle, Block)>,
}

#[derive(Default)]
pub struct Holdings {
    scratch: HashMap<(StreamHandle, Option<ThreadId>), usize>,
    pub captures: HashMap<u64, Captured>,
    /// The capture that owns each block that was allocated in one.
    pub owners: HashMap<usize, u64>,
    /// Freed blocks, where there is no pool, each with an event at its free.
    spares: Vec<(EventHandle, Block)>,
}

pub fn null_stream() -> StreamHandle {
    StreamHandle::new(ptr::null::<()>())
}

/// A stream, and the capture that it is in.
#[derive(Clone, Copy)]
pub struct Lane {
    pub stream: StreamHandle,
    pub capture: Option<u64>,
}

impl Lane {
    /// Runs `body`, which may allocate and load even if a strict capture is open on this thread.
    ///
    /// # Safety
    /// `stream` is null or live.
    pub unsafe fn enter<T>(
        operation: Operation,
        stream: *mut std::ffi::c_void,
        body: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        /// Both vendors' relaxed mode.
        const RELAXED: u32 = 2;
        let (is_null, stream) = (stream.is_null(), StreamHandle::new(stream));
        let capture = if is_null {
            None
        } else {
            // SAFETY: the caller vouches for the stream.
            operation.call(|backend| unsafe { backend.capture_id(stream) })?
        };
        if capture.is_none() {
            return body(Self { stream, capture });
        }
        let mode = operation.call(|backend| backend.swap_capture_mode(RELAXED))?;
        let result = body(Self { stream, capture });
        operation.call(|backend| backend.swap_capture_mode(mode)).and(result)
    }
}

impl Holdings {
    /// Working memory that only this stream uses, or only this stream of this capture.
    pub fn scratch(
        &mut self,
        operation: Operation,
        Lane { stream, capture }: Lane,
    ) -> Result<usize> {
        let allocate =
            || operation.allocate(Placement::Device, SCRATCH_BYTES).map(|block| block.address);
        let Some(capture) = capture else {
            let key = (stream, stream.is_per_thread().then(|| thread::current().id()));
            let address = self.scratch.get(&key).copied().map_or_else(allocate, Ok)?;
            return Ok(*self.scratch.entry(key).or_insert(address));
        };
        let captured = self.captures.entry(capture).or_default();
        if !captured.scratch.contains_key(&stream) {
            captured.blocks.push(allocate()?);
        }
        Ok(*captured
            .scratch
            .entry(stream)
            .or_insert_with(|| captured.blocks[captured.blocks.len() - 1]))
    }

    pub fn take_scratch(&mut self, stream: StreamHandle) -> Option<usize> {
        self.scratch.remove(&(stream, None))
    }

    /// A block for work in a capture. It is a plain one, which the capture owns.
    pub fn allocate_captured(
        &mut self,
        operation: Operation,
        stream: StreamHandle,
        capture: u64,
        bytes: usize,
    ) -> Result<Block> {
        let captured = self.captures.entry(capture).or_default();
        if let Some(index) = captured
            .freed
            .iter()
            .position(|(freer, block)| *freer == stream && block.bytes >= bytes)
        {
            return Ok(captured.freed.swap_remove(index).1);
        }
        let block = operation.allocate(Placement::Device, bytes)?;
        captured.blocks.push(block.address);
        self.owners.insert(block.address, capture);
        Ok(block)
    }

    /// Takes `block` back if a capture owns it, and says whether one does.
    pub fn free_captured(&mut self, lane: Lane, block: Block) -> bool {
        let owner = self.owners.get(&block.address).copied();
        if let Some(captured) =
            owner.filter(|_| owner == lane.capture).and_then(|id| self.captures.get_mut(&id))
        {
            captured.freed.push((lane.stream, block));
        }
        owner.is_some()
    }

    /// Keeps `block` until the work before this point of `stream` has finished.
    ///
    /// # Safety
    /// `stream` is null or live.
    pub unsafe fn add_spare(
        &mut self,
        operation: Operation,
        stream: StreamHandle,
        block: Block,
    ) -> Result<()> {
        let event = operation.call(|backend| backend.create_event(false))?;
        // SAFETY: the event is ours, and the caller vouches for the stream.
        operation
            .call(|backend| unsafe { backend.record_event(event, stream) })
            .map(|()| self.spares.push((event, block)))
    }

    /// Takes out a spare block that is `wanted`, and whose work has finished.
    fn take_spare(
        &mut self,
        operation: Operation,
        wanted: impl Fn(&Block) -> bool,
    ) -> Result<Option<Block>> {
        // SAFETY: the events are ours.
        operation.call(|backend| unsafe {
            let is_ready = |(event, block): &(EventHandle, Block)| {
                wanted(block) && backend.query_event(*event).unwrap_or(false)
            };
            let Some((event, block)) =
                self.spares.iter().position(is_ready).map(|index| self.spares.remove(index))
            else {
                return Ok(None);
            };
            backend.destroy_event(event).map(|()| Some(block))
        })
    }
}

impl anydevice_device {
    /// A plain block for stream-ordered use.
    pub(crate) fn allocate_unpooled(&self, operation: Operation, bytes: usize) -> Result<Block> {
        let mut holdings = self.holdings.lock();
        if let Some(block) =
            holdings.take_spare(operation, |block| (bytes..=2 * bytes).contains(&block.bytes))?
        {
            return Ok(block);
        }
        let is_crowded = holdings.spares.len() > MAX_SPARES;
        drop(holdings);
        if is_crowded {
            self.release_spares(operation)?;
        }
        operation.allocate(Placement::Device, bytes)
    }

    /// Frees the spare blocks whose work has finished.
    pub(crate) fn release_spares(&self, operation: Operation) -> Result<()> {
        // A free may wait for the device, so it happens outside the lock.
        let next = || self.holdings.lock().take_spare(operation, |_| true);
        while let Some(block) = next()? {
            // SAFETY: the block's last use has finished.
            unsafe { operation.free(block.address, null_stream()) }?;
        }
        Ok(())
    }
}
