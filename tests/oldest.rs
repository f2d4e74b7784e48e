//! The oldest versions that anydevice supports, which `cargo xtask ci oldest` selects.

mod support;

use device_toolchain::{Program, Request};
use support::*;

#[test]
#[ignore = "needs the oldest toolchains and the stand-in: cargo xtask ci"]
fn the_runtime_and_the_compilers_are_the_oldest() {
    let info = report(cli().arg("info"));
    let [amd, nvidia] = [0, 1].map(|index| &info["platforms"][index]);
    assert_eq!(amd["version"], "6.1");
    let hiprtc = std::fs::canonicalize(amd["run_time_compiler"].as_str().unwrap()).unwrap();
    assert!(hiprtc.to_string_lossy().contains("libhiprtc.so.6.1."), "{hiprtc:?}");
    assert_eq!(nvidia["run_time_compiler"], "NVRTC 12.4");
}

#[test]
#[ignore = "needs the oldest toolchains and the stand-in: cargo xtask ci"]
fn two_sources_link_for_both_vendors() -> Test {
    for target in ["sm_80", "gfx90a"] {
        let image = Request::new(target.parse().unwrap()).image(&linked_program())?;
        let names: Vec<_> = image.kernels.iter().map(|kernel| &kernel.name).collect();
        assert_eq!(names, ["answer", "second"], "{target}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the oldest toolchains and the stand-in: cargo xtask ci"]
fn nvrtc_takes_a_source_that_needs_cpp20() -> Test {
    let program = Program::new("newer.hip", include_str!("conformance/language/headers/newer.hip"));
    Request::new("sm_80".parse().unwrap()).image(&program.kernel("answer"))?;
    Ok(())
}
