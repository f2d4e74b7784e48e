//! Ranges and marks through ROCTx.

use crate::bindings::roctx::Functions;
use crate::internals::Gpu;
use device_api::contract::{Auxiliary, Profiler};
use device_toolchain::discovery::{Library, ROCM};
use device_toolchain::settings;
use std::sync::LazyLock;

/// Each generation of profiler: the variable that it sets, and the library that it listens to.
const PROFILERS: [(&str, &str); 2] = [
    ("ROCP_TOOL_LIBRARIES", "librocprofiler-sdk-roctx.so.1"),
    ("HSA_TOOLS_LIB", "libroctx64.so.4"),
];

static ROCTX: LazyLock<Option<Profiler>> = LazyLock::new(|| {
    let library = PROFILERS.iter().find_map(|(variable, name)| match settings::text(variable) {
        Some(_) => ROCM.library(&[name]).ok(),
        None => Library::already_loaded(name),
    })?;
    // SAFETY: the library is ROCTx.
    let roctx = unsafe { Functions::load(&library) };
    Some(Profiler {
        push: roctx.roctxRangePushA?,
        pop: roctx.roctxRangePop?,
        mark: roctx.roctxMarkA?,
    })
});

impl Auxiliary for Gpu {
    fn profiler(&self) -> Option<Profiler> {
        *ROCTX
    }
}
