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

fn fail_on(stream: &Stream, buffer: &mut Buffer<u32>) -> Result<()> {
    stream.host_fn(buffer, |values| {
        values[0] = 1;
        std::panic::resume_unwind(Box::new("half written"))
    })
}

#[test]
#[serial]
fn a_panic_reaches_its_stream_and_its_buffers_and_nobody_else() -> Test {
    let [stream, unrelated] = streams();
    for mode in MODES {
        let (mut x, mut y) = (device().alloc_pinned(2)?, device().alloc_pinned(2)?);
        mode.run(&stream, |stream| fail_on(stream, &mut x))?;
        mode.run(&stream, |stream| fail_on(stream, &mut y))?;
        // This is over when both have panicked, and a host function cannot be told of that.
        let (sender, over) = mpsc::channel();
        stream.host_fn((), move |()| sender.send(()).unwrap())?;
        over.recv()?;
        unrelated.synchronize()?;
        assert_eq!(unrelated.download(&unrelated.upload(&[3])?)?, [3]);
        assert_fails(x.read(), HostFunction, &["half written"]);
        assert_fails(stream.synchronize(), HostFunction, &["half written"]);
        assert_fails(unrelated.download(&y), HostFunction, &["half written"]);
        // Each has been told once, and can go on.
        assert_eq!((&*x.read()?, unrelated.download(&y)?), (&[1, 0][..], vec![1, 0]));
        stream.synchronize().and(device().synchronize())?;
    }
    Ok(())
}

#[test]
#[serial]
fn the_panic_of_a_dropped_fork_reaches_its_parent_or_else_the_device() -> Test {
    let ([stream], mut x) = (streams(), device().alloc_pinned(1)?);
    let fork = stream.fork()?;
    fail_on(&fork, &mut x).and(stream.join(&fork))?;
    drop(fork);
    assert_fails(stream.synchronize(), HostFunction, &["half written"]);
    device().synchronize()?;

    fail_on(&stream.fork()?, &mut x)?;
    std::thread::sleep(std::time::Duration::from_millis(50));
    // This may be given the stream that the fork had.
    device().stream()?.synchronize()?;
    assert_fails(device().synchronize(), HostFunction, &["half written"]);
    Ok(device().synchronize()?)
}

#[test]
#[serial]
fn a_panic_follows_its_buffer_to_another_stream_even_if_it_is_long_over() -> Test {
    let [stream, reader] = streams();
    // Only the reader uses `y`, so that its copy has nothing else to wait for.
    let (mut x, mut y) = (device().alloc_pinned(2)?, reader.upload(&[0, 0])?);
    fail_on(&stream, &mut x)?;
    let bystander = device().stream()?;
    stream.fill(&mut device().alloc_pinned::<u32>(1)?, 1).and(bystander.join(&stream))?;
    assert_fails(bystander.synchronize(), HostFunction, &["half written"]);
    // This frees the dropped buffer, which shows the library that the function is over.
    device().trim()?;
    reader.copy(&x, &mut y)?;
    assert_fails(reader.download(&y), HostFunction, &["half written"]);
    assert_fails(stream.synchronize(), HostFunction, &["half written"]);
    Ok(())
}

#[test]
#[serial]
fn a_panic_does_not_reach_a_stream_that_waited_only_for_earlier_work() -> Test {
    let ([failing, middle, early], mut x) = (streams(), device().alloc_pinned(1)?);
    early.join(&middle)?;
    fail_on(&failing, &mut x).and(middle.join(&failing))?;
    assert_fails(middle.synchronize(), HostFunction, &["half written"]);
    early.synchronize()?;
    assert_fails(failing.synchronize(), HostFunction, &["half written"]);
    Ok(())
}

/// Panics when it is dropped, with another of its kind.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        std::panic::resume_unwind(Box::new(Bomb))
    }
}

#[test]
#[serial]
fn a_closure_or_a_payload_that_panics_when_dropped_is_contained() -> Test {
    in_child(|| {
        let ([stream], bomb) = (streams(), Bomb);
        drop(device().record(|stream| stream.host_fn((), move |()| _ = &bomb))?);
        device().trim()?;
        stream.host_fn((), |()| std::panic::resume_unwind(Box::new(Bomb)))?;
        assert_fails(stream.synchronize(), HostFunction, &[]);
        let bomb = Bomb;
        stream.host_fn((), move |()| _ = &bomb)?;
        assert_fails(stream.synchronize(), HostFunction, &[]);
        Ok(device().synchronize()?)
    })
}

#[test]
#[serial]
fn a_buffer_that_a_recorded_closure_owns_is_gone_after_one_synchronize() -> Test {
    let (device, _) = observed(&device());
    let owned = device.alloc::<u8>(1000)?;
    let graph = device.record(|stream| stream.host_fn((), move |()| _ = &owned))?;
    device.stream()?.replay(&graph)?;
    drop(graph);
    device.synchronize()?;
    let usage = device.memory_usage(MemoryKind::Device)?;
    assert_eq!((usage.live, usage.cached), (0, 0));
    Ok(())
}
