//! Order and lifetimes across streams. A gate makes each race happen every time.

use crate::common::*;
use std::mem;
use std::time::Duration;

#[test]
#[serial]
fn a_dropped_buffer_keeps_its_data_for_a_reader_that_has_yet_to_run() -> Test {
    let [reader, writer] = streams();
    for is_pooled in [false, true] {
        let allocate = || if is_pooled { writer.alloc::<u32>(1000) } else { device().alloc(1000) };
        let (mut old, mut seen) = (allocate()?, device().alloc(1000)?);
        writer.fill(&mut old, 7)?;
        let gate = gate(&reader)?;
        reader.copy(&old, &mut seen)?;
        drop(old);
        (0..4).try_for_each(|_| writer.fill(&mut allocate()?, 9))?;
        drop(gate);
        assert_eq!(reader.download(&seen)?, [7; 1000]);
    }
    Ok(())
}

#[test]
#[serial]
fn a_write_waits_for_both_readers() -> Test {
    let [first, second, writer] = streams();
    for held in [&first, &second] {
        let (mut x, mut a, mut b) =
            (writer.upload(&[7u32; 500])?, device().alloc(500)?, device().alloc(500)?);
        let gate = gate(held)?;
        first.copy(&x, &mut a)?;
        second.copy(&x, &mut b)?;
        writer.fill(&mut x, 9)?;
        std::thread::sleep(Duration::from_millis(20));
        assert!(!writer.is_done()?);
        drop(gate);
        assert_eq!(
            [writer.download(&a)?, writer.download(&b)?, first.download(&x)?],
            [[7; 500], [7; 500], [9; 500]]
        );
    }
    Ok(())
}

#[test]
#[serial]
fn an_upload_in_flight_delivers_the_original_bytes() -> Test {
    let [stream] = streams();
    let (mut values, mut pinned) = (vec![7u32; 3_000_000], device().alloc_pinned::<u32>(100)?);
    let mut from_pinned = device().alloc(100)?;
    pinned.write()?.fill(5);
    let gate = gate(&stream)?;
    let from_slice = stream.upload(&values)?;
    stream.copy(&pinned, &mut from_pinned)?;
    values.fill(9);
    drop(values);
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(30));
        drop(gate);
    });
    // The guard waits for the copy.
    pinned.write()?.fill(9);
    assert!(stream.download(&from_slice)?.iter().all(|&value| value == 7));
    assert_eq!(stream.download(&from_pinned)?, [5; 100]);
    Ok(())
}

#[test]
#[serial]
fn work_on_a_guarded_buffer_is_refused_even_if_the_guard_is_forgotten() -> Test {
    let [stream] = streams();
    let (mut pinned, mut other) = (device().alloc_pinned::<u32>(4)?, device().alloc(4)?);
    let guard = pinned.read()?;
    assert_fails(stream.copy(&pinned, &mut other), InvalidState, &["guard"]);
    drop(guard);
    stream.copy(&pinned, &mut other)?;
    mem::forget(pinned.write()?);
    assert_fails(stream.fill(&mut pinned, 1), InvalidState, &["guard"]);
    assert_fails(other.read(), InvalidInput, &["download"]);
    Ok(())
}

#[test]
#[serial]
fn a_signal_holds_a_stream_until_it_reaches_the_value() -> Test {
    let [stream] = streams();
    for mode in MODES {
        let (signal, mut x) = (device().signal()?, device().alloc_pinned::<u32>(1)?);
        mode.run(&stream, |stream| stream.wait_signal(&signal, 5).and(stream.fill(&mut x, 3)))?;
        let after = stream.event()?;
        signal.set(4)?;
        std::thread::sleep(Duration::from_millis(20));
        assert!(!stream.is_done()? && !after.is_done()?);
        // These would wait for the whole device if they gave anything back now.
        drop(device().alloc::<u8>(100)?);
        device().trim()?;
        signal.set(6)?;
        after.synchronize()?;
        assert!(after.is_done()?);
        assert_eq!(x.read()?[0], 3);
        assert_fails(signal.set(1 << 31), InvalidInput, &["2^31"]);
    }
    Ok(())
}

#[test]
#[serial]
fn fork_join_and_events_order_streams_that_share_no_buffer() -> Test {
    // Only the host's streams are sure to run apart, so only there does a missing wait show.
    for device in [device(), host(32)] {
        let (stream, waiting, joining) = (device.stream()?, device.stream()?, device.stream()?);
        drop(device.stream()?);
        let gate = gate(&stream)?;
        let fork = stream.fork()?;
        waiting.wait(&stream.event()?)?;
        joining.join(&stream)?;
        let ends = [fork.event()?, waiting.event()?, joining.event()?];
        std::thread::sleep(Duration::from_millis(20));
        assert_eq!(ends.each_ref().map(|end| end.is_done().unwrap()), [false; 3]);
        drop(gate);
        ends.iter().try_for_each(|end| end.synchronize())?;
    }
    Ok(())
}

#[test]
#[serial]
fn timed_events_measure_the_time_between_them() -> Test {
    let [stream] = streams();
    let start = stream.timed_event()?;
    start.synchronize()?;
    stream.host_fn((), |()| std::thread::sleep(Duration::from_millis(30)))?;
    let end = stream.timed_event()?;
    assert!(end.since(&start)? >= Duration::from_millis(29));
    assert_eq!(start.since(&end)?, Duration::ZERO);
    assert_fails(stream.event()?.since(&start), InvalidInput, &["timed_event"]);
    Ok(())
}

#[test]
#[serial]
fn a_reader_is_not_held_by_a_gate_that_its_writer_meets_later() -> Test {
    // Only the host's streams are sure to run apart.
    let device = host(32);
    let (writer, held, reader) = (device.stream()?, device.stream()?, device.stream()?);
    let mut x = device.alloc::<u32>(1)?;
    writer.fill(&mut x, 1)?;
    let gate = gate(&held)?;
    writer.join(&held)?;
    assert_eq!(reader.download(&x)?, [1]);
    drop(gate);
    Ok(())
}
