//! The kernel language: what HIP promises of threads, warps and blocks.

use crate::common::*;
use anydevice::Module;
use std::sync::LazyLock;

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    try_load(&program("simt.hip", include_str!("simt.hip")).reproducible()).unwrap()
});

#[test]
#[serial]
fn every_thread_of_a_3d_grid_knows_its_place() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<(Out<[u32; 4]>,)>("indices")?);
    let mut out = device().alloc(10 * 9 * 8)?;
    // SAFETY: each thread writes its own element.
    unsafe { stream.launch(&kernel, Launch::new([2, 3, 4], [5, 3, 2]), (&mut out,)) }?;
    let place = |i: u32| [i % 10, i / 10 % 9, i / 90];
    let wanted = (0..720).map(place).map(|[x, y, z]| [x, y, z, x % 5 + 5 * (y % 3 + 3 * (z % 2))]);
    assert_eq!(stream.download(&out)?, wanted.collect::<Vec<_>>());
    Ok(())
}

#[test]
#[serial]
fn barriers_order_static_shared_memory_in_blocks_of_any_size() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<(Out<u32>,)>("scan")?);
    for threads in [1, 33, 100, 1024] {
        let mut values = stream.upload(&vec![2; 5 * threads])?;
        // SAFETY: each thread has an element, and at most 1,024 share the array.
        unsafe { stream.launch(&kernel, Launch::new([5], [threads]), (&mut values,)) }?;
        let wanted: Vec<_> = (0..5 * threads).map(|i| 2 * (i % threads) as u32 + 2).collect();
        assert_eq!(stream.download(&values)?, wanted);
    }
    Ok(())
}

#[test]
#[serial]
fn a_block_can_have_all_of_the_devices_shared_memory() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<(Out<f64>, u32)>("reverse")?);
    let bytes = device().info().shared_bytes_per_block();
    assert!(bytes > 48 << 10);
    let mut wanted: Vec<_> = (0..bytes / 8).map(|i| i as f64).collect();
    let (mut values, len) = (stream.upload(&wanted)?, wanted.len() as u32);
    let launch = |bytes| Launch::new([1], [256]).shared_bytes(bytes);
    // SAFETY: the buffer and the shared memory both hold `len` values.
    unsafe {
        stream.launch(&kernel, launch(bytes), (&mut values, len))?;
        assert_fails(
            stream.launch(&kernel, launch(bytes + 1), (&mut values, len)),
            InvalidInput,
            &["shared"],
        );
    }
    wanted.reverse();
    assert_eq!(stream.download(&values)?, wanted);
    Ok(())
}

#[test]
#[serial]
fn shuffles_and_votes_span_the_devices_warp() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<(Out<[u64; 12]>,)>("exchange")?);
    let (mut out, width) = (device().alloc(128)?, u64::from(device().info().warp_size()));
    // SAFETY: each thread writes its own element.
    unsafe { stream.launch(&kernel, Launch::new([1], [128]), (&mut out,)) }?;
    for (own, found) in (0..).zip(stream.download(&out)?) {
        let (lane, first) = (own % width, own - own % width);
        let wanted = [
            first + 3,
            if lane >= 2 { own - 2 } else { own },
            if lane + 5 < width { own + 5 } else { own },
            own ^ 1,
            own / 8 * 8 + 1,
            if own % 16 + 3 < 16 { own + 3 } else { own },
            (0..width).filter(|lane| (first + lane) % 3 == 0).map(|lane| 1 << lane).sum(),
            u64::from(first == 64) + 2 * u64::from(first < 64),
            32,
            1,
            lane,
            width,
        ];
        assert_eq!(found, wanted, "thread {own}");
    }
    Ok(())
}

