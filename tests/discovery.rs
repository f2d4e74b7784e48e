//! Finding a platform and choosing a device, as `anydevice info` reports it.

mod support;

use object::{Object, ObjectSymbol};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use support::*;

/// Every function that a file of bindings declares.
fn functions(bindings: &str) -> Vec<&str> {
    bindings
        .split("function_table!")
        .nth(1)
        .unwrap()
        .split("pub fn ")
        .skip(1)
        .map(|rest| rest.split('(').next().unwrap())
        .collect()
}

const HIP: &str = include_str!("../device-hip/src/bindings/hip.rs");
const CUDA: &str = include_str!("../device-nvidia/src/bindings/cuda.rs");

/// Where `gcnArchName` and `memoryPoolsSupported` are in `hipDeviceProp_tR0600`.
const ARCHITECTURE_OFFSET: usize = 1160;
const POOLS_OFFSET: usize = 744;

/// A folder of mock libraries, in which the process sees no other GPU library.
struct Node(tempfile::TempDir);

impl Node {
    fn new() -> Self {
        let node = Self(tempfile::Builder::new().prefix("a node ").tempdir().unwrap());
        fs::create_dir(node.lib()).unwrap();
        node.hip(0, 60342134, &[]).cuda(100, 0, &[])
    }

    fn lib(&self) -> PathBuf {
        self.0.path().join("lib")
    }

    /// Builds a library of `written` and of each other function, which succeeds, but none of `absent`.
    fn library(self, name: &str, bindings: &str, written: &str, absent: &[&str]) -> Self {
        let others = functions(bindings)
            .into_iter()
            .filter(|name| !absent.contains(name) && !written.contains(&format!(" {name}(")));
        let source = others.fold(
            format!("#include <stdlib.h>\n#include <string.h>\nextern \"C\" {{ {written}"),
            |text, name| text + &format!("int {name}() {{ return 0; }}\n"),
        );
        let path = self.0.path().join("mock.cpp");
        fs::write(&path, source + "}").unwrap();
        finish(
            Command::new("c++")
                .args(["-shared", "-fPIC", "-o"])
                .arg(self.lib().join(name))
                .arg(path),
        )
        .success();
        self
    }

