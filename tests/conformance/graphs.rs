use crate::common::*;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

#[test]
#[serial]
fn a_graph_owns_its_buffers_and_its_module() -> Test {
    let [stream] = streams();
    let mut y = device().alloc(300)?;
    let graph = {
        let (mix, x) = (Mix::load(&device())?, stream.upload(&[5; 300])?);
        device().record(|stream| mix.run(stream, &x, &mut y))?
    };
    device().synchronize()?;
    let bystanders = (0..4).map(|_| stream.upload(&[9u32; 300])).collect::<Result<Vec<_>>>()?;
    assert_eq!(stream.download(&y)?, [0; 300], "a recording runs nothing");
    stream.replay(&graph)?;
    drop(graph);
    assert_eq!(stream.download(&y)?, [5; 300]);
    for bystander in &bystanders {
        assert_eq!(stream.download(bystander)?, [9; 300]);
    }
    Ok(())
}

#[test]
#[serial]
fn replays_on_two_streams_are_ordered_and_refused_while_guarded() -> Test {
    let [first, second] = streams();
    let (mut x, mut y) = (first.upload(&[1])?, device().alloc_pinned(1)?);
    let graph = device().record(|stream| MIX.run(stream, &x, &mut y))?;
    let gate = gate(&first)?;
    first.replay(&graph)?;
    second.fill(&mut x, 10)?;
    second.replay(&graph)?;
    drop(gate);
    let guard = y.read()?;
    assert_eq!(guard[0], 3 + 10);
    assert_fails(first.replay(&graph), InvalidState, &["guard"]);
    Ok(())
}

#[test]
#[serial]
fn a_wait_covers_the_last_of_many_replays_in_a_row() -> Test {
    let [first, second] = streams();
    let (x, mut y) = (first.upload(&[1; 1 << 16])?, device().alloc(1 << 16)?);
    let graph = device().record(|stream| MIX.run(stream, &x, &mut y))?;
    let mut expected = 0u32;
    for round in 0..6 {
        for _ in 0..20 {
            first.replay(&graph)?;
            expected = expected.wrapping_mul(3).wrapping_add(1);
        }
        match round % 3 {
            0 => first.synchronize()?,
            1 => drop(first.event()?),
            _ => {}
        }
        assert_eq!(second.download(y.slice(65_000..65_001)?)?, [expected]);
    }
    Ok(())
}

#[test]
#[serial]
fn drops_and_waits_elsewhere_do_not_disturb_a_recording() -> Test {
    let [stream, other] = streams();
    let unrelated = || -> Result<_> {
        let mut buffer = device().alloc::<u32>(10)?;
        Ok((
            device().record(|stream| stream.fill(&mut buffer, 1))?,
            buffer,
            device().alloc_pinned::<u8>(9)?,
        ))
    };
    let (here, there, mut x) = (unrelated()?, unrelated()?, device().alloc::<u32>(1)?);
    Mode::Recorded.run(&stream, |stream| {
        stream.fill(&mut x, 2)?;
        drop(here);
        let elsewhere = move || {
            drop(there);
            other.download(&other.upload(&[1])?).and(device().synchronize())
        };
        thread::spawn(elsewhere).join().unwrap()?;
        stream.scale(&mut x, 3)
    })?;
    assert_eq!(stream.download(&x)?, [6]);
    Ok(())
}

#[test]
#[serial]
fn work_on_an_outside_stream_is_refused_in_a_recording() -> Test {
    let ([stream], mut x) = (streams(), device().alloc::<u32>(1)?);
    assert_fails(device().record(|_| stream.fill(&mut x, 1)), InvalidState, &["unrecorded"]);
    assert_eq!(stream.download(&x)?, [0]);
    Ok(())
}

#[test]
#[serial]
fn the_device_works_however_a_recording_is_left() -> Test {
    let [stream] = streams();
    let mut x = device().alloc::<u32>(1)?;
    let failed =
        device().record(|stream| stream.fork()?.fill(&mut x, 1).and(x.slice(..2).map(drop)));
    assert_fails(failed, InvalidInput, &["0..2"]);
    let panicked = panic::catch_unwind(AssertUnwindSafe(|| {
        device().record(|stream| {
            stream.fork()?.fill(&mut x, 2).map(|()| panic::resume_unwind(Box::new(())))
        })
    }));
    assert!(panicked.is_err());
    assert_eq!(stream.download(&x)?, [0]);
    Mode::Recorded.run(&stream, |stream| stream.fork()?.fork()?.fill(&mut x, 3))?;
    assert_eq!(stream.download(&x)?, [3]);
    Ok(device().synchronize()?)
}

