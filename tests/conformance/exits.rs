//! The end of a process or a thread, while the library is busy.

use crate::common::*;
use std::cell::RefCell;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

/// Runs `body` in `runs` processes, four at a time. Each has to end with status 42.
fn exits_with_42(runs: usize, body: fn() -> Test) -> Test {
    if is_child() {
        return body();
    }
    let mut commands: Vec<_> = (0..runs).map(|_| this_test()).collect();
    thread::scope(|scope| {
        for share in commands.chunks_mut(runs.div_ceil(4)) {
            let check = |run: Finished| assert_eq!(run.status.code(), Some(42), "{run:?}");
            scope.spawn(move || share.iter_mut().map(finish).for_each(check));
        }
    });
    Ok(())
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
    exits_with_42(100, exit_while_busy)
}

/// Enqueues more host functions than can run in a few seconds.
fn enqueue_slow_host_functions(streams: &[Stream]) -> Result<()> {
    let pause = |()| thread::sleep(Duration::from_millis(2));
    (0..900).try_for_each(|_| streams.iter().try_for_each(|stream| stream.host_fn((), pause)))
}

#[test]
#[serial]
fn an_exit_with_thousands_of_host_functions_queued_keeps_the_programs_status() -> Test {
    exits_with_42(4, || {
        enqueue_slow_host_functions(&streams::<4>())?;
        std::process::exit(42)
    })
}

#[test]
#[serial]
fn an_exit_from_a_host_function_keeps_the_programs_status() -> Test {
    exits_with_42(4, || {
        let [stream, others @ ..] = streams::<3>();
        stream.host_fn((), |()| {
            thread::sleep(Duration::from_millis(100));
            std::process::exit(42)
        })?;
        // Calls fail once the exit has begun.
        let _ = enqueue_slow_host_functions(&others).and(stream.synchronize());
        loop {
            thread::park();
        }
    })
}

#[test]
#[serial]
fn the_destructors_of_thread_locals_may_call_the_library() -> Test {
    struct Last(Stream);
    impl Drop for Last {
        fn drop(&mut self) {
            let mut x = self.0.upload(&[1u32; 100]).unwrap();
            let graph = self.0.device().record(|stream| stream.scale(&mut x, 2)).unwrap();
            self.0.replay(&graph).and(self.0.fork().unwrap().scale(&mut x, 3)).unwrap();
            assert_eq!(self.0.download(&x).unwrap(), [6; 100]);
        }
    }
    thread_local!(static LAST: RefCell<Option<Last>> = const { RefCell::new(None) });
    exits_with_42(8, || {
        let work = || {
            // This comes before the thread's first call, so it is destroyed after the driver's state.
            LAST.set(None);
            let [stream] = streams();
            let mut x = stream.alloc::<u32>(1).unwrap();
            device().record(|stream| stream.scale(&mut x, 2)).unwrap();
            LAST.set(Some(Last(stream)));
        };
        for _ in 0..5 {
            [(); 6].map(|()| thread::spawn(work)).into_iter().for_each(|t| t.join().unwrap());
        }
        std::process::exit(42)
    })
}
