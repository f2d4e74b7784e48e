use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let program = Program::from_file("src/heat.hip").kernel("heat::diffuse<double>");
    Build::new().embed("heat", &program)
}
