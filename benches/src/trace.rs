//! How exact the times of `ANYDEVICE_TRACE` are, and what the trace costs.

use crate::timing::{median, time_replay};
use anydevice::prelude::*;
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

/// Set for the process that does the work.
pub const CHILD: &str = "ANYDEVICE_BENCHMARK_TRACE";

const SOURCE: &str = "template <int Case> __global__ void spin(float* x, unsigned rounds) {
    float value = *x;
    for (unsigned i = 0; i < rounds; i++)
        value = value * 0.999f + 1;
    *x = value;
}";
/// The rounds of each case.
const ROUNDS: [u32; 4] = [0, 5_000, 25_000, 250_000];
const CALLS: usize = 50;

/// Prints, for each case, the microseconds of a call in a graph and the host's time for a launch.
pub fn child() -> Result<()> {
    let stream = anydevice::open()?.stream()?;
    let names = (0..ROUNDS.len()).map(|case| format!("spin<{case}>"));
    let program = names.clone().fold(Program::new("spin.hip", SOURCE), Program::kernel);
    // SAFETY: the source holds device code only.
    let (module, mut x) = (unsafe { stream.device().load(&program) }?, stream.upload(&[1.0])?);
    for (name, rounds) in names.zip(ROUNDS) {
        let spin = module.kernel::<(Out<f32>, u32)>(&name)?;
        let mut calls = |stream: &Stream| {
            // SAFETY: one thread updates one element.
            (0..CALLS).try_for_each(|_| unsafe {
                stream.launch(&spin, Launch::new([1], [1]), (&mut x, rounds))
            })
        };
        let replay = time_replay(&stream, &stream.device().record(&mut calls)?)?;
        let enqueue = |_| {
            let start = Instant::now();
            let micros = calls(&stream).map(|()| start.elapsed().as_secs_f64() * 1e6);
            stream.synchronize().and(micros)
        };
        let enqueue = median((0..7).map(enqueue).collect::<Result<_, _>>()?);
        println!("{} {}", replay / CALLS as f64, enqueue / CALLS as f64);
    }
    Ok(())
}

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("trace.json");
    let [plain, traced] = ["".as_ref(), file.as_os_str()].map(|path| {
        let output = Command::new(env::current_exe()?)
            .env(CHILD, "1")
            .env("ANYDEVICE_TRACE", path)
            .output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(str::from_utf8(&output.stdout)?
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<Vec<f64>, _>>()?)
    });
    let (plain, traced) = (plain?, traced?);
    let path = fs::read_dir(&folder)?.next().context("there is no trace")??.path();
    let events: Vec<serde_json::Value> = serde_json::from_slice(&fs::read(path)?)?;
    println!(
        "\nmicroseconds of one kernel, by events and in the trace; and what the trace adds to a call"
    );
    for case in 0..ROUNDS.len() {
        let own = events.iter().filter(|event| event["name"] == format!("spin<{case}>"));
        let spans: Vec<_> = own.filter_map(|event| event["dur"].as_f64()).collect();
        // The replays come first.
        let (replayed, direct) = spans.split_at(8 * CALLS);
        let [device, host] = [2 * case, 2 * case + 1].map(|figure| traced[figure] - plain[figure]);
        println!(
            "  events {:8.2}, traced in a graph {:8.2}, on a stream {:8.2}; adds {device:.2} on the device and {host:.2} on the host",
            plain[2 * case],
            median(replayed.into()),
            median(direct.into())
        );
    }
    Ok(())
}
