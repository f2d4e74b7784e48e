//! Operations between the ranks of a communicator.

use crate::algorithms::*;
use crate::arguments::*;
use crate::communicators::{anydevice_communicator, rank_number};
use crate::scans::operator;
use crate::status::*;
use anydevice::{ExactSum, Result};
use device_algorithms::raw::Items;
use device_api::contract::StreamHandle;
use device_collectives::raw::{self, Call, Part};
use std::ffi::c_void;

/// What anydevice_exchange sends to another rank, or receives from it.
#[repr(C)]
pub struct anydevice_message {
    data: *mut c_void,
    bytes: usize,
    rank: i32,
}

/// # Safety
/// `stream` is null or valid, and is ordered after the communicator's earlier calls. The call's
/// memory stays valid, and free of conflicting use, until it has run.
unsafe fn run(
    communicator: Option<&anydevice_communicator>,
    name: &'static str,
    stream: *mut c_void,
    call: impl FnOnce() -> Result<Call>,
) -> anydevice_status {
    guarded(name, || {
        let anydevice_communicator { device, safe } = given(communicator, "the communicator")?;
        let operation = device.raw.begin(name)?;
        // SAFETY: this function has the same requirements, and destroying the communicator waits.
        unsafe {
            operation.with_stream(StreamHandle::new(stream), |stream| {
                operation.enqueue_collective(stream, raw::prepare(safe, operation, call()?)?)
            })
        }
    })
}

/// `len` elements of any type, which may be ANYDEVICE_ACCUMULATOR.
fn items(element: anydevice_type, pointer: *const c_void, len: usize, what: &str) -> Result<Items> {
    let (word, bytes) = match element {
        ANYDEVICE_ACCUMULATOR => (ANYDEVICE_U32, size_of::<ExactSum>()),
        other => (other, element_type(other)?.bytes()),
    };
    byte_size(len, bytes)?;
    Ok(Items { address: elements(word, pointer, len, what)?.address, len, bytes })
}

/// Sets each of `y` to the sum, min or max of that of `x` over all ranks. `y` may be `x`. A sum of
/// ANYDEVICE_ACCUMULATOR is exact, and so has the same bits for any number of ranks.
///
/// All ranks make the same collective calls in the same order. The caller orders the calls of one
/// communicator, for example on one stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_all_reduce(
    communicator: Option<&anydevice_communicator>,
    reduction: anydevice_reduction,
    element: anydevice_type,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let call = || {
        Ok(match (element, reduction) {
            (ANYDEVICE_ACCUMULATOR, ANYDEVICE_REDUCE_SUM) => {
                Call::AllReduceExact([items(element, x, len, "x")?, items(element, y, len, "y")?])
            }
            _ => Call::AllReduce(
                operator(reduction)?,
                [elements(element, x, len, "x")?, elements(element, y, len, "y")?],
            ),
        })
    };
    // SAFETY: the call uses `len` elements of `x` and `y`, which the caller keeps valid.
    unsafe { run(communicator, "all_reduce", stream, call) }
}

/// Copies `y` of the rank `root` to `y` of every other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_broadcast(
    communicator: Option<&anydevice_communicator>,
    root: i32,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let call = || Ok(Call::Broadcast(rank_number(root)?, items(element, y, len, "y")?));
    // SAFETY: the call uses `len` elements of `y`, which the caller keeps valid.
    unsafe { run(communicator, "broadcast", stream, call) }
}

/// Gives `y` the `x` of every rank, in the order of the ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_all_gather(
    communicator: Option<&anydevice_communicator>,
    element: anydevice_type,
    y: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let call =
        || Ok(Call::AllGather([items(element, x, len, "x")?, items(element, y, y_len, "y")?]));
    // SAFETY: the call uses `len` elements of `x` and `y_len` of `y`, which the caller keeps valid.
    unsafe { run(communicator, "all_gather", stream, call) }
}

/// Combines `x` as anydevice_all_reduce does, and gives `y` only this rank's equal share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_reduce_scatter(
    communicator: Option<&anydevice_communicator>,
    reduction: anydevice_reduction,
    element: anydevice_type,
    y: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let call = || {
        Ok(Call::ReduceScatter(
            operator(reduction)?,
            [elements(element, x, len, "x")?, elements(element, y, y_len, "y")?],
        ))
    };
    // SAFETY: the call uses `len` elements of `x` and `y_len` of `y`, which the caller keeps valid.
    unsafe { run(communicator, "reduce_scatter", stream, call) }
}

/// Does up to 256 sends and 256 receives at once. Only the ranks that are named take part. The messages
/// from one rank to another are received in their order, each by one of its own size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_exchange(
    communicator: Option<&anydevice_communicator>,
    sends: *const anydevice_message,
    send_count: usize,
    receives: *const anydevice_message,
    receive_count: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let part = |&anydevice_message { data, bytes, rank }| {
        Ok(Part {
            peer: rank_number(rank)?,
            address: elements(ANYDEVICE_U8, data, bytes, "a message")?.address,
            bytes,
        })
    };
    // SAFETY: each list has its count of messages, whose bytes the caller keeps valid.
    unsafe {
        let parts = |messages, count| {
            list(messages, count, "a list of messages")?.iter().map(part).collect::<Result<_>>()
        };
        run(communicator, "exchange", stream, || {
            Ok(Call::Exchange([parts(sends, send_count)?, parts(receives, receive_count)?]))
        })
    }
}
