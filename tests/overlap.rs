//! Users' kernels start before the one before them has ended, and touch nothing until it has.

mod support;

use anydevice::prelude::*;
use device_api::contract::{Dispatch, StreamHandle};
use device_api::internals;
use device_toolchain::{Image, Request};
use serial_test::serial;
use std::path::PathBuf;
use std::process::Command;
use support::*;

fn kernels() -> Program {
    program("overlap.hip", include_str!("overlap.hip"))
}

/// Checks each kernel that the library would start early against NVIDIA's own disassembly.
fn check_machine_code(image: &Image) -> Test {
    let (file, toolkit) = (tempfile::NamedTempFile::new()?, std::env::var("CUDA_PATH")?);
    std::fs::write(&file, &image.bytes)?;
    let mut nvdisasm = Command::new(PathBuf::from(toolkit).join("bin/nvdisasm"));
    let listing = finish(nvdisasm.arg("--print-code").arg(file.path())).success();
    for kernel in image.kernels.iter().filter(|kernel| kernel.overlaps) {
        let (_, code) = listing.split_once(&format!("\n.text.{}:", kernel.symbol)).unwrap();
        let code = code.split("\n//-----").next().unwrap();
        let (before, after) = code.split_once(" ACQBULK").expect(code);
        for instruction in before.lines().filter_map(|line| Some(line.split_once("*/")?.1.trim())) {
            let is_parameter = instruction.contains("LDC") && instruction.contains("c[0x0]");
            let is_plain = !instruction.contains(['[', '@']) && !instruction.contains("BRA");
            assert!(is_parameter || is_plain, "{}: {instruction}", kernel.name);
        }
        assert!(!after.contains(".CONSTANT") && !after.contains("c[0x3]"), "{code}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn no_access_comes_before_the_wait_in_the_machine_code() -> Test {
    for (target, is_ahead_of_time) in
        [("sm_80", false), ("sm_90", false), ("sm_90", true), ("sm_100", false), ("sm_120", false)]
    {
        let request = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) };
        let image = request.image(&kernels())?;
        for kernel in &image.kernels {
            let is_early = kernel.name.starts_with("early") && target != "sm_80";
            assert_eq!(kernel.overlaps, is_early, "{} on {target}", kernel.name);
        }
        check_machine_code(&image)?;
    }
    let request = Request::new("sm_90".parse().unwrap());
    for source in [include_str!("conformance/simt.hip"), include_str!("checker/planted.hip")] {
        check_machine_code(&request.image(&Program::new("more.hip", source))?)?;
    }
    let own = "__global__ void own() { asm volatile(\"griddepcontrol.wait;\"); }";
    assert!(!request.image(&program("own.hip", own))?.kernels[0].overlaps);
    let linked =
        request.image(&kernels().source("part.hip", "__device__ int one() { return 1; }"))?;
    assert!(linked.kernel("early_last").unwrap().overlaps);
    check_machine_code(&linked)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn the_wait_costs_the_machine_code_no_registers() -> Test {
    let source = "__global__ void k(double* x) { *x = pow(x[1] / x[2], sqrt(x[3])); }";
    let registers = |program: Program, is_ahead_of_time| {
        let request = Request { is_ahead_of_time, ..Request::new("sm_90".parse().unwrap()) };
        request.image(&program).map(|image| (image.kernels[0].overlaps, image.kernels[0].registers))
    };
    let program = program("k.hip", source);
    let (false, unchanged) = registers(program.clone().debug(), false)? else { panic!("it waits") };
    for is_ahead_of_time in [false, true] {
        assert_eq!(registers(program.clone(), is_ahead_of_time)?, (true, unchanged));
    }
    Ok(())
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU from sm_90 on"]
fn on_nvidia_an_early_kernel_sees_all_that_came_before_and_only_with_its_wait() -> Test {
    let ([stream], len, rounds) = (streams(), 1 << 24, 50);
    let (mut x, mut seen) = (device().alloc::<i32>(len)?, device().alloc::<i32>(rounds)?);
    let mut total = device().alloc::<i32>(1)?;
    let operation = internals::raw(&device()).begin("test")?;
    // NVRTC leaves a program with line information as it is.
    let unchanged = kernels().debug();
    let mut stale_reads = |program: &Program, waits: bool| -> anyhow::Result<usize> {
        // SAFETY: the source holds device code only.
        let module = unsafe { operation.load(program) }?;
        assert_eq!(module.image.kernel("early_last").unwrap().overlaps, waits);
        let function = module.kernel(operation, "early_last")?.function.handle;
        let graph = device().record(|stream| {
            (0..rounds).try_for_each(|round| {
                // The last launch of a reduction lets its successor start long before it writes.
                stream.fill(&mut x, round as i32 + 1).and(stream.max(&x, &mut total))?;
                // SAFETY: the kernel reads `total` and writes one of `seen`. A stale value is
                // only ever compared.
                unsafe {
                    stream.lend((&total, seen.slice_mut(round..=round)?), |native, (x, y)| {
                        let len = 1u32;
                        let arguments = &[
                            (&raw const x).cast(),
                            (&raw const y).cast(),
                            (&raw const len).cast(),
                        ];
                        let (grid, block, shared_bytes, overlaps, grants) =
                            ([1; 3], [1; 3], 0, true, None);
                        let early = Dispatch {
                            function,
                            grid,
                            block,
                            shared_bytes,
                            arguments,
                            overlaps,
                            grants,
                        };
                        operation.call(|backend| backend.launch(StreamHandle::new(native), &early))
                    })?
                }
            })
        })?;
        stream.replay(&graph)?;
        Ok(stream
            .download(&seen)?
            .into_iter()
            .zip(1..)
            .filter(|(seen, round)| seen != round)
            .count())
    };
    assert_eq!(stale_reads(&kernels(), true)?, 0);
    assert!(stale_reads(&unchanged, false)? > 0, "without the wait, the race has to show");
    Ok(())
}
