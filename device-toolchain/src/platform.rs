//! The kinds of device.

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
