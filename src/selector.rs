//! The choice of a device.

use crate::{Device, DeviceInfo, ErrorKind, Platform, Result, platforms};
use device_api::contract::{Failure, Outcome, Runtime};
use device_api::internals::{self, Options};
use device_toolchain::float_environment::Untrapped;
use device_toolchain::{Cache, debugger, settings};
use parking_lot::Mutex;
use std::fmt;
use std::path::PathBuf;

/// Where launchers put a process's rank on its node. Slurm's is last, since the others run under it.
const LOCAL_RANKS: &[&str] = &[
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MVP_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "FLUX_TASK_LOCAL_ID",
    "SLURM_LOCALID",
];

/// Chooses a device. Each method overrides an environment variable.
///
/// | Method | Variable | Default |
/// | --- | --- | --- |
/// | [`platform`](Self::platform) | `ANYDEVICE_PLATFORM`, else `HIP_PLATFORM` | the one whose driver shows a GPU, else the host |
/// | [`device`](Self::device) | `ANYDEVICE_DEVICE` | the launcher's node-local rank modulo the device count, else 0 |
/// | [`host_warp`](Self::host_warp) | `ANYDEVICE_HOST_WARP` | 32 |
/// | [`pools`](Self::pools) | `ANYDEVICE_POOLS` | `on`, but `off` from HIP 7 |
/// | [`virtual_memory`](Self::virtual_memory) | `ANYDEVICE_VIRTUAL_MEMORY` | `on`, but `off` on AMD's GPUs |
/// | [`check`](Self::check) | `ANYDEVICE_CHECK` | `off` |
/// | [`cache`](Self::cache) | `ANYDEVICE_CACHE`: a folder, or `off` | a private folder in `TMPDIR` or `/tmp` |
///
/// A job never falls back to the CPU unnoticed. It is an error if a named platform has no device,
/// if a driver is installed but broken, or if a mask such as `CUDA_VISIBLE_DEVICES` names a device
/// and there is none.
///
/// ```
/// use anydevice::{Platform, Selector};
///
/// let device = Selector::new().platform(Platform::Host).host_warp(64).open()?;
/// assert_eq!(device.info().warp_size(), 64);
/// # Ok::<(), anydevice::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selector {
    platform: Option<Platform>,
    device: Option<usize>,
    host_warp: Option<u32>,
    pools: Option<bool>,
    virtual_memory: Option<bool>,
    check: Option<bool>,
    cache: Option<Cache>,
}

/// The device that a [`Selector`] comes to, and why. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The platform.
    pub platform: Platform,
    /// The index among its visible devices.
    pub index: usize,
    /// Why these, in words.
    pub reason: String,
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} device {}, because {}", self.platform, self.index, self.reason)
    }
}

fn whole_number(text: &str) -> std::result::Result<usize, String> {
    text.parse().map_err(|_| "expected a whole number from 0".into())
}

fn attempt<T>(name: &'static str, body: impl FnOnce() -> Outcome<T>) -> Result<T> {
    internals::begin_discovery()
        .and_then(|()| body())
        .map_err(|failure| internals::error(name, failure))
}

impl Selector {
    /// A selector that follows the environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for this platform.
    pub fn platform(self, platform: Platform) -> Self {
        Self { platform: Some(platform), ..self }
    }

    /// Asks for this one among the platform's visible devices.
    pub fn device(self, index: usize) -> Self {
        Self { device: Some(index), ..self }
    }

    /// Sets the width of the host's warps, which is 32 or 64.
    pub fn host_warp(self, threads: u32) -> Self {
        Self { host_warp: Some(threads), ..self }
    }

    /// Says whether [`Stream::alloc`](crate::Stream::alloc) may use the vendor's memory pool.
    pub fn pools(self, allowed: bool) -> Self {
        Self { pools: Some(allowed), ..self }
    }

    /// Says whether [`Device::alloc_growable`] may use virtual memory.
    pub fn virtual_memory(self, allowed: bool) -> Self {
        Self { virtual_memory: Some(allowed), ..self }
    }

