//! What the test programs share.
#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

mod child;
mod observed;
mod sources;

pub use child::*;
pub use observed::*;
pub use sources::*;

use anydevice::prelude::*;
use anydevice::{ErrorKind, Module, Platform, Pod, Result, Selector, Signal};
use std::fmt::Debug;
use std::sync::LazyLock;

pub type Test = anyhow::Result<()>;

/// The device that the environment selects.
pub fn device() -> Device {
    anydevice::open().unwrap()
}

pub fn host(warp: u32) -> Device {
    Selector::new().platform(Platform::Host).host_warp(warp).open().unwrap()
}

/// Open MPI's launcher, for ranks on this machine alone.
pub fn mpirun() -> std::process::Command {
    let mut command = std::process::Command::new("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    command.args([
        "--mca",
        "btl",
        "self,vader",
        "--mca",
        "btl_vader_single_copy_mechanism",
        "none",
    ]);
    command
}

/// The words before a rank's program with which NCCL takes ranks that share one GPU for separate
/// nodes, and connects them through the loopback device.
pub const AS_OWN_NODE: [&str; 4] = [
    "sh",
    "-c",
    "NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 exec \"$@\"",
    "sh",
];

/// The two ways in which work reaches a device.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Direct,
    Recorded,
}

pub const MODES: [Mode; 2] = [Mode::Direct, Mode::Recorded];

impl Mode {
    /// Enqueues `work` once.
    pub fn run(self, stream: &Stream, work: impl FnOnce(&Stream) -> Result<()>) -> Result<()> {
        match self {
            Self::Direct => work(stream),
            Self::Recorded => stream.replay(&stream.device().record(work)?),
        }
    }
}

/// Holds `stream` until the result is dropped. Create streams and load programs before this.
pub fn gate(stream: &Stream) -> Result<Signal> {
    let signal = stream.device().signal()?;
    stream.wait_signal(&signal, 1)?;
    Ok(signal)
}

pub fn streams<const N: usize>() -> [Stream; N] {
    [(); N].map(|()| device().stream().unwrap())
}

pub fn bytes<T: Pod>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// Asserts that `result` is an error of `kind` whose message holds each of `words`.
#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.expect_err("this should fail");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "{word:?} is not in: {error}");
    }
}

pub fn try_load(program: &Program) -> Result<Module> {
    // SAFETY: the tests' sources hold device code only.
    unsafe { device().load(program) }
}

/// A program that names every kernel of `source`.
pub fn program(name: &'static str, source: &'static str) -> Program {
    let names = source.split("__global__ void ").skip(1).filter_map(|rest| rest.split('(').next());
    names.fold(Program::new(name, source), Program::kernel)
}

/// `y[i] = 3 y[i] + x[i]`, whose result shows the order of its launches.
pub struct Mix(Kernel<(In<u32>, Out<u32>, u32)>);

pub static MIX: LazyLock<Mix> = LazyLock::new(|| Mix::load(&device()).unwrap());

impl Mix {
    pub fn load(device: &Device) -> Result<Self> {
        // SAFETY: the source holds device code only.
        Ok(Self(
            unsafe { device.load(&program("mix.hip", include_str!("mix.hip"))) }?.kernel("mix")?,
        ))
    }

    pub fn run(&self, stream: &Stream, x: &Buffer<u32>, y: &mut Buffer<u32>) -> Result<()> {
        let len = x.len().min(y.len());
        // SAFETY: the kernel touches `len` elements of each.
        unsafe { stream.launch(&self.0, Launch::linear(len), (x, y, len as u32)) }
    }
}

/// A program of two sources, whose kernel `answer` gives 107 in one block of 8 threads.
pub fn linked_program() -> Program {
    let program = program("linked_main.hip", include_str!("linked_main.hip"))
        .source("linked_part.hip", include_str!("linked_part.hip"))
        .header("linked.h", include_str!("linked.h"))
        .kernel("second")
        .debug();
    [Platform::Amd, Platform::Nvidia, Platform::Host].into_iter().fold(
        program,
        |program, platform| {
            program.flag_since(platform, (5, 1), "-DFROM_FLAG=100").flag_since(
                platform,
                (999, 0),
                "--no-such-flag",
            )
        },
    )
}

/// What the kernel `answer(double*)` of `program` writes, in one block.
pub fn answer(program: &Program, threads: usize) -> Result<f64> {
    let ([stream], mut out) = (streams(), device().alloc_pinned(1)?);
    let kernel = try_load(&program.clone().kernel("answer"))?.kernel::<(Out<f64>,)>("answer")?;
    // SAFETY: each such kernel writes one value.
    unsafe { stream.launch(&kernel, Launch::new([1], [threads]), (&mut out,)) }?;
    Ok(out.read()?[0])
}