#[test]
#[serial]
fn what_cannot_be_recorded_is_an_error_at_that_call() -> Test {
    let [live] = streams();
    let (outside, mut x, mut escaped) = (live.event()?, device().alloc_pinned::<u32>(1)?, None);
    let empty = device().record(|_| Ok(()))?;
    let graph = device().record(|stream| {
        assert_fails(stream.synchronize(), InvalidState, &["wait"]);
        assert_fails(device().synchronize(), InvalidState, &["wait"]);
        assert_fails(x.read(), InvalidState, &["wait"]);
        assert_fails(stream.upload(&[1]), InvalidState, &["slice"]);
        assert_fails(stream.download(&x), InvalidState, &["slice"]);
        assert_fails(stream.wait(&outside), InvalidState, &["event"]);
        stream.replay(&empty).and(stream.replay(&empty))?;
        assert_fails(device().record(|_| Ok(())), InvalidState, &["nested"]);
        escaped = Some((stream.clone(), stream.event()?));
        stream.fill(&mut x, 4)
    })?;
    let (stream, event) = escaped.unwrap();
    assert_fails(stream.fill(&mut x, 1), InvalidState, &["ended"]);
    assert_fails(live.wait(&event), InvalidState, &["event"]);
    live.replay(&empty).and(live.replay(&graph))?;
    assert_eq!(x.read()?[0], 4);
    Ok(())
}

#[test]
#[serial]
fn the_first_call_ever_of_an_algorithm_can_be_recorded() -> Test {
    let (device, _) = observed(&device());
    let (stream, mut total) = (device.stream()?, device.alloc_pinned::<u32>(1)?);
    Mode::Recorded.run(&stream, |stream| {
        let mut x = device.alloc::<u32>(50_000)?;
        stream.fill(&mut x, 2)?;
        stream.sum(&x, &mut total)
    })?;
    assert_eq!(total.read()?[0], 100_000);
    Ok(())
}

#[test]
#[serial]
fn branches_order_themselves_and_scratch_is_zeroed_at_each_replay() -> Test {
    let [stream] = streams();
    let (ones, mut total) = (stream.upload(&[1; 64])?, device().alloc_pinned::<u32>(1)?);
    let graph = device().record(|stream| {
        let (left, right, mut scratch) = (stream.fork()?, stream.fork()?, stream.alloc(64)?);
        MIX.run(&left, &ones, &mut scratch)?;
        MIX.run(&right, &ones, &mut scratch)?;
        stream.join(&left)?;
        stream.sum(&scratch, Combine(&mut total))
    })?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;
    assert_eq!(total.read()?[0], 3 * 64 * 4);
    Ok(())
}

#[test]
#[serial]
fn scratch_that_leaves_a_recording_is_zeroed_before_any_replay() -> Test {
    let ([stream], mut escaped) = (streams(), None);
    stream.upload(&[7u8; 4096]).and_then(|_| stream.synchronize())?;
    device().record(|stream| stream.alloc::<u8>(4096).map(|scratch| escaped = Some(scratch)))?;
    assert_eq!(stream.download(&escaped.unwrap())?, [0; 4096]);
    Ok(())
}

#[test]
#[serial]
fn two_forks_may_wait_for_each_other_in_turn() -> Test {
    without_hanging(|| {
        let ([stream], mut x) = (streams(), device().alloc::<u32>(1)?);
        Mode::Recorded.run(&stream, |stream| {
            let (left, right) = (stream.fork()?, stream.fork()?);
            left.fill(&mut x, 1).and(right.scale(&mut x, 2)).and(left.scale(&mut x, 3))?;
            let inner = left.fork()?;
            inner.scale(&mut x, 5).and(left.join(&inner)).and(left.scale(&mut x, 7))
        })?;
        assert_eq!(stream.download(&x)?, [210]);
        Ok(())
    })
}
