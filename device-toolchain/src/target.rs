//! Platforms, and the processors that images are compiled for.

use std::fmt;
use std::str::FromStr;

/// A kind of device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// AMD GPUs, through the HIP runtime.
    Amd,
    /// NVIDIA GPUs, through the CUDA driver.
    Nvidia,
    /// The CPU.
    Host,
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Amd => "amd",
            Self::Nvidia => "nvidia",
            Self::Host => "host",
        })
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().to_lowercase().as_str() {
            "amd" | "hcc" => Ok(Self::Amd),
            "nvidia" | "nvcc" => Ok(Self::Nvidia),
            "host" => Ok(Self::Host),
            _ => Err("expected amd, nvidia or host".into()),
        }
    }
}

/// What an image is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// An NVIDIA GPU.
    Nvidia {
        /// The compute capability times ten.
        sm: u32,
    },
    /// The CPU.
    Host {
        /// The threads of a warp: 32 or 64.
        warp_size: u32,
    },
}

impl Target {
    /// The platform that runs this target's images.
    pub fn platform(&self) -> Platform {
        match self {
            Self::Nvidia { .. } => Platform::Nvidia,
            Self::Host { .. } => Platform::Host,
        }
    }

    /// Whether `await_predecessor()` waits in its code, so that a launch may start early.
    pub fn overlaps_launches(&self) -> bool {
        matches!(self, Self::Nvidia { sm: 90.. })
    }

    /// The threads of a warp.
    pub fn warp_size(&self) -> u32 {
        match self {
            Self::Nvidia { .. } => 32,
            Self::Host { warp_size } => *warp_size,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia { sm } => write!(f, "sm_{sm}"),
            Self::Host { warp_size } => write!(f, "host{warp_size}"),
        }
    }
}
