//! The disk cache, with a compiler that counts its runs.

mod support;

use anydevice::{Platform, Program};
use device_toolchain::{Cache, Request, Target};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use support::*;

fn sample() -> Program {
    let source = "#include \"base.h\"\nextern \"C\" __global__ void answer(double* out) { *out = BASE + STEP; }";
    program("sample.hip", source).header("base.h", "#define BASE 40").define("STEP", 2)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().map(|file| file.unwrap().path());
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "anydevice-image"))
        .collect()
}

struct Rig {
    root: tempfile::TempDir,
    request: Request,
}

impl Rig {
    fn new() -> anyhow::Result<Self> {
        let root = tempfile::Builder::new().prefix("it's $(odd) ü ").tempdir()?;
        let (counter, compiler) = (root.path().join("count.sh"), root.path().join("c++"));
        fs::write(&counter, "echo >> \"$(dirname \"$0\")/runs\"; shift; exec c++ \"$@\"")?;
        fs::write(&compiler, "")?;
        let request = Request {
            cache: Cache(Some(root.path().join("cache"))),
            launcher: vec!["sh".into(), counter.to_string_lossy().into()],
            host_compiler: Some(compiler.to_string_lossy().into()),
            ..Request::new(Target::Host { warp_size: 32 })
        };
        Ok(Self { root, request })
    }

    /// Gets an image of `program`, and says whether that ran the compiler.
    fn compiles(&self, program: &Program) -> bool {
        assert_eq!(self.request.image(program).unwrap().kernels[0].name, "answer");
        fs::remove_file(self.root.path().join("runs")).is_ok()
    }
}

#[test]
fn a_request_that_skips_embedded_images_compiles_once_and_then_uses_the_cache() -> Test {
    let mut rig = Rig::new()?;
    let program = sample().__with_images(&[("host32", b"not an image")]);
    assert!(rig.request.image(&program).unwrap_err().to_string().contains("damaged"));
    rig.request.skips_embedded = true;
    assert!(rig.compiles(&program) && !rig.compiles(&program));
    // Without a compiler, the error does not claim that no image was embedded for the target.
    rig.request.host_compiler = Some("absent++".into());
    let error = rig.request.image(&program).unwrap_err().to_string();
    assert!(error.contains("absent++") && !error.contains("has images"), "{error}");
    Ok(())
}

#[test]
fn any_change_is_a_miss_and_all_else_a_hit() -> Test {
    let mut rig = Rig::new()?;
    let changed = [
        sample(),
        sample().source("more.hip", ""),
        sample().header("base.h", "#define BASE 41"),
        sample().define("STEP", 3),
        sample().reproducible(),
        sample().flag(Platform::Host, "-O1"),
    ];
    assert!(changed.iter().all(|program| rig.compiles(program)));
    assert!(!changed.iter().any(|program| rig.compiles(program)));
    fs::write(rig.root.path().join("c++"), "a new release")?;
    assert!(rig.compiles(&sample()) && !rig.compiles(&sample()));
    rig.request.target = Target::Host { warp_size: 64 };
    assert!(rig.compiles(&sample()));
    // The key cannot cover what such a flag lets the program read.
    assert!((0..2).all(|_| rig.compiles(&sample().flag(Platform::Host, "-I/"))));
    Ok(())
}

#[test]
fn a_damaged_entry_is_compiled_again() -> Test {
    let rig = Rig::new()?;
    rig.compiles(&sample());
    let entry = &entries(&rig.root.path().join("cache"))[0];
    let mut flipped = fs::read(entry)?;
    flipped[5000] ^= 1;
    for damaged in [&[][..], &flipped[..4000], &flipped] {
        fs::write(entry, damaged)?;
        assert!(rig.compiles(&sample()) && !rig.compiles(&sample()));
    }
    Ok(())
}

#[test]
fn no_code_is_loaded_from_a_folder_that_others_can_write() -> Test {
    let rig = Rig::new()?;
    rig.compiles(&sample());
    let folder = rig.root.path().join("cache");
    assert_eq!(folder.metadata()?.permissions().mode() & 0o777, 0o700);
    fs::set_permissions(&folder, Permissions::from_mode(0o770))?;
    assert!(rig.compiles(&sample()));
    Ok(())
}

