//! `anydevice info`. Nothing that it finds stops it, since it is needed most when things are broken.

use crate::Report;
use anydevice::{Choice, DeviceInfo, Feature, Platform, Selector};
use device_api::contract::{NoRuntime, Runtime};
use device_api::internals;
use device_toolchain::{Driver, Request, Target, embedded_targets};
use serde_json::{Value, json};

const FEATURES: [Feature; 7] = [
    Feature::UnifiedMemory,
    Feature::RegisteredMemory,
    Feature::MemoryPools,
    Feature::Compression,
    Feature::StreamPriorities,
    Feature::IntegratedMemory,
    Feature::VirtualMemory,
];

fn device(info: &DeviceInfo, lines: &mut Vec<String>) -> Value {
    let features: Vec<_> = FEATURES
        .into_iter()
        .filter(|&feature| info.supports(feature))
        .map(|feature| format!("{feature:?}"))
        .collect();
    let places = [
        info.pci_address(),
        info.numa_node().map(|node| format!("NUMA node {node}")),
        info.uuid().map(String::from),
    ];
    let shape =
        format!("{} multiprocessors, warps of {}", info.multiprocessors(), info.warp_size());
    lines.push(format!("  {info}"));
    lines.push(format!(
        "    {}",
        places.into_iter().flatten().chain([shape]).collect::<Vec<_>>().join(", ")
    ));
    lines.push(format!("    {}", features.join(", ")));
    json!({
        "index": info.index(),
        "name": info.name(),
        "target": info.target(),
        "total_memory": info.total_memory(),
        "multiprocessors": info.multiprocessors(),
        "warp_size": info.warp_size(),
        "pci_address": info.pci_address(),
        "uuid": info.uuid(),
        "numa_node": info.numa_node(),
        "features": features,
    })
}

/// `target` is what compilers are looked for with, if there is no device to ask. Unless
/// `is_verbose`, the lines leave out the paths that were tried. The JSON always has them.
fn platform(
    runtime: Result<Box<dyn Runtime>, NoRuntime>,
    mut target: Target,
    is_verbose: bool,
    output: &mut Vec<String>,
) -> Value {
    let (name, mut lines) = (target.platform().to_string(), Vec::new());
    let driver = runtime.as_ref().map_or_else(|_| Driver::default(), |runtime| runtime.driver());
    let version = driver.version.map(|(major, minor)| format!("{major}.{minor}"));
    let library = driver.library.as_ref().map(|path| path.display().to_string());
    lines.extend(
        library
            .iter()
            .zip(&version)
            .map(|(library, version)| format!("  driver: {library}, version {version}")),
    );
    let (mut devices, mut problems) =
        (Vec::new(), Vec::from_iter(runtime.as_ref().err().map(ToString::to_string)));
    for (runtime, index) in runtime
        .iter()
        .flat_map(|runtime| (0..runtime.device_count()).map(move |index| (runtime, index)))
    {
        match runtime.describe(index) {
            Ok(description) => {
                target = description.target.clone();
                devices.push(device(&internals::info(description), &mut lines));
            }
            Err(failure) => problems.push(format!("device {index}: {}", failure.text)),
        }
    }
    let [at_run_time, ahead_of_time] = [false, true].map(|is_ahead_of_time| {
        Request { driver: driver.clone(), is_ahead_of_time, ..Request::new(target.clone()) }
            .compiler()
    });
    if let Ok((first, second)) =
        at_run_time.as_ref().and_then(|first| Ok((first, ahead_of_time.as_ref()?)))
    {
        lines.push(format!("  compiler: {first} at run time, {second} ahead of time"));
    }
    let no_compiler = at_run_time.as_ref().err().map(|error| format!("no compiler: {error}"));
    // An absent platform's compiler is still of use, for building on a login node.
    let compiler =
        ahead_of_time.as_ref().map_or(String::new(), |found| format!("; compiler: {found}"));
    match &runtime {
        Err(NoRuntime::Absent(_)) if !is_verbose => {
            output.push(format!("{name}: no driver is installed{compiler}"));
        }
        Err(empty @ NoRuntime::Empty(_)) if !is_verbose => {
            output.push(format!("{name}: {empty}{compiler}"));
        }
        _ => {
            let brief = "no compiler, so only embedded kernels run";
            let no_compiler =
                no_compiler.as_deref().map(|full| if is_verbose { full } else { brief });
            let notes = problems.iter().map(String::as_str).chain(no_compiler);
            output.push(name.clone());
            output.extend(lines.into_iter().chain(notes.map(|note| format!("  {note}"))));
        }
    }
    problems.extend(no_compiler);
    json!({
        "platform": name,
        "library": library,
        "version": version,
        "devices": devices,
        "run_time_compiler": at_run_time.ok(),
        "ahead_of_time_compiler": ahead_of_time.ok(),
        "problems": problems,
    })
}

pub fn run(is_verbose: bool) -> Report {
    let mut lines = vec![format!("anydevice {}", env!("CARGO_PKG_VERSION"))];
    let host = Selector::new().platform(Platform::Host).devices();
    let warp_size = host.map_or(32, |devices| devices[0].warp_size());
    let platforms = [
        (device_hip::discover(), Target::Amd { gfx: 0x90a, sramecc: None, xnack: None }),
        (device_nvidia::discover(), Target::Nvidia { sm: 80, suffix: None }),
        (Ok(device_host::discover(warp_size)), Target::Host { warp_size }),
    ]
    .map(|(runtime, target)| platform(runtime, target, is_verbose, &mut lines));
    let embedded: Vec<_> = embedded_targets(&internals::own_program()).collect();
    lines.push(format!("embedded targets: {}", embedded.join(" ")));
    let choice = Selector::new().choose();
    lines.push(choice.as_ref().map_or_else(
        |error| format!("no device can be chosen: {error}"),
        |choice| format!("chosen: {choice}"),
    ));
    if !is_verbose && platforms.iter().any(|platform| platform["problems"] != json!([])) {
        lines
            .push("`anydevice info --verbose` says where each missing part was looked for.".into());
    }
    let describe = |Choice { platform, index, reason, .. }: &Choice| json!({ "platform": platform.to_string(), "index": index, "reason": reason });
    let json = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "platforms": platforms,
        "embedded_targets": embedded,
        "choice": choice.as_ref().ok().map(describe),
        "choice_error": choice.as_ref().err().map(ToString::to_string),
    });
    Report { lines, json, has_failed: false }
}
