//! Two streams share one allocation in parallel, and a third use is ordered after both by itself.

use anydevice::prelude::*;
use anyhow::Context;
use std::io::{Write, stdout};

fn main() -> anyhow::Result<()> {
    let device = anydevice::open()?;
    let (first, second) = (device.stream()?, device.stream()?);
    let mut left = device.alloc::<f32>(8)?;
    let mut right = left.split_off(4)?;
    first.fill(&mut left, 1.0)?;
    second.fill(&mut right, 2.0)?;
    // No event is needed: this waits for the second stream's fill.
    first.axpy(10.0, &right, &mut left)?;
    writeln!(stdout(), "{:?}", first.download(&left)?).context("cannot print the result")?;
    Ok(())
}
