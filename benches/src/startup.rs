//! The time to a first result, beyond the driver's own start-up.

use crate::timing::median;
use anydevice::prelude::*;
use anyhow::{Result, ensure};
use std::process::Command;
use std::time::Instant;

/// Set in the process that is timed, to where its own kernel comes from.
pub const CHILD: &str = "BENCHMARK_STARTUP";

/// Prints the milliseconds of the driver's start-up, and of all that follows up to a result.
pub fn child(source: &str) -> Result<()> {
    let start = Instant::now();
    let _context = cudarc::driver::CudaContext::new(0)?;
    let driver = start.elapsed();
    let device = anydevice::open()?;
    let program = anydevice::include_program!("sweep");
    // A changed program has no embedded images.
    let program = if source == "cache" { program.define("CHANGED", 1) } else { program };
    // SAFETY: the source holds device code only.
    let _module = unsafe { device.load(&program) }?;
    let (stream, mut total) = (device.stream()?, device.alloc_pinned::<f64>(1)?);
    stream.sum(&stream.upload(&[1.0, 2.0])?, &mut total)?;
    ensure!(total.read()?[0] == 3.0, "the sum is wrong");
    println!("{} {}", driver.as_secs_f64() * 1e3, (start.elapsed() - driver).as_secs_f64() * 1e3);
    Ok(())
}

pub fn run() -> Result<()> {
    let has_images = format!("{:?}", anydevice::include_program!("sweep")).contains("sm_");
    println!();
    for (source, bar) in [("images", 20.0), ("cache", 50.0)] {
        if source == "images" && !has_images {
            println!(
                "= start-up from images: not run, since ANYDEVICE_TARGETS named no NVIDIA GPU"
            );
            continue;
        }
        let mut times = [Vec::new(), Vec::new()];
        // The first run fills the cache, and is left out.
        for _ in 0..8 {
            let output = Command::new(std::env::current_exe()?).env(CHILD, source).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            for (times, time) in
                times.iter_mut().zip(String::from_utf8(output.stdout)?.split_whitespace())
            {
                times.push(time.parse()?);
            }
        }
        let [driver, ours] = times.map(|times| median(times[1..].to_vec()));
        let word = if ours < bar { "met" } else { "MISSED" };
        println!(
            "= start-up from {source}: {ours:.1} ms after the driver's {driver:.0} ms; bar {bar} ms: {word}"
        );
    }
    Ok(())
}
