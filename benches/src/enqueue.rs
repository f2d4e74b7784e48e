//! The host's time to enqueue a launch and a replay.

use crate::timing::{Comparison, median};
use anydevice::prelude::*;
use anyhow::{Result, ensure};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg, sys};
use std::ffi::{CString, c_void};
use std::ptr;
use std::time::Instant;

const SOURCE: &str = include_str!("enqueue.hip");
/// Few enough calls in a row that the driver's queue never fills.
const CALLS: usize = 200;
const ROUNDS: usize = 101;

/// It is told the number of the call.
type Contender<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

/// The median microseconds of a call of each, in rounds that take turns on an idle device.
fn race<const N: usize>(mut contenders: [Contender; N]) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            // This call is not timed, since the first one after another stream's work costs more.
            contender(1)?;
            let start = Instant::now();
            (0..CALLS).try_for_each(&mut *contender)?;
            times.push(start.elapsed().as_secs_f64() * 1e6 / CALLS as f64);
            // SAFETY: the context is current.
            unsafe { sys::cuCtxSynchronize() }.result()?;
        }
    }
    Ok(times.map(median))
}

pub fn run(stream: &Stream) -> Result<()> {
    let device = stream.device();
    // SAFETY: the source holds device code only.
    let module = unsafe { device.load(&Program::new("enqueue.hip", SOURCE).kernel("add")) }?;
    let kernel = module.kernel::<(In<f32>, In<f32>, In<f32>, Out<f32>)>("add")?;
    let (a, b, c) = (stream.upload(&[1.0])?, stream.upload(&[2.0])?, stream.upload(&[3.0])?);
    let mut sum = device.alloc(1)?;
    // SAFETY: one thread reads and writes one value of each.
    let add = |stream: &Stream, sum: &mut Buffer<f32>| unsafe {
        stream.launch(&kernel, Launch::new([1], [1]), (&a, &b, &c, sum))
    };

    let context = CudaContext::new(device.info().index())?;
    // SAFETY: cudarc's buffers are used on one stream only. This is its fastest setting.
    unsafe { context.disable_event_tracking() };
    let theirs = context.new_stream()?;
    let ptx = cudarc::nvrtc::compile_ptx(SOURCE)?;
    let text = CString::new(ptx.to_src())?;
    let function = context.load_module(ptx)?.load_function("add")?;
    let (inputs, mut output) =
        ([(); 3].map(|()| theirs.alloc_zeros::<f32>(1).unwrap()), theirs.alloc_zeros::<f32>(1)?);
    let one_thread =
        LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

    let (native, mut bare_module, mut bare, mut pointer) =
        (stream.native().cast(), ptr::null_mut(), ptr::null_mut(), 0);
    let (mut captured, mut instances) = (ptr::null_mut(), [ptr::null_mut(); 2]);
    // SAFETY: the kernel gets four pointers to one float of its own, and every handle is live.
    unsafe {
        sys::cuModuleLoadData(&mut bare_module, text.as_ptr().cast()).result()?;
        sys::cuModuleGetFunction(&mut bare, bare_module, c"add".as_ptr()).result()?;
        sys::cuMemAlloc_v2(&mut pointer, 4).result()?;
        let mut arguments = [(&raw mut pointer).cast::<c_void>(); 4];
        let mut launch_bare = |_| {
            Ok(sys::cuLaunchKernel(
                bare,
                1,
                1,
                1,
                1,
                1,
                1,
                0,
                native,
                arguments.as_mut_ptr(),
                ptr::null_mut(),
            )
            .result()?)
        };
        let mut launch_cudarc = |_| {
            let mut builder = theirs.launch_builder(&function);
            builder
                .arg(&inputs[0])
                .arg(&inputs[1])
                .arg(&inputs[2])
                .arg(&mut output)
                .launch(one_thread)?;
            Ok(())
        };
        let launches =
            race([&mut |_| Ok(add(stream, &mut sum)?), &mut launch_bare, &mut launch_cudarc])?;

        sys::cuStreamBeginCapture_v2(
            native,
            sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED,
        )
        .result()?;
        launch_bare(0)?;
        sys::cuStreamEndCapture(native, &mut captured).result()?;
        for instance in &mut instances {
            sys::cuGraphInstantiateWithFlags(instance, captured, 0).result()?;
        }
        let mut record_few = || device.record(|stream| add(stream, &mut sum));
        let few = [record_few()?, record_few()?];
        let others =
            (0..996).map(|_| device.alloc::<f32>(1)).collect::<anydevice::Result<Vec<_>>>()?;
        let mut record_many = || {
            device.record(|stream| {
                others.iter().try_for_each(|other| stream.lend(other, |_, _| ()))?;
                add(stream, &mut sum)
            })
        };
        let many = [record_many()?, record_many()?];
        let replay = |graphs: usize| {
            race([
                &mut |call| Ok(stream.replay(&few[call % graphs])?),
                &mut |call| Ok(stream.replay(&many[call % graphs])?),
                &mut |call| Ok(sys::cuGraphLaunch(instances[call % graphs], native).result()?),
            ])
        };
        let (replays, turns) = (replay(1)?, replay(2)?);
        ensure!(
            stream.download(&sum)? == [(5 * ROUNDS * (CALLS + 1) * 6) as f32],
            "a launch is missing"
        );

        for (title, bar, ours, peer) in [
            ("launch / bare driver", Some(0.95), launches[0], launches[1]),
            ("launch / cudarc without event tracking", None, launches[0], launches[2]),
            ("replay / bare driver", Some(0.95), replays[0], replays[2]),
            ("replay with 1,000 buffers / bare driver", None, replays[1], replays[2]),
            ("replay of two graphs in turn / bare driver", None, turns[0], turns[2]),
            ("the same with 1,000 buffers / bare driver", Some(0.7), turns[1], turns[2]),
        ] {
            let mut comparison = Comparison::new(title, bar.map(|bar| (bar, bar)));
            comparison.add("host time".into(), ours, peer, 0);
            comparison.print();
        }
    }
    Ok(())
}
