//! Threads, forks and the floating-point environment.

use crate::common::*;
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
