//! What happens when the driver fails.

use crate::common::*;
use anydevice::ErrorKind;

/// A little of everything. It gives 8 unless something fails.
fn scenario(device: &Device, mix: &Mix) -> Result<u32> {
    let (first, second) = (device.stream()?, device.stream()?);
    let (x, mut y) = (first.upload(&[2; 10])?, second.alloc(10)?);
    let mut seen = device.register(&mut vec![0; 10])?;
    mix.run(&second, &x, &mut y)?;
    let graph = device.record(|stream| {
        mix.run(&stream.fork()?, &x, &mut y)?;
        stream.copy(&y, &mut seen)?;
        stream.host_fn(&mut seen, |seen| seen[0] = seen[9])
    })?;
    first.replay(&graph)?;
    let result = seen.read()?[0];
    device.synchronize().map(|()| result)
}

#[test]
#[serial]
fn any_call_may_fail_once_or_for_good() -> Test {
    let (device, observer) = observed(&device());
    let mix = Mix::load(&device)?;
    let mut tally = std::collections::HashMap::<_, i32>::new();
    for is_for_good in [false, true] {
        for k in 0.. {
            let (mut index, first) = (0.., std::sync::Arc::new(std::sync::OnceLock::new()));
            let first_failed = first.clone();
            observer.set_rule(move |call| match index.next() {
                Some(index) if index == k || (is_for_good && index > k) => {
                    first_failed.get_or_init(|| call);
                    Verdict::Fail(Driver)
                }
                _ => Verdict::Pass,
            });
            match scenario(&device, &mix) {
                // A resource that could not be given back is logged and leaked.
                Ok(result) => assert!(
                    result == 8
                        && first
                            .get()
                            .is_none_or(|call| ["destroy_event", "free_pooled"].contains(call)),
                    "{first:?}"
                ),
                Err(error)
                    if first
                        .get()
                        .is_some_and(|call| ["destroy_event", "free_pooled"].contains(call)) =>
                {
                    assert_eq!(error.kind(), Driver)
                }
                Err(error) => {
                    let is_named =
                        first.get().is_some_and(|call| error.to_string().ends_with(call));
                    assert!(is_named, "{first:?}: {error}");
                }
            }
            observer.set_rule(|_| Verdict::Pass);
            device.synchronize()?;
            assert_eq!(device.live_allocations()?, []);
            observer.take_calls().into_iter().for_each(|call| *tally.entry(call).or_default() += 1);
            if first.get().is_none() {
                assert!(k > 30);
                break;
            }
        }
    }
    // The usage counters are back at zero, and no block has had a second attempt.
    assert_eq!(device.memory_usage(MemoryKind::Registered)?.cached, 0);
    assert!(tally["free"] <= tally["allocate"] + tally["register"]);
    assert!(tally["destroy_graph"] <= tally["end_capture"]);
    Ok(())
}

#[test]
#[serial]
fn a_fault_is_kept_and_repeated_and_drops_still_work() -> Test {
    let (device, observer) = observed(&device());
    let stream = device.stream()?;
    let x = stream.upload(&[1])?;
    stream.synchronize()?;
    observer.set_rule(|_| Verdict::Fail(Fault));
    let first = stream.synchronize().unwrap_err().to_string();
    observer.take_calls();
    assert_fails(stream.download(&x), Fault, &[&first]);
    assert_fails(device.alloc::<u8>(1), Fault, &[&first]);
    drop((x, stream));
    assert_eq!(observer.take_calls(), [""; 0]);
    Ok(())
}

#[test]
#[serial]
fn a_full_device_releases_what_was_dropped_and_tries_once_more() -> Test {
    let (device, observer) = observed(&device());
    let (_kept, dropped) = (device.alloc::<u8>(777)?, device.alloc::<u8>(1 << 20)?);
    drop(dropped);
    let mut is_full = true;
    observer.set_rule(move |call| {
        is_full &= call != "free";
        if is_full && call == "allocate" {
            Verdict::Fail(ErrorKind::OutOfMemory)
        } else {
            Verdict::Pass
        }
    });
    observer.take_calls();
    drop(device.alloc::<u8>(5000)?);
    let calls =
        observer.take_calls().into_iter().filter(|call| ["allocate", "free"].contains(call));
    assert_eq!(calls.collect::<Vec<_>>(), ["allocate", "free", "allocate"]);

    let bytes = 2 * device.info().total_memory();
    assert_fails(
        device.alloc::<u8>(bytes),
        OutOfMemory,
        &[&format!("{bytes} bytes of device memory"), "777 live"],
    );
    let (stream, free) = (device.stream()?, device.free_memory()?);
    assert_fails(stream.alloc::<u8>(bytes), OutOfMemory, &[&bytes.to_string()]);
    assert!(device.free_memory()? > free / 2, "the pool has kept what it took in vain");
    assert_eq!(stream.download(&stream.upload(&[4])?)?, [4]);
    Ok(())
}
