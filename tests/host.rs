//! How the host shares its cores, and which of a kernel's two loops it runs.

mod support;

use anydevice::prelude::*;
use anydevice::{Module, Result, Rows};
use serial_test::serial;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use support::*;

const SOURCE: &str = "
    // Raises its own flag, and gives up if the other one does not follow within some seconds.
    __global__ void meet(volatile unsigned* own, uintptr_t other) {
        *own = 1;
        for (const auto start = clock64(); clock64() - start < 20000000000ll;)
            if (*reinterpret_cast<volatile unsigned*>(other) != 0) { *own = 2; return; }
    }
    __global__ void count(unsigned* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += blockIdx.x; }
    __global__ void sometimes(unsigned* x) {
        const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
        if (block % 7 == 3) __syncthreads();
        assert(block != 4321 || x[2 * block + threadIdx.x] == 0);
        x[2 * block + threadIdx.x] += 1 + block;
    }
    __global__ void fused(const double* x, double* y, int len) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < len) y[i] = fma(x[i], x[i], y[i]);
    }";

fn load() -> Result<Module> {
    // SAFETY: the source holds device code only.
    unsafe { host(32).load(&program("host.hip", SOURCE)) }
}

#[test]
#[serial]
#[ignore = "needs two cores: cargo xtask ci"]
fn the_branches_of_a_graph_run_at_once() -> Test {
    let (device, meet) = (host(32), load()?.kernel::<(Out<u32>, usize)>("meet")?);
    let flags = [0, 0].map(AtomicU32::new);
    let graph = device.record(|stream| {
        for (stream, own) in [stream.fork()?, stream.fork()?].iter().zip(0..) {
            // SAFETY: the flags outlive the replay, and are only used as volatile words.
            unsafe {
                let mut flag = device.adopt_buffer(flags[own].as_ptr(), 1)?;
                stream.launch(
                    &meet,
                    Launch::new([1], [1]),
                    (&mut flag, flags[1 - own].as_ptr() as usize),
                )?;
            }
        }
        Ok(())
    })?;
    device.stream()?.replay(&graph)?;
    device.synchronize()?;
    assert_eq!(flags.map(AtomicU32::into_inner), [2, 2]);
    Ok(())
}

#[test]
#[serial]
fn branches_that_share_the_cores_keep_every_dependency() -> Test {
    let (device, mut rng) = (host(32), fastrand::Rng::with_seed(5));
    let (mix, stream) = (Mix::load(&device)?, device.stream()?);
    let mut wanted: Vec<_> = (1..=6u32).collect();
    let mut buffers =
        wanted.iter().map(|&n| stream.upload(&[n; 2000])).collect::<Result<Vec<_>>>()?;
    let steps: Vec<_> =
        (0..400).map(|_| [rng.usize(..6), rng.usize(1..6), rng.usize(..4)]).collect();
    let graph = device.record(|stream| {
        let forks = (0..4).map(|_| stream.fork()).collect::<Result<Vec<_>>>()?;
        steps.iter().try_for_each(|&[from, offset, fork]| {
            let [x, y] = buffers.get_disjoint_mut([from, (from + offset) % 6]).unwrap();
            mix.run(&forks[fork], x, y)
        })
    })?;
    for _ in 0..20 {
        stream.replay(&graph)?;
        for &[from, offset, _] in &steps {
            let to = (from + offset) % 6;
            wanted[to] = wanted[to].wrapping_mul(3).wrapping_add(wanted[from]);
        }
    }
    for (buffer, value) in buffers.iter().zip(wanted) {
        assert_eq!(stream.download(buffer)?, [value; 2000]);
    }
    Ok(())
}

#[test]
#[serial]
fn a_large_copy_is_whole_and_does_not_wait_for_a_kernel_that_has_every_core() -> Test {
    let (device, meet) = (host(32), load()?.kernel::<(Out<u32>, usize)>("meet")?);
    let (busy, stream, flags) = (device.stream()?, device.stream()?, [0, 0].map(AtomicU32::new));
    let values: Vec<_> = (0..3_000_001u32).collect();
    // SAFETY: the flags outlive the kernel, and are only used as volatile words.
    unsafe {
        let arguments =
            (&mut device.adopt_buffer(flags[0].as_ptr(), 1)?, flags[1].as_ptr() as usize);
        busy.launch(&meet, Launch::new([1024], [1]), arguments)?;
    }
    let (x, mut y) = (stream.upload(&values)?, stream.alloc(values.len())?);
    stream.copy(&x, &mut y)?;
    let copied = stream.download(&y)?;
    let is_still_busy = !busy.is_done()?;
    flags[1].store(1, SeqCst);
    busy.synchronize()?;
    assert!(is_still_busy && copied == values);

    let mut packed = device.alloc(1001 * 2000)?;
    let shape = Rows { width: 2000, height: 1001, source_pitch: 2997, destination_pitch: 2000 };
    stream.copy_2d(&x, &mut packed, shape)?;
    let rows = values.chunks(2997).take(1001).flat_map(|row| &row[..2000]);
    assert!(stream.download(&packed)?.iter().eq(rows));
    Ok(())
}

