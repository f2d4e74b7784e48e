//! What a build script meets. tests/new-user builds real crates.

mod support;

use device_build::Build;
use support::*;

/// Runs `embed` as Cargo would, and gives what it printed and the code that it wrote.
fn build(variables: &[(&str, &str)]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = this_test();
    command
        .env("OUT_DIR", folder.path())
        .env("ANYDEVICE_CACHE", "off")
        .envs(variables.iter().copied());
    let printed = finish(&mut command).success();
    (printed, std::fs::read_to_string(folder.path().join("mix.program.rs")).unwrap_or_default())
}

#[test]
#[allow(clippy::print_stdout, reason = "the parent reads it")]
fn targets_come_from_the_variables_and_mistakes_fail_the_build() {
    if is_child() {
        println!(
            "{:?}",
            Build::new().embed("mix", &program("mix.hip", include_str!("support/mix.hip")))
        );
        return;
    }
    let (printed, code) =
        build(&[("ANYDEVICE_TARGETS", " "), ("GPU_TARGETS", "HOST64;"), ("DEVICE_ARCH", "9")]);
    assert!(code.contains("\"host64\"") && code.contains("\"host32\""), "{printed}");
    for variable in ["ANYDEVICE_TARGETS", "DEVICE_ARCH", "ANYDEVICE_LAUNCHER", "CXX", "ROCM_PATH"] {
        assert!(printed.contains(&format!("cargo::rerun-if-env-changed={variable}\n")));
    }
    for (variable, value, words) in [
        ("DEVICE_ARCH", "8,6", "DEVICE_ARCH is \"8,6\""),
        ("ANYDEVICE_TARGETS", "gfx1fff", "cannot embed mix for gfx1fff"),
        ("ANYDEVICE_LAUNCHER", "absent-launcher -x", "cannot run absent-launcher"),
        ("CXX", "absent++", "need g++ or clang++"),
    ] {
        let (printed, code) = build(&[(variable, value)]);
        assert!(code.is_empty() && printed.contains(words), "{printed}");
    }
}
