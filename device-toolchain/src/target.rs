//! The processors that images are compiled for, and which image runs on which.

use crate::Platform;
use std::fmt;
use std::str::FromStr;

/// The architectures of NVIDIA's Tegra chips, such as Jetson's. NVIDIA promises no binary
/// compatibility among them, or between them and its other GPUs.
const TEGRA: [u32; 6] = [53, 62, 72, 87, 101, 110];

/// What an image is compiled for, or what a device is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// An AMD GPU. An image that leaves a feature out runs with it on or off.
    Amd {
        /// The hexadecimal digits after `gfx`.
        gfx: u16,
        /// Whether error correction is on.
        sramecc: Option<bool>,
        /// Whether page faults are retried.
        xnack: Option<bool>,
    },
    /// An NVIDIA GPU.
    Nvidia {
        /// The compute capability times ten.
        sm: u32,
        /// `a` for code of this architecture alone, and `f` for that of its family.
        suffix: Option<char>,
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
            Self::Amd { .. } => Platform::Amd,
            Self::Nvidia { .. } => Platform::Nvidia,
            Self::Host { .. } => Platform::Host,
        }
    }

    /// Whether `await_predecessor()` waits in its code, so that a launch may start early.
    pub fn overlaps_launches(&self) -> bool {
        matches!(self, Self::Nvidia { sm: 90.., .. })
    }

    /// The threads of a warp.
    pub fn warp_size(&self) -> u32 {
        match self {
            Self::Amd { gfx: ..0x1000, .. } => 64,
            Self::Amd { .. } | Self::Nvidia { .. } => 32,
            Self::Host { warp_size } => *warp_size,
        }
    }

    /// How well this target's images suit `device`, if they run there. More is better.
    pub fn fit(&self, device: &Self) -> Option<u32> {
        match (self, device) {
            (
                &Self::Amd { gfx, sramecc, xnack },
                &Self::Amd { gfx: has, sramecc: ecc, xnack: retries },
            ) => {
                let stated = [(sramecc, ecc), (xnack, retries)]
                    .into_iter()
                    .filter(|(image, _)| image.is_some());
                (gfx == has && stated.clone().all(|(image, device)| image == device))
                    .then(|| stated.count() as u32)
            }
            (&Self::Nvidia { sm, suffix }, &Self::Nvidia { sm: has, .. }) => {
                let is_exclusive =
                    suffix == Some('a') || TEGRA.contains(&sm) || TEGRA.contains(&has);
                let runs = if is_exclusive { sm == has } else { sm / 10 == has / 10 && sm <= has };
                runs.then_some(2 * sm + u32::from(suffix.is_some()))
            }
            _ => (self == device).then_some(0),
        }
    }

    /// Reads targets that spaces, commas or semicolons separate, and gives each once.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let mut targets = Vec::new();
        let words = text.split(|c: char| c.is_whitespace() || [',', ';', '"', '\''].contains(&c));
        for target in words.filter(|word| !word.is_empty()).map(str::parse) {
            let target = target?;
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        Ok(targets)
    }
}

fn parse_amd(id: &str) -> Option<Target> {
    let mut parts = id.split(':');
    let digits = parts.next().filter(|digits| digits.starts_with(['9', '1']))?;
    let gfx = u16::from_str_radix(digits, 16).ok().filter(|gfx| (0x900..0x2000).contains(gfx))?;
    let (mut sramecc, mut xnack) = (None, None);
    for part in parts {
        let feature = match part.strip_suffix(['+', '-'])? {
            "sramecc" => &mut sramecc,
            "xnack" => &mut xnack,
            _ => return None,
        };
        if feature.replace(part.ends_with('+')).is_some() {
            return None;
        }
    }
    Some(Target::Amd { gfx, sramecc, xnack })
}

fn parse_nvidia(name: &str) -> Option<Target> {
    let name = name.strip_suffix("-real").unwrap_or(name);
    let name = ["sm_", "sm", "compute_"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name);
    let suffix = name.chars().last().filter(|last| ['a', 'f'].contains(last));
    let number = name.strip_suffix(['a', 'f']).unwrap_or(name);
    let digits = match number.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => [major, minor].concat(),
        _ => number.to_owned(),
    };
    let sm = digits.parse().ok().filter(|sm| (50..300).contains(sm))?;
    (suffix.is_none() || sm >= 90).then_some(Target::Nvidia { sm, suffix })
}

