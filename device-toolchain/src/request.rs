//! From a program to an image: an embedded one, else a cached one, else a new one.

use crate::compilers::{Compile, Compiler, kernels};
use crate::device_code::{with_device_code, with_sized_externs_defined};
use crate::dialect::{with_cuda_macros, with_standard};
use crate::float_environment::Untrapped;
use crate::shield::shielded;
use crate::unit::{Unit, hash};
use crate::{
    Cache, Error, Image, Platform, Program, Result, Target, debugger, gather, outside_files,
    sources,
};
use std::borrow::Cow;
use std::path::PathBuf;

/// The variables that decide which compiler is found, or that change what it does.
pub const COMPILER_VARIABLES: &[&str] = &[
    "CXX",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "CUDA_PATH",
    "CUDA_HOME",
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_CLANG_PATH",
    "DEVICE_LIB_PATH",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIPRTC_COMPILE_OPTIONS_APPEND",
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
];

/// The driver that will load an image, so that a compiler can be found to match it.
#[derive(Clone, Debug, Default)]
pub struct Driver {
    /// The major and minor version of its interface.
    pub version: Option<(u32, u32)>,
    /// The file that was loaded.
    pub library: Option<PathBuf>,
}

/// What an image is wanted for, and how it may be made.
#[derive(Clone, Debug)]
pub struct Request {
    /// What it has to run on.
    pub target: Target,
    /// What will load it, if that is known.
    pub driver: Driver,
    /// Where it may be, and is kept.
    pub cache: Cache,
    /// Whether hipcc, clang and nvcc are tried before the run-time compilers.
    pub is_ahead_of_time: bool,
    /// Whether hipcc, clang or nvcc gets a program that a run-time compiler has rejected.
    pub falls_back: bool,
    /// The words that go before an offline compiler's command, such as `ccache`.
    pub launcher: Vec<String>,
    /// The host's compiler and its arguments, in place of `CXX`.
    pub host_compiler: Option<String>,
    /// Whether the program's embedded images are ignored, as after a driver has refused one.
    pub skips_embedded: bool,
    /// Whether a host image reports each of its accesses to the back end.
    pub checks_accesses: bool,
    /// Whether a host image and its sources are also written to files, for perf and gdb.
    pub publishes_symbols: bool,
}

impl Request {
    /// A request at run time, with no driver and no cache.
    pub fn new(target: Target) -> Self {
        let (driver, cache, launcher, host_compiler) = Default::default();
        let [is_ahead_of_time, skips_embedded, checks_accesses, publishes_symbols] = [false; 4];
        Self {
            target,
            driver,
            cache,
            is_ahead_of_time,
            falls_back: false,
            launcher,
            host_compiler,
            skips_embedded,
            checks_accesses,
            publishes_symbols,
        }
    }

    /// The name of the compiler that would be used.
    pub fn compiler(&self) -> Result<String> {
        let _untrapped = Untrapped::enter();
        Compiler::find(self).map(|compiler| compiler.name())
    }

    /// The readable names of the kernels that an image of `program` lists only if they are named.
    ///
    /// On the host those are all of them, and on a GPU the templates. A template's name has `<...>`.
    pub fn unlisted_kernels(&self, program: &Program) -> Result<Vec<String>> {
        let (_untrapped, program) = (Untrapped::enter(), gather(program)?.program);
        let (unit, compiler) = (Unit::new(&program.recipe)?, Compiler::find(self)?);
        match &compiler {
            Compiler::HostCompiler(host) => {
                let flags = self.flags(&unit, &compiler)?;
                with_cuda_macros(&unit, Platform::Host, Vec::is_empty, |unit, may_cut| {
                    with_device_code(unit, Platform::Host, may_cut, |unit| {
                        host.kernels(&shielded(unit), &flags)
                    })
                })
            }
            _ => Ok(kernels::templates(&unit)),
        }
    }

    /// Gets an image of `program`.
    pub fn image(&self, program: &Program) -> Result<Image> {
        if program.recipe.has_files() {
            return self.image(&gather(program)?.program);
        }
        let _untrapped = Untrapped::enter();
        sources::save(&program.recipe);
        let mut image = self.find_or_compile(program)?;
        if self.publishes_symbols && self.target.platform() == Platform::Host {
            debugger::publish(&mut image, &program.recipe, &self.cache);
        }
        Ok(image)
    }

    fn uses_embedded(&self) -> bool {
        // An embedded host image may have no line tables for perf and gdb.
        let wants_lines = self.publishes_symbols
            && self.target.platform() == Platform::Host
            && Compiler::find(self).is_ok();
        !self.skips_embedded && !self.checks_accesses && !wants_lines
    }

