//! Packs the border of a grid, whose pieces differ in length, in one launch.

use anydevice::prelude::*;
use anyhow::Context;
use std::io::{Write, stdout};

fn main() -> anyhow::Result<()> {
    const SIDE: usize = 4;
    let stream = anydevice::open()?.stream()?;
    let grid = stream.upload(&(0..16).collect::<Vec<i32>>())?;
    let top_row = [(0, 0..SIDE)];
    let left_column = (1..SIDE).map(|row| (0, row * SIDE..row * SIDE + 1));
    let border = stream.table([&grid], top_row.into_iter().chain(left_column))?;
    let mut message = stream.device().alloc_pinned(border.elements())?;
    stream.pack(&border, &mut message)?;
    writeln!(stdout(), "{:?}", &*message.read()?).context("cannot print the result")?;
    Ok(())
}
