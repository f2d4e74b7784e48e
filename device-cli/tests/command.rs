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
        passed["passed"] == true && passed["checks"].as_array().unwrap().len() == 22,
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
    let report = finish(&mut command).success();
    // A build that names its targets has the images of the scans and sorts too.
    let skipped = report.matches("skipped scans, sorts and their kin").count();
    assert!(
        [0, 3].contains(&skipped) && report.contains(&format!("{} passed, 0 failed", 18 - skipped))
    );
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
            == 24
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

/// The names of the kernels and of the templates that `anydevice compile` reports of `names.hip`.
fn reported_names(target: &str) -> [Vec<String>; 2] {
    let root = folder_of(&[
        ("main.hip", b"#include <names.hip>"),
        ("include/names.hip", include_bytes!("../../tests/support/names.hip")),
    ]);
    let arguments =
        ["compile", "main.hip", "-Iinclude", "--kernel", "sim::flux<float,4>", "--target"];
    let image = &report(cli().current_dir(&root).args(arguments).arg(target))["images"][0];
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let list = |key: &str| image[key].as_array().unwrap().iter();
    [
        list("kernels").map(|kernel| text(&kernel["name"])).collect(),
        list("templates").map(text).collect(),
    ]
}

fn check_reported_names(target: &str) {
    let [kernels, templates] = reported_names(target);
    // The host spells parameters as the source does, and a GPU as its symbols do.
    let names: Vec<_> = kernels.iter().filter_map(|name| name.split('(').next()).collect();
    let expected = "c_linkage; hidden; inside; local; made_by_macro; plain; remainder; scale; scale; \
                    sim::copy; sim::copy; sim::flux<char, 1>; sim::flux<float, 4>; sim::plain";
    assert_eq!(names.join("; "), expected, "{target}");
    assert_eq!(templates, ["checked<...>", "sim::flux<...>", "sim::v2::advect<...>"], "{target}");
}

#[test]
fn compile_reports_every_kernel_by_its_name_on_the_host() {
    check_reported_names("host");
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn compile_reports_every_kernel_by_its_name_for_both_vendors() {
    ["sm_90", "gfx942"].into_iter().for_each(check_reported_names);
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn compile_turns_to_hipcc_for_what_the_run_time_compilers_lack() {
    let optional = b"#include <optional>\n\
        __global__ void k(int* x) { *x = std::optional<int>(x[1]).value_or(0); }";
    // Only the barrier sets this source apart from the one that builds.
    let barrier = b"\n#include <cooperative_groups.h>\n\
        __global__ void j() { cooperative_groups::this_grid().sync(); }";
    let barrier = [&optional[..], barrier].concat();
    let root = folder_of(&[("optional.hip", optional), ("barrier.hip", &barrier)]);
    for target in ["sm_90", "gfx942"] {
        let compile =
            |file| finish(cli().current_dir(&root).args(["compile", file, "--target", target]));
        let report = compile("optional.hip").success();
        assert!(report.contains("hipcc\n  k: "), "{report}");
        let refused = compile("barrier.hip");
        assert!(refused.stderr.contains("no grid-wide barrier"), "{refused:?}");
    }
}

#[test]
fn compile_lists_the_kernels_of_a_source_whose_macros_clash_with_a_header() {
    let source = b"#define min(a, b) a\n#include <algorithm>\n__global__ void answer() {}";
    let root = folder_of(&[("a.cu", source)]);
    let report =
        finish(cli().current_dir(&root).args(["compile", "a.cu", "--target", "host"])).success();
    assert!(report.ends_with("  answer\n"), "{report}");
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn compile_refuses_what_loading_would_refuse() {
    let source = b"#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)\n#error at load\n#endif";
    let root = folder_of(&[("a.hip", source)]);
    for target in ["sm_90", "gfx942"] {
        let mut command = cli();
        let refused =
            finish(command.current_dir(&root).args(["compile", "a.hip", "--target", target]));
        assert!(!refused.status.success() && refused.stderr.contains("at load"), "{refused:?}");
        finish(command.arg("--ahead-of-time")).success();
    }
}

#[test]
fn trace_adds_up_several_files_however_they_were_saved() -> Test {
    let span = |kind: &str, name: &str, micros: u32| {
        format!(r#"{{"ph":"X","cat":"{kind}","name":"{name}","ts":0,"dur":{micros}}}"#)
    };
    let clean =
        [span("kernel", "flux", 100), span("copy", "upload", 250), span("graph", "replay", 9)];
    let cut = format!(
        "\u{feff}[\r\n{},\r\n{},\r\n{{\"ph\":\"X\",\"na",
        span("kernel", "flux", 600),
        span("kernel", "flux", 50)
    );
    let folder = folder_of(&[
        ("a.json", format!("[{}]", clean.join(",")).as_bytes()),
        ("b.json", cut.as_bytes()),
        ("empty", b""),
        ("other.json", b"{\"name\": 1}"),
        ("binary", b"\x1f\x8b\x08\0"),
    ]);
    let trace = |files: &[&str]| finish(cli().current_dir(&folder).arg("trace").args(files));
    assert_eq!(
        trace(&["a.json", "b.json"]).success(),
        "    calls     total ms      mean us   share  work on streams
        3        0.750       250.00   75.0%  kernel flux
        1        0.250       250.00   25.0%  copy upload

    calls     total ms      mean us   share  replays, with the work in them
        1        0.009         9.00  100.0%  replay
incomplete: b.json: it ends in the middle\n"
    );
    for name in ["empty", "other.json", "binary", "absent", "."] {
        let Finished { status, stderr, .. } = trace(&["a.json", name]);
        assert!(
            status.code() == Some(1) && stderr.starts_with(&format!("anydevice: {name}: ")),
            "{stderr}"
        );
    }
    Ok(())
}
