//! What gdb and perf see of a kernel on the host, whose source is in no file.

mod support;

use anydevice::prelude::*;
use std::process::Command;
use support::*;

const SOURCE: &str = "namespace sim {
__global__ void relax(double* x, unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++)
        *x = *x * 0.999 + 1; // the line of the kernel
}
}";

/// Runs the kernel if this is the child, and otherwise gives `tool`'s run of this test.
fn under(tool: &mut Command) -> anyhow::Result<Option<(String, tempfile::TempDir)>> {
    if is_child() {
        let (device, program) =
            (host(32), Program::new("in/memory.hip", SOURCE).kernel("sim::relax"));
        let (stream, mut x) = (device.stream()?, device.alloc(1)?);
        // SAFETY: the source holds device code only, and one thread updates one element.
        unsafe {
            let relax = device.load(&program)?.kernel::<(Out<f64>, u32)>("sim::relax")?;
            stream.launch(&relax, Launch::new([1], [1]), (&mut x, 100_000_000))?;
        }
        return Ok(stream.synchronize().map(|()| None)?);
    }
    let (test, folder) = (this_test(), tempfile::tempdir()?);
    tool.arg(test.get_program()).args(test.get_args()).current_dir(&folder);
    tool.envs(test.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(Some((finish(tool.env("ANYDEVICE_CACHE", "cache")).success(), folder)))
}

#[test]
#[ignore = "needs gdb: cargo xtask ci"]
fn gdb_stops_in_a_kernel_and_shows_its_source() -> Test {
    let commands = ["set breakpoint pending on", "break memory.hip:4", "run", "backtrace 1"];
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx"]).args(commands.iter().flat_map(|line| ["-ex", line])).arg("--args");
    if let Some((output, _)) = under(&mut gdb)? {
        assert!(
            output.contains("relax") && output.contains("// the line of the kernel"),
            "{output}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs perf, and the right to use it: cargo xtask ci"]
fn perf_names_a_kernel_and_finds_its_source_after_the_process_has_ended() -> Test {
    let record = ["record", "--no-buildid-cache", "--event=cpu-clock:u", "--"];
    if let Some((_, folder)) = under(Command::new("perf").args(record))? {
        let perf = |arguments: &[&str]| {
            finish(Command::new("perf").args(arguments).current_dir(&folder)).success()
        };
        let report = perf(&["report", "--stdio", "--quiet", "--sort=symbol"]);
        assert!(report.lines().take(5).any(|line| line.contains("sim::relax")), "{report}");
        let code = perf(&["annotate", "--stdio", "--dsos=anydevice-kernels.so"]);
        assert!(code.contains("// the line of the kernel"), "{code}");
    }
    Ok(())
}
