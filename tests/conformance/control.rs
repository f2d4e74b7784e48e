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
fn native_streams_events_and_pointers_go_out_and_come_back() -> Test {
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
        let event = stream.event()?;
        other.wait_native(event.native())?;
    }
    drop(gate);
    assert_eq!(other.download(&x)?, [[6; 5], [60; 5]].concat());
    Ok(())
}
