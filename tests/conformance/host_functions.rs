use crate::common::*;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

#[test]
#[serial]
fn a_host_function_is_ordered_like_a_kernel() -> Test {
    let [stream, other] = streams();
    for mode in MODES {
        let (mut a, mut b) = (device().alloc_pinned::<u32>(3)?, device().alloc_pinned::<u32>(4)?);
        other.fill(&mut a, 2)?;
        mode.run(&stream, |stream| {
            stream.host_fn((&a, b.slice_mut(1..)?), |(a, b)| b.copy_from_slice(a))?;
            stream.scale(&mut b, 5)
        })?;
        assert_eq!(*b.read()?, [0, 10, 10, 10]);
    }
    assert_fails(
        stream.host_fn(&device().alloc::<u8>(1)?, |_| ()),
        InvalidInput,
        &["device memory"],
    );
    Ok(())
}

#[test]
#[serial]
fn the_next_wait_reports_a_panic_and_the_device_goes_on() -> Test {
    let [stream] = streams();
    stream.host_fn((), |()| std::panic::resume_unwind(Box::new("the halo is torn")))?;
    assert_fails(stream.synchronize(), HostFunction, &["the halo is torn"]);
    assert_eq!(stream.download(&stream.upload(&[3])?)?, [3]);
    Ok(())
}

#[test]
#[serial]
fn a_host_function_cannot_call_the_api_but_may_drop_handles_and_set_signals() -> Test {
    let [stream] = streams();
    let live = || device().memory_usage(MemoryKind::Device).map(|usage| usage.live);
    let (before, signal) = (live()?, device().signal()?);
    let (sender, results) = mpsc::channel();
    let (mut owned, inner, setter) =
        (Some(device().alloc::<u8>(1000)?), stream.clone(), signal.clone());
    stream.host_fn((), move |()| {
        drop(owned.take());
        setter.set(1).unwrap();
        let calls = [
            inner.synchronize(),
            inner.device().alloc::<u8>(1).map(drop),
            anydevice::open().map(drop),
        ];
        sender.send(calls).unwrap();
    })?;
    stream.wait_signal(&signal, 1)?;
    stream.synchronize()?;
    results
        .recv()?
        .into_iter()
        .for_each(|call| assert_fails(call, InvalidState, &["host function"]));
    assert_eq!(live()?, before);
    Ok(())
}

#[test]
#[serial]
fn a_recorded_function_runs_at_each_replay_and_is_dropped_once() -> Test {
    let [stream] = streams();
    let runs = Arc::new(AtomicU32::new(0));
    let counter = runs.clone();
    let graph =
        device().record(|stream| stream.host_fn((), move |()| _ = counter.fetch_add(1, SeqCst)))?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;
    assert_eq!(Arc::strong_count(&runs), 2);
    drop(graph);
    device().synchronize()?;
    assert_eq!((runs.load(SeqCst), Arc::strong_count(&runs)), (3, 1));
    Ok(())
}
