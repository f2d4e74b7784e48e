//! Waits for signals, which must hold up nothing but the work behind them.

use crate::common::*;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

/// Collects the library's warnings.
struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

fn collect_warnings() {
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
}

fn await_warning(words: &str) {
    while !WARNINGS.0.lock().unwrap().iter().any(|warning| warning.contains(words)) {
        thread::sleep(Duration::from_millis(20));
    }
}

/// Two streams that do not share a hardware queue, as AMD's do unless their priorities differ.
fn independent_streams(device: &Device) -> Result<(Stream, Stream)> {
    Ok((device.stream_with_priority(anydevice::Priority::High)?, device.stream()?))
}

/// Enqueues `step` 5,000 times behind a signal, which another thread sets after unrelated work.
fn overfill(step: fn(&Stream, &mut Buffer<u32>) -> Result<()>, before_setting: fn()) -> Test {
    let (held, free) = independent_streams(&device())?;
    let (signal, mut x, idle) = (device().signal()?, held.upload(&[0])?, free.upload(&[7u32; 3])?);
    step(&held, &mut x).and(device().synchronize())?;
    held.wait_signal(&signal, 1)?;
    thread::scope(|scope| {
        let filling = scope.spawn(|| (0..5000).try_for_each(|_| step(&held, &mut x)));
        thread::sleep(Duration::from_millis(500));
        assert_eq!(free.download(&idle)?, [7; 3]);
        drop((device().alloc::<u8>(12345)?, device().alloc_pinned::<u8>(54321)?, free.event()?));
        device().trim()?;
        assert!(!held.is_done()?);
        before_setting();
        signal.set(1)?;
        filling.join().unwrap()
    })?;
    assert_eq!(held.download(&x)?, [5001]);
    Ok(())
}

fn increment(stream: &Stream, x: &mut Buffer<u32>) -> Result<()> {
    static ONE: std::sync::OnceLock<Buffer<u32>> = std::sync::OnceLock::new();
    stream.axpy(1, ONE.get_or_init(|| stream.upload(&[1]).unwrap()), x)
}

#[test]
#[serial]
fn a_full_stream_holds_up_only_its_caller_who_is_warned_about() -> Test {
    without_hanging(|| {
        collect_warnings();
        // The host's queue has no limit behind a signal, so nobody waits there for long.
        let is_host = || device().info().platform() == Platform::Host;
        overfill(increment, if is_host() { || () } else { || await_warning("is full") })
    })
}

#[test]
#[serial]
fn a_stream_full_of_kernels_and_host_functions_holds_up_only_its_caller() -> Test {
    without_hanging(|| overfill(|s, x| increment(s, x).and(s.host_fn((), |()| ())), || ()))
}

#[test]
#[serial]
fn an_enqueue_that_blocks_in_the_driver_holds_up_no_other_stream() -> Test {
    without_hanging(|| {
        let (device, observer) = observed(&device());
        let (slow, other, mut x) = (device.stream()?, device.stream()?, device.alloc::<u32>(1)?);
        slow.fill(&mut x, 1)?;
        let blocked = observer.block_next("launch");
        thread::scope(|scope| {
            let enqueueing = scope.spawn(|| slow.fill(&mut x, 2));
            blocked.wait();
            assert_eq!(other.download(&other.upload(&[3])?)?, [3]);
            assert!(!slow.is_done()?);
            device.trim()?;
            blocked.wait();
            enqueueing.join().unwrap()
        })?;
        assert_eq!(other.download(&x)?, [2]);
        Ok(())
    })
}

#[test]
#[serial]
fn one_thread_can_put_a_thousand_kernels_behind_its_own_signal() -> Test {
    without_hanging(|| {
        let ([stream], mut x) = (streams(), device().alloc::<u32>(1)?);
        increment(&stream, &mut x)?;
        let gate = gate(&stream)?;
        (0..1000).try_for_each(|_| increment(&stream, &mut x))?;
        drop(gate);
        assert_eq!(stream.download(&x)?, [1001]);
        Ok(())
    })
}

#[test]
#[serial]
fn a_signal_wait_on_another_device_is_known_here() -> Test {
    without_hanging(|| {
        let (near, far) = (device(), observed(&device()).0);
        let (waiting, free) = independent_streams(&near)?;
        let (held, _) = independent_streams(&far)?;
        let (mut x, idle) = (near.alloc::<u8>(100 << 20)?, waiting.upload(&[7])?);
        drop((near.signal()?, near.alloc_pinned::<u8>(999)?));
        let gate = gate(&held)?;
        waiting.wait(&held.event()?)?;
        // These are more than may be in flight, so they would otherwise wait for the stream.
        (0..3).try_for_each(|_| waiting.copy_from_slice(&vec![1; x.len()], &mut x))?;
        near.trim()?;
        // On AMD a copy that waits also holds up later copies of any stream.
        if near.info().platform() != Platform::Amd {
            assert_eq!(free.download(&idle)?, [7]);
        }
        drop(gate);
        Ok(near.synchronize()?)
    })
}