    /// Says whether every access of every kernel is checked, which only the host can do.
    ///
    /// A kernel that leaves its memory or has a race then gives a `Fault` with its file and line.
    /// With no platform named, this chooses the host. With a GPU's named, opening is an error.
    ///
    /// ```
    /// let device = anydevice::Selector::new().check(true).open()?;
    /// assert_eq!(device.info().platform(), anydevice::Platform::Host);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    pub fn check(self, is_on: bool) -> Self {
        Self { check: Some(is_on), ..self }
    }

    /// Names the folder that compiled kernels are kept in, or none. Only this user may write to it.
    pub fn cache(self, folder: Option<PathBuf>) -> Self {
        Self { cache: Some(Cache(folder)), ..self }
    }

    /// Tells which device [`open`](Self::open) would open, and why.
    pub fn choose(&self) -> Result<Choice> {
        attempt("choose", || Ok(self.resolve()?.1))
    }

    /// Describes every visible device of the chosen platform, and opens none.
    pub fn devices(&self) -> Result<Vec<DeviceInfo>> {
        attempt("devices", || {
            let (runtime, ..) = self.runtime()?;
            (0..runtime.device_count())
                .map(|index| runtime.describe(index).map(internals::info))
                .collect()
        })
    }

    /// Opens the chosen device. To open it again with the same settings gives the same [`Device`].
    pub fn open(&self) -> Result<Device> {
        static OPEN: Mutex<Vec<(Options, Device)>> = Mutex::new(Vec::new());
        let ((runtime, choice), options) = attempt("open", || {
            let (runtime, choice) = self.resolve()?;
            let options = self.options(choice.platform, runtime.driver().version)?;
            Ok(((runtime, choice), options))
        })?;
        let warp = attempt("open", || self.warp())?;
        let is_chosen = |info: &DeviceInfo| {
            (info.platform(), info.index()) == (choice.platform, choice.index)
                && (choice.platform != Platform::Host || info.warp_size() == warp)
        };
        let mut open = OPEN.lock();
        if let Some((_, device)) =
            open.iter().find(|(known, device)| *known == options && is_chosen(device.info()))
        {
            return Ok(device.clone());
        }
        log::info!("opening {choice}");
        let _untrapped = Untrapped::enter();
        let backend = attempt("open", || runtime.open(choice.index))?;
        let device = internals::open(backend, options.clone(), device_algorithms::raw::preload)?;
        open.push((options, device.clone()));
        Ok(device)
    }

    fn warp(&self) -> Outcome<u32> {
        let check = |text: &str| match text.parse() {
            Ok(threads @ (32 | 64)) => Ok(threads),
            _ => Err("expected 32 or 64".to_owned()),
        };
        let Some(threads) = self.host_warp else {
            return Ok(settings::parsed(&["ANYDEVICE_HOST_WARP"], check)?
                .map_or(32, |(_, threads)| threads));
        };
        let invalid = |expected| {
            Failure::new(ErrorKind::InvalidInput, format!("host_warp is {threads}: {expected}"))
        };
        check(&threads.to_string()).map_err(invalid)
    }

    fn options(&self, platform: Platform, version: Option<(u32, u32)>) -> Outcome<Options> {
        let switch = |given: Option<bool>, variable, is_trusted| match given {
            Some(allowed) => Ok(allowed),
            None => settings::parsed(&[variable], settings::switch)
                .map(|set| set.map_or(is_trusted, |(_, on)| on)),
        };
        let is_amd = platform == Platform::Amd;
        Ok(Options {
            // HIP 7's pools have returned zeros, and corrupt the heap after a failed allocation.
            pools: switch(self.pools, "ANYDEVICE_POOLS", !is_amd || version < Some((7, 0)))?,
            virtual_memory: switch(self.virtual_memory, "ANYDEVICE_VIRTUAL_MEMORY", !is_amd)?,
            cache: self.cache.clone().unwrap_or_else(Cache::from_environment),
            checks_accesses: self.checks()?.is_some(),
            publishes_symbols: platform == Platform::Host && debugger::is_wanted()?,
            trace: settings::path("ANYDEVICE_TRACE"),
        })
    }

    /// What asks for checked kernels, if anything does.
    fn checks(&self) -> Outcome<Option<&'static str>> {
        let setting = match self.check {
            Some(is_on) => Some(("the program", is_on)),
            None => settings::parsed(&["ANYDEVICE_CHECK"], settings::switch)?,
        };
        Ok(setting.and_then(|(origin, is_on)| is_on.then_some(origin)))
    }

    fn runtime(&self) -> Outcome<(&'static dyn Runtime, Platform, String)> {
        let named = match self.platform {
            Some(platform) => Some(("the program", platform)),
            None => settings::parsed(&["ANYDEVICE_PLATFORM", "HIP_PLATFORM"], str::parse)?,
        };
        let (origin, (platform, reason)) = match (named, self.checks()?) {
            (Some((origin, platform)), Some(checker)) if platform != Platform::Host => {
                let text = format!(
                    "{checker} asks for checked kernels, which run only on the host, but {origin} asks for {platform}"
                );
                return Err(Failure::new(ErrorKind::InvalidInput, text));
            }
            (None, Some(origin)) => {
                (origin, (Platform::Host, format!("{origin} asks for checked kernels")))
            }
            (Some((origin, platform)), _) => {
                (origin, (platform, format!("{origin} asks for {platform}")))
            }
            (None, None) => ("the default", platforms::automatic(self.warp()?)?),
        };
        Ok((platforms::named(platform, origin, self.warp()?)?, platform, reason))
    }

    fn resolve(&self) -> Outcome<(&'static dyn Runtime, Choice)> {
        let (runtime, platform, reason) = self.runtime()?;
        let count = runtime.device_count();
        let named = match self.device {
            Some(index) => Some(("the program", index)),
            None => settings::parsed(&["ANYDEVICE_DEVICE"], whole_number)?,
        };
        let (index, reason) = match named {
            Some((origin, index)) if index >= count => {
                let text = format!(
                    "{origin} asks for device {index}, but {platform} shows {count}, counted from 0"
                );
                return Err(Failure::new(ErrorKind::InvalidInput, text));
            }
            Some((origin, index)) => {
                (index, format!("{reason}, and {origin} asks for device {index}"))
            }
            None => match settings::parsed(LOCAL_RANKS, whole_number)? {
                Some((origin, rank)) => {
                    (rank % count, format!("{reason}, and {origin} is {rank} with {count} visible"))
                }
                None => (0, reason),
            },
        };
        Ok((runtime, Choice { platform, index, reason }))
    }
}
