//! AMD's run-time compiler.

use super::strings::{Strings, output};
use super::{Compile, amd_flags, version_in};
use crate::bindings::comgr;
use crate::bindings::hiprtc::Functions;
use crate::discovery::{Library, NotLoaded, ROCM};
use crate::unit::Unit;
use crate::{Driver, Error, Image, Result, Target};
use std::path::PathBuf;
use std::ptr;

pub(super) const NAMES: &[&str] = &["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"];
const COMGR_NAMES: &[&str] = &["libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"];

pub(crate) struct Hiprtc {
    functions: Box<Functions>,
    path: PathBuf,
    target: Target,
}

fn not_found(attempts: NotLoaded) -> Error {
    Error::Unavailable(format!(
        "hiprtc is needed to compile kernels: install ROCm, or set ROCM_PATH to it ({attempts})"
    ))
}

/// Asks the library under hiprtc whether it knows `target`. hiprtc itself would crash if not.
fn is_known(hiprtc: &Library, target: &Target) -> Result<bool> {
    let library =
        Library::in_folder(hiprtc.folder(), COMGR_NAMES).or_else(|_| ROCM.library(COMGR_NAMES));
    // SAFETY: the library is comgr.
    let comgr = unsafe { comgr::Functions::load(&library.map_err(not_found)?) };
    let Some((look_up, destroy)) =
        comgr.amd_comgr_get_isa_metadata.zip(comgr.amd_comgr_destroy_metadata)
    else {
        return Ok(false);
    };
    let (name, mut node) =
        (Strings::new([format!("amdgcn-amd-amdhsa--{target}")]), Default::default());
    // SAFETY: the name is a C string, and the node is destroyed only if it was made.
    Ok(unsafe {
        look_up(name.get(0), &mut node) == comgr::AMD_COMGR_STATUS_SUCCESS && {
            destroy(node);
            true
        }
    })
}

impl Hiprtc {
    pub fn find(target: &Target, driver: &Driver) -> Result<Self> {
        // The runtime and the compiler have to come from one tree.
        let library = match driver.library.as_ref().and_then(|path| path.parent()) {
            Some(folder) => Library::in_folder(folder, NAMES),
            None => ROCM.library(NAMES),
        };
        let library = library.map_err(not_found)?;
        // SAFETY: the library is hiprtc.
        let (functions, path) =
            (Box::new(unsafe { Functions::load(&library) }), library.path().to_owned());
        if let Some(name) = functions.missing().next() {
            return Err(Error::Unavailable(format!("{} lacks {name}", path.display())));
        }
        if !is_known(&library, target)? {
            let path = path.display();
            return Err(Error::Unavailable(format!(
                "{path} does not know the target {target}: check it, or use a newer ROCm"
            )));
        }
        Ok(Self { functions, path, target: target.clone() })
    }

    /// Compiles one source to a code object, or to bitcode with `-fgpu-rdc`.
    fn compile_source(
        &self,
        unit: &Unit,
        source: &(String, String),
        options: &[String],
    ) -> Result<Vec<u8>> {
        let (main, names, texts) = Strings::of_unit(unit, source);
        let (texts_start, names_start) = (texts.as_ptr().cast_mut(), names.as_ptr().cast_mut());
        let (table, mut program) = (&self.functions, ptr::null_mut());
        let (size, read) = match options.iter().any(|option| option == "-fgpu-rdc") {
            true => (table.hiprtcGetBitcodeSize, table.hiprtcGetBitcode),
            false => (table.hiprtcGetCodeSize, table.hiprtcGetCode),
        };
        let options = Strings::new(options);
        // SAFETY: the strings outlive the calls, each output is read with its own size function,
        // and the program is destroyed after its last use.
        unsafe {
            call!(
                self,
                hiprtcCreateProgram(
                    &mut program,
                    main.get(1),
                    main.get(0),
                    names.count(),
                    texts_start,
                    names_start
                )
            )?;
            let compiled = call!(
                self,
                hiprtcCompileProgram(program, options.count(), options.as_ptr().cast_mut())
            );
            let log = output(program, table.hiprtcGetProgramLogSize, table.hiprtcGetProgramLog);
            let code = compiled.map(|()| output(program, size, read));
            call!(self, hiprtcDestroyProgram(&mut program))?;
            code.map_err(|_| unit.rejected("hiprtc", &String::from_utf8_lossy(&log)))
        }
    }
}

impl Compile for Hiprtc {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.path.clone()]
    }

    fn version(&self) -> Result<(u32, u32)> {
        // `hiprtcVersion` is the same in every release, but the file's full name is not.
        version_in(
            &self.path.canonicalize()?.file_name().unwrap_or_default().to_string_lossy(),
            &self.name(),
        )
    }

    fn compile(&self, unit: &Unit, flags: &[String]) -> Result<Image> {
        let common = [&amd_flags(&self.target, unit.recipe), flags].concat();
        let (mut options, mut parts) = (common.clone(), Vec::new());
        // hiprtc's linker takes its target from the current device. So the first source's
        // compilation links the others in.
        for source in &unit.sources[1..] {
            let part = tempfile::NamedTempFile::new()?;
            std::fs::write(
                &part,
                self.compile_source(unit, source, &[&common[..], &["-fgpu-rdc".into()]].concat())?,
            )?;
            options.extend(
                ["-Xclang", "-mlink-bitcode-file", "-Xclang", &part.path().to_string_lossy()]
                    .map(String::from),
            );
            parts.push(part);
        }
        Image::parse(self.target.clone(), self.compile_source(unit, &unit.sources[0], &options)?)
    }
}
