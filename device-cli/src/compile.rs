//! `anydevice compile`

use crate::Report;
use anydevice::{Platform, Program};
use anyhow::{Context, Result, anyhow, ensure};
use device_toolchain::image::Facts;
use device_toolchain::{Request, Target, included};
use serde_json::json;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The size of the largest source or header that is read, which `--help` states too.
const MAX_MIB: u64 = 64;

#[derive(clap::Args)]
pub struct Options {
    /// The program's sources, of at most 64 MiB each. Headers that they include from beside them are found
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to compile for, such as sm_90, gfx942 or host. Give it again, or a list, for several
    #[arg(long, required = true, value_name = "T")]
    target: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Compile as Program::reproducible does
    #[arg(long)]
    reproducible: bool,
}

fn read(path: &Path) -> Result<String> {
    let (mut bytes, limit, name) = (Vec::new(), MAX_MIB << 20, path.display());
    let len = File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(len as u64 <= limit, "{name} is larger than {MAX_MIB} MiB, the most that is read");
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Adds each file that `path` includes from its own folder, and what those include.
fn find_headers(path: &Path, headers: &mut HashMap<String, PathBuf>) -> Result<()> {
    for (name, _) in read(path)?.trim_start_matches('\u{feff}').lines().filter_map(included) {
        let Some(header) =
            path.with_file_name(name).canonicalize().ok().filter(|header| header.is_file())
        else {
            continue;
        };
        match headers.insert(name.to_owned(), header.clone()) {
            None => find_headers(&header, headers)?,
            Some(other) => ensure!(
                other == header,
                "both {} and {} are included as {name:?}",
                other.display(),
                header.display()
            ),
        }
    }
    Ok(())
}

fn program(options: &Options) -> Result<Program> {
    let (name, mut headers) = (|path: &Path| path.display().to_string(), HashMap::new());
    let mut program = Program::new(name(&options.files[0]), read(&options.files[0])?);
    for path in &options.files[1..] {
        program = program.source(name(path), read(path)?);
    }
    options.files.iter().try_for_each(|path| find_headers(path, &mut headers))?;
    for (name, path) in headers {
        program = program.header(name, read(&path)?);
    }
    for define in &options.define {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        program = program.define(name.to_owned(), value);
    }
    Ok(if options.reproducible { program.reproducible() } else { program })
}

pub fn run(options: &Options) -> Result<Report> {
    let targets = Target::parse_list(&options.target.join(" "))
        .map_err(|reason| anyhow!("--target: {reason}"))?;
    ensure!(!targets.is_empty(), "--target names no target");
    let (program, mut lines, mut reports) = (program(options)?, Vec::new(), Vec::new());
    for target in targets {
        let request = Request { is_ahead_of_time: true, ..Request::new(target.clone()) };
        let (compiler, image) = (request.compiler()?, request.image(&program)?);
        lines.push(format!("{target}: {} bytes, from {compiler}", image.bytes.len()));
        if target.platform() == Platform::Host {
            lines.push("  it compiles; only a GPU's image tells what its kernels need".into());
        } else if image.kernels.is_empty() {
            lines.push("  it has no kernels".into());
        }
        let mut kernels = Vec::new();
        for Facts { name, registers, spills, local_bytes, shared_bytes, .. } in image.kernels {
            // A cubin counts its spills among the bytes of its stack.
            let spills = (target.platform() == Platform::Amd).then_some(spills);
            let spilled = spills.map_or(String::new(), |count| format!(" ({count} spilled)"));
            lines.push(format!("  {name}: {registers} registers{spilled}, {local_bytes} bytes of stack and spills, {shared_bytes} bytes of shared memory"));
            kernels.push(json!({ "name": name, "registers": registers, "spilled_registers": spills, "local_bytes": local_bytes, "shared_bytes": shared_bytes }));
        }
        reports.push(json!({ "target": target.to_string(), "compiler": compiler, "bytes": image.bytes.len(), "kernels": kernels }));
    }
    Ok(Report { lines, json: json!({ "images": reports }), has_failed: false })
}
