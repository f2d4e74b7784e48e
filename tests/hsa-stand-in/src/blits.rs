//! The runtime's own kernels, which fill, copy, wait and write for it.

use crate::copies::copy_box;
use crate::fail;
use device_toolchain::image::Facts;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

pub const PREFIX: &str = "__amd_rocclr_";

/// # Safety
/// `arguments` are those that the runtime packed for `kernel`.
pub unsafe fn run(kernel: &Facts, arguments: &[u8]) {
    // One lane of an argument that is a number, a pointer or a vector of 64-bit numbers.
    let lane = |index: usize, lane: usize| {
        let slot = &kernel.slots[index];
        let bytes = &arguments[slot.offset + 8 * lane..][..slot.bytes.min(8)];
        bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    };
    let argument = |index| lane(index, 0);
    // SAFETY: each case does what the runtime's source of that kernel does with its arguments.
    unsafe {
        match &kernel.name[PREFIX.len()..] {
            "fillBufferAligned" => {
                let (start, end, pattern, period) = if kernel.slots.len() == 10 {
                    // HIP 6.1 passes a pointer for each width from 1 to 16 bytes, and sets one.
                    let set = (0..5).rfind(|&index| argument(index) != 0).unwrap_or(0);
                    let start = argument(set) + (argument(7) << set);
                    (start, argument(8), argument(5), argument(6) << set)
                } else {
                    (argument(0), argument(4), argument(1), argument(2) * argument(3))
                };
                copy_box([pattern, 0, 0], [start, period, 0], [period, (end - start) / period, 1]);
            }
            // HIP 6.1 passes an offset for each pointer.
            "copyBuffer" if kernel.slots.len() == 9 => {
                let [from, to] = [0, 1].map(|side| [argument(side) + argument(side + 2), 0, 0]);
                copy_box(from, to, [argument(4), 1, 1]);
            }
            "copyBuffer" => copy_box([argument(0), 0, 0], [argument(1), 0, 0], [argument(2), 1, 1]),
            name @ ("copyBufferRect" | "copyBufferRectAligned") => {
                let unit = if name == "copyBufferRect" { 1 } else { lane(4, 3) };
                let side = |i| {
                    [
                        argument(i) + unit * lane(i + 2, 2),
                        unit * lane(i + 2, 0),
                        unit * lane(i + 2, 1),
                    ]
                };
                copy_box(side(0), side(1), [unit * lane(4, 0), lane(4, 1), lane(4, 2)]);
            }
            // Only a 32-bit word, and the comparison "at least".
            "streamOpsWait" if argument(0) != 0 && argument(3) == 0 => {
                while (AtomicU32::from_ptr(argument(0) as _).load(SeqCst) as usize & argument(4))
                    < argument(2)
                {
                    std::thread::sleep(Duration::from_micros(50));
                }
            }
            // It prepares `malloc` for device code, and the host builds call the C library's.
            "initHeap" => {}
            name => fail(format_args!("the runtime's kernel {name} is not served")),
        }
    }
}
