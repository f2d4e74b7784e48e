use crate::common::*;
use anydevice::{Priority, Selector};

#[test]
#[serial]
fn a_device_describes_itself() -> Test {
    let (device, choice) = (device(), Selector::new().choose()?);
    let info = device.info();
    assert_eq!((info.platform(), info.index()), (choice.platform, choice.index));
    assert_eq!(Selector::new().devices()?[choice.index].name(), info.name());
    assert!((1..=info.total_memory()).contains(&device.free_memory()?));
    assert!(info.multiprocessors() > 0 && info.threads_per_multiprocessor() >= 1024);
    let is_gpu = info.platform() != Platform::Host;
    assert_eq!((info.pci_address().is_some(), info.uuid().is_some()), (is_gpu, is_gpu));
    assert_eq!(device, anydevice::open()?);
    Ok(device.check_offload()?)
}

#[test]
#[serial]
fn streams_of_every_priority_work_inside_profiler_ranges() -> Test {
    for priority in [Priority::Low, Priority::Normal, Priority::High] {
        let _range = device().profiler_range(format_args!("priority {priority:?}\0"));
        device().profiler_mark("upload");
        let stream = device().stream_with_priority(priority)?;
        assert_eq!(stream.download(&stream.upload(&[1, 2])?)?, [1, 2]);
    }
    Ok(())
}

#[test]
#[serial]
fn native_streams_and_pointers_go_out_and_come_back() -> Test {
    let [stream, other] = streams();
    let mut x = other.upload(&[3u32; 10])?;
    let gate = gate(&other)?;
    other.scale(&mut x, 2)?;
    // SAFETY: the pointer is used within its length, by work on the lent stream. The adopted
    // handles are dropped before their originals.
    unsafe {
        stream.lend(x.slice_mut(5..)?, |native, pointer| {
            device().adopt_stream(native)?.scale(&mut device().adopt_buffer(pointer, 5)?, 10)
        })??;
    }
    drop(gate);
    assert_eq!(other.download(&x)?, [[6; 5], [60; 5]].concat());
    Ok(())
}

#[test]
#[serial]
fn a_native_event_holds_a_stream_that_shares_no_buffer() -> Test {
    let [held, waiting] = streams();
    let gate = gate(&held)?;
    let event = held.event()?;
    // SAFETY: the event lives until the end of the test.
    unsafe { waiting.wait_native(event.native()) }?;
    let end = waiting.event()?;
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert!(!end.is_done()?);
    drop(gate);
    Ok(end.synchronize()?)
}

#[test]
#[serial]
fn a_stream_takes_many_events_behind_a_native_event_that_the_caller_holds_back() -> Test {
    without_hanging(|| {
        let [held, waiting] = streams();
        let (sender, released) = std::sync::mpsc::channel::<()>();
        held.host_fn((), move |()| _ = released.recv())?;
        let event = held.event()?;
        // SAFETY: the event lives until the end of the test.
        unsafe { waiting.wait_native(event.native()) }?;
        (0..1100).try_for_each(|_| waiting.event().map(drop))?;
        assert!(!waiting.is_done()?);
        drop(sender);
        Ok(waiting.synchronize()?)
    })
}

#[test]
#[serial]
fn a_graph_that_uses_a_lent_buffer_is_refused_to_other_threads_even_if_it_repeats() -> Test {
    let [stream] = streams();
    let mut x = stream.upload(&[1u32; 4])?;
    let graph = device().record(|stream| stream.scale(&mut x, 2))?;
    let inside = |_, _| {
        stream.replay(&graph)?;
        let elsewhere = std::thread::scope(|s| s.spawn(|| stream.replay(&graph)).join().unwrap());
        assert_fails(elsewhere, InvalidState, &["lent"]);
        stream.replay(&graph)
    };
    // SAFETY: the pointer is not used.
    unsafe { stream.lend(&mut x, inside) }??;
    assert_eq!(stream.download(&x)?, [4; 4]);
    Ok(())
}

#[test]
#[serial]
fn a_lent_buffer_serves_only_the_lending_thread_and_stream() -> Test {
    let [stream] = streams();
    for mode in MODES {
        let mut x = stream.upload(&[1u32; 4])?;
        let mut table = stream.table_mut([&mut x], [(0, 0..2)])?;
        mode.run(&stream, |stream| {
            let fork = stream.fork()?;
            let inside = |_, _| {
                assert_fails(fork.batch_fill(&mut table, 7), InvalidState, &["lent"]);
                let elsewhere = || stream.batch_fill(&mut table, 8);
                let elsewhere = std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap());
                assert_fails(elsewhere, InvalidState, &["lent"]);
                stream.batch_fill(&mut table, 2)
            };
            // SAFETY: the pointer is not used.
            unsafe { stream.lend(&mut x, inside) }??;
            fork.scale(&mut x, 3)
        })?;
        assert_eq!(stream.download(&x)?, [6, 6, 3, 3]);
    }
    Ok(())
}
