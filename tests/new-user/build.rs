use device_build::{Build, Error, Product, Program};

fn main() -> Result<(), Error> {
    let program = Program::from_file("src/heat.hip").kernel("heat::diffuse<double>");
    Build::new().embed("products", &Program::products(&[], &[Product::new(1, 1, 100)]))?;
    Build::new().embed("heat", &program)
}
