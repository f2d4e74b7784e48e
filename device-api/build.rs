//! Embeds the kernels that the device API itself needs.

use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let program = Program::new("auxiliary.hip", include_str!("src/auxiliary.hip"));
    Build::new().embed("auxiliary", &program.kernel("wait_word").kernel("answer"))
}
