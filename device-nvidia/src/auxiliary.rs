//! Ranges and marks through NVTX.

use crate::bindings::nvtx::Functions;
use crate::internals::Gpu;
use device_api::contract::{Auxiliary, Profiler};
use device_toolchain::discovery::CUDA;
use device_toolchain::settings;
use std::sync::LazyLock;

static NVTX: LazyLock<Option<Profiler>> = LazyLock::new(|| {
    // A profiler announces itself to NVTX by this variable.
    settings::text("NVTX_INJECTION64_PATH")?;
    let library = CUDA.library(&["libnvtx3interop.so.1", "libnvToolsExt.so.1"]).ok()?;
    // SAFETY: the library is NVTX.
    let nvtx = unsafe { Functions::load(&library) };
    Some(Profiler { push: nvtx.nvtxRangePushA?, pop: nvtx.nvtxRangePop?, mark: nvtx.nvtxMarkA? })
});

impl Auxiliary for Gpu {
    fn profiler(&self) -> Option<Profiler> {
        *NVTX
    }
}
