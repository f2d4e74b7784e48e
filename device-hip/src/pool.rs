//! The stream-ordered pool.
//!
//! The runtime is given a block back only when its work has finished. Before that, it would offer
//! the block to the stream that allocated it, whichever stream freed it, and its next free of the
//! block would wait for the device.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{Block, EventHandle, Events, Outcome, Placement, StreamHandle};
use std::ptr;

/// A block that has been freed on a stream, and an event at that point.
struct Held(Block, StreamHandle, EventHandle);

#[derive(Default)]
pub(crate) struct Pool {
    /// A pool of our own, since the default pool's settings are the application's. 0 until needed.
    handle: usize,
    held: Vec<Held>,
}

impl Pool {
    fn create(gpu: &Gpu) -> Outcome<usize> {
        let location = hipMemLocation { type_: hipMemLocationTypeDevice, id: gpu.device };
        let properties = hipMemPoolProps {
            allocType: hipMemAllocationTypePinned,
            location,
            ..Default::default()
        };
        let (mut pool, mut kept, mut follows) = (ptr::null_mut(), u64::MAX, 0i32);
        // SAFETY: the pointers are to live values of the types that are expected.
        unsafe {
            call!(gpu, hipMemPoolCreate(&mut pool, &properties))?;
            // By default, every wait would empty the pool.
            call!(
                gpu,
                hipMemPoolSetAttribute(
                    pool,
                    hipMemPoolAttrReleaseThreshold,
                    (&raw mut kept).cast()
                )
            )?;
            // Any event of a block's stream would pass it on, even one from before its free.
            call!(
                gpu,
                hipMemPoolSetAttribute(
                    pool,
                    hipMemPoolReuseFollowEventDependencies,
                    (&raw mut follows).cast()
                )
            )?;
        }
        Ok(pool as usize)
    }

    /// Frees, on `stream`, the held blocks whose work has finished.
    unsafe fn sweep(&mut self, gpu: &Gpu, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the events are ours, nothing uses the blocks, and the caller vouches for the stream.
        unsafe {
            let mut finished = self
                .held
                .extract_if(.., |Held(.., event)| gpu.query_event(*event).unwrap_or(false));
            finished.try_for_each(|Held(block, _, event)| {
                call!(gpu, hipFreeAsync(block.address as _, stream.get()))
                    .and(gpu.destroy_event(event))
            })
        }
    }

    /// # Safety
    /// The rules of the contract.
    pub unsafe fn allocate(
        &mut self,
        gpu: &Gpu,
        stream: StreamHandle,
        bytes: usize,
    ) -> Outcome<Block> {
        if let Some(index) = self
            .held
            .iter()
            .rposition(|Held(block, freer, _)| (block.bytes, *freer) == (bytes, stream))
            .filter(|_| !stream.is_per_thread())
        {
            let Held(block, _, event) = self.held.swap_remove(index);
            // SAFETY: the event is ours. The stream orders the block's next use after its last.
            return unsafe { gpu.destroy_event(event) }.map(|()| block);
        }
        if self.handle == 0 {
            self.handle = Self::create(gpu)?;
        }
        let mut address = ptr::null_mut();
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            self.sweep(gpu, stream)?;
            call!(
                gpu,
                hipMallocFromPoolAsync(&mut address, bytes, self.handle as _, stream.get())
            )?;
        }
        Ok(Block::new(Placement::Pooled, address as usize, bytes))
    }

    /// # Safety
    /// The rules of the contract.
    pub unsafe fn free(&mut self, gpu: &Gpu, stream: StreamHandle, block: Block) -> Outcome<()> {
        let event = gpu.create_event(false)?;
        // SAFETY: the caller keeps the contract's rules.
        unsafe { gpu.record_event(event, stream) }
            .map(|()| self.held.push(Held(block, stream, event)))
    }

    /// Frees the held blocks whose work has finished, and gives the pool's handle if there is one.
    pub fn settle(&mut self, gpu: &Gpu) -> Outcome<Option<hipMemPool_t>> {
        // SAFETY: the null stream is always there.
        unsafe { self.sweep(gpu, StreamHandle::new(ptr::null::<()>())) }?;
        Ok((self.handle != 0).then_some(self.handle as _))
    }
}
