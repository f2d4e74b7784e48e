//! The stream-ordered pool, kept away from the two ways in which the runtime reuses a block too early.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{EventHandle, Events, Outcome, StreamHandle};
use std::collections::HashMap;
use std::ptr;

#[derive(Default)]
pub(crate) struct Pool {
    /// A pool of our own, since the default pool's settings are the application's. 0 until needed.
    handle: usize,
    /// The stream that each live block was allocated on.
    origins: HashMap<usize, StreamHandle>,
    /// Blocks that were freed on another stream, each with an event at its free. The runtime would
    /// give such a block to its first stream at once, so it gets them only after the event.
    held: Vec<(usize, EventHandle)>,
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
            let mut finished =
                self.held.extract_if(.., |&mut (_, event)| gpu.query_event(event).unwrap_or(false));
            finished.try_for_each(|(address, event)| {
                call!(gpu, hipFreeAsync(address as _, stream.get())).and(gpu.destroy_event(event))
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
    ) -> Outcome<usize> {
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
        self.origins.insert(address as usize, stream);
        Ok(address as usize)
    }

    /// # Safety
    /// The rules of the contract.
    pub unsafe fn free(&mut self, gpu: &Gpu, stream: StreamHandle, address: usize) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            if self.origins.remove(&address) == Some(stream) {
                return call!(gpu, hipFreeAsync(address as _, stream.get()));
            }
            let event = gpu.create_event(false)?;
            gpu.record_event(event, stream).map(|()| self.held.push((address, event)))
        }
    }

    /// Frees the held blocks whose work has finished, and gives the pool's handle if there is one.
    pub fn settle(&mut self, gpu: &Gpu) -> Outcome<Option<hipMemPool_t>> {
        // SAFETY: the null stream is always there.
        unsafe { self.sweep(gpu, StreamHandle::new(ptr::null::<()>())) }?;
        Ok((self.handle != 0).then_some(self.handle as _))
    }
}
