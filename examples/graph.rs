//! Records a step once, and replays it with a value that changes.

use anydevice::prelude::*;
use anyhow::Context;
use std::io::{Write, stdout};

fn main() -> anyhow::Result<()> {
    let device = anydevice::open()?;
    let stream = device.stream()?;
    let (mut input, mut total) = (device.alloc::<f64>(1000)?, device.alloc_pinned::<f64>(1)?);
    let step = device.record(|stream| stream.sum(&input, Combine(&mut total)))?;
    for value in 1..=3 {
        // A recording fixes its scalars, so what changes lives in a buffer.
        stream.fill(&mut input, value.into())?;
        stream.replay(&step)?;
        writeln!(stdout(), "running total: {}", total.read()?[0])
            .context("cannot print the result")?;
    }
    Ok(())
}
