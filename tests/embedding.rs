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

#[test]
fn cargo_watches_each_file_of_a_tree_and_the_code_holds_their_text() -> Test {
    if is_child() {
        Build::new().embed("mix", &tree_program(std::env::var("TREE")?.as_ref()))?;
        return Ok(());
    }
    let root = tree();
    let (printed, code) = build(&[("TREE", root.path().to_str().unwrap())]);
    for name in ["src/main.hip", "src/flux/config.h", "src/models/elastic.h", "second/layer.h"] {
        let line = format!("cargo::rerun-if-changed={}\n", root.path().join(name).display());
        assert!(printed.contains(&line), "{name} is not in {printed}");
    }
    assert!(code.contains("INNER = 9000000") && !code.contains("from_file"), "{code}");
    Ok(())
}

#[test]
fn an_embedded_image_has_line_tables_only_if_it_asks_for_them_or_its_warps_need_them() -> Test {
    use object::Object;
    let target = "host".parse().unwrap();
    let request = device_toolchain::Request {
        is_ahead_of_time: true,
        ..device_toolchain::Request::new(target)
    };
    let plain = program("k.hip", "__global__ void k(int* x) { *x = 1; }");
    let shuffles = program("k.hip", "__global__ void k(int* x) { *x = __shfl(1, 0); }");
    for (program, has_lines) in [(plain.clone(), false), (plain.debug(), true), (shuffles, true)] {
        let image = request.image(&program)?;
        assert_eq!(
            object::File::parse(&*image.bytes)?.section_by_name(".debug_line").is_some(),
            has_lines
        );
    }
    Ok(())
}

#[test]
fn a_gathered_program_compiles_without_its_files() -> Test {
    let root = tree();
    let program = device_toolchain::gather(&tree_program(root.path()))?.program;
    root.close()?;
    assert_eq!(answer(&program.clone().define("WIDE", 1), 1)?, 9_864_321.0);
    // That file was never read, and the one that was must not take its place.
    let other = answer(&program.define("MODEL", "acoustic"), 1);
    assert_fails(other, anydevice::ErrorKind::Compile, &["models/acoustic.h"]);
    Ok(())
}
