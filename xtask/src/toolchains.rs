//! The vendors' compilers, libraries and headers, none of which needs a GPU.

use anyhow::{Context, Result, ensure};
use std::env;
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
        "cuda-nvtx-dev",
        "cuda-cccl",
        "libcublas-dev",
    ],
    install: from_conda_forge,
};

const ALL: [Toolchain; 1] = [CUDA];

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

fn from_conda_forge(shell: &Shell, folder: &Path, packages: &[&str]) -> Result<()> {
    cmd!(
        shell,
        "micromamba create --yes --quiet --prefix {folder} --channel conda-forge {packages...}"
    )
    .run()
    .context("the GPU toolchains are installed with micromamba, which has to be on PATH")
}
