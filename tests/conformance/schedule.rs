//! Scheduled recordings, and graphs inside graphs.

mod programs;

use crate::common::*;
use anydevice::Graph;
use std::sync::{Arc, Mutex};

/// Whether this device runs a scheduled graph on more than one branch.
fn has_branches() -> bool {
    device_api::internals::raw(&device()).description().graph_branches > 1
}

/// Asserts the edges of `graph`, which are those of program order on a device without branches.
#[track_caller]
fn assert_edges(graph: &Graph, expected: &[(usize, usize)]) {
    let text = graph.to_dot();
    let edge = |line: &str| {
        let (from, to) = line.trim().strip_suffix(';')?.split_once(" -> ")?;
        from.parse().ok().zip(to.parse().ok())
    };
    let mut found: Vec<(usize, usize)> = text.lines().filter_map(edge).collect();
    found.sort_unstable();
    let in_order: Vec<_> = (1..text.matches("label=").count()).map(|n| (n - 1, n)).collect();
    assert_eq!(found, if has_branches() { expected } else { &in_order }, "{text}");
}

#[test]
#[serial]
fn views_of_one_buffer_are_independent_unless_they_share_a_byte() -> Test {
    let ([stream], mut x) = (streams(), device().alloc::<u8>(9)?);
    let graph = device().schedule(|stream| {
        stream.fill(x.slice_mut(..4)?, 1)?;
        stream.fill(x.slice_mut(4..8)?, 2)?;
        stream.fork()?.fill(x.slice_mut(8..)?, 3)?;
        stream.scale(x.slice_mut(3..5)?, 10)
    })?;
    assert_edges(&graph, &[(0, 3), (1, 3)]);
    stream.replay(&graph)?;
    assert_eq!(stream.download(&x)?, [1, 1, 1, 10, 20, 2, 2, 2, 3]);
    Ok(())
}

#[test]
#[serial]
fn reductions_get_their_own_scratch_and_tables_only_their_entries() -> Test {
    let ([stream], mut sums) = (streams(), device().alloc::<u32>(2)?);
    let mut x = stream.upload(&vec![1; 100_000])?;
    let graph = device().schedule(|stream| {
        (0..2).try_for_each(|index| stream.sum(&x, sums.slice_mut(index..=index)?))
    })?;
    assert_edges(&graph, &[]);
    stream.replay(&graph)?;
    assert_eq!(stream.download(&sums)?, [100_000; 2]);

    let mut table = |start: usize| {
        stream.table_mut([&mut x], (start..40).step_by(2).map(|index| (0, index..index + 1)))
    };
    let mut tables = [table(0)?, table(1)?];
    let fill = |stream: &Stream| tables.iter_mut().try_for_each(|to| stream.batch_fill(to, 7));
    assert_edges(&device().schedule(fill)?, &[]);
    Ok(())
}

#[test]
#[serial]
fn what_has_unseen_effects_keeps_its_order() -> Test {
    let ([stream], signal) = (streams(), device().signal()?);
    let (mut x, nulls) = (device().alloc::<u32>(2)?, stream.upload(&[0usize])?);
    // SAFETY: the table's one pointer is null, and no graph of this test is replayed.
    let mut adopted = unsafe {
        stream.lend(&nulls, |_, nulls| device().adopt_table::<u32>(nulls.cast(), 1, 1))??
    };
    let with_host_function = device().record(|stream| stream.host_fn((), |()| ()))?;
    type Work<'a> = &'a mut dyn FnMut(&Stream) -> Result<()>;
    let unseen: [Work; 4] = [
        &mut |stream| stream.host_fn((), |()| ()),
        &mut |stream| stream.wait_signal(&signal, 1),
        &mut |stream| stream.batch_fill(&mut adopted, 1),
        &mut |stream| stream.replay(&with_host_function),
    ];
    for work in unseen {
        let graph = device().schedule(|stream| {
            stream.fill(x.slice_mut(..1)?, 1)?;
            work(stream)?;
            stream.fill(x.slice_mut(1..)?, 1)
        })?;
        assert_edges(&graph, &[(0, 1), (1, 2)]);
    }
    Ok(())
}

