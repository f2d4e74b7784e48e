//! Profiler ranges and marks, and the offload check.

use crate::contract::{Failure, Placement, Profiler};
use crate::raw::{self, HostSpan, Operation, Reach};
use crate::tracking::{Access, Use, Work};
use crate::{Device, ErrorKind, Launch, Result, process};
use device_toolchain::Program;
use std::ffi::CString;
use std::fmt;
use std::marker::PhantomData;

/// The program of `auxiliary.hip`.
pub fn own_program() -> Program {
    device_toolchain::include_program!("auxiliary")
}

/// The kernels of `auxiliary.hip`, in order.
#[derive(Clone, Copy)]
pub(crate) enum OwnKernel {
    WaitWord,
    Answer,
    Stamp,
}

impl OwnKernel {
    pub fn load(self, operation: Operation) -> Result<&'static raw::Kernel> {
        // SAFETY: the source holds device code only, and each kernel awaits its predecessor.
        Ok(&unsafe { operation.builtin(operation.own_builtin(), own_program) }?[self as usize])
    }
}

/// A named range on this thread's row of a profiler's timeline. It ends when it is dropped.
#[must_use = "the range ends when this is dropped"]
pub struct ProfilerRange {
    profiler: Option<Profiler>,
    _span: Option<HostSpan>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Drop for ProfilerRange {
    fn drop(&mut self) {
        if let Some(profiler) = self.profiler.filter(|_| !process::is_forked()) {
            // SAFETY: this closes the range that was opened on this thread.
            unsafe { (profiler.pop)() };
        }
    }
}

impl fmt::Debug for ProfilerRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProfilerRange").field("is_profiled", &self.profiler.is_some()).finish()
    }
}

fn label(name: impl fmt::Display) -> CString {
    CString::new(name.to_string().replace('\0', " ")).unwrap_or_default()
}

impl Device {
    fn profiler(&self) -> Option<Profiler> {
        if process::is_forked() { None } else { self.core.raw.backend().profiler() }
    }

    /// Opens a range for NVTX, ROCTx and `ANYDEVICE_TRACE`. If none of them is watching, `name` is
    /// not even formatted.
    pub fn profiler_range(&self, name: impl fmt::Display) -> ProfilerRange {
        // SAFETY: the label is a C string.
        let open = |profiler: &Profiler| _ = unsafe { (profiler.push)(label(&name).as_ptr()) };
        ProfilerRange {
            profiler: self.profiler().inspect(open),
            _span: self.core.raw.host_span(|| name.to_string()),
            stays_on_its_thread: PhantomData,
        }
    }

    /// Marks an instant, for the same tools as [`profiler_range`](Self::profiler_range).
    pub fn profiler_mark(&self, name: impl fmt::Display) {
        if let Some(span) = self.core.raw.host_span(|| name.to_string()) {
            span.mark();
        }
        if let Some(profiler) = self.profiler() {
            // SAFETY: the label is a C string.
            unsafe { (profiler.mark)(label(name).as_ptr()) };
        }
    }

    /// Runs a small kernel and checks its answer, to show that code compiles, loads and runs here.
    ///
    /// # Errors
    /// `Driver` if the answer is wrong, and the errors of [`load`](Self::load).
    pub fn check_offload(&self) -> Result<()> {
        const CHALLENGE: u32 = 1000;
        let operation = self.core.begin_wait("check_offload")?;
        let kernel = OwnKernel::Answer.load(operation)?;
        let stream = self.stream()?;
        let mut result = self.allocate::<u32>(operation, Placement::Pinned, 1, None)?;
        result.write()?[0] = 0;
        let (address, challenge) = (result.region.address, CHALLENGE);
        let arguments = [(&raw const address).cast(), (&raw const challenge).cast()];
        let uses = [Use::of(&result.resource, Access::Write)];
        // SAFETY: the kernel takes these arguments, needs 32 threads and writes one word.
        stream.submit(operation, Work::command(&uses), |turn| unsafe {
            operation.launch(
                turn.stream(),
                kernel,
                &Launch::new([1], [32]),
                &arguments,
                Reach::Trusted,
            )
        })?;
        let expected = (CHALLENGE..CHALLENGE + 32).sum::<u32>() + self.info().warp_size();
        let answer = result.read()?[0];
        if answer != expected {
            let text = format!("a test kernel gave {answer} in place of {expected}");
            return Err(operation.error(Failure::new(ErrorKind::Driver, text)));
        }
        Ok(())
    }
}
