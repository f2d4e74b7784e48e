//! The conjugate gradient example, run as a user runs it, on whichever device the environment selects.

mod support;

use serial_test::serial;
use std::fs;
use std::process::Command;
use support::{Finished, Test, example, finish};

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";

/// Gives what the example wrote too.
fn run(command: &mut Command) -> (Finished, String) {
    let folder = tempfile::tempdir().unwrap();
    let x = folder.path().join("x.mtx");
    (finish(command.arg("--output").arg(&x)), fs::read_to_string(x).unwrap_or_default())
}

fn solve(text: &str, options: &[&str]) -> (Finished, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    run(example("cg").arg(file.path()).args(options))
}

/// A chain of springs of very different stiffness, each also tied to the ground, as rows of entries.
fn springs(len: usize) -> Vec<Vec<(usize, f64)>> {
    let mut rng = fastrand::Rng::with_seed(3);
    let links: Vec<_> = (0..=len).map(|_| f64::from(rng.u32(1..1000))).collect();
    let row = |i: usize| {
        let sides = [(i.wrapping_sub(1), -links[i]), (i + 1, -links[i + 1])];
        let own = (i, links[i] + links[i + 1] + f64::from(1 + i as u32 % 7));
        sides.into_iter().filter(|&(column, _)| column < len).chain([own]).collect()
    };
    (0..len).map(row).collect()
}

/// The iterations that plain Rust takes.
fn plain_iterations(rows: &[Vec<(usize, f64)>]) -> usize {
    let product = |x: &[f64]| -> Vec<f64> {
        rows.iter().map(|row| row.iter().map(|&(column, a)| a * x[column]).sum()).collect()
    };
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
    let largest = |x: &[f64]| x.iter().fold(0.0, |max, x| x.abs().max(max));
    let precondition =
        |r: &[f64]| Vec::from_iter(r.iter().zip(rows).map(|(r, row)| r / row.last().unwrap().1));
    let mut r = product(&vec![1.0; rows.len()]);
    let (limit, mut p) = (1e-10 * largest(&r), precondition(&r));
    let (mut rz, mut iterations) = (dot(&r, &p), 0);
    while largest(&r) > limit {
        let q = product(&p);
        let step = rz / dot(&p, &q);
        r.iter_mut().zip(q).for_each(|(r, q)| *r -= step * q);
        let z = precondition(&r);
        let next = dot(&r, &z);
        p.iter_mut().zip(z).for_each(|(p, z)| *p = z + next / rz * *p);
        (rz, iterations) = (next, iterations + 1);
    }
    iterations
}

#[test]
#[serial]
fn it_takes_the_iterations_of_plain_rust_and_writes_the_same_bytes_everywhere() -> Test {
    // The checker is slow. The larger system takes the reductions' second launch.
    let rows = springs(if std::env::var_os("ANYDEVICE_CHECK").is_some() { 100 } else { 5000 });
    let entries = rows.iter().zip(1..).flat_map(|(row, i)| {
        row.iter().map(move |(column, value)| format!("{i} {} {value}\n", column + 1))
    });
    let (file, len) = (tempfile::NamedTempFile::new()?, rows.len());
    fs::write(
        &file,
        format!("{BANNER}{len} {len} {}\n{}", 3 * len - 2, String::from_iter(entries)),
    )?;
    let (finished, x) = run(example("cg").arg(file.path()));
    let report = finished.success();
    let iterations: usize =
        report.lines().find_map(|line| line.strip_prefix("iterations ")).unwrap().parse()?;
    let wanted = plain_iterations(&rows);
    assert!(wanted > 64 && iterations.abs_diff(wanted) * 20 <= wanted, "{iterations} for {wanted}");
    let values = x.lines().skip(2).map(|value| value.parse::<f64>().unwrap());
    assert_eq!(values.filter(|x| (x - 1.0).abs() < 1e-7).count(), len);
    for warp in ["32", "64"] {
        let mut on_host = example("cg");
        on_host.env("ANYDEVICE_PLATFORM", "host").env("ANYDEVICE_HOST_WARP", warp);
        assert!(run(on_host.arg(file.path())).1 == x, "the host differs at width {warp}");
    }
    Ok(())
}

#[test]
#[serial]
fn one_triangle_gives_what_both_give() {
    let (both, x) = solve(&format!("{BANNER}2 2 4\n1 1 4\n1 2 -1\n2 1 -1\n2 2 3\n"), &[]);
    assert!(both.success().contains("iterations 2\n"));
    let symmetric = BANNER.replace("general", "symmetric");
    assert_eq!(solve(&format!("{symmetric}2 2 3\n1 1 4\n2 1 -1\n2 2 3\n"), &[]).1, x);
}

#[test]
#[serial]
fn what_cannot_be_solved_ends_with_one_line_and_no_file() {
    let sound = "3 3 7\n1 1 4\n1 2 -1\n2 1 -1\n2 2 3\n2 3 0.1\n3 2 0.1\n3 3 7\n";
    let cases: [(&str, &[&str], &str); 6] = [
        ("2 2 3\n1 1 4\n2 1 -1\n2 2 3\n", &[], "not symmetric: row 2, column 1 has -1e0, but"),
        ("2 2 2\n1 1 4\n2 2 -3\n", &[], "not positive definite: its diagonal is negative in row 2"),
        ("2 2 4\n1 1 1\n1 2 3\n2 1 3\n2 2 2\n", &[], "not positive definite: iteration 2"),
        ("2 2 2\n1 1 1.5e308\n2 2 1.5e308\n", &[], "range of doubles"),
        (sound, &["--max-iterations", "2"], "not converged after 2 iterations"),
        (sound, &["--tolerance", "-1"], "--tolerance is -1"),
    ];
    for (entries, options, cause) in cases {
        let (Finished { status, stderr, .. }, x) = solve(&format!("{BANNER}{entries}"), options);
        assert!(!status.success() && x.is_empty(), "{entries}");
        assert!(stderr.lines().count() == 1 && stderr.contains(cause), "{stderr}");
    }
}
