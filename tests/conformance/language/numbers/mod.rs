//! Math functions, intrinsics, atomics and vectors.

mod atomics;
mod integers;
mod math;
mod rounding;

use crate::common::*;
use anydevice::Module;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static ARITHMETIC: LazyLock<Module> =
    LazyLock::new(|| try_load(&program("arithmetic.hip", include_str!("arithmetic.hip"))).unwrap());

/// The room that `arithmetic.hip` gives the results of one case.
const STRIDE: usize = 256;

/// The bits that each function of a kernel of `arithmetic.hip` gives for each case, by its name.
fn evaluate(kernel: &str, cases: &[[f64; 4]]) -> Result<BTreeMap<String, Vec<u64>>> {
    let ([stream], kernel) =
        (streams(), ARITHMETIC.kernel::<(In<f64>, Out<u64>, Out<u8>)>(kernel)?);
    let arguments = stream.upload(cases.as_flattened())?;
    let (mut values, mut names) = (stream.alloc(STRIDE * cases.len())?, stream.upload(&[0; 8192])?);
    let launch = Launch::new([cases.len()], [1]);
    // SAFETY: each block reads its own case and writes its own results, and all the names fit.
    unsafe { stream.launch(&kernel, launch, (&arguments, &mut values, &mut names)) }?;
    let (values, names) = (stream.download(&values)?, text(&stream.download(&names)?));
    let column = |index| values.iter().skip(index).step_by(STRIDE).copied().collect();
    Ok(names.lines().enumerate().map(|(index, name)| (name.into(), column(index))).collect())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').into()
}

/// The wrong answers of a test, by feature.
#[derive(Default)]
struct Mismatches(BTreeMap<String, Vec<String>>);

impl Mismatches {
    fn add(&mut self, feature: &str, what: String) {
        self.0.entry(feature.into()).or_default().push(what);
    }

    /// Fails with every feature that has a wrong answer, and its first few.
    #[track_caller]
    fn assert_none(self) {
        let describe = |(feature, all): (&String, &Vec<String>)| {
            format!("{feature}, {} wrong: {}", all.len(), all[..all.len().min(4)].join("; "))
        };
        assert!(self.0.is_empty(), "\n{}", Vec::from_iter(self.0.iter().map(describe)).join("\n"));
    }
}

/// Runs the kernel `checks` of `source`, which must make `wanted` checks and fail none.
fn run_checks(name: &'static str, source: &'static str, wanted: usize) -> Test {
    let kernel = try_load(&program(name, source))?.kernel::<(Out<u32>, Out<u8>, i32)>("checks")?;
    let [stream] = streams();
    let (mut count, mut log) =
        (stream.upload(&[0, 1, 2, 3])?, stream.upload(&vec![0; source.len()])?);
    let launch = Launch::new([2, 3, 4], [5, 6, 7]).shared_bytes(12);
    // SAFETY: one thread writes, and its log holds only text of the source.
    unsafe { stream.launch(&kernel, launch, (&mut count, &mut log, 1)) }?;
    let failures = text(&stream.download(&log)?);
    assert!(failures.is_empty(), "these do not hold:\n{failures}");
    assert_eq!(stream.download(&count)?[0] as usize, wanted);
    Ok(())
}

#[test]
#[serial]
fn spellings_constants_and_vector_operators_mean_what_hip_says() -> Test {
    let source = include_str!("spellings.hip");
    run_checks("spellings.hip", source, source.matches("    CHECK(").count())
}

#[test]
#[serial]
fn a_programs_own_definitions_compile_and_win() -> Test {
    let source = include_str!("own.hip");
    // The last check has two forms, of which a platform compiles one.
    run_checks("own.hip", source, source.matches("    CHECK(").count() - 1)
}

#[test]
#[serial]
fn types_differ_only_as_the_manual_says_and_the_named_cast_saturates() -> Test {
    let module = try_load(&program("differences.hip", include_str!("differences.hip")))?;
    let ([stream], kernel) = (streams(), module.kernel::<(In<f32>, Out<i32>, i32)>("saturate")?);
    let values = [3e9, -3e9, f32::INFINITY, -2.9];
    let (x, mut y) = (stream.upload(&values)?, stream.alloc(values.len())?);
    // SAFETY: each thread reads and writes its own element.
    unsafe { stream.launch(&kernel, Launch::new([1], [values.len()]), (&x, &mut y, 2)) }?;
    assert_eq!(stream.download(&y)?, values.map(|value| value as i32));
    Ok(())
}
