//! Working together with NVIDIA's own tools.

mod support;

use anydevice::prelude::*;
use device_toolchain::Request;
use serial_test::serial;
use std::ffi::c_void;
use std::process::Command;
use support::*;

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU and nvcc"]
fn an_nvidia_runtime_kernel_shares_our_stream_and_buffers() -> Test {
    let folder = tempfile::tempdir()?;
    let (source, library) = (folder.path().join("foreign.cu"), folder.path().join("foreign.so"));
    std::fs::write(&source, include_str!("nvidia.cu"))?;
    finish(
        Command::new("nvcc")
            .args(["-arch=native", "-shared", "-Xcompiler=-fPIC", "-o"])
            .args([&library, &source]),
    )
    .success();
    let [stream, other] = streams();
    // SAFETY: the library is nvidia.cu, whose kernel writes `len` values on the stream.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(&library)?));
        let launch = library
            .get::<unsafe extern "C" fn(*mut c_void, *mut f64, i32) -> i32>("launch_add_index")?;
        for mode in MODES {
            let (mut x, mut total) = (other.upload(&[1.0; 100])?, device().alloc_pinned::<f64>(1)?);
            mode.run(&stream, |stream| {
                stream.scale(&mut x, 2.0)?;
                assert_eq!(stream.lend(&mut x, |native, x| launch(native, x, 100))?, 0);
                stream.fork()?.sum(&x, &mut total)
            })?;
            assert_eq!(total.read()?[0], 200.0 + 4950.0);
        }
    }
    Ok(())
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU and ncu"]
fn nvidias_profiler_sees_our_range() -> Test {
    if is_child() {
        let ([stream], mut x) = (streams(), device().alloc::<f64>(100)?);
        stream.fill(&mut x, 1.0)?;
        let range = device().profiler_range("halo");
        stream.scale(&mut x, 2.0)?;
        drop(range);
        stream.fill(&mut x, 3.0)?;
        return Ok(stream.synchronize()?);
    }
    let (test, mut ncu) = (this_test(), Command::new("ncu"));
    ncu.args([
        "--nvtx",
        "--nvtx-include",
        "halo/",
        "--clock-control",
        "none",
        "--metrics",
        "launch__grid_size",
    ]);
    ncu.arg(test.get_program())
        .args(test.get_args())
        .envs(test.get_envs().map(|(name, value)| (name, value.unwrap())));
    let report = finish(&mut ncu).success();
    assert!(report.contains("\"scale") && !report.contains("\"fill"), "{report}");
    Ok(())
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU, nvcc, and hipcc in HIP_PATH"]
fn nvidia_runs_two_sources_that_hipcc_has_built() -> Test {
    let target = device().info().target();
    let request = Request { is_ahead_of_time: true, ..Request::new(target.parse().unwrap()) };
    assert!(request.compiler()?.ends_with("hipcc"));
    let image = (&*target.leak(), &*request.image(&linked_program())?.bytes.leak());
    // No compiler would take this flag, so only the image can give the answer.
    let program = linked_program().flag(anydevice::Platform::Nvidia, "--no-such-flag");
    assert_eq!(answer(&program.__with_images(vec![image].leak()), 8)?, 107.0);
    Ok(())
}
