//! The wave example, and the small ones, on whichever device the environment selects.

mod support;

use serial_test::serial;
use std::f64::consts::PI;
use std::fs;
use std::process::Command;
use support::*;

/// What a run gives: its energy as printed, its receivers, and its picture.
#[derive(PartialEq)]
struct Results(String, String, Vec<u8>);

fn run(command: Command, options: &str) -> Results {
    run_and_report(command, options).0
}

fn run_and_report(mut command: Command, options: &str) -> (Results, String) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("my results");
    let report =
        finish(command.args(options.split_whitespace()).arg("--output").arg(&output)).success();
    let energy = report.lines().find_map(|line| line.strip_prefix("energy")).unwrap().trim();
    let results = Results(
        energy.into(),
        fs::read_to_string(output.join("receivers.csv")).unwrap(),
        fs::read(output.join("field.png")).unwrap(),
    );
    (results, report)
}

/// The field of a point source in a uniform plane, from the 2-D Green's function.
fn analytic(distance: f64, time: f64) -> f64 {
    const SPEED: f64 = 3000.0;
    let ricker = |time: f64| (PI * 8.0 * (time - 0.16)).powi(2);
    let step = (SPEED * time / distance).max(1.0).acosh() / 2000.0;
    let phases =
        (0..2000).map(|i| ricker(time - distance / SPEED * ((f64::from(i) + 0.5) * step).cosh()));
    phases.map(|square| (1.0 - 2.0 * square) * (-square).exp()).sum::<f64>() * step
        / (2.0 * PI * SPEED * SPEED)
}

#[test]
#[serial]
fn in_a_uniform_medium_the_error_falls_with_the_square_of_the_spacing() {
    // These steps end at 0.46 s, before anything returns from the edges.
    let errors = [128, 256, 512].map(|grid| {
        let Results(_, receivers, _) =
            run(example("wave"), &format!("--uniform --grid {grid} --steps {}", grid * 11 / 16));
        assert!(receivers.starts_with("time,x=750m,x=1250m,x=1750m,"));
        let (mut error, mut peak) = (0.0f64, 0.0f64);
        for line in receivers.lines().skip(1) {
            let values: Vec<f64> = line.split(',').map(|value| value.parse().unwrap()).collect();
            for (x, found) in (0..).map(|i| 750.0 + 500.0 * f64::from(i)).zip(&values[1..]) {
                let wanted = analytic((x - 2000.0).hypot(500.0), values[0]);
                (error, peak) = (error.max((found - wanted).abs()), peak.max(wanted.abs()));
            }
        }
        error / peak
    });
    assert!(errors[2] < 0.02, "{errors:?}");
    assert!(
        errors.windows(2).all(|pair| (1.8..2.2).contains(&(pair[0] / pair[1]).log2())),
        "{errors:?}"
    );
}

#[test]
#[serial]
fn energy_is_conserved_until_the_edges_absorb_it() {
    let energy = |steps| {
        run(example("wave"), &format!("--grid 128 --steps {steps}")).0.parse::<f64>().unwrap()
    };
    let (early, later, last) = (energy(66), energy(76), energy(900));
    assert!((later / early - 1.0).abs() < 1e-6 && last < 0.01 * early, "{early} {later} {last}");
}

#[test]
#[serial]
#[ignore = "needs Open MPI, and the wave that `cargo xtask ci` builds with it"]
fn any_number_of_ranks_gives_the_bytes_of_one_on_the_host() {
    let (mut on_host, options) = (example("wave"), "--grid 99 --steps 150");
    on_host.env("ANYDEVICE_PLATFORM", "host");
    let wanted = run(on_host, options);
    // Elsewhere than on NVIDIA's GPUs, these tests run where MPI can follow a device pointer.
    let is_aware = device().info().platform() != anydevice::Platform::Nvidia;
    for (ranks, extra) in
        [("1", ""), ("2", ""), ("4", ""), ("3", if is_aware { "--device-halos" } else { "" })]
    {
        let mut command = mpirun();
        command.args(["-n", ranks]).arg(example("wave-with-mpi").get_program());
        assert!(run(command, &format!("{options} {extra}")) == wanted, "{ranks} ranks");
    }
}

#[test]
#[serial]
#[ignore = "needs Open MPI, and the wave that `cargo xtask ci` builds with it"]
fn a_communicator_gives_the_bytes_of_one_rank_over_the_best_transport() {
    let (mut on_host, options) = (example("wave"), "--grid 99 --steps 70");
    on_host.env("ANYDEVICE_PLATFORM", "host");
    let (wanted, is_nvidia) =
        (run(on_host, options), device().info().platform() == anydevice::Platform::Nvidia);
    let traces = tempfile::tempdir().unwrap();
    for ranks in ["2", "3", "4"] {
        let mut command = mpirun();
        command.envs((ranks == "2").then(|| ("ANYDEVICE_TRACE", traces.path().join("run.json"))));
        command.args(["-n", ranks]).args(AS_OWN_NODE).arg(example("wave-with-mpi").get_program());
        let (found, report) = run_and_report(command, &format!("{options} --communicator"));
        assert!(found == wanted, "{ranks} ranks");
        assert!(
            report.contains(if is_nvidia { "transport  Vendor" } else { "transport  Mpi" }),
            "{report}"
        );
    }
    let trace =
        fs::read_to_string(fs::read_dir(traces.path()).unwrap().next().unwrap().unwrap().path());
    assert_eq!(trace.unwrap().matches(r#""cat":"collective","name":"exchange""#).count(), 70);
}

#[test]
#[serial]
#[ignore = "needs Open MPI, and the wave that `cargo xtask ci` builds with it"]
fn a_rank_that_fails_ends_the_job_with_its_cause() {
    let wave = example("wave-with-mpi").get_program().to_owned();
    let mut lacks_device = mpirun();
    lacks_device
        .args(["-n", "1"])
        .arg(&wave)
        .args([":", "-n", "1", "env", "ANYDEVICE_DEVICE=99"])
        .arg(&wave);
    let mut cannot_write = mpirun();
    cannot_write.args(["-n", "2"]).arg(&wave).args(["--output", "/proc/results"]);
    let device = device().info().to_string();
    for (mut command, words) in [
        (lacks_device, ["rank 1 on no device", "device 99"]),
        (cannot_write, [&format!("rank 0 on {device}"), "/proc/results"]),
    ] {
        let Finished { status, stderr, .. } = finish(command.current_dir(std::env::temp_dir()));
        assert!(
            status.code() == Some(1) && words.iter().all(|word| stderr.contains(word)),
            "{status}: {stderr}"
        );
    }
}

#[test]
#[serial]
fn the_small_examples_print_their_answers() {
    for (name, answer) in [
        ("graph", "running total: 6000\n"),
        ("streams", "[21.0, 21.0, 21.0, 21.0]\n"),
        ("halo", "[0, 1, 2, 3, 4, 8, 12]\n"),
    ] {
        assert!(finish(&mut example(name)).success().ends_with(answer), "{name}");
    }
}
