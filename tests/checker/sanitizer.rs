//! NVIDIA's compute-sanitizer on the same planted bugs.

use super::*;
use std::env;
use std::process::Command;

const KERNELS: &str = "ANYDEVICE_TEST_KERNELS";

/// The bugs that each tool can see. memcheck knows allocations but not views, and racecheck knows
/// only shared memory, where it ignores atomics. It misses `overwrite_too_early` in some runs.
const SEEN: &[(&str, &[&str])] = &[
    ("memcheck", &["write_beyond", "read_before", "copy_beyond", "misaligned"]),
    ("racecheck", &["read_too_early", "read_by_luck", "lockstep", "other_half"]),
];

#[test]
#[ignore = "needs an NVIDIA GPU and compute-sanitizer"]
fn nvidia_s_sanitizer_agrees_on_the_bugs_that_it_can_see() -> Test {
    if let Ok(names) = env::var(KERNELS) {
        let ([stream], module) = (streams(), try_load(&planted_program().debug())?);
        // SAFETY: this process exists only to run these kernels under the sanitizer.
        return Ok(names
            .split(' ')
            .try_for_each(|name| unsafe { run(&stream, &module, name, Mode::Direct, 0) })?);
    }
    let test = &this_test();
    let sanitize = |tool: &str, kernels: String| {
        let mut command = Command::new("compute-sanitizer");
        command
            .args(["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"])
            .arg(test.get_program())
            .args(test.get_args());
        finish(command.env(KERNELS, kernels).env("ANYDEVICE_PLATFORM", "nvidia"))
    };
    for &(tool, bugs) in SEEN {
        let twins: Vec<_> = PLANTED.iter().map(|(name, _)| format!("{name}<false>")).collect();
        sanitize(tool, twins.join(" ")).success();
        let reports = std::thread::scope(|scope| {
            let start = |name| scope.spawn(move || sanitize(tool, format!("{name}<true>")).stdout);
            Vec::from_iter(bugs.iter().map(start))
                .into_iter()
                .map(|run| run.join().unwrap())
                .collect::<Vec<_>>()
        });
        for (name, report) in bugs.iter().zip(reports) {
            let (_, line) = SOURCE
                .lines()
                .zip(1..)
                .find(|(line, _)| line.ends_with(&format!("@{name}")))
                .unwrap();
            assert!(report.contains(&format!("planted.hip:{line}")), "{name}: {report}");
        }
    }
    Ok(())
}
