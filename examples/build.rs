//! Embeds the examples' kernels, for the host and for the GPUs that `ANYDEVICE_TARGETS` names.

use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let sweep = Program::new("sweep.hip", include_str!("jacobi/sweep.hip")).kernel("sweep");
    Build::new().embed("sweep", &sweep.reproducible())?;
    let cg = Program::new("cg.hip", include_str!("cg/cg.hip")).kernel("multiply");
    let functions = ["begin", "curvature", "advance", "turn"];
    Build::new().embed("cg", &functions.into_iter().fold(cg, Program::function))?;
    let particles = Program::new("particles.hip", include_str!("particles/particles.hip"));
    let kernels = ["place<double>", "drift<double>", "kick<double>"];
    Build::new()
        .embed("particles", &kernels.into_iter().fold(particles.reproducible(), Program::kernel))?;
    let wave = Program::new("wave.hip", include_str!("wave/wave.hip")).reproducible();
    Build::new().embed(
        "wave",
        &["edges", "interior", "listen", "energy"].into_iter().fold(wave, Program::kernel),
    )
}
