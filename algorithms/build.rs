//! Embeds the built-in programs, as a user's build script embeds its own.

#[allow(dead_code, reason = "the crate uses the rest")]
#[path = "src/catalogue.rs"]
mod catalogue;
#[allow(dead_code, reason = "the crate uses the rest")]
#[path = "src/types.rs"]
mod types;

use catalogue::Family;
use device_build::{Build, Platform, Program};
use std::error::Error;
use std::sync::Mutex;
use std::{env, fs, io, thread};
use types::Type;

/// The headers that families share, each before those that it includes.
const HEADERS: [&str; 10] = [
    "tensor/axes.h",
    "reduction/reduce.h",
    "select/compact.h",
    "sort/digits.h",
    "chain.h",
    "tickets.h",
    "tiles.h",
    "indices.h",
    "keys.h",
    "piece.h",
];

#[allow(clippy::print_stdout, reason = "this is how a build script speaks to Cargo")]
fn read(name: &str) -> io::Result<String> {
    println!("cargo::rerun-if-changed=src/{name}");
    fs::read_to_string(format!("src/{name}"))
}

fn program(family: &Family, element: Type) -> io::Result<Program> {
    let source = read(&format!("{}/kernels.hip", family.name))?;
    let (reduces, mut included) = (source.contains("reduce.h"), source.clone());
    let mut program = Program::new(format!("{}.hip", family.name), source).reproducible();
    for path in HEADERS {
        let name = path.rsplit('/').next().unwrap_or(path);
        if included.contains(&format!("\"{name}\"")) {
            let text = read(path)?;
            included += &text;
            program = program.header(name, text);
        }
    }
    // On the host these mostly switch between threads. More optimisation only delays their first use.
    if !family.is_basic() {
        program = program.flag(Platform::Host, "-O1");
    }
    let shared = if reduces { catalogue::reduction::FAMILY.tuning } else { &[] };
    for &(name, value) in family.tuning.iter().chain(shared) {
        program = program.define(name, value);
    }
    let names =
        family.kernels(element).map(|kernel| kernel.pattern.replace("{}", element.in_cpp()));
    Ok(names.fold(program, Program::kernel))
}

fn main() -> Result<(), Box<dyn Error>> {
    let name = |(family, element): (&Family, Type)| format!("{}-{element:?}", family.name);
    let programs = catalogue::programs().map(|pair| Ok((pair, program(pair.0, pair.1)?)));
    let pending = Mutex::new(programs.collect::<io::Result<Vec<_>>>()?);
    let work = || {
        let mut own = std::iter::from_fn(|| pending.lock().ok()?.pop());
        own.try_for_each(|(pair, program)| match pair.0.is_basic() {
            true => Build::new().embed(&name(pair), &program),
            // A build that names no target stays quick, and compiles these at their first use.
            false => Build::new().__only_for_named_targets().embed(&name(pair), &program),
        })
    };
    let jobs: usize = env::var("NUM_JOBS")?.parse()?;
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a compilation panicked"))
    })?;
    let makers =
        catalogue::programs().map(|pair| format!("|| include_program!({:?}),\n", name(pair)));
    Ok(fs::write(
        env::var("OUT_DIR")? + "/programs.rs",
        format!("&[\n{}]\n", String::from_iter(makers)),
    )?)
}
