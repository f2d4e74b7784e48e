//! The timeline of `ANYDEVICE_TRACE`, on whichever device the environment selects.

mod support;

use anydevice::prelude::*;
use serde_json::Value;
use serial_test::serial;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};
use support::*;

const NAP: Duration = Duration::from_millis(30);
const AWKWARD: &str = "a \"step\"\\\n\u{1} ü";
const SPIN: &str =
    "namespace sim { template <class T> __global__ void spin(T* x, unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++) *x = *x * T(0.999) + 1;
} }";

fn traced(file: &Path) -> std::process::Command {
    let mut command = this_test();
    command.env("ANYDEVICE_TRACE", file);
    command
}

fn events(file: &Path) -> anyhow::Result<Vec<Value>> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

/// The start, the end and the row's name of each span that has this category and name.
fn spans(events: &[Value], category: &str, name: &str) -> Vec<(f64, f64, String)> {
    let row = |span: &Value| {
        let row =
            events.iter().find(|row| row["name"] == "thread_name" && row["tid"] == span["tid"]);
        row.unwrap()["args"]["name"].as_str().unwrap().to_owned()
    };
    let found = events.iter().filter(|event| event["cat"] == category && event["name"] == name);
    let number = |event: &Value, key: &str| event[key].as_f64().unwrap_or(0.0);
    found
        .map(|span| (number(span, "ts"), number(span, "ts") + number(span, "dur"), row(span)))
        .collect()
}

fn spin_kernel() -> anydevice::Result<Kernel<(Out<f32>, u32)>> {
    try_load(&Program::new("spin.hip", SPIN).kernel("sim::spin<float>"))?.kernel("sim::spin<float>")
}

#[test]
#[serial]
fn every_kind_of_work_is_on_the_row_of_its_stream_also_in_graphs() -> Test {
    if is_child() {
        let ([first, second], spin) = (streams(), spin_kernel()?);
        let (mut x, mut y) = (first.upload(&[1.0f32])?, device().alloc::<f64>(100_000)?);
        let mut total = device().alloc_pinned::<f64>(1)?;
        let mut step = |stream: &Stream| {
            stream.fork()?.sum(&y, &mut total)?;
            // SAFETY: one thread updates one element.
            unsafe { stream.launch(&spin, Launch::new([1], [1]), (&mut x, 10)) }?;
            stream.host_fn((), |()| thread::sleep(NAP))
        };
        let graph = device().record(&mut step)?;
        let range = device().profiler_range(AWKWARD);
        step(&first)?;
        (0..3).try_for_each(|_| second.replay(&graph))?;
        second.fill(&mut y, 1.0)?;
        device().synchronize()?;
        device().profiler_mark("done");
        drop(range);
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("it's a \"trace\".json");
    finish(&mut traced(&file)).success();
    let events = events(&file)?;
    let (kernels, sums) =
        (spans(&events, "kernel", "sim::spin<float>"), spans(&events, "algorithm", "sum"));
    let (naps, replays) =
        (spans(&events, "host function", "host_fn"), spans(&events, "graph", "replay"));
    assert_eq!([&kernels, &sums, &naps, &replays].map(Vec::len), [4, 4, 4, 3], "{events:#?}");
    assert!(naps.iter().all(|(start, end, _)| end - start >= 0.99 * NAP.as_micros() as f64));
    assert!(
        kernels.iter().zip(&naps).all(|(kernel, nap)| kernel.0 < kernel.1 && kernel.1 <= nap.0)
    );

    // The work of each replay lies within it, on its stream's row or on that of a branch.
    for ((start, end, row), index) in replays.iter().zip(1..) {
        for inner in [&kernels[index], &sums[index], &naps[index]] {
            assert!(
                *start <= inner.0 && inner.1 <= *end + 0.002 && inner.2.starts_with(row),
                "{inner:?}"
            );
        }
        assert_ne!(kernels[index].2, sums[index].2);
    }
    assert_eq!(spans(&events, "copy", "upload")[0].2, kernels[0].2);
    assert_eq!(spans(&events, "algorithm", "fill")[0].2, replays[0].2);
    assert_ne!(kernels[0].2, replays[0].2);

    // The device's times are on the host's clock, to well within one nap.
    let (range, slack) = (&spans(&events, "range", AWKWARD)[0], NAP.as_micros() as f64 / 2.0);
    assert!(range.0 < naps[0].0 + slack && naps[3].1 < range.1 + slack, "{range:?} {naps:?}");
    assert_eq!(spans(&events, "mark", "done")[0].2, range.2);
    Ok(())
}

#[test]
#[serial]
fn a_killed_run_leaves_a_valid_file_under_the_name_of_its_rank() -> Test {
    if is_child() {
        let [stream] = streams();
        let mut x = stream.upload(&[0; 10])?;
        (0..500).try_for_each(|_| stream.scale(&mut x, 2))?;
        let file = std::env::var("ANYDEVICE_TRACE")?.replace("run.json", "run.3.json");
        while fs::read_to_string(&file)?.matches("\"scale\"").count() < 500 {
            thread::sleep(NAP);
        }
        thread::sleep(NAP);
        // SAFETY: this only ends the process.
        unsafe { libc::raise(libc::SIGKILL) };
    }
    let folder = tempfile::tempdir()?;
    let killed = finish(traced(&folder.path().join("run.json")).env("SLURM_PROCID", "3"));
    assert_eq!(killed.status.code(), None, "{killed:?}");
    let events = events(&folder.path().join("run.3.json"))?;
    assert_eq!(spans(&events, "algorithm", "scale").len(), 500);
    assert_eq!(events[0]["args"]["name"], "rank 3");
    Ok(())
}

#[test]
#[serial]
fn a_child_process_does_not_overwrite_its_parents_trace() -> Test {
    const INNER: &str = "ANYDEVICE_TEST_INNER";
    if is_child() {
        let is_inner = std::env::var_os(INNER).is_some();
        device().profiler_mark(if is_inner { "inner" } else { "outer" });
        if !is_inner {
            finish(this_test().env(INNER, "1")).success();
        }
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    finish(&mut traced(&folder.path().join("run"))).success();
    let mut files = Vec::from_iter(fs::read_dir(&folder)?.flatten().map(|file| file.path()));
    files.sort();
    assert_eq!(files.len(), 2);
    for (file, name) in files.iter().zip(["outer", "inner"]) {
        assert_eq!(spans(&events(file)?, "mark", name).len(), 1);
    }
    Ok(())
}

#[test]
#[serial]
fn a_file_that_cannot_be_written_is_an_error_at_once() {
    if is_child() {
        let words = ["ANYDEVICE_TRACE", "/absent/run.json", "No such file"];
        return assert_fails(anydevice::open(), anydevice::ErrorKind::InvalidInput, &words);
    }
    finish(&mut traced("/absent/run.json".as_ref())).success();
}
