//! Rules of the vendors' runtimes that are easy to break without noticing.

use crate::common::*;
use anydevice::{ErrorKind, Rows};
use device_api::contract::StreamHandle;
use device_api::internals;
use std::time::Duration;

#[test]
#[serial]
fn pooled_and_compressible_memory_reaches_another_device_by_a_peer_copy() -> Test {
    let (far, (near, observer)) = (device(), observed(&device()));
    let (here, there) = (near.stream()?, far.stream()?);
    let kinds = [
        (there.alloc::<u32>(6)?, Feature::MemoryPools),
        (far.alloc_compressible(6)?, Feature::Compression),
    ];
    for (mut x, feature) in kinds {
        let mut y = near.alloc(4)?;
        there.copy_from_slice(&[1, 2, 3, 4, 5, 6], &mut x)?;
        observer.take_calls();
        here.copy_2d(
            &x,
            &mut y,
            Rows { width: 2, height: 2, source_pitch: 3, destination_pitch: 2 },
        )?;
        assert_eq!(observer.take_calls().contains(&"copy_peer"), far.info().supports(feature));
        assert_eq!(here.download(&y)?, [1, 2, 4, 5]);
    }
    Ok(())
}

/// Adopts a stream, leaves a buffer's last use on it, and drops the handle. `meddle` then gets the
/// native stream, and a function that makes the library wait for that use and poll it.
fn after_adoption(meddle: fn(StreamHandle, &mut dyn FnMut() -> Result<()>) -> Result<()>) -> Test {
    let ([other], device) = (streams(), device());
    let operation = internals::raw(&device).begin("test")?;
    let native = operation.call(|backend| backend.create_stream(None))?;
    let mut x = device.alloc::<u32>(4)?;
    // SAFETY: the stream is valid and not captured until this handle has been dropped.
    let adopted = unsafe { device.adopt_stream(native.get()) }?;
    adopted.host_fn((), |()| std::thread::sleep(Duration::from_millis(30)))?;
    adopted.fill(&mut x, 7).and(adopted.fill(&mut adopted.alloc::<u32>(99)?, 1))?;
    let event = adopted.event()?;
    drop(adopted);
    Ok(meddle(native, &mut || {
        drop(device.alloc::<u8>(777)?);
        other.scale(&mut x, 2).and(event.synchronize())?;
        other.download(&x).map(|values| assert_eq!(values, [14; 4]))
    })?)
}

#[test]
#[serial]
fn an_adopted_stream_may_begin_a_capture_once_it_is_dropped() -> Test {
    after_adoption(|native, poll| {
        let operation = internals::raw(&device()).begin("test")?;
        // SAFETY: the stream is the test's own.
        unsafe {
            operation.call(|backend| backend.begin_capture(native))?;
            poll()?;
            operation.call(|backend| backend.destroy_graph(backend.end_capture(native)?))
        }
    })
}

#[test]
#[serial]
fn an_adopted_stream_may_be_destroyed_once_it_is_dropped() -> Test {
    after_adoption(|native, poll| {
        let operation = internals::raw(&device()).begin("test")?;
        // SAFETY: the streams are the test's own.
        operation.call(|backend| unsafe { backend.destroy_stream(native) })?;
        // A new stream is likely to get the same address, where a stale pointer then finds a capture.
        let new = operation.call(|backend| backend.create_stream(None))?;
        // SAFETY: this stream is the test's own too.
        unsafe {
            operation.call(|backend| backend.begin_capture(new))?;
            poll()?;
            operation.call(|backend| backend.destroy_graph(backend.end_capture(new)?))
        }
    })
}

#[test]
#[serial]
fn a_stream_outlives_its_events() -> Test {
    let (device, observer) = observed(&device());
    let event = device.stream()?.event()?;
    device.synchronize()?;
    assert!(!observer.take_calls().contains(&"destroy_stream"));
    drop(event);
    device.synchronize()?;
    assert!(observer.take_calls().contains(&"destroy_stream"));
    Ok(())
}

#[test]
#[serial]
fn a_program_is_compiled_if_the_driver_refuses_its_embedded_image() -> Test {
    let (device, observer) = observed(&device());
    let target = device.info().target();
    let build = |value: &'static str| {
        let source = "extern \"C\" __global__ void answer(int* x) { *x = VALUE; }";
        program("answer.hip", source).define("VALUE", value)
    };
    let image = device_toolchain::Request::new(target.parse().unwrap()).image(&build("1"))?;
    let program = build("2").__with_images(vec![(&*target.leak(), &*image.bytes.leak())].leak());
    let mut is_first = true;
    observer.set_rule(move |call| match call == "load" && std::mem::take(&mut is_first) {
        true => Verdict::Fail(ErrorKind::Driver),
        false => Verdict::Pass,
    });
    let (stream, mut x) = (device.stream()?, device.alloc::<i32>(1)?);
    // SAFETY: the source holds device code only, and its kernel writes one value.
    unsafe {
        let kernel = device.load(&program)?.kernel::<(Out<i32>,)>("answer")?;
        stream.launch(&kernel, Launch::new([1], [1]), (&mut x,))?;
    }
    assert_eq!(stream.download(&x)?, [2]);
    Ok(())
}
