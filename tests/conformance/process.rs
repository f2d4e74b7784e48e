//! Threads, forks and the end of the process.

use crate::common::*;
use std::cell::RefCell;
use std::sync::Mutex;
use std::thread;

/// Runs `call` as the first thing on a new thread.
fn fresh<T: Send>(call: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(call).join().unwrap())
}

#[test]
#[serial]
fn each_call_works_as_the_first_on_a_new_thread() -> Test {
    let device = fresh(anydevice::open)?;
    let (stream, mix) = (fresh(|| device.stream())?, fresh(|| Mix::load(&device))?);
    let (x, mut y) = (fresh(|| stream.upload(&[1; 4]))?, fresh(|| stream.alloc(4))?);
    let (mut pinned, signal) = (fresh(|| device.alloc_pinned(4))?, fresh(|| device.signal())?);
    let graph = fresh(|| device.record(|stream| fresh(|| mix.run(stream, &x, &mut y))))?;
    let start = fresh(|| stream.timed_event())?;
    fresh(|| signal.set(1)).and(fresh(|| stream.wait_signal(&signal, 1)))?;
    fresh(|| mix.run(&stream, &x, &mut y)).and(fresh(|| stream.replay(&graph)))?;
    fresh(|| stream.copy(&y, &mut pinned))
        .and(fresh(|| stream.host_fn(&mut pinned, |p| p[0] += 1)))?;
    let end = fresh(|| stream.fork()?.timed_event())?;
    fresh(|| end.since(&start)).and(fresh(|| end.is_done())).and(fresh(|| stream.is_done()))?;
    assert_eq!(fresh(|| pinned.read().map(|values| values.to_vec()))?, [5, 4, 4, 4]);
    assert!(fresh(|| device.free_memory())? > 0);
    fresh(move || drop((stream, mix, x, y, pinned, signal, graph, start, end)));
    Ok(fresh(|| device.synchronize())?)
}

fn exit_while_busy() -> Test {
    type Handles = (Stream, Buffer<u32>, Graph);
    static KEPT: Mutex<Option<Handles>> = Mutex::new(None);
    thread_local!(static LOCAL: RefCell<Option<Handles>> = const { RefCell::new(None) });
    fn busy() -> Result<Handles> {
        let (stream, x, mut y) =
            (device().stream()?, device().alloc(1 << 16)?, device().alloc(1 << 16)?);
        let graph =
            device().record(|stream| stream.copy(&x, &mut y).and(stream.host_fn((), |()| ())))?;
        (0..20).try_for_each(|_| stream.replay(&graph))?;
        Ok((stream, y, graph))
    }
    *KEPT.lock().unwrap() = Some(busy()?);
    LOCAL.set(Some(busy()?));
    for _ in 0..2 {
        thread::spawn(|| while busy().and_then(|(stream, y, _)| stream.download(&y)).is_ok() {});
    }
    busy()?;
    std::process::exit(42)
}

#[test]
#[serial]
fn an_exit_with_work_queued_keeps_the_programs_status() -> Test {
    if is_child() {
        return exit_while_busy();
    }
    let mut commands: Vec<_> = (0..100).map(|_| this_test()).collect();
    thread::scope(|scope| {
        for share in commands.chunks_mut(25) {
            scope.spawn(|| {
                share
                    .iter_mut()
                    .map(finish)
                    .for_each(|run| assert_eq!(run.status.code(), Some(42), "{run:?}"))
            });
        }
    });
    Ok(())
}

#[test]
#[serial]
fn a_forked_child_gets_a_specific_error_and_the_parent_is_unharmed() -> Test {
    in_child(|| {
        let [stream] = streams();
        let x = stream.upload(&[7])?;
        // SAFETY: the child makes only this library's calls, which must be safe there, and exits.
        let status = unsafe {
            let child = libc::fork();
            if child == 0 {
                let calls = [
                    stream.download(&x).map(drop),
                    stream.synchronize(),
                    anydevice::open().map(drop),
                ];
                drop((x, stream));
                libc::_exit(
                    calls
                        .iter()
                        .filter(|call| call.as_ref().is_err_and(|e| e.kind() == Forked))
                        .count() as i32,
                );
            }
            let mut status = 0;
            libc::waitpid(child, &mut status, 0);
            status
        };
        assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 3, "{status}");
        assert_eq!(stream.download(&x)?, [7]);
        Ok(())
    })
}

#[test]
#[serial]
fn an_applications_floating_point_traps_are_neither_tripped_nor_changed() -> Test {
    unsafe extern "C" {
        safe fn feenableexcept(traps: i32) -> i32;
        safe fn fegetexcept() -> i32;
    }
    /// Invalid operations, division by zero and overflow.
    const TRAPS: i32 = if cfg!(target_arch = "x86_64") { 0b1101 } else { 0b111 };
    in_child(|| {
        feenableexcept(TRAPS);
        let before = fegetexcept();
        let ([stream], mut total) = (streams(), device().alloc_pinned::<f64>(1)?);
        Mix::load(&device())?;
        stream.sum(&stream.upload(&[f64::INFINITY, f64::NEG_INFINITY])?, &mut total)?;
        assert_eq!((total.read()?[0].to_bits(), fegetexcept()), (f64::NAN.to_bits(), before));
        Ok(())
    })
}
