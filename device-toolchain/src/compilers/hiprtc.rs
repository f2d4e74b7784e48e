//! AMD's run-time compiler.

use super::strings::{Strings, output};
use super::{Compile, Driver, amd_flags};
use crate::bindings::comgr;
use crate::bindings::hiprtc::{Functions, hiprtcProgram};
use crate::discovery::{Library, NotLoaded, ROCM};
use crate::unit::{SOURCE, Unit};
use crate::{Error, Image, Result, Target};
use std::path::PathBuf;
use std::ptr;

const NAMES: &[&str] = &["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"];
const COMGR_NAMES: &[&str] = &["libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"];

pub(super) struct Hiprtc {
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

    /// # Safety
    /// `program` is live and holds `unit`.
    unsafe fn build(&self, program: hiprtcProgram, unit: &Unit) -> Result<Image> {
        let (options, table) = (Strings::new(amd_flags(&self.target, unit)), &self.functions);
        // SAFETY: the program is live, and each output is read with its own size function.
        unsafe {
            if call!(
                self,
                hiprtcCompileProgram(program, options.count(), options.as_ptr().cast_mut())
            )
            .is_err()
            {
                let log = output(program, table.hiprtcGetProgramLogSize, table.hiprtcGetProgramLog);
                return Err(unit.rejected("hiprtc", &String::from_utf8_lossy(&log)));
            }
            Image::parse(
                self.target.clone(),
                output(program, table.hiprtcGetCodeSize, table.hiprtcGetCode),
            )
        }
    }
}

impl Compile for Hiprtc {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn compile(&self, unit: &Unit) -> Result<Image> {
        let main = Strings::new([unit.source.as_str(), SOURCE]);
        let names = Strings::new(unit.run_time_headers().map(|(name, _)| name));
        let texts = Strings::new(unit.run_time_headers().map(|(_, text)| text));
        let (texts_start, names_start) = (texts.as_ptr().cast_mut(), names.as_ptr().cast_mut());
        let mut program = ptr::null_mut();
        // SAFETY: the strings outlive the calls, and the program is destroyed after its last use.
        unsafe {
            call!(
                self,
                hiprtcCreateProgram(
                    &mut program,
                    main.get(0),
                    main.get(1),
                    names.count(),
                    texts_start,
                    names_start
                )
            )?;
            let image = self.build(program, unit);
            call!(self, hiprtcDestroyProgram(&mut program)).and(image)
        }
    }
}
