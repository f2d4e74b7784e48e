//! The GPUs' offline compilers: hipcc where there is one, and else clang or nvcc.

use super::tool::{Tool, words, workshop};
use super::{Compile, amd_flags, nvidia_flags, version_in};
use crate::discovery::{CUDA, ROCM};
use crate::unit::Unit;
use crate::{Error, Image, Platform, Request, Result, Target, settings};
use std::path::PathBuf;

pub(super) const CLANGS: &[&str] = &["amdclang++", "clang++"];

pub(crate) struct Offline {
    tool: Tool,
    /// nvcc, where hipcc only passes the work on.
    behind: Option<PathBuf>,
    /// Whether its arguments go through a shell.
    uses_shell: bool,
    target: Target,
}

impl Offline {
    pub fn find(request: &Request) -> Result<Self> {
        let (target, hipcc) = (request.target.clone(), ROCM.program(&["hipcc"]));
        let mut variables = vec![("HIP_PLATFORM", target.platform().to_string().into())];
        let (mut arguments, mut behind) = (Vec::new(), None);
        let uses_shell = hipcc.is_some() || target.platform() == Platform::Nvidia;
        let path = if target.platform() == Platform::Nvidia {
            let missing = || {
                Error::Unavailable(format!(
                    "{target} needs nvcc: install the CUDA toolkit, or set CUDA_PATH to it"
                ))
            };
            let nvcc = CUDA.program(&["nvcc"]).ok_or_else(missing)?;
            variables.extend(nvcc.ancestors().nth(2).map(|tree| ("CUDA_PATH", tree.into())));
            behind = Some(nvcc.clone());
            hipcc.unwrap_or(nvcc)
        } else if let Some(hipcc) = hipcc {
            hipcc
        } else {
            for (flag, variable) in
                [("--hip-path", "HIP_PATH"), ("--rocm-device-lib-path", "DEVICE_LIB_PATH")]
            {
                arguments.extend(settings::text(variable).map(|path| format!("{flag}={path}")));
            }
            let missing = || {
                Error::Unavailable(format!(
                    "{target} needs hipcc: install ROCm, or set ROCM_PATH to it"
                ))
            };
            // A clang that knows no HIP headers is only the host's compiler.
            let clang =
                ROCM.program(CLANGS).filter(|_| ROCM.file("include/hip/hip_runtime.h").is_some());
            clang.ok_or_else(missing)?
        };
        Ok(Self {
            tool: Tool { launcher: request.launcher.clone(), path, arguments, variables },
            behind,
            uses_shell,
            target,
        })
    }
}

impl Compile for Offline {
    fn name(&self) -> String {
        self.tool.name()
    }

    fn files(&self) -> Vec<PathBuf> {
        self.behind.iter().chain([&self.tool.path]).cloned().collect()
    }

    fn version(&self) -> Result<(u32, u32)> {
        let (question, marker) = match self.target {
            Target::Nvidia { .. } => (&["--version"][..], "release"),
            _ if self.uses_shell => (&["--version"][..], "HIP version"),
            _ => (&["-v"][..], ", version"),
        };
        version_in(self.tool.ask(question)?.split_once(marker).unwrap_or_default().1, &self.name())
    }

    fn compile(&self, unit: &Unit, flags: &[String]) -> Result<Image> {
        let is_plain =
            |flag: &&String| flag.chars().all(|c| c.is_alphanumeric() || "-_=+.,:/@%".contains(c));
        if let Some(flag) = flags.iter().find(|flag| self.uses_shell && !is_plain(flag)) {
            return Err(Error::Program(format!(
                "{} would pass the flag {flag:?} through a shell; for a macro, use Program::define",
                self.name()
            )));
        }
        let (common, compile, link) = match self.target {
            Target::Nvidia { .. } => (
                nvidia_flags(&self.target, unit.recipe),
                words(&["-x", "cu", "--expt-relaxed-constexpr", "-dc"]),
                // The linker would drop the kernels that no host code refers to.
                words(&["-dlink", "-cubin", "-Xnvlink", "--ignore-host-info"]),
            ),
            _ => (
                [amd_flags(&self.target, unit.recipe), words(&["--cuda-device-only"])].concat(),
                words(if unit.sources.len() > 1 {
                    &["-x", "hip", "-c", "-fgpu-rdc", "-fPIC", "--gpu-bundle-output"]
                } else {
                    &["-x", "hip", "-c", "--no-gpu-bundle-output"]
                }),
                words(&["--hip-link", "-fgpu-rdc", "--no-gpu-bundle-output"]),
            ),
        };
        let folder = workshop(unit)?;
        let (mut objects, mut bytes) = (Vec::new(), Vec::new());
        for (name, _) in &unit.sources {
            let (arguments, object) =
                ([&common, &compile, flags, &words(&["-I.", name])].concat(), format!("{name}.o"));
            bytes = self.tool.make(unit, folder.path(), &arguments, &object)?;
            objects.push(object);
        }
        // One source for AMD compiles straight to a code object.
        if objects.len() > 1 || self.target.platform() == Platform::Nvidia {
            bytes =
                self.tool.make(unit, folder.path(), &[common, link, objects].concat(), "image")?;
        }
        Image::parse(self.target.clone(), bytes)
    }
}
