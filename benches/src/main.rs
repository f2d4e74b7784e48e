//! Times anydevice and its peers in one run. docs/performance.md gives the method and the figures.
#![allow(clippy::print_stdout)]

mod arrays;
mod batches;
mod checker;
mod enqueue;
mod functions;
mod host;
mod jacobi;
#[path = "../../examples/sparse/matrix.rs"]
mod matrix;
mod peers;
mod products;
mod scaling;
mod sorts;
mod startup;
mod steps;
mod tensors;
mod timing;
mod trace;
mod wave;

use anyhow::Result;
use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    /// Scheduled steps, against CUDA graphs from one stream and forked by hand
    Steps,
    /// Reductions, scale and fill, against CUB, cuBLAS and cudaMemset
    Arrays,
    /// Operations over pointer tables, against cudaMemcpy, cudaMemset and CUB
    Batches,
    /// Scans, selections, histograms, segments and sorts, against CUB
    Sorts,
    /// Batches of small matrix products, and large products, against cuBLAS
    Products,
    /// Permutations against a copy, and reductions along axes against our sum
    Tensors,
    /// A user's functions against the built-ins, and conjugate gradients against cuSPARSE and cuBLAS
    Functions,
    /// A sweep of the Jacobi example, against a copy
    Jacobi,
    /// A step of the wave example, against a copy
    Wave,
    /// The host's time to enqueue, against the bare driver and cudarc
    Enqueue,
    /// The time to a first result, beyond the driver's own start-up
    Startup,
    /// The host platform, against plain parallel Rust
    Host,
    /// The time and memory of ten times as many handles and operations
    Scaling,
    /// The time and memory that checked kernels take on the host
    Checker,
    /// The times in a trace against those of events, and what the trace costs
    Trace,
}

#[derive(Parser)]
struct Options {
    /// What to time. The first eleven need an NVIDIA GPU
    #[arg(default_values = ["steps", "arrays", "batches", "sorts", "products", "tensors", "functions", "jacobi", "wave", "enqueue", "startup"])]
    groups: Vec<Group>,
    /// Time only the cases of `scaling` whose names hold this
    #[arg(long, default_value = "")]
    only: String,
}

fn main() -> Result<()> {
    if let Ok(source) = std::env::var(startup::CHILD) {
        return startup::child(&source);
    }
    if let Ok(case) = std::env::var(scaling::CHILD) {
        return scaling::child(&case);
    }
    if std::env::var_os(trace::CHILD).is_some() {
        return trace::child();
    }
    let options = Options::parse();
    let stream = anydevice::open()?.stream()?;
    println!("{}", stream.device().info());
    options.groups.iter().try_for_each(|group| match group {
        Group::Steps => steps::run(&stream),
        Group::Arrays => arrays::run(&stream),
        Group::Batches => batches::run(&stream),
        Group::Sorts => sorts::run(&stream),
        Group::Products => products::run(&stream),
        Group::Tensors => tensors::run(&stream),
        Group::Functions => functions::run(&stream),
        Group::Startup => startup::run(),
        Group::Host => host::run(),
        Group::Scaling => scaling::run(&options.only),
        Group::Checker => checker::run(),
        Group::Trace => trace::run(),
        Group::Jacobi => jacobi::run(&stream),
        Group::Wave => wave::run(&stream),
        Group::Enqueue => enqueue::run(&stream),
    })
}
