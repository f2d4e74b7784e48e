//! NVIDIA's run-time linker.

use super::strings::{Strings, output};
use crate::bindings::nvjitlink::{Functions, NVJITLINK_INPUT_CUBIN};
use crate::discovery::{CUDA, Library};
use crate::unit::Unit;
use crate::{Error, Result, Target};
use std::ptr;

pub(super) struct Linker {
    functions: Functions,
}

impl Linker {
    /// The linker of NVRTC's toolkit.
    pub fn beside(nvrtc: &Library, major: u32) -> Result<Self> {
        let name = format!("libnvJitLink.so.{major}");
        let library =
            Library::in_folder(nvrtc.folder(), &[&name]).or_else(|_| CUDA.library(&[&name]));
        let missing = |attempts| {
            Error::Unavailable(format!(
                "a program of several sources needs nvJitLink, from the CUDA toolkit ({attempts})"
            ))
        };
        // SAFETY: the library is nvJitLink.
        Ok(Self { functions: unsafe { Functions::load(&library.map_err(missing)?) } })
    }

    /// Links one relocatable cubin for each source.
    pub fn link(&self, unit: &Unit, target: &Target, cubins: &[Vec<u8>]) -> Result<Vec<u8>> {
        let (options, names) = (
            Strings::new([format!("-arch={target}")]),
            Strings::new(unit.recipe.sources.iter().map(|source| &source.name)),
        );
        let (table, mut job) = (&self.functions, ptr::null_mut());
        // SAFETY: the inputs outlive the calls, each output is read with its own size function,
        // and the job is destroyed after its last use.
        unsafe {
            call!(self, nvJitLinkCreate(&mut job, 1, options.as_ptr().cast_mut()))?;
            let added = cubins.iter().enumerate().try_for_each(|(index, cubin)| {
                call!(
                    self,
                    nvJitLinkAddData(
                        job,
                        NVJITLINK_INPUT_CUBIN,
                        cubin.as_ptr().cast(),
                        cubin.len(),
                        names.get(index)
                    )
                )
            });
            let linked = added.and_then(|()| call!(self, nvJitLinkComplete(job)));
            let log = output(job, table.nvJitLinkGetErrorLogSize, table.nvJitLinkGetErrorLog);
            let cubin = linked.map(|()| {
                output(job, table.nvJitLinkGetLinkedCubinSize, table.nvJitLinkGetLinkedCubin)
            });
            call!(self, nvJitLinkDestroy(&mut job))?;
            cubin.map_err(|_| unit.rejected("nvJitLink", &String::from_utf8_lossy(&log)))
        }
    }
}