#[test]
#[serial]
fn atomics_and_fences_work_across_blocks() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<(Out<u32>, Out<f64>, Out<u32>)>("count")?);
    let (mut counters, mut total, mut values) =
        (device().alloc(5)?, device().alloc(1)?, device().alloc(60)?);
    // SAFETY: there is a value for each block, and what blocks share they reach by atomics.
    unsafe {
        stream.launch(&kernel, Launch::new([60], [10]), (&mut counters, &mut total, &mut values))
    }?;
    assert_eq!(stream.download(&counters)?, [599, (1 << 20) - 1, 1200, 60, (0..60).sum()]);
    assert_eq!(stream.download(&total)?, [300.0]);
    Ok(())
}

#[test]
#[serial]
fn reproducible_arithmetic_is_ieee_and_fuses_only_on_request() -> Test {
    #[repr(C, align(16))]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Double2(f64, f64);
    let ([stream], kernel) = (streams(), MODULE.kernel::<(Out<f64>, Double2)>("compute")?);
    let (x, y, mut out) = (3.0f64, 1.0f64 / 3.0, device().alloc(8)?);
    // SAFETY: one thread writes eight values.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&mut out, Double2(x, y))) }?;
    let out = stream.download(&out)?;
    assert_eq!(out[..6], [x.sqrt(), x / y, x.mul_add(y, -1.0), 0.0, x, 9.0 + 31.0 + 4.0]);
    assert!(
        (out[6] - x.sin() * y.exp()).abs() < 1e-14
            && (out[7] - 1.0 / x.sqrt() - y.powf(2.5)).abs() < 1e-6
    );
    Ok(())
}

#[test]
#[serial]
fn printf_reaches_standard_output() -> Test {
    if !is_child() {
        let output = finish(&mut this_test()).success();
        assert!(
            output.contains("thread 0 says -7\n") && output.contains("thread 1 says -7\n"),
            "{output}"
        );
        return Ok(());
    }
    let ([stream], kernel) = (streams(), MODULE.kernel::<(i32,)>("greet")?);
    // SAFETY: the kernel touches no memory.
    unsafe { stream.launch(&kernel, Launch::new([1], [2]), (-7,)) }?;
    Ok(stream.synchronize()?)
}

/// Runs a kernel's body in one block of 64 threads, on a host device of its own.
fn on_host(body: &str) -> Result<()> {
    let (device, _) = observed(&host(32));
    let source = format!("extern \"C\" __global__ void knotted() {{\n{body}\n}}");
    // SAFETY: the bodies are device code that touches no memory.
    unsafe {
        let kernel = device
            .load(&Program::new("knot.hip", source).kernel("knotted"))?
            .kernel::<()>("knotted")?;
        device.stream()?.launch(&kernel, Launch::new([1], [64]), ())?;
    }
    device.synchronize()
}

#[test]
#[serial]
fn on_the_host_a_block_that_can_never_finish_is_an_error_that_names_the_kernel() -> Test {
    let cases = [
        (
            "if (threadIdx.x < 9) __syncthreads();\nelse __syncthreads();",
            "thread 9 waits at the barrier on line 3",
        ),
        ("if (threadIdx.x == 5) __syncthreads(); else __syncwarp(~0u);", "never finish"),
        ("assert(threadIdx.x != 40);", "thread 40 failed at line 2: assert(threadIdx.x != 40)"),
    ];
    for (body, cause) in cases {
        assert_fails(on_host(body), Fault, &["kernel knotted", cause]);
    }
    Ok(on_host("if (threadIdx.x % 3) return;\n__syncthreads();")?)
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU, since AMD's runtime aborts the process"]
fn a_fault_on_an_nvidia_gpu_is_kept_with_its_code() -> Test {
    in_child(|| {
        let source = "extern \"C\" __global__ void stray() { *(volatile int*)8 = 1; }";
        let ([stream], kernel) =
            (streams(), try_load(&program("stray.hip", source))?.kernel::<()>("stray")?);
        // SAFETY: the GPU catches the access.
        unsafe { stream.launch(&kernel, Launch::linear(1), ()) }?;
        let first = stream.synchronize().unwrap_err();
        assert_eq!((first.kind(), first.vendor_code()), (Fault, Some(700)));
        assert_fails(device().alloc::<u8>(1), Fault, &[&first.to_string()]);
        Ok(())
    })
}
