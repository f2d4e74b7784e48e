//! Embeds the kernels that the device API itself needs.

use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let program = Program::new("auxiliary.hip", include_str!("src/auxiliary.hip"));
    let kernels = ["wait_word", "answer", "stamp"];
    Build::new().embed("auxiliary", &kernels.into_iter().fold(program, Program::kernel))
}
