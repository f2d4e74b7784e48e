//! What an operation costs in calls of the driver.

use crate::common::*;

#[test]
#[serial]
fn a_kernel_on_one_stream_is_one_call() -> Test {
    let (device, observer) = observed(&device());
    let (stream, mix) = (device.stream()?, Mix::load(&device)?);
    let (mut x, mut y) = (device.alloc(100)?, device.alloc(100)?);
    let mut step = |stream: &Stream| {
        mix.run(stream, &x, &mut y)?;
        stream.scale(&mut x, 3)?;
        stream.sum(&y, x.slice_mut(..1)?)
    };
    let graph = device.record(&mut step)?;
    step(&stream).and(stream.replay(&graph))?;
    observer.take_calls();
    (0..100).try_for_each(|_| step(&stream))?;
    assert_eq!(observer.take_calls(), ["launch"; 300]);
    stream.replay(&graph)?;
    assert_eq!(observer.take_calls(), ["launch_graph"]);
    Ok(device.synchronize()?)
}

#[test]
#[serial]
fn only_a_real_conflict_waits_and_it_waits_once() -> Test {
    let (device, observer) = observed(&device());
    let (first, second, mix) = (device.stream()?, device.stream()?, Mix::load(&device)?);
    let (shared, mut a, mut b) = (device.alloc(9)?, device.alloc(9)?, device.alloc(9)?);
    let mut arena = device.alloc::<u32>(18)?;
    let mut part = arena.split_off(9)?;
    device.synchronize()?;
    observer.take_calls();
    for (stream, y) in
        [(&first, &mut a), (&second, &mut b), (&first, &mut arena), (&second, &mut part)]
    {
        mix.run(stream, &shared, y)?;
    }
    assert_eq!(observer.take_calls(), ["launch"; 4]);
    (0..5).try_for_each(|_| mix.run(&second, &a, &mut b))?;
    assert_eq!(observer.take_calls().iter().filter(|call| **call == "wait_event").count(), 1);
    Ok(device.synchronize()?)
}

#[test]
#[serial]
fn nothing_of_size_zero_or_beyond_an_address_reaches_the_driver() -> Test {
    let (device, observer) = observed(&device());
    let (stream, mix) = (device.stream()?, Mix::load(&device)?);
    observer.take_calls();
    let mut buffers =
        vec![device.alloc::<u32>(0)?, device.alloc_pinned(0)?, device.alloc_compressible(0)?];
    buffers.extend([stream.alloc(0)?, stream.upload(&[])?, device.register(&mut Vec::new())?]);
    if device.info().supports(Feature::UnifiedMemory) {
        buffers.push(device.alloc_unified(0)?);
    }
    let empty = device.alloc(0)?;
    for buffer in &mut buffers {
        stream.copy(&empty, &mut *buffer)?;
        stream.fill(&mut *buffer, 1)?;
        stream.axpy(2, &empty, &mut *buffer)?;
        mix.run(&stream, &empty, buffer)?;
        assert!(stream.download(&*buffer)?.is_empty());
    }
    assert_fails(device.alloc::<f64>(usize::MAX / 4), InvalidInput, &["overflow"]);
    assert_fails(stream.alloc::<u8>(usize::MAX), InvalidInput, &["overflow"]);
    let calls = observer.take_calls();
    assert!(
        calls.iter().all(|call| call.ends_with("_event") || *call == "query_stream"),
        "{calls:?}"
    );
    Ok(())
}

#[test]
#[serial]
fn a_drop_calls_no_driver_and_its_block_is_reused() -> Test {
    let (device, observer) = observed(&device());
    let (stream, mix) = (device.stream()?, Mix::load(&device)?);
    let (x, mut y) = (stream.upload(&[7; 1000])?, device.alloc(1000)?);
    let graph = device.record(|stream| mix.run(stream, &x, &mut y))?;
    stream.replay(&graph)?;
    let event = stream.event()?;
    event.synchronize()?;
    observer.take_calls();
    drop((x, y, graph, mix, event, stream));
    assert_eq!(observer.take_calls(), [""; 0]);
    let again = device.alloc::<u32>(1000)?;
    assert!(!observer.take_calls().contains(&"allocate"));
    assert_eq!(device.stream()?.download(&again)?, [0; 1000]);
    Ok(())
}
