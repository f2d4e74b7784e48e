//! Copies that involve another device.
//!
//! Each device tracks only its own streams. So on the other device a proxy stream takes the copying
//! stream's place: it waits for what conflicts, lets the copy go, and waits for the copy to end.

use crate::contract::Transfer;
use crate::raw::Operation;
use crate::tracking::{Use, Work};
use crate::{Device, Result, Stream};
use std::ffi::c_void;
use std::ptr;

impl Device {
    /// Lets this device reach the memory of `other` directly, and says whether it now can.
    ///
    /// The first copy between the two does this by itself.
    pub fn enable_peer_access(&self, other: &Self) -> Result<bool> {
        let operation = self.core.raw.begin("enable_peer_access")?;
        if self.info().platform() != other.info().platform() {
            return Ok(false);
        }
        let index = other.info().index();
        Ok(index == self.info().index() || operation.call(|backend| backend.enable_peer(index))?)
    }
}

impl Stream {
    /// The stream that stands for this one on `device`.
    fn proxy_on(&self, operation: Operation, device: Device) -> Result<Self> {
        if device == *self.device() {
            return Ok(self.clone());
        }
        if device.info().platform() != self.device().info().platform() {
            return Err(operation.invalid(format!(
                "a buffer belongs to {device:?}; between platforms, download it and upload it"
            )));
        }
        let mut proxies = self.0.proxies.lock();
        if let Some(proxy) = proxies.iter().find(|proxy| *proxy.device() == device) {
            return Ok(proxy.clone());
        }
        self.device().enable_peer_access(&device)?;
        let proxy = device.stream()?;
        proxies.push(proxy.clone());
        Ok(proxy)
    }

    /// Enqueues `transfer`, whose two `uses` are each one resource of any device.
    pub(crate) fn copy_across(
        &self,
        operation: Operation,
        uses: &[Use; 2],
        transfer: &Transfer,
        is_on_host: bool,
    ) -> Result<()> {
        let mut parties = vec![(self.clone(), Vec::new())];
        for &used in uses {
            let stream = self.proxy_on(operation, Device { core: used.resources[0].core })?;
            match parties.iter_mut().find(|(party, _)| party.device() == stream.device()) {
                Some((_, uses)) => uses.push(used),
                None => parties.push((stream, vec![used])),
            }
        }
        // Every thread takes the devices' locks in the same order.
        parties.sort_by_key(|(stream, _)| ptr::from_ref(stream.core()));
        let proxies =
            parties.iter().map(|(stream, _)| stream).filter(|s| s.device() != self.device());
        submit_all(&parties, &mut || {
            // SAFETY: every party's lock is held, and its stamps keep and order its memory.
            unsafe {
                proxies.clone().try_for_each(|proxy| link(proxy, self))?;
                let copied = match is_on_host {
                    true => operation.call(|backend| {
                        backend.call_host(
                            self.0.handle,
                            copy_on_host,
                            Box::into_raw(Box::new(*transfer)).cast(),
                        )
                    }),
                    false => operation.copy(self.0.handle, transfer),
                };
                // If a proxy cannot be made to wait, its stamp would end before the copy does.
                let linked =
                    proxies.clone().try_for_each(|proxy| link(self, proxy)).inspect_err(|_| {
                        let _ = operation.call(|backend| backend.synchronize_stream(self.0.handle));
                    });
                copied.and(linked)
            }
        })
    }
}

/// # Safety
/// `transfer` is a boxed `Transfer` between host addresses, which is given up.
unsafe extern "C" fn copy_on_host(transfer: *mut c_void) {
    // SAFETY: the caller vouches for the box and for both sides.
    unsafe { Box::from_raw(transfer.cast::<Transfer>()).run_on_host() }
}

/// Calls `enqueue` inside the critical sections of all `parties`.
fn submit_all(
    parties: &[(Stream, Vec<Use>)],
    enqueue: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let Some(((stream, uses), rest)) = parties.split_first() else { return enqueue() };
    stream.submit(stream.begin("copy")?, Work::on(uses), |_, _| submit_all(rest, enqueue))
}

/// Makes `later` wait for all that has been enqueued on `earlier`.
///
/// # Safety
/// Both are live streams of one platform.
unsafe fn link(earlier: &Stream, later: &Stream) -> Result<()> {
    let (first, second) = (earlier.begin("copy")?, later.begin("copy")?);
    let event = first.call(|backend| backend.create_event(false))?;
    // SAFETY: the event is ours alone, and destroying it does not disturb the wait.
    unsafe {
        let linked = first
            .call(|backend| backend.record_event(event, earlier.0.handle))
            .and_then(|()| second.call(|backend| backend.wait_event(later.0.handle, event)));
        linked.and(first.call(|backend| backend.destroy_event(event)))
    }
}