#[test]
#[serial]
fn blocks_on_both_sides_of_the_fast_loops_limit_run_once() -> Test {
    let (stream, blocks) = (host(32).stream()?, (1 << 20) + 3);
    let (count, mut x) = (load()?.kernel::<(Out<u32>,)>("count")?, stream.alloc(2 * blocks)?);
    // SAFETY: each thread has its own element.
    unsafe { stream.launch(&count, Launch::new([blocks], [2]), (&mut x,)) }?;
    assert!(stream.download(&x)?.into_iter().eq((0..2 * blocks as u32).map(|i| i / 2)));
    Ok(())
}

#[test]
#[serial]
fn blocks_that_wait_mix_with_those_that_do_not_and_a_fault_names_its_own() -> Test {
    in_child(|| {
        let (stream, launch) = (host(32).stream()?, Launch::new([1000, 5], [2, 1]));
        let (kernel, mut x) = (load()?.kernel::<(Out<u32>,)>("sometimes")?, stream.alloc(10_000)?);
        let mut run = || {
            // SAFETY: each thread writes its own element.
            unsafe { stream.launch(&kernel, launch, (&mut x,)) }.and_then(|()| stream.download(&x))
        };
        assert!(run()?.into_iter().eq((0..10_000).map(|i| 1 + i / 2)));
        assert_fails(run(), anydevice::ErrorKind::Fault, &["block [321, 4, 0]"]);
        Ok(())
    })
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "reads x86-64 code")]
fn only_the_fast_loop_needs_more_than_the_oldest_processor() -> Test {
    let request = device_toolchain::Request::new("host".parse().unwrap());
    let (image, file) =
        (request.image(&program("host.hip", SOURCE))?, tempfile::NamedTempFile::new()?);
    std::fs::write(&file, &image.bytes)?;
    let code = finish(Command::new("objdump").args(["-d", "--no-show-raw-insn"]).arg(file.path()))
        .success();
    let (fast, rest): (Vec<_>, Vec<_>) = code
        .split("\n\n")
        .partition(|code| code.lines().take(1).any(|name| name.contains("run_fast")));
    assert!(fast.concat().lines().any(|line| line.contains("vfmadd") && line.contains("ymm")));
    assert!(rest.len() > 3 && !rest.concat().contains("\tv"), "{}", rest.concat());
    Ok(())
}

fn host_image(program: Program) -> device_toolchain::Result<device_toolchain::Image> {
    device_toolchain::Request::new("host".parse().unwrap()).image(&program.kernel("answer"))
}

#[test]
fn a_kernel_cannot_call_what_throws() {
    let source = include_str!("conformance/language/headers/throwing.hip");
    let error = host_image(Program::new("a.cu", source).define("WORD", "at(*out)")).unwrap_err();
    assert!(error.to_string().contains("exception"), "{error}");
}

#[test]
fn a_standard_header_stays_if_a_kernels_struct_needs_it() -> Test {
    let source = "#include <typeindex>\nstruct Field { std::type_index type; double* data; };\n\
                  __global__ void answer(Field) { static_assert(sizeof(Field) == 16); }\n\
                  void launch(Field f) { answer<<<1, 1>>>(f); }";
    assert!(host_image(Program::new("a.cu", source))?.kernel("answer").is_some());
    Ok(())
}

#[test]
fn a_source_with_a_branch_for_each_vendor_gets_that_of_nvcc() -> Test {
    let source = "#if defined(__NVCC__)\ntypedef float real;\n#elif defined(__HIP__)\n\
                  typedef double real;\n#endif\n\
                  __global__ void answer(real) { static_assert(sizeof(real) == 4); }";
    assert!(host_image(Program::new("a.cu", source))?.kernel("answer").is_some());
    Ok(())
}

#[test]
fn the_forks_of_a_recording_take_memory_in_proportion_to_their_number() -> Test {
    in_child(|| {
        let device = host(32);
        let (mut x, before) = (device.alloc::<u32>(1)?, process_status("VmRSS"));
        // The first stream only joins, so it must not come to depend on every fork's kernel.
        let graph = device.record(|stream| {
            (0..4000).try_for_each(|round| {
                let fork = stream.fork()?;
                fork.fill(&mut x, round).and(stream.join(&fork))
            })
        })?;
        let grown = process_status("VmHWM") - before;
        assert!(grown < 64 << 10, "{grown} KiB");
        let stream = device.stream()?;
        stream.replay(&graph)?;
        assert_eq!(stream.download(&x)?, [3999]);
        Ok(())
    })
}
