//! What `ANYDEVICE_CHECK` costs in time and memory.

use crate::scaling::memory;
use anydevice::prelude::*;
use anydevice::{Platform, Selector};
use anyhow::Result;
use std::fs;
use std::time::Instant;

const SIDE: usize = 1 << 11;
const LEN: usize = SIDE * SIDE;
const CASES: [&str; 3] = ["a stencil", "a sum with barriers", "axpy"];

/// For each case, the seconds of its second call and the bytes by which the peak of memory rose.
fn measure(is_checked: bool) -> Result<Vec<(f64, f64)>> {
    let stream = Selector::new().platform(Platform::Host).check(is_checked).open()?.stream()?;
    let program = Program::new("stencil.hip", include_str!("stencil.hip"));
    // SAFETY: the source holds device code only.
    let module =
        unsafe { stream.device().load(&program.kernel("stencil").kernel("partial_sums")) }?;
    let stencil = module.kernel::<(In<f64>, Out<f64>, i32, i32)>("stencil")?;
    let sums = module.kernel::<(In<f64>, i32, Out<f64>)>("partial_sums")?;
    let (x, mut y) = (stream.upload(&vec![1.0; LEN])?, stream.upload(&vec![1.0; LEN])?);
    let mut call = |case| {
        let (start, side) = (Instant::now(), SIDE as i32);
        // SAFETY: both buffers hold the square, and each thread or block writes its own element.
        unsafe {
            match case {
                0 => stream.launch(
                    &stencil,
                    Launch::covering([SIDE, SIDE], [64, 4]),
                    (&x, &mut y, side, side),
                ),
                1 => {
                    stream.launch(&sums, Launch::new([LEN / 8192], [256]), (&x, LEN as i32, &mut y))
                }
                _ => stream.axpy(0.5, &x, &mut y),
            }?;
        }
        stream.synchronize().map(|()| start.elapsed().as_secs_f64())
    };
    let once = |case| {
        // SAFETY: this only gives free memory back to the system.
        unsafe { libc::malloc_trim(0) };
        // This resets the peak, where the kernel allows it.
        let _ = fs::write("/proc/self/clear_refs", "5");
        let before = memory("VmRSS:")?;
        let seconds = call(case).and_then(|_| call(case))?;
        Ok((seconds, (memory("VmHWM:")? - before) * 1024.0))
    };
    (0..CASES.len()).map(once).collect()
}

pub fn run() -> Result<()> {
    println!("\n2^22 f64 on the host, checked");
    for ((name, (plain, _)), (seconds, bytes)) in
        CASES.iter().zip(measure(false)?).zip(measure(true)?)
    {
        println!(
            "  {name:<20} {:6.0} ns and {:4.0} bytes for each element, {:4.0} times the unchecked time",
            seconds * 1e9 / LEN as f64,
            bytes / LEN as f64,
            seconds / plain
        );
    }
    Ok(())
}