#[test]
#[serial]
fn adopted_buffers_that_overlap_keep_their_order_and_so_do_loans() -> Test {
    let ([stream], mut x) = (streams(), device().alloc::<u32>(4)?);
    // SAFETY: both buffers lie in `x`, which outlives them, and no graph of this test is replayed.
    let [mut low, mut high] = unsafe {
        stream.lend(&mut x, |_, x| [0, 1].map(|at| device().adopt_buffer(x.add(at), 2).unwrap()))?
    };
    let fill = |stream: &Stream| stream.fill(&mut low, 1).and(stream.fill(&mut high, 2));
    assert_edges(&device().schedule(fill)?, &[(0, 1)]);

    let (mut y, mut z) = (device().alloc::<u32>(1)?, device().alloc::<u32>(1)?);
    // SAFETY: the pointers are not used.
    let graph = device().schedule(|stream| unsafe {
        stream.lend((), |_, ()| stream.fill(&mut x, 1))??;
        stream.fill(&mut y, 1)?;
        stream.lend((), |_, ()| stream.fill(&mut z, 1))?
    })?;
    assert_edges(&graph, &[(0, 2)]);
    Ok(())
}

#[test]
#[serial]
fn a_launch_keeps_its_order_with_work_on_its_module_s_variables() -> Test {
    let module = try_load(&program("kernels.hip", include_str!("kernels.hip")))?;
    let weigh = module.kernel::<(In<f64>, Out<f64>)>("weigh")?;
    let ([stream], mut weights) = (streams(), module.global::<f64>("weights")?);
    let (x, mut out) = (stream.upload(&[1.0, 2.0, 3.0])?, device().alloc(2)?);
    let graph = device().schedule(|stream| {
        (0..2).try_for_each(|index| {
            stream.fill(&mut weights, 1.0 + index as f64)?;
            // SAFETY: the one thread reads three values and writes one.
            unsafe {
                stream.launch(&weigh, Launch::new([1], [1]), (&x, out.slice_mut(index..=index)?))
            }
        })
    })?;
    assert_edges(&graph, &[(0, 1), (1, 2), (2, 3)]);
    stream.replay(&graph)?;
    assert_eq!(stream.download(&out)?, [6.0, 12.0]);
    Ok(())
}

#[test]
#[serial]
fn a_graph_inside_another_stays_alive_and_reports_its_panics() -> Test {
    let ([stream], calls) = (streams(), Arc::new(Mutex::new(0)));
    let (mut x, counter) = (stream.upload(&[1u32])?, calls.clone());
    let inner = device().schedule(|stream| {
        stream.scale(&mut x, 2)?;
        stream.host_fn((), move |()| {
            let count = counter.lock().map(|mut count| (*count += 1, *count).1).unwrap();
            if count == 6 {
                std::panic::resume_unwind(Box::new("the sixth call"));
            }
        })
    })?;
    let outer = device().record(|stream| (0..3).try_for_each(|_| stream.replay(&inner)))?;
    drop(inner);
    device().synchronize()?;
    stream.replay(&outer)?;
    assert_eq!((stream.download(&x)?, *calls.lock().unwrap()), (vec![8], 3));
    stream.replay(&outer)?;
    assert_fails(stream.synchronize(), HostFunction, &["the sixth call"]);
    Ok(())
}

#[test]
#[serial]
fn a_recorded_graph_shows_its_forks_and_its_kernels_names() -> Test {
    let (mut x, mut y) = (device().alloc::<u32>(1)?, device().alloc::<u32>(1)?);
    let graph = device().record(|stream| {
        let fork = stream.fork()?;
        stream.fill(&mut x, 1).and(fork.fill(&mut y, 2)).and(MIX.run(stream, &y, &mut x))
    })?;
    let text = graph.to_dot();
    for part in ["2 [label=\"mix\"", "0 -> 2", "1 -> 2"] {
        assert!(text.contains(part) && !text.contains("0 -> 1"), "{text}");
    }
    Ok(())
}

#[test]
#[serial]
fn a_wait_covers_the_last_of_graphs_that_take_turns() -> Test {
    let [first, second] = streams();
    let (x, mut y) = (first.upload(&[1; 1 << 16])?, device().alloc(1 << 16)?);
    let mut record = || device().record(|stream| MIX.run(stream, &x, &mut y));
    let (graphs, mut expected) = ([record()?, record()?, record()?], 0u32);
    for order in [&[0, 1, 0, 1, 0][..], &[0, 0, 0, 0, 1], &[0, 1, 0, 2], &[2, 1, 0, 0, 1, 2]] {
        // The marker lets a stale stamp wait for too little.
        let gate = gate(&first)?;
        for &graph in order {
            first.replay(&graphs[graph]).and(first.event().map(drop))?;
            expected = expected.wrapping_mul(3).wrapping_add(1);
        }
        let mut last = device().alloc_pinned(1)?;
        second.copy(y.slice(65_000..65_001)?, &mut last)?;
        drop(gate);
        assert_eq!(last.read()?[0], expected);
    }
    Ok(())
}
