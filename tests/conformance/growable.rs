//! Buffers that grow in place.

use crate::common::*;
use anydevice::Selector;

/// Adds one to the last element, at a length that it reads when it runs.
const MARK: &str = "__global__ void mark(unsigned* x, const size_t* len) { x[*len - 1]++; }";

/// Grows a buffer through `lens` under one graph, and calls `check` with each.
fn grow_under_a_graph(
    device: &Device,
    lens: &[usize],
    mut check: impl FnMut(usize) -> Test,
) -> Test {
    // SAFETY: the source holds device code only.
    let module = unsafe { device.load(&program("mark.hip", MARK)) }?;
    let (mark, stream) = (module.kernel::<(Out<u32>, In<u64>)>("mark")?, device.stream()?);
    let (mut x, mut len) =
        (device.alloc_growable(lens[0], lens[lens.len() - 1])?, device.alloc(1)?);
    // SAFETY: `len` holds the buffer's length at each replay.
    let graph =
        device.schedule(|s| unsafe { s.launch(&mark, Launch::new([1], [1]), (&mut x, &len)) })?;
    let (first, mut total) = (stream.table([&x], [(0, 0..lens[0])])?, device.alloc::<u32>(1)?);
    for (marks, &wanted) in (1..).zip(lens) {
        stream.grow(&mut x, wanted)?;
        stream.fill(&mut len, wanted as u64).and(stream.replay(&graph))?;
        stream.sum(&x, &mut total)?;
        assert_eq!((x.len(), stream.download(x.slice(wanted - 1..)?)?), (wanted, vec![1]));
        assert_eq!(stream.download(&total)?, [marks]);
        check(wanted)?;
    }
    // This copy runs across the start of each growth.
    let front = stream.download(x.slice(..x.len().min(1 << 22))?)?;
    assert!(front.iter().zip(1..).all(|(&marks, end)| marks == u32::from(lens.contains(&end))));
    let mut copy = stream.alloc(lens[0])?;
    stream.pack(&first, &mut copy)?;
    assert_eq!(stream.download(copy.slice(lens[0] - 1..)?)?, [1]);
    Ok(())
}

#[test]
#[serial]
fn a_buffer_grows_under_its_graph_and_takes_memory_only_then_if_that_is_virtual() -> Test {
    for is_allowed in [true, false] {
        let device = Selector::new().virtual_memory(is_allowed).open()?;
        let is_virtual = is_allowed && device.info().supports(Feature::VirtualMemory);
        let taken = || {
            device.synchronize()?;
            device.memory_usage(MemoryKind::Device).map(|usage| usage.live + usage.cached)
        };
        let (before, most) = (taken()?, 1_300_001);
        grow_under_a_graph(&device, &[3, 4, 20_000, 530_000, most], |len| {
            let (least, found) = (4 * if is_virtual { len } else { most }, taken()? - before);
            assert!((least..least + (2 << 20) + 4096).contains(&found), "{found} bytes for {len}");
            Ok(())
        })?;
        assert_eq!(taken()?, before);
    }
    Ok(())
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU with 48 GiB"]
fn on_nvidia_a_buffer_grows_from_a_mebibyte_to_forty_gibibytes() -> Test {
    let (device, lens) = (device(), [1 << 18, 1 << 24, 1 << 28, 1 << 32, 10 << 30]);
    // The first run loads the kernels, which takes memory too.
    grow_under_a_graph(&device, &[1], |_| Ok(()))?;
    let before = device.synchronize().and(device.free_memory())?;
    grow_under_a_graph(&device, &lens, |len| {
        let fallen = before.saturating_sub(device.free_memory()?);
        assert!(fallen.abs_diff(4 * len) < (32 << 20) + len / 64, "{fallen} bytes for {len}");
        Ok(())
    })?;
    assert!(device.synchronize().and(device.free_memory())? + (32 << 20) > before);
    Ok(())
}

#[test]
#[serial]
fn a_failure_to_grow_loses_nothing() -> Test {
    let device = Selector::new().virtual_memory(true).open()?;
    let (stream, too_much) = (device.stream()?, 2 * device.info().total_memory());
    let is_virtual = device.info().supports(Feature::VirtualMemory);
    let mut x = device.alloc_growable::<u8>(0, if is_virtual { too_much } else { 99 })?;
    stream.grow(&mut x, 2).and(stream.fill(&mut x, 7))?;
    assert_fails(stream.grow(&mut x, too_much + 1), InvalidInput, &["capacity"]);
    assert_fails(
        stream.grow(&mut x, too_much),
        if is_virtual { OutOfMemory } else { InvalidInput },
        &[],
    );
    assert_fails(device.record(|stream| stream.grow(&mut x, 3)), InvalidState, &["recorded"]);
    stream.grow(&mut x, 1).and(stream.grow(&mut x, 3))?;
    assert_eq!(stream.download(&x)?, [7, 7, 0]);

    let mut back = x.split_off(1)?;
    for part in [&mut x, &mut back, &mut device.alloc(2)?] {
        assert_fails(stream.grow(part, 3), InvalidInput, &["alloc_growable"]);
    }
    assert_fails(device.alloc_growable::<u8>(2, 1), InvalidInput, &["capacity of 1"]);
    assert_fails(device.alloc_growable::<u64>(0, usize::MAX), InvalidInput, &["overflow"]);
    Ok(())
}

#[test]
#[serial]
fn a_schedule_knows_that_a_kernel_may_use_what_its_buffer_grows_by() -> Test {
    let mark = try_load(&program("mark.hip", MARK))?.kernel::<(Out<u32>, In<u64>)>("mark")?;
    let ([stream], mut x, len) = (streams(), device().alloc_growable(0, 99)?, device().alloc(1)?);
    // SAFETY: the graph never runs.
    let early =
        device().record(|s| unsafe { s.launch(&mark, Launch::new([1], [1]), (&mut x, &len)) })?;
    stream.grow(&mut x, 60)?;
    let both = device().schedule(|s| s.replay(&early).and(s.fill(x.slice_mut(50..55)?, 1)))?;
    assert!(both.to_dot().contains("0 -> 1"));
    let host = host(32);
    let mut y = host.alloc_growable(60, 99)?;
    let halves =
        host.schedule(|s| s.fill(y.slice_mut(..30)?, 1).and(s.fill(y.slice_mut(30..)?, 2)))?;
    assert!(!halves.to_dot().contains("0 -> 1"));
    Ok(())
}
