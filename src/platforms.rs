//! The platforms' drivers, each loaded at most once, and the choice among them.

use crate::{ErrorKind, Platform};
use device_api::contract::{Failure, NoRuntime, Outcome, Runtime};
use device_toolchain::float_environment::Untrapped;
use device_toolchain::settings;
use std::sync::LazyLock;

type Discovered = Result<&'static dyn Runtime, NoRuntime>;

/// The platforms of GPUs, in the order in which they are tried.
pub(crate) const GPUS: [Platform; 2] = [Platform::Nvidia, Platform::Amd];

/// The variables by which launchers and users hide devices.
const MASKS: [&str; 3] = ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];

pub(crate) fn runtime(platform: Platform, host_warp: u32) -> Discovered {
    type Once = LazyLock<Result<Box<dyn Runtime>, NoRuntime>>;
    static AMD: Once = LazyLock::new(device_hip::discover);
    static NVIDIA: Once = LazyLock::new(device_nvidia::discover);
    static HOST_32: Once = LazyLock::new(|| Ok(device_host::discover(32)));
    static HOST_64: Once = LazyLock::new(|| Ok(device_host::discover(64)));
    let _untrapped = Untrapped::enter();
    let once = match platform {
        Platform::Amd => &AMD,
        Platform::Nvidia => &NVIDIA,
        _ if host_warp == 64 => &HOST_64,
        _ => &HOST_32,
    };
    once.as_deref().map_err(Clone::clone)
}

fn unavailable(text: String) -> Failure {
    let set = MASKS.iter().filter_map(|name| Some(format!("{name}={:?}", std::env::var_os(name)?)));
    let masks = set.collect::<Vec<_>>().join(", ");
    let text =
        if masks.is_empty() { text } else { format!("{text}; devices are masked by {masks}") };
    Failure::new(ErrorKind::Unavailable, text)
}

/// The runtime of a platform that `origin` has asked for.
pub(crate) fn named(
    platform: Platform,
    origin: &str,
    host_warp: u32,
) -> Outcome<&'static dyn Runtime> {
    runtime(platform, host_warp)
        .map_err(|why| unavailable(format!("{origin} asks for {platform}, but {why}")))
}

/// The first platform that shows a GPU, or else the host, and why.
pub(crate) fn automatic(host_warp: u32) -> Outcome<(Platform, String)> {
    let mut absences = Vec::new();
    for platform in GPUS {
        match runtime(platform, host_warp) {
            Ok(_) => return Ok((platform, format!("the {platform} driver shows a device"))),
            Err(why) => absences.push((platform, why)),
        }
    }
    // Only an error lists the paths at which an absent driver was looked for.
    let reason = |lists_paths: bool| {
        let reasons = absences.iter().map(|(platform, why)| match why {
            NoRuntime::Absent(_) if !lists_paths => {
                format!("for {platform}, no driver is installed")
            }
            _ => format!("for {platform}, {why}"),
        });
        format!("no GPU is usable: {}", reasons.collect::<Vec<_>>().join("; "))
    };
    // A mask that names a device shows that the job was meant to have one. -1 hides all on purpose.
    let expects_gpu =
        MASKS.iter().any(|name| settings::text(name).is_some_and(|mask| mask != "-1"));
    if expects_gpu || absences.iter().any(|(_, why)| matches!(why, NoRuntime::Broken(_))) {
        return Err(unavailable(format!(
            "a GPU is expected here (ANYDEVICE_PLATFORM=host runs on the CPU), but {}",
            reason(true)
        )));
    }
    Ok((Platform::Host, reason(false)))
}