    fn hip(self, devices: u32, version: u32, absent: &[&str]) -> Self {
        let written = format!(
            "int hipRuntimeGetVersion(int* version) {{ *version = {version}; return 0; }}
             int hipGetDeviceCount(int* count) {{ *count = {devices}; return *count ? 0 : 100; }}
             const char* hipGetErrorString() {{ return \"mock\"; }}"
        );
        self.library("libamdhip64.so.6", HIP, &written, absent)
    }

    /// A HIP with one device that has pools, whose streams are never ready and have `priorities`
    /// levels. It counts its calls of `hipGetLastError` and of the pool, and prints both at the end.
    fn busy_hip(self, version: u32, priorities: u32) -> Self {
        let written = format!(
            "int printf(const char*, ...); static int cleared, pooled; static char memory[256];
             int hipRuntimeGetVersion(int* version) {{ *version = {version}; return 0; }}
             int hipGetDeviceCount(int* count) {{ *count = 1; return 0; }}
             const char* hipGetErrorString() {{ return \"mock\"; }}
             int hipGetDevicePropertiesR0600(char* properties) {{
                 strcpy(properties + {ARCHITECTURE_OFFSET}, \"gfx942\");
                 *(int*)(properties + {POOLS_OFFSET}) = 1; return 0; }}
             int hipDeviceGetStreamPriorityRange(int* least, int* greatest) {{
                 *least = {priorities} - 1; *greatest = 0; return 0; }}
             int hipStreamQuery() {{ return 600; }}
             int hipGetLastError() {{ cleared++; return 0; }}
             int hipMalloc(void** block) {{ *block = memory; return 0; }}
             int hipMallocFromPoolAsync(void** block) {{ pooled++; return hipMalloc(block); }}
             __attribute__((destructor)) void end() {{
                 if (getenv(\"COUNT\")) printf(\"cleared %d, pooled %d\", cleared, pooled); }}"
        );
        self.library("libamdhip64.so.6", HIP, &written, &[])
    }

    fn cuda(self, status: u32, devices: u32, absent: &[&str]) -> Self {
        let written = format!(
            "int cuInit() {{ return {status}; }}
             int cuDriverGetVersion(int* version) {{ *version = 12060; return 0; }}
             int cuDeviceGetCount(int* count) {{ *count = {devices}; return 0; }}
             int cuDeviceGetAttribute(int* value) {{ *value = 8; return 0; }}"
        );
        self.library("libcuda.so.1", CUDA, &written, absent)
    }

    /// `anydevice info` on this node.
    fn command(&self) -> Command {
        let mut command = cli();
        command.env_clear().env("LD_LIBRARY_PATH", self.lib()).env("ROCM_PATH", self.0.path());
        command.arg("info");
        command
    }

    fn info(&self, variables: &[(&str, &str)]) -> Value {
        report(self.command().envs(variables.iter().copied()))
    }

    /// The chosen platform and index, or the error.
    fn choice(&self, variables: &[(&str, &str)]) -> String {
        let info = self.info(variables);
        let chosen = || {
            format!("{} {}", info["choice"]["platform"].as_str().unwrap(), info["choice"]["index"])
        };
        info["choice_error"].as_str().map_or_else(chosen, String::from)
    }
}

#[track_caller]
fn assert_mentions(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in: {text}");
}

#[test]
fn the_platform_with_a_device_is_chosen() {
    let node = Node::new();
    assert_mentions(
        &node.info(&[])["choice"],
        &["host", "no GPU is usable", "libamdhip64.so.6", "libcuda.so.1"],
    );
    let node = node.cuda(0, 1, &[]);
    assert_eq!(node.choice(&[]), "nvidia 0");
    // 34 is what the toolkit's stub answers.
    assert_eq!(node.cuda(34, 0, &[]).hip(1, 70125424, &[]).choice(&[]), "amd 0");
}

#[test]
fn a_broken_driver_is_an_error_and_never_the_cpu() -> Test {
    let node = Node::new().cuda(803, 0, &[]);
    assert_mentions(node.choice(&[]), &["803", "ANYDEVICE_PLATFORM=host"]);
    assert_eq!(node.choice(&[("ANYDEVICE_PLATFORM", " Host ")]), "host 0");
    fs::write(node.lib().join("libcuda.so.1"), "not a library")?;
    assert_mentions(node.choice(&[]), &["libcuda.so.1 does not load"]);
    Ok(())
}

#[test]
fn an_absent_library_lists_every_path_that_was_tried() {
    let root = tempfile::tempdir().unwrap();
    let sdk = device_toolchain::discovery::ROCM;
    if is_child() {
        let text = sdk.library(&["libabsent.so.7", "libabsent.so"]).unwrap_err().to_string();
        let named = env::var("ROCM_PATH").unwrap() + "/lib/libabsent.so.7";
        return assert_mentions(
            text,
            &["not found", &named, ", libabsent.so,", "/opt/rocm/lib64/libabsent.so"],
        );
    }
    finish(this_test().env("ROCM_PATH", root.path())).success();
}

#[test]
fn an_absent_platform_takes_one_line_and_its_paths_come_on_request() -> Test {
    let node = Node::new();
    fs::remove_file(node.lib().join("libamdhip64.so.6"))?;
    let info = node.info(&[]);
    if !info["platforms"][0]["problems"][0].to_string().contains("no driver is installed") {
        // This machine has ROCm in a usual place, which no variable hides.
        assert_mentions(&info["platforms"][0], &["libamdhip64"]);
        return Ok(());
    }
    let text = |node: &Node, flags: &[&str]| finish(node.command().args(flags)).success();
    let tried = node.lib().join("libamdhip64.so.7").display().to_string();
    let short = text(&node, &[]);
    let lines: Vec<_> = short.lines().collect();
    assert!(lines[1].starts_with("amd: no driver is installed"), "{short}");
    assert!(lines[2].starts_with("nvidia: the driver shows no device"), "{short}");
    assert_eq!(lines[3], "host");
    assert_mentions(&short, &["because no GPU is usable", "for amd, no driver", "--verbose"]);
    assert!(!short.contains("not found"), "{short}");

    assert_mentions(text(&node, &["--verbose"]), &[&tried]);
    assert_mentions(&info["platforms"][0]["problems"], &[&tried]);
    assert_mentions(node.choice(&[("ANYDEVICE_PLATFORM", "amd")]), &[&tried]);
    assert_mentions(node.choice(&[("ROCR_VISIBLE_DEVICES", "0")]), &[&tried]);

    let short = text(&node.cuda(0, 1, &[]), &[]);
    assert!(short.contains("chosen: nvidia") && !short.contains("not found"), "{short}");
    Ok(())
}

#[test]
fn a_missing_symbol_costs_its_feature_or_is_named() {
    let node = Node::new().cuda(0, 1, &["cuMemPoolCreate"]);
    let features = node.info(&[])["platforms"][1]["devices"][0]["features"].to_string();
    assert!(features.contains("UnifiedMemory") && !features.contains("MemoryPools"), "{features}");
    assert_mentions(
        node.cuda(0, 1, &["cuGraphLaunch"]).choice(&[]),
        &["libcuda.so.1 is CUDA 12.6", "lacks cuGraphLaunch"],
    );
    assert_eq!(
        Node::new().hip(1, 60140091, &["hipFreeAsync", "hipStreamWaitValue32"]).choice(&[]),
        "amd 0"
    );
    assert_mentions(
        Node::new().hip(1, 60140091, &["hipMalloc"]).choice(&[]),
        &["libamdhip64.so.6 is HIP 6.1", "lacks hipMalloc"],
    );
}

#[test]
fn on_hip_7_a_poll_leaves_the_applications_error_and_pools_are_off_unless_asked_for() -> Test {
    if is_child() {
        let stream = device().stream()?;
        assert!(!stream.is_done()?);
        return Ok(stream.alloc::<u8>(1).map(drop)?);
    }
    for (version, pools, expected) in [
        (60342134, "", "cleared 1, pooled 1"),
        (70125424, "", "cleared 0, pooled 0"),
        (70125424, "on", "cleared 0, pooled 1"),
    ] {
        let (node, mut test) = (Node::new().busy_hip(version, 3), this_test());
        test.envs([("ANYDEVICE_PLATFORM", "amd"), ("ANYDEVICE_POOLS", pools), ("COUNT", "1")]);
        assert_mentions(finish(test.env("ROCM_PATH", node.0.path())).success(), &[expected]);
    }
    Ok(())
}

#[test]
fn hip_has_stream_priorities_only_if_it_reports_several() {
    for (levels, has_priorities) in [(1, false), (3, true)] {
        let info = Node::new().busy_hip(60342134, levels).info(&[]);
        let features = info["platforms"][0]["devices"][0]["features"].to_string();
        assert!(features.contains("MemoryPools"), "{info}");
        assert_eq!(features.contains("StreamPriorities"), has_priorities);
    }
}

#[test]
fn an_old_hip_is_an_error_with_both_versions_unless_it_has_no_device() {
    assert_mentions(Node::new().hip(1, 60032831, &[]).choice(&[]), &["HIP 6.0", "6.1 or later"]);
    let node = Node::new().hip(0, 50221153, &[]);
    assert_eq!(node.choice(&[]), "host 0");
    assert_mentions(
        node.choice(&[("HIP_PLATFORM", "HCC")]),
        &["HIP_PLATFORM asks for amd", "HIP 5.2", "6.1 or later"],
    );
}

#[test]
fn the_local_rank_wraps_and_an_explicit_index_does_not() {
    assert_eq!(Node::new().hip(1, 60342134, &[]).choice(&[("SLURM_LOCALID", "5")]), "amd 0");
    let node = Node::new().hip(4, 60342134, &[]);
    assert_eq!(
        node.choice(&[("OMPI_COMM_WORLD_LOCAL_RANK", "6"), ("SLURM_LOCALID", "0")]),
        "amd 2"
    );
    for mvapich in ["MV2_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_RANK"] {
        assert_eq!(node.choice(&[(mvapich, "5"), ("SLURM_LOCALID", "0")]), "amd 1", "{mvapich}");
    }
    assert_eq!(
        node.choice(&[
            ("ANYDEVICE_DEVICE", " 3 "),
            ("PALS_LOCAL_RANKID", "1"),
            ("ANYDEVICE_PLATFORM", "")
        ]),
        "amd 3"
    );
    assert_mentions(
        node.choice(&[("ANYDEVICE_DEVICE", "4")]),
        &["ANYDEVICE_DEVICE asks for device 4", "shows 4"],
    );
    for (variable, value) in
        [("ANYDEVICE_DEVICE", "-1"), ("ANYDEVICE_PLATFORM", "intel"), ("ANYDEVICE_HOST_WARP", "48")]
    {
        assert_mentions(node.choice(&[(variable, value)]), &[variable, value]);
    }
}

#[test]
fn no_device_under_a_mask_is_an_error_that_shows_the_masks() {
    let node = Node::new();
    let masks = [("ROCR_VISIBLE_DEVICES", "3"), ("CUDA_VISIBLE_DEVICES", "")];
    assert_mentions(
        node.choice(&masks),
        &["ROCR_VISIBLE_DEVICES=\"3\"", "CUDA_VISIBLE_DEVICES=\"\""],
    );
    assert_eq!(node.choice(&masks[1..]), "host 0");
}

#[test]
fn no_program_of_ours_links_a_vendors_library() -> Test {
    for program in
        [cli().get_program(), example("jacobi").get_program(), env::current_exe()?.as_os_str()]
    {
        let needed = finish(Command::new("ldd").env_remove("LD_PRELOAD").arg(program)).success();
        assert!(
            needed.contains("libc.so")
                && !["cuda", "libnv", "hip", "hsa", "comgr"]
                    .iter()
                    .any(|name| needed.contains(name)),
            "{needed}"
        );
    }
    Ok(())
}

fn rocm() -> PathBuf {
    env::var_os("ROCM_PATH").unwrap().into()
}

#[test]
#[ignore = "needs the toolchains, and no AMD GPU: cargo xtask ci"]
fn amds_real_runtime_has_every_symbol_and_cleanly_shows_no_device() -> Test {
    let bytes = fs::read(rocm().join("lib/libamdhip64.so.6"))?;
    let library = object::File::parse(&*bytes)?;
    for name in functions(HIP) {
        assert!(
            library
                .dynamic_symbols()
                .any(|symbol| symbol.is_definition() && symbol.name() == Ok(name)),
            "{name}"
        );
    }
    let info = report(cli().arg("info"));
    assert_mentions(&info["platforms"][0]["problems"], &["shows no device", "HIP 6.3"]);
    assert_eq!(info["choice"]["platform"], "host");
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn a_loaded_runtime_is_reused_and_its_compiler_comes_from_its_own_tree() -> Test {
    let node = Node::new().hip(1, 60342134, &[]);
    let loaded = node.0.path().join("loaded.so");
    let soname = ["-shared", "-fPIC", "-Wl,-soname,libamdhip64.so.6", "-o"];
    finish(Command::new("c++").args(soname).arg(&loaded).arg(node.0.path().join("mock.cpp")))
        .success();
    let mut command = cli();
    command
        .current_dir(node.0.path())
        .env("LD_PRELOAD", Path::new("./loaded.so"))
        .env_remove("HIP_PATH");
    // ROCM_PATH names a whole other tree, whose hiprtc must not be taken.
    let amd = &report(command.arg("info"))["platforms"][0];
    assert_eq!(amd["library"], "./loaded.so");
    assert_mentions(&amd["problems"], &["no compiler", "./libhiprtc.so.6"]);
    Ok(())
}