#[test]
fn a_cache_that_cannot_be_used_costs_one_warning() -> Test {
    static WARNINGS: AtomicUsize = AtomicUsize::new(0);
    struct Counter;
    impl log::Log for Counter {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            WARNINGS
                .fetch_add(record.args().to_string().contains("ANYDEVICE_CACHE").into(), SeqCst);
        }
        fn flush(&self) {}
    }
    if is_child() {
        log::set_logger(&Counter).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        assert_eq!([answer(&sample(), 1)?, answer(&sample(), 1)?], [42.0; 2]);
        assert_eq!(WARNINGS.load(SeqCst), 1);
        return Ok(());
    }
    let (file, open) = (tempfile::NamedTempFile::new()?, tempfile::tempdir()?);
    fs::set_permissions(&open, Permissions::from_mode(0o777))?;
    // Not even root can write into /proc.
    for folder in [file.path(), open.path(), Path::new("/proc/self")] {
        finish(this_test().env("ANYDEVICE_CACHE", folder)).success();
    }
    assert!(entries(open.path()).is_empty());
    Ok(())
}

#[test]
fn many_processes_on_one_cold_key_leave_one_whole_entry() -> Test {
    if is_child() {
        assert_eq!(answer(&sample(), 1)?, 42.0);
        return Ok(());
    }
    let root = tempfile::tempdir()?;
    let folder = root.path().join("cache");
    let command = || {
        let mut command = this_test();
        command.env("ANYDEVICE_CACHE", &folder);
        command
    };
    // What a process leaves that is killed while it writes.
    fs::create_dir(&folder).and(fs::set_permissions(&folder, Permissions::from_mode(0o700)))?;
    fs::write(folder.join(".tmp123.anydevice-draft"), "half an entr")?;
    let mut commands: Vec<_> = (0..32).map(|_| command()).collect();
    thread::scope(|scope| {
        commands.iter_mut().for_each(|command| _ = scope.spawn(|| finish(command).success()))
    });
    let [entry] = &entries(&folder)[..] else { panic!("{:?}", entries(&folder)) };
    let written = entry.metadata()?.modified()?;
    finish(&mut command()).success();
    assert_eq!(entry.metadata()?.modified()?, written);
    Ok(())
}

#[test]
fn a_change_in_any_file_of_a_tree_is_a_miss() -> Test {
    let (rig, root) = (Rig::new()?, tree());
    let program = tree_program(root.path());
    assert!(rig.compiles(&program) && !rig.compiles(&program));
    // The last is a new file, which hides one in a later include folder.
    fs::create_dir(root.path().join("first/mesh"))?;
    for (name, text) in [
        ("src/flux/config.h", "constexpr int FLUX = 2;"),
        ("src/models/elastic.h", "constexpr int SPEED = 3000;"),
        ("first/mesh/mesh.h", "constexpr int MESH = 20;"),
    ] {
        fs::write(root.path().join(name), text)?;
        assert!(rig.compiles(&program) && !rig.compiles(&program), "{name}");
    }
    Ok(())
}

#[test]
fn a_change_in_a_header_on_cpath_is_a_miss() -> Test {
    if is_child() {
        let source = "#include <outer.h>\n__global__ void answer(double* out) { *out = VALUE; }";
        let expected: f64 = std::env::var("EXPECTED")?.parse()?;
        assert_eq!(answer(&Program::new("a.hip", source), 1)?, expected);
        return Ok(());
    }
    let root = folder_of(&[("outer.h", b"#include \"inner.h\"")]);
    let cache = root.path().join("cache");
    for (value, count) in [("1", 1), ("2", 2), ("2", 2)] {
        fs::write(root.path().join("inner.h"), format!("#define VALUE {value}"))?;
        let mut child = this_test();
        child.envs([("ANYDEVICE_PLATFORM", "host"), ("EXPECTED", value)]);
        finish(child.env("CPATH", root.path()).env("ANYDEVICE_CACHE", &cache)).success();
        assert_eq!(entries(&cache).len(), count);
    }
    Ok(())
}

#[test]
fn a_header_that_a_variable_of_flags_leads_to_is_watched() -> Test {
    if is_child() {
        let program = Program::new("a.hip", "#include <outer.h>");
        let (files, _) = device_toolchain::outside_files(device_toolchain::recipe(&program))?;
        assert_eq!(files, [PathBuf::from(std::env::var("EXPECTED")?)]);
        return Ok(());
    }
    // These variables hold words, so the folder's name has no spaces.
    let root = tempfile::tempdir()?;
    fs::write(root.path().join("outer.h"), "")?;
    for (variable, flag) in [("NVCC_APPEND_FLAGS", "-I"), ("HIPCC_COMPILE_FLAGS_APPEND", "-O2 -I ")]
    {
        let mut child = this_test();
        child.env(variable, format!("{flag}{}", root.path().display()));
        finish(child.env("EXPECTED", root.path().join("outer.h"))).success();
    }
    Ok(())
}
