//! The stream-ordered pool. We create our own, since the default pool's settings are the
//! application's.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::Outcome;
use std::ptr;

impl Gpu {
    /// The pool, which is created at its first use and never destroyed.
    pub(crate) fn pool(&self) -> Outcome<hipMemPool_t> {
        if let Some(&pool) = self.pool.get() {
            return Ok(pool as _);
        }
        let location = hipMemLocation { type_: hipMemLocationTypeDevice, id: self.device };
        let properties = hipMemPoolProps {
            allocType: hipMemAllocationTypePinned,
            location,
            ..Default::default()
        };
        let (mut pool, mut kept, mut follows) = (ptr::null_mut(), u64::MAX, 0i32);
        // SAFETY: the pointers are to live values of the types that are expected.
        unsafe {
            call!(self, hipMemPoolCreate(&mut pool, &properties))?;
            // By default, every wait would empty the pool.
            let threshold = hipMemPoolAttrReleaseThreshold;
            call!(self, hipMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
            // Any event of a block's stream would pass it on, even one from before its free.
            let follow_events = hipMemPoolReuseFollowEventDependencies;
            call!(self, hipMemPoolSetAttribute(pool, follow_events, (&raw mut follows).cast()))?;
        }
        Ok(*self.pool.get_or_init(|| pool as usize) as _)
    }
}
