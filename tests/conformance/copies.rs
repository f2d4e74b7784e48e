use crate::common::*;
use crate::memory::every_kind;
use crate::numbers::{Sample, check};
use anydevice::{Rows, Selector};
use proptest::prelude::any;

#[test]
#[serial]
fn rectangles_and_ranges_move_between_all_kinds_and_nothing_else_changes() {
    let [stream] = streams();
    let shapes = (0..40usize, 0..6usize, 0..5usize, 0..5usize);
    check(
        3,
        (shapes, 0..9usize, 0..9usize, any::<u64>()),
        |((width, height, a, b), from, to, seed)| {
            let rows =
                Rows { width, height, source_pitch: width + a, destination_pitch: width + b };
            let (xs, ys) = (u32::many(seed, 400), u32::many(!seed, 400));
            let mut wanted = ys.clone();
            for row in 0..height {
                wanted[to + row * (width + b)..][..width]
                    .copy_from_slice(&xs[from + row * (width + a)..][..width]);
            }
            wanted[300 + to..][..width].copy_from_slice(&xs[from..][..width]);
            for mut x in every_kind(&stream, 400)? {
                stream.copy_from_slice(&xs, &mut x)?;
                for (mut y, mode) in MODES.into_iter().flat_map(|m| {
                    every_kind(&stream, 400).unwrap().into_iter().map(move |y| (y, m))
                }) {
                    stream.copy_from_slice(&ys, &mut y)?;
                    mode.run(&stream, |stream| {
                        stream.copy_2d(x.slice(from..)?, y.slice_mut(to..)?, rows)?;
                        stream.copy(
                            x.slice(from..from + width)?,
                            y.slice_mut(300 + to..300 + to + width)?,
                        )
                    })?;
                    assert!(stream.download(&y)? == wanted, "{mode:?} from {x:?} to {y:?}");
                }
            }
            Ok(())
        },
    );
}

#[test]
#[serial]
fn slices_of_many_stages_make_the_round_trip() -> Test {
    let ([stream], values) = (streams(), u8::many(1, (9 << 20) + 3));
    let mut back = vec![0; values.len() - 1];
    stream.copy_to_slice(stream.upload(&values)?.slice(1..)?, &mut back)?;
    assert!(back == values[1..]);
    Ok(())
}

#[test]
#[serial]
fn a_copy_that_does_not_fit_is_refused() -> Test {
    let [stream] = streams();
    let (x, mut y) = (device().alloc::<u8>(10)?, device().alloc::<u8>(12)?);
    assert_fails(stream.copy(&x, &mut y), InvalidInput, &["10", "12"]);
    assert_fails(stream.copy_from_slice(&[0; 3], &mut y), InvalidInput, &["3", "12"]);
    for (width, height, source_pitch) in [(4, 3, 4), (4, 2, 3), (1, 3, usize::MAX)] {
        let rows = Rows { width, height, source_pitch, destination_pitch: 4 };
        assert_fails(stream.copy_2d(&x, &mut y, rows), InvalidInput, &["source"]);
    }
    Ok(())
}

/// Interleaves work on two devices of one platform.
fn check_two_devices(near: &Device, far: &Device) -> Test {
    let (here, there) = (near.stream()?, far.stream()?);
    let (mut x, mut y) = (here.upload(&[1u32; 100])?, there.upload(&[2u32; 100])?);
    assert_fails(here.fill(&mut y, 1), InvalidInput, &["belongs to", "copy"]);
    let gate = gate(&there)?;
    there.scale(&mut y, 3)?;
    here.copy(&y, &mut x)?;
    there.fill(&mut y, 0)?;
    here.scale(&mut x, 5)?;
    there.copy(x.slice(..50)?, y.slice_mut(50..)?)?;
    here.wait(&there.event()?)?;
    let (mut sent, mut received) = (far.alloc_pinned::<u32>(1)?, near.alloc_pinned(1)?);
    there.fill(&mut sent, 8)?;
    here.copy(&sent, &mut received)?;
    drop(gate);
    assert_eq!(received.read()?[0], 8);
    assert_eq!(
        (there.download(&x)?, here.download(&y)?),
        (vec![30; 100], [[0; 50], [30; 50]].concat())
    );
    Ok(())
}

#[test]
#[serial]
fn a_copy_between_two_handles_of_the_hardware_is_ordered_on_both() -> Test {
    let (other, _) = observed(&device());
    // Loads what the test needs before any stream is held.
    drop((device().signal()?, other.signal()?));
    other.stream()?.copy(&device().alloc::<u8>(1)?, &mut other.alloc(1)?)?;
    check_two_devices(&device(), &other)
}

#[test]
#[serial]
#[ignore = "needs two GPUs"]
fn two_devices_interleave_and_copy_to_each_other() -> Test {
    let [near, far] = [0, 1].map(|index| Selector::new().device(index).open());
    let (near, far) = (near?, far?);
    assert_ne!(near.info().pci_address(), far.info().pci_address());
    drop((near.signal()?, far.signal()?));
    assert_eq!(near.enable_peer_access(&far)?, far.enable_peer_access(&near)?);
    check_two_devices(&near, &far)
}

#[test]
#[serial]
fn any_number_of_elements_without_a_size_is_copied_at_once() -> Test {
    without_hanging(|| {
        let ([stream], len) = (streams(), 1 << 60);
        let (x, mut y) = (device().alloc_pinned::<()>(len)?, device().alloc_pinned::<()>(len)?);
        let values = stream.download(&x)?;
        assert_eq!(stream.upload(&values)?.len(), len);
        let rows = Rows { width: 1, height: len, source_pitch: 1, destination_pitch: 1 };
        stream.copy_2d(&x, &mut y, rows)?;
        Ok(stream.synchronize()?)
    })
}
