//! Hardware queues: a ring of packets, and a thread that runs them in order.

use crate::bindings::*;
use crate::signals::{Condition, Signal, now};
use crate::{OK, Status, answer, code, fail};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

#[repr(C, align(64))]
struct Packet(UnsafeCell<[u16; 32]>);

/// It begins as AMD's `amd_queue_t` does.
#[repr(C)]
struct Queue {
    public: hsa_queue_t,
    reserved: UnsafeCell<[u8; 512]>,
    ring: Vec<Packet>,
    doorbell: Arc<Signal>,
    written: AtomicU64,
    read: AtomicU64,
    is_destroyed: AtomicBool,
}

// SAFETY: a packet's header, which is read and written atomically, says who owns the rest of it.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

impl Queue {
    fn serve(&self) {
        device_toolchain::float_environment::reset();
        loop {
            let index = self.read.load(SeqCst);
            let packet = self.ring[index as usize % self.ring.len()].0.get();
            // SAFETY: a packet begins with its header.
            let header = unsafe { AtomicU16::from_ptr(packet.cast()) };
            let kind = || u32::from(header.load(SeqCst) & 0xff);
            let is_ready =
                || index < self.written.load(SeqCst) && kind() != HSA_PACKET_TYPE_INVALID;
            self.doorbell.wait(|_| is_ready() || self.is_destroyed.load(SeqCst), Duration::MAX);
            if !is_ready() {
                return;
            }
            let start = now();
            // SAFETY: the runtime has handed the packet over. Every kind ends in its signal.
            let done = unsafe {
                let done =
                    Signal::shared((*packet.cast::<hsa_barrier_and_packet_t>()).completion_signal);
                run(kind(), packet.cast());
                done
            };
            header.store(HSA_PACKET_TYPE_INVALID as u16, SeqCst);
            self.read.store(index + 1, SeqCst);
            done.inspect(|done| done.complete(start));
        }
    }
}

/// # Safety
/// `packet` is a valid one of this kind.
unsafe fn run(kind: hsa_packet_type_t, packet: *const c_void) {
    // SAFETY: the caller vouches for the packet, and so for its signals and its kernel.
    unsafe {
        let wait = |signal, condition: Condition, mask: i64| {
            Signal::shared(signal)
                .map(|signal| signal.wait(|value| condition.holds(value & mask), Duration::MAX))
        };
        match kind {
            HSA_PACKET_TYPE_KERNEL_DISPATCH => code::dispatch(&*packet.cast()),
            HSA_PACKET_TYPE_BARRIER_AND => {
                for signal in (*packet.cast::<hsa_barrier_and_packet_t>()).dep_signal {
                    wait(signal, Condition::ZERO, -1);
                }
            }
            HSA_PACKET_TYPE_VENDOR_SPECIFIC => {
                let barrier = &*packet.cast::<hsa_amd_barrier_value_packet_t>();
                wait(barrier.signal, Condition(barrier.cond, barrier.value), barrier.mask);
            }
            _ => fail(format_args!("packets of type {kind} are not served")),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_queue_create(
    _agent: u64,
    size: u32,
    _type: u32,
    _on_error: usize,
    _data: usize,
    _private: u32,
    _group: u32,
    out: *mut c_void,
) -> Status {
    static IDS: AtomicU64 = AtomicU64::new(0);
    let ring: Vec<_> =
        (0..size).map(|_| Packet([HSA_PACKET_TYPE_INVALID as u16; 32].into())).collect();
    let doorbell = Signal::new(0);
    let public = hsa_queue_t {
        base_address: ring.as_ptr().cast_mut().cast(),
        doorbell_signal: hsa_signal_t { handle: Arc::as_ptr(&doorbell) as u64 },
        size,
        id: IDS.fetch_add(1, SeqCst),
        ..Default::default()
    };
    let (written, read, is_destroyed) = Default::default();
    let queue = Arc::new(Queue {
        public,
        reserved: [0; 512].into(),
        ring,
        doorbell,
        written,
        read,
        is_destroyed,
    });
    let served = queue.clone();
    std::thread::spawn(move || served.serve());
    // SAFETY: the answer is a pointer to the public part.
    unsafe { answer(out, Arc::into_raw(queue)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_queue_destroy(queue: *const Queue) -> Status {
    // SAFETY: the runtime gives its handle up.
    let queue = unsafe { Arc::from_raw(queue) };
    queue.is_destroyed.store(true, SeqCst);
    queue.doorbell.change(|value| value);
    OK
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_screlease(queue: &Queue, count: u64) -> u64 {
    queue.written.fetch_add(count, SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_write_index_relaxed(queue: &Queue) -> u64 {
    queue.written.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_relaxed(queue: &Queue) -> u64 {
    queue.read.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(queue: &Queue) -> u64 {
    queue.read.load(SeqCst)
}
