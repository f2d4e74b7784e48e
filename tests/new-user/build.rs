use device_build::{Build, Error, Program};

fn main() -> Result<(), Error> {
    let program = Program::new("heat.hip", include_str!("src/heat.hip")).kernel("diffuse");
    Build::new().embed("heat", &program)
}
