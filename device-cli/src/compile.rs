//! `anydevice compile`

use crate::Report;
use anydevice::{Platform, Program};
use anyhow::{Result, anyhow, ensure};
use device_toolchain::image::Facts;
use device_toolchain::{Request, Target, gather};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The program's sources, of at most 64 MiB each
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to compile for, such as sm_90, gfx942 or host. Give it again, or a list, for several
    #[arg(long, required = true, value_name = "T")]
    target: Vec<String>,
    /// Add a folder in which #include looks
    #[arg(short = 'I', long, value_name = "DIR")]
    include_folder: Vec<PathBuf>,
    /// Name a kernel as Program::kernel does, such as 'sim::flux<float, 4>' for a template
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Name a function as Program::function does
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Compile as Program::reproducible does
    #[arg(long)]
    reproducible: bool,
    /// Use the compilers of a build script (hipcc, nvcc), not those of loading (hiprtc, NVRTC)
    #[arg(long)]
    ahead_of_time: bool,
}

fn program(options: &Options) -> Result<Program> {
    let mut program = Program::from_file(&options.files[0]);
    program = options.files[1..].iter().fold(program, Program::file);
    program = options.include_folder.iter().fold(program, Program::include_folder);
    program = options.kernel.iter().cloned().fold(program, Program::kernel);
    program = options.function.iter().cloned().fold(program, Program::function);
    for define in &options.define {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        program = program.define(name.to_owned(), value);
    }
    // The files are read once for all targets, since one may be a pipe.
    Ok(gather(&if options.reproducible { program.reproducible() } else { program })?.program)
}

pub fn run(options: &Options) -> Result<Report> {
    let targets = Target::parse_list(&options.target.join(" "))
        .map_err(|reason| anyhow!("--target: {reason}"))?;
    ensure!(!targets.is_empty(), "--target names no target");
    let (program, mut lines, mut reports) = (program(options)?, Vec::new(), Vec::new());
    for target in targets {
        let request = Request {
            is_ahead_of_time: options.ahead_of_time,
            falls_back: true,
            ..Request::new(target.clone())
        };
        let unlisted = request.unlisted_kernels(&program)?;
        let (templates, others): (Vec<_>, Vec<_>) =
            unlisted.into_iter().partition(|name| name.contains("<...>"));
        // Arguments and parameters are spelt as in their own namespace, so only plain names are tried.
        let plain = others
            .iter()
            .filter(|name| options.kernel.is_empty() && !name.contains(['<', '(']))
            .cloned();
        let image = request.image(&plain.fold(program.clone(), Program::kernel))?;
        let compiler = image.compiler.unwrap_or_default();
        lines.push(format!("{target}: {} bytes, from {compiler}", image.bytes.len()));
        if image.kernels.is_empty() && others.is_empty() && templates.is_empty() {
            lines.push("  it has no kernels".into());
        }
        let mut kernels = Vec::new();
        let (on_host, on_gpu): (Vec<_>, Vec<_>) =
            image.kernels.into_iter().partition(|_| target.platform() == Platform::Host);
        // Only a GPU's image tells what its kernels need.
        for name in BTreeSet::from_iter(on_host.into_iter().map(|kernel| kernel.name).chain(others))
        {
            lines.push(format!("  {name}"));
            kernels.push(json!({ "name": name }));
        }
        for Facts { name, registers, spills, local_bytes, shared_bytes, overlaps, .. } in on_gpu {
            // A cubin counts its spills among the bytes of its stack.
            let spills = (target.platform() == Platform::Amd).then_some(spills);
            let spilled = spills.map_or(String::new(), |count| format!(" ({count} spilled)"));
            let early = if overlaps { ", overlaps its launch" } else { "" };
            lines.push(format!("  {name}: {registers} registers{spilled}, {local_bytes} bytes of stack and spills, {shared_bytes} bytes of shared memory{early}"));
            kernels.push(json!({ "name": name, "registers": registers, "spilled_registers": spills, "local_bytes": local_bytes, "shared_bytes": shared_bytes, "overlaps_launch": overlaps }));
        }
        lines.extend(
            templates
                .iter()
                .map(|name| format!("  {name}: a template, which --kernel instantiates")),
        );
        reports.push(json!({ "target": target.to_string(), "compiler": compiler, "bytes": image.bytes.len(), "kernels": kernels, "templates": templates }));
    }
    Ok(Report { lines, json: json!({ "images": reports }), has_failed: false })
}
