//! The GPUs' offline compilers: hipcc where there is one, and else clang or nvcc.

use super::tool::{Tool, words, workshop};
use super::{Compile, amd_flags, nvidia_flags, overlap, ptx, version_in};
use crate::discovery::{CUDA, ROCM};
use crate::unit::Unit;
use crate::{Error, Image, Platform, Request, Result, Target, settings};
use std::path::{Path, PathBuf};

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
        let folder = workshop(unit)?;
        let make = |arguments: &[&[String]], product: &str| {
            self.tool.make(unit, folder.path(), &arguments.concat(), product)
        };
        let bytes = match self.target {
            Target::Nvidia { .. } => self.for_nvidia(unit, flags, folder.path(), make),
            _ => self.for_amd(unit, flags, make),
        };
        Image::parse(self.target.clone(), bytes?)
    }
}

/// Runs the compiler with lists of arguments, and gives the bytes of the file that it is to make.
trait Make: Fn(&[&[String]], &str) -> Result<Vec<u8>> {}

impl<F: Fn(&[&[String]], &str) -> Result<Vec<u8>>> Make for F {}

impl Offline {
    /// Goes through PTX, to which the kernels' waits are added.
    fn for_nvidia(
        &self,
        unit: &Unit,
        flags: &[String],
        folder: &Path,
        make: impl Make,
    ) -> Result<Vec<u8>> {
        let (common, is_linked) = (nvidia_flags(&self.target, unit.recipe), unit.sources.len() > 1);
        // Relocatable code needs more registers.
        let own = [&common, flags, &words(&[if is_linked { "-rdc=true" } else { "-rdc=false" }])]
            .concat();
        let to_ptx = words(&["-x", "cu", "--expt-relaxed-constexpr", "-ptx", "-I."]);
        let (mut texts, mut cubins) = (Vec::new(), Vec::new());
        for (name, _) in &unit.sources {
            let ptx = make(&[&to_ptx, &own, &words(&[name])], &format!("{name}.ptx"))?;
            texts.push(String::from_utf8_lossy(&ptx).into_owned());
        }
        if self.target.overlaps_launches() {
            texts = overlap::add_waits(&texts);
        }
        for ((name, _), text) in unit.sources.iter().zip(&texts) {
            let (ptx, cubin) = (format!("{name}.ptx"), format!("{name}.cubin"));
            std::fs::write(folder.join(&ptx), text)?;
            let bytes = make(&[&own, &words(&["-cubin", &ptx])], &cubin)?;
            if !is_linked {
                return Ok(ptx::with_trailer(bytes, &texts));
            }
            cubins.push(cubin);
        }
        // The linker would drop the kernels that no host code refers to.
        let link = words(&["-dlink", "-cubin", "-Xnvlink", "--ignore-host-info"]);
        make(&[&common, &link, &cubins], "image").map(|bytes| ptx::with_trailer(bytes, &texts))
    }

    fn for_amd(&self, unit: &Unit, flags: &[String], make: impl Make) -> Result<Vec<u8>> {
        let common =
            [amd_flags(&self.target, unit.recipe), words(&["--cuda-device-only"])].concat();
        let compile = |name: &str, form: &[&str]| {
            let (start, end) = (words(&["-x", "hip", "-c"]), words(&["-I.", name]));
            make(&[&common, &start, &words(form), flags, &end], &format!("{name}.o"))
        };
        // One source compiles straight to a code object.
        if let [(name, _)] = &unit.sources[..] {
            return compile(name, &["--no-gpu-bundle-output"]);
        }
        let mut link = words(&["--hip-link", "-fgpu-rdc", "--no-gpu-bundle-output"]);
        for (name, _) in &unit.sources {
            compile(name, &["-fgpu-rdc", "-fPIC", "--gpu-bundle-output"])?;
            link.push(format!("{name}.o"));
        }
        make(&[&common, &link], "image")
    }
}
