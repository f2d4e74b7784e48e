//! Embeds the built-in programs, as a user's build script embeds its own.

#[allow(dead_code, reason = "the crate uses the rest")]
#[path = "src/families.rs"]
mod families;
#[allow(dead_code, reason = "the crate uses the rest")]
#[path = "src/tuning.rs"]
mod tuning;

use device_build::{Build, Program};
use families::{Family, Type};
use std::error::Error;
use std::sync::Mutex;
use std::{env, fs, thread};

macro_rules! file {
    ($name:literal) => {
        ($name, include_str!(concat!("kernels/", $name)))
    };
}

fn program(family: Family, element: Type) -> Program {
    let (is_float, is_byte, has_wide) =
        (element.is_float(), element.bytes() == 1, element.wide() != element);
    let only = |condition: bool, names| if condition { names } else { "" };
    let ((name, source), kernels) = match family {
        Family::Array => (file!("array.hip"), vec!["fill scale axpy progression"]),
        Family::Batch => (
            file!("batch.hip"),
            vec![
                "batch_fill batch_fill_any batch_accumulate batch_accumulate_any",
                only(is_byte, "batch_copy batch_copy_any batch_touch batch_touch_any"),
            ],
        ),
        Family::Debugging => {
            (file!("debugging.hip"), vec!["compare checksum", only(is_float, "find_non_finite")])
        }
        Family::Exact => (file!("exact.hip"), vec!["exact_add exact_finish"]),
        Family::Reduction => (
            file!("reduction.hip"),
            vec![
                "reduce_sum reduce_dot reduce_min reduce_max reduce_argmin reduce_argmax",
                only(is_float, "reduce_max_abs"),
                only(has_wide, "reduce_sum_wide reduce_dot_wide reduce_min_wide reduce_max_wide"),
            ],
        ),
    };
    let in_cpp =
        ["float", "double", "int8_t", "uint8_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];
    let mut program =
        Program::new(name, source).reproducible().define("ELEMENT", in_cpp[element as usize]);
    let traits = [("IS_FLOAT", is_float), ("IS_BYTE", is_byte), ("HAS_WIDE", has_wide)]
        .map(|(name, holds)| (name, holds.into()));
    for &(name, value) in tuning::MACROS.iter().chain(&traits) {
        program = program.define(name, value);
    }
    for (name, text) in [file!("piece.h"), file!("reduce.h")]
        .into_iter()
        .filter(|(name, _)| *name == "piece.h" || source.contains(name))
    {
        program = program.header(name, text);
    }
    kernels.into_iter().flat_map(str::split_whitespace).fold(program, Program::kernel)
}

fn main() -> Result<(), Box<dyn Error>> {
    let name = |(family, element)| format!("{family:?}{element:?}");
    let pending = Mutex::new(Family::all());
    let work = || {
        let mut own = std::iter::from_fn(|| pending.lock().ok()?.next());
        own.try_for_each(|pair| Build::new().embed(&name(pair), &program(pair.0, pair.1)))
    };
    let jobs: usize = env::var("NUM_JOBS")?.parse()?;
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a compilation panicked"))
    })?;
    let makers = Family::all().map(|pair| format!("|| include_program!({:?}),\n", name(pair)));
    Ok(fs::write(
        env::var("OUT_DIR")? + "/programs.rs",
        format!("&[\n{}]\n", String::from_iter(makers)),
    )?)
}
