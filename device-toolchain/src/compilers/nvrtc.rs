//! NVIDIA's run-time compiler.

use super::strings::{Strings, output};
use super::{Compile, Driver};
use crate::bindings::nvrtc::{Functions, nvrtcProgram};
use crate::discovery::{CUDA, Library};
use crate::unit::{SOURCE, Unit};
use crate::{Error, Image, Result, Target};
use std::ptr;

pub(super) struct Nvrtc {
    functions: Box<Functions>,
    version: (u32, u32),
    sm: u32,
    suffix: Option<char>,
    driver_version: Option<(u32, u32)>,
}

impl Nvrtc {
    pub fn find(sm: u32, suffix: Option<char>, driver: &Driver) -> Result<Self> {
        // A driver loads the cubins of its own major version and of earlier ones.
        let newest = driver.version.map_or(13, |(major, _)| major);
        let mut names: Vec<_> = (12..=newest).rev().map(|n| format!("libnvrtc.so.{n}")).collect();
        names.extend([format!("libnvrtc.so.{}", newest + 1), "libnvrtc.so".into()]);
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let library = CUDA.library(&names).map_err(|attempts| {
            Error::Unavailable(format!(
                "NVRTC is needed to compile kernels: install the CUDA toolkit, or set CUDA_PATH \
                 to it ({attempts})"
            ))
        })?;
        // SAFETY: the library is NVRTC.
        let functions = Box::new(unsafe { Functions::load(&library) });
        if let Some(name) = functions.missing().next() {
            let path = library.path().display();
            return Err(Error::Unavailable(format!("{path} lacks {name}: CUDA 12.4 is needed")));
        }
        let mut nvrtc =
            Self { functions, version: (0, 0), sm, suffix, driver_version: driver.version };
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers are to live integers.
        unsafe { call!(nvrtc, nvrtcVersion(&mut major, &mut minor)) }?;
        nvrtc.version = (major as u32, minor as u32);
        // NVRTC asks the loader for this by name, which fails off the loader's path unless it is
        // loaded already. If it is not here either, NVRTC's own message says so.
        let builtins = format!("libnvrtc-builtins.so.{major}.{minor}");
        let _ = Library::in_folder(library.folder(), &[&builtins]);
        Ok(nvrtc)
    }

    fn known_targets(&self) -> Result<Vec<u32>> {
        let mut count = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self, nvrtcGetNumSupportedArchs(&mut count)) }?;
        let mut known = vec![0u32; count as usize];
        // SAFETY: `known` has the length that NVRTC asked for.
        unsafe { call!(self, nvrtcGetSupportedArchs(known.as_mut_ptr().cast())) }?;
        Ok(known)
    }

    /// # Safety
    /// `program` is live and holds `unit`.
    unsafe fn build(&self, program: nvrtcProgram, unit: &Unit, sm: u32) -> Result<Image> {
        let suffix = self.suffix.filter(|_| sm == self.sm);
        let mut options = vec![
            format!("--gpu-architecture={}", Target::Nvidia { sm, suffix }),
            "--std=c++17".into(),
        ];
        options.push("--device-as-default-execution-space".into());
        if unit.program.reproducible {
            let exact = ["--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];
            options.extend(exact.map(String::from));
        }
        let options = Strings::new(options);
        let table = &self.functions;
        // SAFETY: the program is live, and each output is read with its own size function.
        unsafe {
            if call!(self, nvrtcCompileProgram(program, options.count(), options.as_ptr())).is_err()
            {
                let log = output(program, table.nvrtcGetProgramLogSize, table.nvrtcGetProgramLog);
                return Err(unit.rejected(&self.name(), &String::from_utf8_lossy(&log)));
            }
            let cubin = output(program, table.nvrtcGetCUBINSize, table.nvrtcGetCUBIN);
            let mut image = Image::parse(Target::Nvidia { sm, suffix }, cubin)?;
            if sm != self.sm {
                // The GPU is newer than this compiler, so the driver has to finish the job.
                image.bytes = output(program, table.nvrtcGetPTXSize, table.nvrtcGetPTX);
            }
            Ok(image)
        }
    }
}

impl Compile for Nvrtc {
    fn name(&self) -> String {
        format!("NVRTC {}.{}", self.version.0, self.version.1)
    }

    fn compile(&self, unit: &Unit) -> Result<Image> {
        let known = self.known_targets()?;
        let sm = choose_target(self.sm, &known, self.version, self.driver_version)
            .map_err(|reason| Error::Unavailable(format!("{} {reason}", self.name())))?;
        let main = Strings::new([unit.source.as_str(), SOURCE]);
        let names = Strings::new(unit.run_time_headers().map(|(name, _)| name));
        let texts = Strings::new(unit.run_time_headers().map(|(_, text)| text));
        let mut program = ptr::null_mut();
        // SAFETY: the strings outlive the calls, and the program is destroyed after its last use.
        unsafe {
            let (source, name, count) = (main.get(0), main.get(1), names.count());
            call!(
                self,
                nvrtcCreateProgram(
                    &mut program,
                    source,
                    name,
                    count,
                    texts.as_ptr(),
                    names.as_ptr()
                )
            )?;
            let image = self.build(program, unit, sm);
            call!(self, nvrtcDestroyProgram(&mut program)).and(image)
        }
    }
}

/// The target to compile for: the GPU's own, or the newest below it, whose PTX the driver compiles.
fn choose_target(
    sm: u32,
    known: &[u32],
    compiler: (u32, u32),
    driver: Option<(u32, u32)>,
) -> std::result::Result<u32, String> {
    let Some(best) = known.iter().copied().filter(|&known| known <= sm).max() else {
        return Err(format!("no longer supports sm_{sm}: set CUDA_PATH to an older toolkit"));
    };
    match driver {
        Some((major, minor)) if compiler.0 > major || (best != sm && compiler > (major, minor)) => {
            Err(format!(
                "makes code for sm_{sm} that the driver (CUDA {major}.{minor}) cannot load: \
                 set CUDA_PATH to a toolkit that is no newer, or update the driver"
            ))
        }
        _ => Ok(best),
    }
}

#[cfg(test)]
mod tests {
    use super::choose_target;

    const KNOWN: &[u32] = &[75, 80, 90];

    #[test]
    fn a_newer_minor_version_makes_a_cubin_for_the_gpu() {
        assert_eq!(choose_target(90, KNOWN, (12, 9), Some((12, 4))), Ok(90));
    }

    #[test]
    fn a_gpu_newer_than_the_compiler_gets_the_newest_known_target() {
        assert_eq!(choose_target(120, KNOWN, (12, 4), Some((13, 0))), Ok(90));
    }

    #[test]
    fn code_that_the_driver_would_refuse_is_an_error_with_its_version() {
        for (sm, compiler) in [(90, (13, 0)), (120, (12, 6))] {
            let error = choose_target(sm, KNOWN, compiler, Some((12, 4))).unwrap_err();
            assert!(error.contains("CUDA 12.4"), "{error}");
        }
    }

    #[test]
    fn a_gpu_older_than_every_known_target_is_an_error() {
        assert!(choose_target(70, KNOWN, (13, 0), None).unwrap_err().contains("sm_70"));
    }
}