    fn find_or_compile(&self, program: &Program) -> Result<Image> {
        let embedded = if self.uses_embedded() { program.embedded } else { &[] };
        let fitting = embedded.iter().filter_map(|&(name, bytes)| {
            let target: Target = name.parse().ok()?;
            Some((target.fit(&self.target)?, target, bytes))
        });
        if let Some((_, target, bytes)) = fitting.max_by_key(|(fit, ..)| *fit) {
            return Image::parse(target, bytes.to_vec());
        }
        let unit = Unit::new(&program.recipe)?;
        let key = self.key(&unit);
        if let Some(bytes) = key.as_ref().and_then(|key| self.cache.get(key)) {
            return Image::parse(self.target.clone(), bytes);
        }
        let compiler = Compiler::find(self).map_err(|error| self.unembedded(program, error))?;
        let image = match self.compile(&unit, &compiler) {
            // This image is not cached, since the key does not cover the vendor's libraries.
            Err(error @ Error::Rejected { .. }) => {
                return self.fall_back(&unit, &compiler).ok_or(error);
            }
            outcome => outcome?,
        };
        // PTX for an older target is left to the driver's own cache.
        // If a header outside the program has changed meanwhile, the image may be of either text.
        if let Some(key) = key
            && image.target == self.target
            && self.key(&unit).as_ref() == Some(&key)
        {
            self.cache.put(&key, &compiler.files(), &image.bytes);
        }
        Ok(image)
    }

    /// Gives the offline compiler a program that `first` has rejected. That one has the system's whole
    /// standard library and the vendor's libraries.
    fn fall_back(&self, unit: &Unit, first: &Compiler) -> Option<Image> {
        // nvcc would take a barrier across the grid, which no launch of ours supports.
        let mut texts = unit.sources.iter().chain(&unit.headers).map(|(_, text)| text);
        if !self.falls_back
            || !unit.includes_other_headers
            || texts.any(|text| text.contains("this_grid"))
        {
            return None;
        }
        let offline = first.offline_twin(self)?;
        log::info!(
            "{} has rejected {}: trying {}",
            first.name(),
            unit.recipe.name(),
            offline.name()
        );
        self.compile(unit, &offline).ok()
    }

    /// Makes every attempt with one compiler.
    fn compile(&self, unit: &Unit, compiler: &Compiler) -> Result<Image> {
        log::debug!(
            "compiling {} for {} with {}",
            unit.recipe.name(),
            self.target,
            compiler.name()
        );
        let (flags, platform) = (self.flags(unit, compiler)?, self.target.platform());
        let compile = |unit: &Unit| {
            // This is done for each attempt, since one may leave out a variable's other declaration.
            let unit = match platform {
                Platform::Nvidia => Cow::Borrowed(unit),
                _ => with_sized_externs_defined(unit),
            };
            let unit = &*shielded(&unit);
            with_standard(unit, platform, &flags, |flags| match platform {
                Platform::Host => compiler.compile(unit, flags),
                _ => kernels::compile(compiler, platform, unit, flags),
            })
        };
        // The host's image lists only the kernels that are named.
        let lacks_kernels = |image: &Image| platform != Platform::Host && image.kernels.is_empty();
        let image = with_cuda_macros(unit, platform, lacks_kernels, |unit, may_cut| {
            with_device_code(unit, platform, may_cut, compile)
        })?;
        Ok(Image { compiler: Some(compiler.name()), ..image })
    }

    /// The cache's key, unless the program may read files that the key would not cover.
    fn key(&self, unit: &Unit) -> Option<String> {
        self.cache.0.as_ref()?;
        let reads_files = |flag: &str| {
            ["-I", "-i", "--include", "--pre-include", "@"]
                .iter()
                .any(|start| flag.starts_with(start))
        };
        if unit.includes_a_path || unit.recipe.flags.iter().any(|flag| reads_files(&flag.text)) {
            return None;
        }
        let Self { target, driver, is_ahead_of_time, host_compiler, .. } = self;
        let variables: Vec<_> = COMPILER_VARIABLES.iter().map(std::env::var_os).collect();
        let choice = (
            target,
            driver,
            is_ahead_of_time,
            host_compiler,
            self.checks_accesses,
            variables,
            outside_files(unit.recipe).ok()?.1,
            Compiler::whereabouts(self),
        );
        Some(hash(format!("{} {} {choice:?}", env!("TOOLCHAIN_FINGERPRINT"), unit.hash).as_bytes()))
    }

    /// The program's flags that apply to `compiler`.
    fn flags(&self, unit: &Unit, compiler: &Compiler) -> Result<Vec<String>> {
        let flags = unit.recipe.flags.iter().filter(|flag| flag.platform == self.target.platform());
        let version = if flags.clone().any(|flag| flag.since > (0, 0)) {
            compiler.version()?
        } else {
            (0, 0)
        };
        Ok(flags.filter(|flag| flag.since <= version).map(|flag| flag.text.to_string()).collect())
    }

    fn unembedded(&self, program: &Program, error: Error) -> Error {
        let embedded: Vec<_> = crate::embedded_targets(program).collect();
        match error {
            Error::Unavailable(text) if !embedded.is_empty() && self.uses_embedded() => {
                Error::Unavailable(format!(
                    "{} has images for {embedded:?}, but not for {}, and {text}",
                    program.recipe.name(),
                    self.target
                ))
            }
            other => other,
        }
    }
}
