//! `anydevice selftest`. Each check compares the device with an answer from plain Rust.

mod algorithms;
mod device;
mod products;
mod rearranging;

use crate::Report;
use anydevice::Stream;
use anyhow::{Result, ensure};
use serde_json::json;
use std::fmt::Debug;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

type Check = (&'static str, fn(&Stream) -> Result<()>);

/// A check that takes longer has hung. Compiling every built-in program takes less.
const PATIENCE: Duration = Duration::from_secs(120);

fn same<T: PartialEq + Debug>(what: &str, found: &[T], wanted: &[T]) -> Result<()> {
    ensure!(
        found.len() == wanted.len(),
        "{what} gave {} values in place of {}",
        found.len(),
        wanted.len()
    );
    let Some(index) = found.iter().zip(wanted).position(|(found, wanted)| found != wanted) else {
        return Ok(());
    };
    anyhow::bail!(
        "{what} gave {:?} in place of {:?}, at index {index}",
        found[index],
        wanted[index]
    )
}

pub fn run() -> Result<Report> {
    let device = anydevice::open()?;
    let (mut lines, mut results, mut failures) = (vec![device.info().to_string()], Vec::new(), 0);
    let mut skipped = Vec::new();
    // A build that names no target compiles these at their first use.
    let compiled = [rearranging::CHECKS, products::CHECKS].concat();
    for &(name, check) in device::CHECKS.iter().chain(algorithms::CHECKS).chain(&compiled) {
        let ((sender, outcome), stream, start) = (mpsc::channel(), device.stream(), Instant::now());
        thread::spawn(move || {
            sender.send(stream.map_err(Into::into).and_then(|stream| check(&stream)))
        });
        let outcome = outcome.recv_timeout(PATIENCE);
        if let Ok(Err(error)) = &outcome
            && crate::lacks_compiler(error)
            && compiled.iter().any(|(own, _)| *own == name)
        {
            lines.push(format!("skipped {name}: {error:#}"));
            skipped.push(json!({ "name": name, "reason": format!("{error:#}") }));
            continue;
        }
        let error = match &outcome {
            Ok(result) => result.as_ref().err().map(|error| format!("{error:#}")),
            Err(_) => Some("it did not finish, so the other checks were not run".into()),
        };
        failures += usize::from(error.is_some());
        lines.push(
            error.as_ref().map_or_else(
                || format!("ok      {name}"),
                |error| format!("FAILED  {name}: {error}"),
            ),
        );
        results.push(json!({ "name": name, "passed": error.is_none(), "error": error, "seconds": start.elapsed().as_secs_f64() }));
        if outcome.is_err() {
            break;
        }
    }
    lines.push(format!("{} passed, {failures} failed", results.len() - failures));
    let json = json!({ "device": device.info().to_string(), "passed": failures == 0, "checks": results, "skipped": skipped });
    Ok(Report { lines, json, has_failed: failures > 0 })
}
