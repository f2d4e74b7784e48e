//! What the examples and the command do when they cannot print, write or finish reading.

mod support;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};
use support::*;

/// `program` on the host, in `folder`, after the shell has run `setup`.
fn after(setup: &str, program: Command, arguments: &str, folder: &Path) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", &format!("{setup}; exec \"$@\""), "bash"]).arg(program.get_program());
    command.args(arguments.split_whitespace()).current_dir(folder);
    command.envs([("ANYDEVICE_PLATFORM", "host"), ("RUST_BACKTRACE", "0")]);
    // Otherwise Open MPI starts by writing large files, which a test's limit would forbid.
    command.env("PMIX_MCA_gds", "hash");
    command
}

/// A limit of 1 MiB for each file, beyond which a write fails as it does on a full disk.
const SMALL_DISK: &str = "trap '' XFSZ; ulimit -f 1024";

const JACOBI: &str = "--grid 4 --output x.mtx";
const WAVE: &str = "--grid 16 --steps 3";

fn examples() -> [(Command, &'static str); 5] {
    [("graph", ""), ("halo", ""), ("streams", ""), ("jacobi", JACOBI), ("wave", WAVE)]
        .map(|(name, arguments)| (example(name), arguments))
}

fn full() -> Stdio {
    File::create("/dev/full").unwrap().into()
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

/// The name and bytes of each file in `folder`.
fn files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
        .collect();
    files.sort();
    files
}

#[test]
fn an_example_that_cannot_print_says_so_and_still_writes_its_files() -> Test {
    let usual = tempfile::tempdir()?;
    for (program, arguments) in examples() {
        finish(&mut after(":", program, arguments, usual.path())).success();
    }
    assert_eq!(files(usual.path()).len(), 3);
    for (stdout, cause) in [(full as fn() -> Stdio, "No space left"), (closed_pipe, "Broken pipe")]
    {
        let folder = tempfile::tempdir()?;
        for (program, arguments) in examples() {
            let output = after(":", program, arguments, folder.path()).stdout(stdout()).output()?;
            let message = String::from_utf8(output.stderr)?;
            assert_eq!(output.status.code(), Some(1), "{message}");
            assert!(message.contains("cannot print") && message.contains(cause), "{message}");
        }
        assert!(files(folder.path()) == files(usual.path()));
    }
    Ok(())
}

#[test]
fn with_nowhere_to_complain_the_status_still_tells() -> Test {
    let folder = tempfile::tempdir()?;
    let others = [
        (cli(), "info"),
        (cli(), "--help"),
        (example("jacobi"), "--help"),
        (example("wave"), "--help"),
    ];
    for (program, arguments) in examples().into_iter().chain(others) {
        let mut command = after(":", program, arguments, folder.path());
        assert_eq!(command.stdout(full()).stderr(full()).status()?.code(), Some(1), "{command:?}");
    }
    Ok(())
}

#[test]
fn a_full_disk_leaves_the_earlier_results_as_they_were() -> Test {
    for (name, small, large) in [
        ("jacobi", JACOBI, "--grid 300 --tolerance 0.9 --output x.mtx"),
        ("wave", WAVE, "--grid 16 --steps 8000"),
    ] {
        let folder = tempfile::tempdir()?;
        finish(&mut after(":", example(name), small, folder.path())).success();
        let earlier = files(folder.path());
        let failed = finish(&mut after(SMALL_DISK, example(name), large, folder.path()));
        assert_eq!(failed.status.code(), Some(1), "{failed:?}");
        assert!(failed.stderr.contains("cannot write") && failed.stderr.contains("too large"));
        assert!(files(folder.path()) == earlier, "{name}");
    }
    Ok(())
}

#[test]
fn the_wave_replaces_neither_file_if_it_cannot_write_the_second() -> Test {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("receivers.csv"), "earlier")?;
    fs::create_dir(folder.path().join("field.png"))?;
    let failed = finish(&mut after(":", example("wave"), WAVE, folder.path()));
    assert_eq!(fs::read_to_string(folder.path().join("receivers.csv"))?, "earlier");
    assert!(failed.status.code() == Some(1) && failed.stderr.contains("field.png"), "{failed:?}");
    Ok(())
}

#[test]
fn an_output_keeps_its_link_and_permissions_and_may_be_a_pipe() -> Test {
    let folder = tempfile::tempdir()?;
    let (link, file) = (folder.path().join("x.mtx"), folder.path().join("linked.mtx"));
    let run = |arguments| after("umask 022", example("jacobi"), arguments, folder.path());
    let mode = || fs::metadata(&file).map(|file| file.permissions().mode() & 0o777);
    finish(&mut run("--grid 1 --output linked.mtx")).success();
    assert_eq!(mode()?, 0o644);
    fs::set_permissions(&file, Permissions::from_mode(0o660))?;
    symlink(&file, &link)?;
    finish(&mut run(JACOBI)).success();
    assert!(link.is_symlink() && mode()? == 0o660);
    let x = fs::read_to_string(&file)?;
    assert_eq!(x.lines().count(), 2 + 16);
    let piped = run("--grid 4 --output /proc/self/fd/1").output()?;
    assert!(piped.status.success() && String::from_utf8(piped.stdout)?.ends_with(&x));
    Ok(())
}

#[test]
fn an_endless_input_stops_at_a_stated_limit() {
    for (program, arguments, limit) in [
        (example("jacobi"), "/dev/zero", "larger than 1 GiB"),
        (cli(), "compile --target host /dev/zero", "larger than 64 MiB"),
    ] {
        // The limit on memory protects the machine if the program has none.
        let failed = finish(&mut after("ulimit -v 3000000", program, arguments, Path::new("/")));
        assert_eq!(failed.status.code(), Some(1), "{failed:?}");
        assert!(failed.stderr.contains("/dev/zero") && failed.stderr.contains(limit), "{failed:?}");
    }
}
