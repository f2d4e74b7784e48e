//! The files that a run leaves.

use crate::model::{Model, RECEIVERS};
use anyhow::Result;
use std::io::Write;

/// Writes the time and each receiver's value after each step, with the digits that give them back.
pub fn write_receivers(file: &mut dyn Write, model: Model, traces: &[f64]) -> Result<()> {
    let names =
        RECEIVERS.map(|place| format!(",x={:.0}m", model.point(place)[0] as f64 * model.spacing()));
    writeln!(file, "time{}", names.concat())?;
    for (step, values) in (1..).zip(traces.chunks(RECEIVERS.len())) {
        write!(file, "{:.16e}", f64::from(step) * model.time_step())?;
        values.iter().try_for_each(|value| write!(file, ",{value:.16e}"))?;
        writeln!(file)?;
    }
    Ok(())
}

/// Draws the field in red and blue, over layers that are darker the faster they are.
pub fn write_picture(file: &mut dyn Write, model: Model, side: usize, field: &[f64]) -> Result<()> {
    let largest = field.iter().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let pixels = field.iter().enumerate().flat_map(|(index, value)| {
        let ground = 275.0 - 240.0 * model.courant(index / side * model.grid / side);
        let (ink, weight) = (
            if *value > 0.0 { [178.0, 24.0, 43.0] } else { [33.0, 102.0, 172.0] },
            (value.abs() / largest).sqrt(),
        );
        ink.map(|ink| (ground + weight * (ink - ground)) as u8)
    });
    let mut encoder = png::Encoder::new(file, side as u32, side as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels.collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}
