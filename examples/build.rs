//! Embeds the examples' kernels, for the host and for the GPUs that `ANYDEVICE_TARGETS` names.

use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let sweep = Program::new("sweep.hip", include_str!("jacobi/sweep.hip")).kernel("sweep");
    Build::new().embed("sweep", &sweep.reproducible())
}
