//! The particle example, run as a user runs it, on whichever device the environment selects.

mod support;

use serial_test::serial;
use std::process::Command;
use support::{example, finish};

/// What a run has printed and written.
struct Run {
    side: f64,
    energy: String,
    particles: String,
}

fn run(command: &mut Command, count: u32, steps: u32) -> Run {
    let folder = tempfile::tempdir().unwrap();
    command.args(["--count", &count.to_string(), "--steps", &steps.to_string(), "--output"]);
    let report = finish(command.arg(folder.path())).success();
    let side = report.lines().find_map(|line| line.strip_prefix("side")).unwrap();
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert!(read("particles.png").starts_with(b"\x89PNG"));
    let [energy, particles] =
        ["energy.csv", "particles.csv"].map(|name| String::from_utf8(read(name)).unwrap());
    Run { side: side.trim().parse().unwrap(), energy, particles }
}

fn rows(table: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    table.lines().skip(1).map(row).collect()
}

#[test]
#[serial]
fn the_forces_and_the_potential_are_those_of_all_pairs() {
    // These have two, three and four cells along a side.
    for count in [1, 101, 400, 750] {
        let Run { side, energy, particles } = run(&mut example("particles"), count, 23);
        let (particles, mut potential) = (rows(&particles), 0.0);
        assert_eq!(particles.len(), count as usize);
        let lennard_jones = |r: f64| 4.0 * (r.powi(-12) - r.powi(-6));
        for (i, own) in particles.iter().enumerate() {
            let mut force = [0.0; 3];
            for other in particles[..i].iter().chain(&particles[i + 1..]) {
                let nearest =
                    |axis: usize| (own[axis] - other[axis] + 1.5 * side) % side - side / 2.0;
                let apart = [0, 1, 2].map(nearest);
                let r = apart.iter().map(|x| x * x).sum::<f64>().sqrt();
                if r < 2.5 {
                    potential += (lennard_jones(r) - lennard_jones(2.5)) / 2.0;
                    let size = 48.0 * r.powi(-13) - 24.0 * r.powi(-7);
                    (0..3).for_each(|axis| force[axis] += size * apart[axis] / r);
                }
            }
            assert!(
                (0..3).all(|axis| (own[3 + axis] - force[axis]).abs() < 1e-9),
                "{own:?} {force:?}"
            );
        }
        assert!((rows(&energy)[23][2] - potential).abs() < 1e-8, "{count} particles");
    }
}

#[test]
#[serial]
fn the_energy_keeps_and_has_the_same_bytes_everywhere() {
    // The checker is slow.
    let steps = if std::env::var_os("ANYDEVICE_CHECK").is_some() { 30 } else { 1000 };
    let Run { energy, .. } = run(&mut example("particles"), 343, steps);
    let table = rows(&energy);
    assert!(energy.starts_with("step,kinetic,potential\n0,") && table.len() == steps as usize + 1);
    for row in &table {
        let drift = row[1] + row[2] - table[0][1] - table[0][2];
        assert!(drift.abs() < 0.01 * row[1], "{row:?}");
    }
    assert!((table[30][1] - table[0][1]).abs() > 0.05 * table[0][1], "nothing has happened");
    let mut on_host = example("particles");
    on_host.env("ANYDEVICE_PLATFORM", "host").env_remove("ANYDEVICE_CHECK");
    assert!(run(&mut on_host, 343, steps).energy == energy, "the host differs");
    assert!(!energy.starts_with(&run(example("particles").args(["--seed", "2"]), 343, 0).energy));
}