impl FromStr for Target {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let name = word.trim().to_lowercase();
        let target = match (name.as_str(), name.strip_prefix("gfx")) {
            ("host" | "host32", _) => Some(Self::Host { warp_size: 32 }),
            ("host64", _) => Some(Self::Host { warp_size: 64 }),
            (_, Some(id)) => parse_amd(id),
            (name, None) => parse_nvidia(name),
        };
        target.ok_or_else(|| {
            format!("{word:?} is not a target such as sm_90, 8.6, gfx942, gfx90a:xnack- or host")
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let feature = |name, state: Option<bool>| {
            state.map_or(String::new(), |on| format!(":{name}{}", if on { '+' } else { '-' }))
        };
        f.pad(&match *self {
            Self::Amd { gfx, sramecc, xnack } => {
                format!("gfx{gfx:x}{}{}", feature("sramecc", sramecc), feature("xnack", xnack))
            }
            Self::Nvidia { sm, suffix } => format!("sm_{sm}{}", String::from_iter(suffix)),
            Self::Host { warp_size } => format!("host{warp_size}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Target;

    fn names(text: &str) -> Result<String, String> {
        Ok(Target::parse_list(text)?.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn lists_are_read_as_people_type_them() {
        for (text, expected) in [
            ("gfx90a;gfx942", "gfx90a gfx942"),
            ("gfx90a, gfx942;", "gfx90a gfx942"),
            ("GFX90A gfx942", "gfx90a gfx942"),
            ("90 9.0 SM_90 90-real", "sm_90"),
            ("\"sm_90a,12.0\"", "sm_90a sm_120"),
            ("gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"),
            (" ", ""),
        ] {
            assert_eq!(names(text).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn what_is_ambiguous_or_unknown_is_refused() {
        for text in [
            "9",
            "8,6",
            "gfx90a:gfx942",
            "gfx942:xnack",
            "gfx942:xnack+:xnack-",
            "gfx9-generic",
            "9.00",
            "native",
            "90aa",
        ] {
            assert!(names(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_image_runs_where_the_vendors_say_and_the_closest_fits_best() {
        let fit = |image: &str, device: &str| {
            image.parse::<Target>().unwrap().fit(&device.parse().unwrap())
        };
        let mi300 = "gfx942:sramecc+:xnack-";
        assert!(
            fit("gfx942:xnack-", mi300) > fit("gfx942", mi300) && fit("gfx942", mi300).is_some()
        );
        assert!(fit("sm_86", "sm_89") > fit("sm_80", "sm_89") && fit("sm_80", "sm_89").is_some());
        for (image, device) in [
            ("gfx942:xnack+", mi300),
            ("gfx90a", mi300),
            ("sm_80", "sm_90"),
            ("sm_86", "sm_80"),
            ("sm_100a", "sm_103"),
            ("host32", "host64"),
        ] {
            assert_eq!(fit(image, device), None, "{image}");
        }
    }

    #[test]
    fn a_tegra_shares_no_cubin_with_another_architecture() {
        let runs = |image: &str, device: &str| {
            image.parse::<Target>().unwrap().fit(&device.parse().unwrap()).is_some()
        };
        for (older, tegra) in [
            ("sm_50", "sm_53"),
            ("sm_61", "sm_62"),
            ("sm_70", "sm_72"),
            ("sm_80", "sm_87"),
            ("sm_86", "sm_87"),
            ("sm_100f", "sm_101"),
        ] {
            assert!(!runs(older, tegra) && runs(tegra, tegra), "{older} on {tegra}");
        }
        for (tegra, newer) in [("sm_72", "sm_75"), ("sm_87", "sm_89"), ("sm_101", "sm_103")] {
            assert!(!runs(tegra, newer), "{tegra} on {newer}");
        }
        assert!(runs("sm_110a", "sm_110") && runs("sm_100f", "sm_103"));
    }
}
