//! Embeds the self-test's own kernel.

use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let program = Program::new("selftest.hip", include_str!("src/selftest/selftest.hip"));
    Build::new().embed("selftest", &program.kernel("exercise").reproducible())
}
