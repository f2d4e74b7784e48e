//! The files that a run leaves. Numbers have the digits that give them back.

use anyhow::Result;
use std::io::Write;

/// The pixels along a side of the picture.
const PIXELS: usize = 512;

/// Writes the kinetic and the potential energy of each step, from the start on.
pub fn write_energies(file: &mut dyn Write, energies: &[f64]) -> Result<()> {
    writeln!(file, "step,kinetic,potential")?;
    for (step, pair) in energies.chunks(2).enumerate() {
        writeln!(file, "{step},{:.16e},{:.16e}", pair[0], pair[1])?;
    }
    Ok(())
}

/// Writes each particle's position and the force on it.
pub fn write_particles(
    file: &mut dyn Write,
    positions: &[[f64; 3]],
    forces: &[[f64; 3]],
) -> Result<()> {
    writeln!(file, "x,y,z,force_x,force_y,force_z")?;
    for ([x, y, z], [u, v, w]) in positions.iter().zip(forces) {
        writeln!(file, "{x:.16e},{y:.16e},{z:.16e},{u:.16e},{v:.16e},{w:.16e}")?;
    }
    Ok(())
}

/// Draws the cube from above. Slow particles are blue, fast ones red, and far ones darker.
pub fn write_picture(
    file: &mut dyn Write,
    side: f64,
    positions: &[[f64; 3]],
    velocities: &[[f64; 3]],
) -> Result<()> {
    let (mut pixels, mut heights) =
        (vec![[16; 3]; PIXELS * PIXELS], vec![f64::MIN; PIXELS * PIXELS]);
    let scale = PIXELS as f64 / side;
    let radius = (0.4 * scale).max(1.0);
    let span =
        |x: f64| (x * scale - radius) as usize..PIXELS.min((x * scale + radius) as usize + 1);
    for (&[x, y, z], velocity) in positions.iter().zip(velocities) {
        let heat = (velocity.iter().map(|v| v * v).sum::<f64>() / 8.0).min(1.0);
        for (column, row) in span(x).flat_map(|column| span(y).map(move |row| (column, row))) {
            let off_centre = (column as f64 - x * scale).hypot(row as f64 - y * scale) / radius;
            let (bulge, at) = ((1.0 - off_centre * off_centre).sqrt(), row * PIXELS + column);
            if off_centre < 1.0 && z + 0.4 * bulge > heights[at] {
                let light = (0.35 + 0.65 * bulge) * (0.3 + 0.7 * z / side);
                heights[at] = z + 0.4 * bulge;
                pixels[at] = [70.0 + 185.0 * heat, 150.0 - 60.0 * heat, 255.0 - 200.0 * heat]
                    .map(|ink| (light * ink) as u8);
            }
        }
    }
    let mut encoder = png::Encoder::new(file, PIXELS as u32, PIXELS as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