#[test]
#[serial]
fn a_wait_that_has_been_passed_is_over_even_if_the_signal_is_lowered() -> Test {
    let (device, _) = observed(&device());
    let (stream, signal) = (device.stream()?, device.signal()?);
    for mode in MODES {
        mode.run(&stream, |stream| stream.wait_signal(&signal, 1))?;
        // The library is not told when the stream gets past the wait.
        let (sender, passed) = std::sync::mpsc::channel();
        stream.host_fn((), move |()| sender.send(()).unwrap())?;
        signal.set(1)?;
        passed.recv()?;
        signal.set(0)?;
        drop(device.alloc_pinned::<u8>(1 << 20)?);
        device.trim()?;
        assert!(device.memory_usage(MemoryKind::Pinned)?.cached < 1 << 20);
    }
    Ok(())
}

#[test]
#[serial]
fn dropping_the_graph_that_holds_the_last_handle_of_a_signal_releases_its_waiters() -> Test {
    without_hanging(|| {
        let (waiting, other) = independent_streams(&device())?;
        for is_replayed in [false, true] {
            let signal = device().signal()?;
            let held = signal.clone();
            let graph = device().record(|stream| stream.host_fn((), move |()| _ = &held))?;
            if is_replayed {
                other.replay(&graph)?;
            }
            waiting.wait_signal(&signal, 1)?;
            drop((signal, graph));
            waiting.synchronize()?;
        }
        Ok(())
    })
}

#[test]
#[serial]
fn a_load_that_has_to_wait_for_a_signal_holds_up_no_other_thread() -> Test {
    without_hanging(|| {
        collect_warnings();
        let (held, free) = independent_streams(&device())?;
        let idle = free.upload(&[7])?;
        Mix::load(&device())?;
        let gate = gate(&held)?;
        thread::scope(|scope| {
            let loading = scope.spawn(|| Mix::load(&device()));
            let start = Instant::now();
            while !loading.is_finished() && start.elapsed() < Duration::from_secs(1) {
                thread::sleep(Duration::from_millis(10));
            }
            drop((device().alloc::<u8>(12345)?, free.timed_event()?));
            assert_eq!(free.download(&idle)?, [7]);
            if device().info().platform() == Platform::Nvidia {
                await_warning("loads code only when it is idle");
            }
            drop(gate);
            Ok(loading.join().unwrap().map(drop)?)
        })
    })
}

#[test]
#[serial]
fn a_fault_on_the_host_ends_the_wait_for_a_stream_behind_a_signal() -> Test {
    without_hanging(|| {
        let device = host(32);
        let source = "extern \"C\" __global__ void check(int value) { assert(value); }";
        // SAFETY: the source holds device code only.
        let check =
            unsafe { device.load(&program("check.hip", source)) }?.kernel::<(i32,)>("check")?;
        let (held, failing) = (device.stream()?, device.stream()?);
        let _gate = gate(&held)?;
        // SAFETY: the kernel touches no memory.
        unsafe { failing.launch(&check, Launch::linear(1), (0,)) }?;
        assert_fails(held.synchronize(), Fault, &["value"]);
        Ok(())
    })
}

#[test]
#[serial]
fn an_allocation_that_a_recording_refuses_takes_no_block() -> Test {
    let (device, observer) = observed(&device());
    let (live, mut seen) = (device.stream()?, device.alloc::<u32>(1000)?);
    let mut old = live.alloc::<u32>(1000)?;
    live.fill(&mut old, 7)?;
    let gate = gate(&live)?;
    live.copy(&old, &mut seen)?;
    drop(old);
    device.record(|_| {
        observer.take_calls();
        assert_fails(live.alloc::<u32>(1000), InvalidState, &["unrecorded"]);
        let calls = observer.take_calls();
        assert!(calls.iter().all(|call| !call.contains("allocate")), "{calls:?}");
        Ok(())
    })?;
    let others = [device.alloc::<u32>(1000)?, device.alloc(1000)?];
    drop(gate);
    assert_eq!((live.download(&seen)?, live.download(&others[0])?), (vec![7; 1000], vec![0; 1000]));
    Ok(())
}
