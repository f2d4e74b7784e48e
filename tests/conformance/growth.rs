//! Loops that never synchronise, and must not grow. Each has a process to itself, which it measures.

use crate::common::*;
use device_api::internals;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

/// Makes the device slower than the thread that enqueues.
fn dawdle(stream: &Stream) -> Result<()> {
    stream.host_fn((), |()| thread::sleep(Duration::from_micros(300)))
}

fn count(calls: &[&str], name: &str) -> usize {
    calls.iter().filter(|call| **call == name).count()
}

#[test]
#[serial]
fn a_step_that_forks_and_joins_keeps_few_streams() -> Test {
    let (device, observer) = observed(&device());
    let stream = device.stream()?;
    for _ in 0..1500 {
        let fork = stream.fork()?;
        dawdle(&fork).and(stream.join(&fork))?;
    }
    let created = count(&observer.take_calls(), "create_stream");
    assert!(created < 100, "{created} streams");
    Ok(device.synchronize()?)
}

#[test]
#[serial]
fn a_recording_that_forks_and_joins_in_a_loop_keeps_few_streams_and_edges() -> Test {
    let (device, observer) = observed(&device());
    let mut x = device.alloc::<u32>(1)?;
    let graph = device.record(|stream| {
        stream.fill(&mut x, 1)?;
        (0..300).try_for_each(|_| {
            let fork = stream.fork()?;
            fork.scale(&mut x, 3).and(stream.join(&fork))
        })
    })?;
    assert_eq!(count(&observer.take_calls(), "create_stream"), 2);
    assert_eq!(graph.to_dot().matches("->").count(), 300);
    let stream = device.stream()?;
    stream.replay(&graph)?;
    assert_eq!(stream.download(&x)?, [3u32.wrapping_pow(300)]);
    Ok(())
}

#[test]
#[serial]
fn host_functions_do_not_pile_up() -> Test {
    let ([stream], done) = (streams(), Arc::new(AtomicUsize::new(0)));
    for enqueued in 0..6000 {
        let counter = done.clone();
        stream.host_fn((), move |()| {
            thread::sleep(Duration::from_micros(100));
            counter.fetch_add(1, SeqCst);
        })?;
        assert!(enqueued < done.load(SeqCst) + 1100, "{enqueued} are enqueued");
    }
    Ok(stream.synchronize()?)
}

#[test]
#[serial]
fn graphs_are_destroyed_although_recordings_always_overlap() -> Test {
    let (device, observer) = observed(&device());
    let inside = Barrier::new(2);
    // The threads meet twice in each recording, and one starts late, so one of them is always in one.
    let record = |is_late: bool| {
        let (mut x, meet) = (device.alloc::<u32>(1)?, || _ = inside.wait());
        is_late.then(meet);
        for _ in 0..400 {
            device.record(|stream| stream.zero(&mut x).map(|()| meet()).map(|()| meet()))?;
        }
        (!is_late).then(meet);
        anyhow::Ok(())
    };
    thread::scope(|scope| {
        let late = scope.spawn(|| record(true));
        record(false).and(late.join().unwrap())
    })?;
    let calls = observer.take_calls();
    let held = count(&calls, "end_capture") - count(&calls, "destroy_graph");
    assert!(held < 150, "{held} graphs");
    Ok(device.synchronize()?)
}

#[test]
#[serial]
fn parts_of_a_split_buffer_leave_nothing_behind() -> Test {
    in_child(|| {
        let mut buffer = device().alloc::<u8>(1)?;
        let before = process_status("VmRSS");
        (0..500_000).try_for_each(|_| buffer.split_off(1).map(drop))?;
        assert!(process_status("VmRSS") < before + 4096);
        Ok(())
    })
}

#[test]
#[serial]
fn a_strided_table_takes_no_host_memory_for_its_entries() -> Test {
    in_child(|| {
        const COUNT: usize = 4_000_000;
        let ([stream], mut x) = (streams(), device().alloc::<u8>(2 * COUNT)?);
        // The pointers are host memory too on some platforms, so their block is touched first.
        drop(stream.strided_table(&x, COUNT, 1, 1)?);
        stream.synchronize()?;
        let before = process_status("VmRSS");
        let even = stream.strided_table(&x, COUNT, 1, 2)?;
        stream.synchronize()?;
        assert!(process_status("VmRSS") < before + 16 * 1024);
        let mut odd = stream.strided_table_mut(x.slice_mut(1..)?, COUNT, 1, 2)?;
        stream.batch_copy(&even, &mut odd)?;
        let mut same = stream.strided_table_mut(&mut x, COUNT, 1, 2)?;
        assert_fails(stream.batch_copy(&even, &mut same), InvalidInput, &["overlap"]);
        Ok(stream.synchronize()?)
    })
}

#[test]
#[serial]
fn scratch_of_any_size_is_reused_by_its_stream_and_then_given_back() -> Test {
    let (device, observer) = observed(&device());
    let (stream, bytes) = (device.stream()?, 200 << 20);
    let use_scratch = |stream: &Stream, bytes| {
        let operation = internals::begin(stream, "test")?;
        internals::with_scratch(stream, operation, bytes, |address| {
            // SAFETY: the fill stays within the scratch.
            let zero = |on| unsafe { operation.zero(on, address + bytes - 8, 8) };
            internals::submit(stream, operation, &[], (None, 1), zero)
        })
    };
    for mode in MODES {
        observer.take_calls();
        mode.run(&stream, |stream| (0..5).try_for_each(|_| use_scratch(stream, bytes)))?;
        assert_eq!(count(&observer.take_calls(), "allocate"), 1);
        assert!(device.memory_usage(MemoryKind::Device)?.cached >= bytes);
        device.synchronize()?;
        assert_eq!(device.memory_usage(MemoryKind::Device)?.cached, 0);
    }
    Ok(())
}
