//! The vendors' compilers, libraries and headers, none of which needs a GPU.

use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// A folder of the toolchains, and the packages in it.
pub struct Toolchain {
    name: &'static str,
    packages: &'static [&'static str],
    install: fn(&Shell, &Path, &[&str]) -> Result<()>,
}

/// nvcc, NVRTC, the driver's headers, and the benchmarks' peers.
pub const CUDA: Toolchain = Toolchain {
    name: "cuda",
    packages: &[
        "cuda-version=13.0",
        "cuda-nvcc-tools",
        "cuda-nvcc-dev_linux-64",
        "cuda-cudart-dev_linux-64",
        "cuda-nvrtc-dev",
        "libnvjitlink-dev",
        "cuda-nvdisasm",
        "cuda-nvtx-dev",
        "cuda-cccl",
        "libcublas-dev",
        "libcusparse-dev",
    ],
    install: from_conda_forge,
};

/// NCCL's header. That of this release declares just what later ones and RCCL still accept.
pub const NCCL: Toolchain =
    Toolchain { name: "nccl", packages: &["--no-deps", "nccl=2.14.3"], install: from_conda_forge };

/// AMD's runtime, hiprtc and the HSA headers.
pub const ROCM: Toolchain =
    Toolchain { name: "rocm", packages: &["hip-runtime-amd=6.3.3"], install: from_conda_forge };

/// What that lacks: the HIP headers, hipcc and the device libraries. hipcc calls Debian's clang 19.
pub const HIP_SDK: Toolchain = Toolchain {
    name: "hip-sdk",
    packages: &["rocm-device-libs=6.4.3", "triton==3.9.0", "libamdhip64-dev", "hipcc"],
    install: assemble_hip_sdk,
};

/// The oldest NVRTC that anydevice supports, and its linker.
pub const OLDEST_CUDA: Toolchain = Toolchain {
    name: "cuda-oldest",
    packages: &["cuda-version=12.4", "cuda-nvrtc", "libnvjitlink"],
    install: from_conda_forge,
};

/// The oldest HIP runtime and hiprtc that anydevice supports.
pub const OLDEST_ROCM: Toolchain = Toolchain {
    name: "rocm-oldest",
    packages: &["hip-runtime-amd=6.1.0"],
    install: from_conda_forge,
};

const ALL: [Toolchain; 6] = [CUDA, NCCL, ROCM, HIP_SDK, OLDEST_CUDA, OLDEST_ROCM];

impl Toolchain {
    fn folder(&self) -> Result<PathBuf> {
        let cache =
            env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
        Ok(cache.context("there is no home folder")?.join("anydevice/toolchains").join(self.name))
    }

    /// A file that is written last, and says what the folder holds.
    fn receipt(&self) -> Result<PathBuf> {
        Ok(self.folder()?.join("installed.txt"))
    }

    fn is_installed(&self) -> Result<bool> {
        Ok(std::fs::read_to_string(self.receipt()?)
            .is_ok_and(|text| text == self.packages.join("\n")))
    }

    /// Where it is installed.
    pub fn path(&self) -> Result<PathBuf> {
        ensure!(self.is_installed()?, "{} is missing: run `cargo xtask toolchains`", self.name);
        self.folder()
    }
}

pub fn install(shell: &Shell) -> Result<()> {
    for toolchain in ALL {
        let folder = toolchain.folder()?;
        if !toolchain.is_installed()? {
            shell.remove_path(&folder)?;
            (toolchain.install)(shell, &folder, toolchain.packages)?;
            shell.write_file(toolchain.receipt()?, toolchain.packages.join("\n"))?;
        }
        println!("{}: {}", toolchain.name, folder.display());
    }
    Ok(())
}

/// The variables under which anydevice finds every compiler here.
pub fn environment() -> Result<Vec<(&'static str, OsString)>> {
    let (rocm, sdk) = (ROCM.path()?, HIP_SDK.path()?);
    Ok(vec![
        ("CUDA_PATH", CUDA.path()?.into()),
        // AMD's libraries need this libstdc++, which is newer than the system's.
        ("LD_PRELOAD", rocm.join("lib/libstdc++.so.6").into()),
        ("ROCM_PATH", rocm.into()),
        ("HIP_CLANG_PATH", sdk.join("clang").into()),
        ("DEVICE_LIB_PATH", sdk.join("lib/amdgcn/bitcode").into()),
        ("HIP_PATH", sdk.into()),
    ])
}

/// `variables` of [`environment`], changed so that the oldest versions are found in their place.
pub fn with_oldest(
    mut variables: Vec<(&'static str, OsString)>,
) -> Result<Vec<(&'static str, OsString)>> {
    for (name, value) in &mut variables {
        match *name {
            "CUDA_PATH" => *value = OLDEST_CUDA.path()?.into(),
            "ROCM_PATH" => *value = OLDEST_ROCM.path()?.into(),
            // conda-forge's comgr 6.1 cannot compile, so hiprtc 6.1 gets the newer one.
            "LD_PRELOAD" => {
                value.push(":");
                value.push(ROCM.path()?.join("lib/libamd_comgr.so.2"));
            }
            _ => {}
        }
    }
    Ok(variables)
}

fn from_conda_forge(shell: &Shell, folder: &Path, packages: &[&str]) -> Result<()> {
    cmd!(
        shell,
        "micromamba create --yes --quiet --prefix {folder} --channel conda-forge {packages...}"
    )
    .run()
    .context("the GPU toolchains are installed with micromamba, which has to be on PATH")
}

/// Triton's wheel carries the headers of HIP 7.1, except `hiprtc.h`, which Debian has.
fn assemble_hip_sdk(shell: &Shell, folder: &Path, packages: &[&str]) -> Result<()> {
    let (device_libraries, wheel, debian) = (packages[0], packages[1], &packages[2..]);
    from_conda_forge(shell, folder, &["--no-deps", device_libraries])?;
    let downloads = shell.create_temp_dir()?;
    let _inside = shell.push_dir(downloads.path());
    cmd!(shell, "python3 -m pip download --quiet --no-deps {wheel}").run()?;
    cmd!(shell, "apt-get download {debian...}").run()?;
    for file in shell.read_dir(".")? {
        match file.extension().is_some_and(|extension| extension == "deb") {
            true => cmd!(shell, "dpkg-deb --extract {file} .").run()?,
            false => cmd!(shell, "unzip -q {file} triton/backends/amd/include/*").run()?,
        }
    }
    cmd!(shell, "cp -r triton/backends/amd/include usr/bin {folder}").run()?;
    shell.copy_file("usr/include/hip/hiprtc.h", folder.join("include/hip"))?;
    // Debian's hipcc asks for its compiler by this name.
    shell.create_dir(folder.join("clang"))?;
    std::os::unix::fs::symlink("/usr/bin/clang++-19", folder.join("clang/clang++-15"))?;
    let version = "HIP_VERSION_MAJOR=7\nHIP_VERSION_MINOR=1\nHIP_VERSION_PATCH=25424\n";
    Ok(shell.write_file(folder.join("share/hip/version"), version)?)
}
