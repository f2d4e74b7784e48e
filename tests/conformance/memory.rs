use crate::common::*;
use anydevice::{Selector, Side};

/// A zeroed buffer from each way of allocating that the device has.
pub fn every_kind(stream: &Stream, len: usize) -> Result<Vec<Buffer<u32>>> {
    let device = stream.device();
    let mut buffers = vec![device.alloc(len)?, device.alloc_compressible(len)?, stream.alloc(len)?];
    buffers.extend([device.alloc_pinned(len)?, device.register(&mut vec![0; len])?]);
    if device.info().supports(Feature::UnifiedMemory) {
        buffers.push(device.alloc_unified(len)?);
    }
    Ok(buffers)
}

#[test]
#[serial]
fn every_kind_starts_zeroed_and_serves_kernels_and_results() -> Test {
    let [stream] = streams();
    // The second round gets the blocks that the first has left dirty.
    for mode in MODES {
        for mut buffer in every_kind(&stream, 1001)? {
            assert_eq!(stream.download(&buffer)?, [0; 1001], "{buffer:?}");
            mode.run(&stream, |stream| {
                stream.fill(&mut buffer, 2)?;
                let (total, rest) = buffer.slice_mut(..)?.split_at(1)?;
                stream.sum(rest, total)
            })?;
            if buffer.kind() != MemoryKind::Device {
                assert_eq!(buffer.read()?[..2], [2000, 2]);
            }
            assert_eq!(stream.download(buffer.slice(..2)?)?, [2000, 2], "{buffer:?}");
        }
    }
    Ok(device().synchronize()?)
}

#[test]
#[serial]
fn registering_takes_the_vector_where_it_is() -> Test {
    let mut values = vec![1u32, 2, 3];
    let address = values.as_ptr();
    let buffer = device().register(&mut values)?;
    assert!(values.is_empty());
    assert_eq!((buffer.read()?.as_ptr(), &*buffer.read()?), (address, &[1, 2, 3][..]));
    Ok(())
}

#[test]
#[serial]
fn unified_memory_takes_hints_or_is_unsupported_as_announced() -> Test {
    let [stream] = streams();
    assert_fails(
        stream.prefetch(&device().alloc::<u8>(1)?, Side::Host),
        InvalidInput,
        &["unified"],
    );
    if !device().info().supports(Feature::UnifiedMemory) {
        assert_fails(device().alloc_unified::<u32>(1), Unsupported, &["UnifiedMemory"]);
        return Ok(());
    }
    let mut x = device().alloc_unified::<u32>(5000)?;
    x.write()?.fill(1);
    for (mode, side) in MODES.into_iter().zip([Side::Device, Side::Host]) {
        x.prefer(side)?;
        stream.prefetch(&x, side)?;
        mode.run(&stream, |stream| {
            stream.prefetch(x.slice(7..)?, Side::Device).and(stream.scale(&mut x, 3))
        })?;
    }
    assert_eq!(*x.read()?, [9; 5000]);
    Ok(())
}

#[test]
#[serial]
fn pools_can_be_switched_off() -> Test {
    let stream = Selector::new().pools(false).open()?.stream()?;
    drop(stream.alloc::<u8>(1 << 20)?);
    // A pool would have taken the block back.
    assert!(stream.device().memory_usage(MemoryKind::Device)?.cached >= 1 << 20);
    assert_eq!(stream.download(&stream.alloc::<u32>(3)?)?, [0; 3]);
    Ok(())
}

#[test]
#[serial]
fn parts_keep_their_data_and_their_whole() -> Test {
    let [first, second] = streams();
    let mut front = first.upload(&[1u32, 2, 3, 4, 5])?;
    let graph = device().record(|stream| stream.touch(&mut front))?;
    assert_fails(front.split_off(2), InvalidState, &["graph"]);
    drop(graph);
    assert_fails(front.split_off(6), InvalidInput, &["5 elements"]);
    let mut middle = front.split_off(2)?;
    let back = middle.split_off(2)?;
    second.scale(&mut middle, 10)?;
    drop(front);
    device().synchronize()?;
    assert_eq!((first.download(&middle)?, first.download(&back)?), (vec![30, 40], vec![5]));
    Ok(())
}

#[test]
#[serial]
fn usage_falls_again_and_the_leak_report_names_the_line() -> Test {
    let (device, _) = observed(&device());
    let (kept, line) = (device.alloc_pinned::<u16>(50)?, line!());
    drop(device.alloc::<f64>(1000)?);
    let usage = device.memory_usage(MemoryKind::Device)?;
    assert_eq!((usage.live, usage.peak), (0, 8000));
    assert!(usage.cached >= 8000);
    let report: Vec<_> = device.live_allocations()?.iter().map(ToString::to_string).collect();
    assert!(report.len() == 1 && report[0].starts_with("100 bytes of pinned memory"), "{report:?}");
    assert!(report[0].contains(&format!("memory.rs:{line}:")), "{report:?}");
    drop(kept);
    device.synchronize()?;
    for kind in [MemoryKind::Device, MemoryKind::Pinned] {
        let usage = device.memory_usage(kind)?;
        assert_eq!((usage.live, usage.cached), (0, 0));
    }
    Ok(())
}

#[test]
#[serial]
fn a_loop_that_never_waits_runs_in_bounded_memory() -> Test {
    let (device, _) = observed(&device());
    let (stream, mut x) = (device.stream()?, device.alloc::<u8>(16 << 20)?);
    for _ in 0..48 {
        stream.host_fn((), |()| std::thread::sleep(std::time::Duration::from_millis(20)))?;
        stream.copy(&device.alloc_pinned(16 << 20)?, &mut x)?;
        let cached = device.memory_usage(MemoryKind::Pinned)?.cached;
        assert!(cached <= 300 << 20, "{cached}");
    }
    Ok(device.synchronize()?)
}
