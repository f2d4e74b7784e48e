//! Runs programs, and tests that need a process of their own, with a time limit.

use super::Test;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{env, thread};
use wait_timeout::ChildExt;

const MARKER: &str = "ANYDEVICE_TEST_CHILD";

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Its output, if it succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "{}\n{}\n{}", self.status, self.stdout, self.stderr);
        self.stdout
    }
}

pub fn finish(command: &mut Command) -> Finished {
    let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(files[0].try_clone().unwrap()).stderr(files[1].try_clone().unwrap());
    let mut child =
        command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    if child.wait_timeout(Duration::from_secs(240)).unwrap().is_none() {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();
    let [stdout, stderr] = files.map(|mut file| {
        let mut text = String::new();
        file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
        text
    });
    Finished { status, stdout, stderr }
}

pub fn is_child() -> bool {
    env::var_os(MARKER).is_some()
}

/// A command that runs the current test again, where [`is_child`] is true.
pub fn this_test() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([
        thread::current().name().unwrap(),
        "--exact",
        "--include-ignored",
        "--nocapture",
    ]);
    command.env(MARKER, "1");
    command
}

/// Runs `body`, which is all of the current test, in a new process.
pub fn in_child(body: impl FnOnce() -> Test) -> Test {
    if is_child() {
        return body();
    }
    assert!(finish(&mut this_test()).success().contains("1 passed"));
    Ok(())
}

/// Does the same as [`in_child`], and fails if `body` hangs.
pub fn without_hanging(body: impl FnOnce() -> Test) -> Test {
    in_child(|| {
        thread::spawn(|| {
            thread::sleep(Duration::from_secs(90));
            // An ordinary exit might hang too.
            std::process::abort()
        });
        body()
    })
}

/// A number from this process's status, such as `Threads`, or `VmRSS` in KiB.
pub fn process_status(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

/// A program that Cargo has built beside the tests.
fn built(path: &str) -> Command {
    let path: PathBuf = env::current_exe().unwrap().ancestors().nth(2).unwrap().join(path);
    assert!(path.exists(), "run `cargo test`, which builds {}", path.display());
    Command::new(path)
}

pub fn example(name: &str) -> Command {
    built(&format!("examples/{name}"))
}

/// The `anydevice` command.
pub fn cli() -> Command {
    built("anydevice")
}

/// What that command reports in JSON.
#[track_caller]
pub fn report(command: &mut Command) -> serde_json::Value {
    serde_json::from_str(&finish(command.arg("--json")).success()).unwrap()
}
