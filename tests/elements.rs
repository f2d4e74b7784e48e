//! The example of discontinuous Galerkin elements, run on whichever device the environment selects.

mod support;

use serial_test::serial;
use std::f64::consts::TAU;
use std::process::Command;
use support::{example, finish};

/// The error that a run has printed, and the field that it has written.
fn run(command: &mut Command, order: i32, grid: usize) -> (f64, String) {
    let folder = tempfile::tempdir().unwrap();
    command.args(["--order", &order.to_string(), "--grid", &grid.to_string(), "--output"]);
    let report = finish(command.arg(folder.path())).success();
    let error = report.lines().find_map(|line| line.strip_prefix("error ")).unwrap();
    (error.parse().unwrap(), std::fs::read_to_string(folder.path().join("field.csv")).unwrap())
}

#[test]
#[serial]
fn the_error_falls_at_one_order_above_the_degree() {
    for (order, grid) in [(0, 32), (1, 8), (2, 5), (4, 4)] {
        let [coarse, fine] =
            [grid, 2 * grid].map(|grid| run(&mut example("elements"), order, grid).0);
        let rate = (coarse / fine).log2();
        assert!((rate - f64::from(order + 1)).abs() < 0.25, "degree {order} has the order {rate}");
    }
}

#[test]
#[serial]
fn the_field_is_the_moved_profile_and_has_the_same_bytes_everywhere() {
    let (_, field) = run(&mut example("elements"), 5, 3);
    assert!(field.starts_with("x,y,u\n") && field.lines().count() == 1 + 18 * 18);
    for line in field.lines().skip(1) {
        let row: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let exact = (TAU * (row[0] - 0.25)).sin() * (TAU * (row[1] - 0.125)).cos();
        assert!((row[2] - exact).abs() < 2e-4, "{line}");
    }
    let mut on_host = example("elements");
    on_host.env("ANYDEVICE_PLATFORM", "host").env_remove("ANYDEVICE_CHECK");
    assert!(run(&mut on_host, 5, 3).1 == field, "the host differs");
}
