//! The `anydevice` command, on whichever device the environment selects.

#[path = "../../tests/support/mod.rs"]
mod support;

use serial_test::serial;
use std::fs;
use support::*;

#[test]
#[serial]
fn the_selftest_passes_and_fails_without_a_device() {
    let passed = report(cli().arg("selftest"));
    assert!(
        passed["passed"] == true && passed["checks"].as_array().unwrap().len() == 15,
        "{passed:#}"
    );
    let failed = finish(cli().args(["selftest", "--json"]).env("ANYDEVICE_DEVICE", "99"));
    assert!(
        failed.status.code() == Some(1)
            && failed.stdout.contains("\"error\"")
            && failed.stderr.contains("device 99")
    );
}

#[test]
#[serial]
fn a_selftest_with_a_failing_check_fails() {
    // Only warps of 32 are embedded, and there is no compiler for others.
    let mut command = cli();
    command.arg("selftest").envs([
        ("ANYDEVICE_PLATFORM", "host"),
        ("ANYDEVICE_HOST_WARP", "64"),
        ("CXX", "absent++"),
    ]);
    let Finished { status, stdout, .. } = finish(&mut command);
    assert!(
        !status.success()
            && stdout.contains("FAILED  a kernel runs")
            && stdout.contains("absent++"),
        "{stdout}"
    );
}

#[test]
#[serial]
fn embedded_images_need_no_compiler_and_write_no_file() -> Test {
    let folder = tempfile::tempdir()?;
    let mut command = cli();
    command
        .arg("selftest")
        .env_clear()
        .env("ANYDEVICE_PLATFORM", "host")
        .env("TMPDIR", folder.path());
    assert!(finish(&mut command).success().contains("15 passed, 0 failed"));
    assert_eq!(fs::read_dir(&folder)?.count(), 0);
    Ok(())
}

#[test]
#[serial]
fn bench_reports_each_algorithm_against_a_copy() {
    let results = &report(cli().arg("bench"))["results"];
    assert!(results[0]["name"] == "copy" && results[0]["share_of_copy"] == 1.0);
    assert!(
        results
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["gigabytes_per_second"].as_f64().unwrap().is_finite())
            .count()
            == 11
    );
}

#[test]
#[serial]
fn the_cache_is_shown_and_cleared() -> Test {
    let root = tempfile::tempdir()?;
    let folder = root.path().join("cache");
    let run = |action| report(cli().args(["cache", action]).env("ANYDEVICE_CACHE", &folder));
    assert_eq!(run("show")["entries"], 0);
    finish(
        example("jacobi")
            .args(["--grid", "2"])
            .envs([("ANYDEVICE_PLATFORM", "host"), ("ANYDEVICE_HOST_WARP", "64")])
            .env("ANYDEVICE_CACHE", &folder),
    )
    .success();
    fs::write(folder.join("notes.txt"), "mine")?;
    assert_eq!([&run("show")["entries"], &run("clear")["entries"]], [2, 0]);
    assert!(folder.join("notes.txt").exists());
    assert!(report(cli().arg("cache").env("ANYDEVICE_CACHE", " Off "))["folder"].is_null());
    Ok(())
}

/// `anydevice compile` of two sources and their header, in a folder of their own.
fn compile(target: &str, define: &str) -> anyhow::Result<Finished> {
    let folder = tempfile::Builder::new().prefix("my kernels ").tempdir()?;
    let files = [
        ("a.hip", include_str!("../../tests/support/linked_main.hip")),
        ("b.hip", include_str!("../../tests/support/linked_part.hip")),
    ];
    for (name, text) in
        files.into_iter().chain([("linked.h", include_str!("../../tests/support/linked.h"))])
    {
        fs::write(folder.path().join(name), text)?;
    }
    Ok(finish(
        cli()
            .arg("compile")
            .args(files.map(|(name, _)| folder.path().join(name)))
            .args(["--target", target, "-D", define]),
    ))
}

#[test]
fn compile_finds_headers_and_shows_errors_with_their_line() -> Test {
    assert!(compile("host", "FROM_FLAG")?.success().starts_with("host32: "));
    assert!(compile("host", "OTHER")?.stderr.contains("a.hip:8"));
    assert!(compile("8,6", "FROM_FLAG")?.stderr.contains("--target: \"8\""));
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn compile_reports_each_kernels_needs_for_both_vendors() -> Test {
    let text = compile("9.0, GFX942", "FROM_FLAG=2")?.success();
    let answers: Vec<_> = text
        .lines()
        .filter(|line| line.starts_with("  answer: ") && !line.contains(": 0 registers"))
        .collect();
    assert!(answers.len() == 2 && answers[1].contains("(0 spilled)"), "{text}");
    assert!(answers.iter().all(|line| line.contains(" 64 bytes of shared memory")), "{text}");
    Ok(())
}
