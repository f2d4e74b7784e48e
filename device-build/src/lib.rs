//! Compiles a program's kernels when its crate is built, so that the binary carries their machine
//! code and starts with no compiler.
//!
//! In `build.rs`:
//!
//! ```no_run
//! use device_build::{Build, Error, Program};
//!
//! fn main() -> Result<(), Error> {
//!     let program = Program::from_file("src/wave.hip").include_folder("include").kernel("step");
//!     Build::new().embed("wave", &program)
//! }
//! ```
//!
//! The crate then gets the program from `anydevice::include_program!("wave")`. It holds the text of
//! every file, and needs none at run time. Cargo builds it again when one of those files changes,
//! or one of the variables of [`Build`].

pub use device_toolchain::product::Product;
pub use device_toolchain::{Platform, Program};

use device_toolchain::{
    COMPILER_VARIABLES, Cache, Gathered, Request, Target, gather, outside_files, recipe, settings,
};
use std::path::PathBuf;
use std::{env, fmt, fs};

const TARGETS: &[&str] = &["ANYDEVICE_TARGETS", "GPU_TARGETS", "AMDGPU_TARGETS", "DEVICE_ARCH"];
const LAUNCHER: &str = "ANYDEVICE_LAUNCHER";

/// Why a program could not be embedded.
pub struct Error(String);

fn error(cause: impl fmt::Display) -> Error {
    Error(cause.to_string())
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `main` prints this form, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Reads the program's files, and tells Cargo of them and of those that a compiler may find itself.
#[allow(clippy::print_stdout, reason = "this is how a build script speaks to Cargo")]
fn watched(program: &Program) -> device_toolchain::Result<Program> {
    let Gathered { program, files } = gather(program)?;
    for file in files.iter().chain(&outside_files(recipe(&program))?.0) {
        // Cargo finds no file under a name that was changed here, and so runs the script each time.
        println!("cargo::rerun-if-changed={}", file.to_string_lossy().replace(['\n', '\r'], "?"));
    }
    Ok(program)
}

/// How programs are compiled. Each method overrides an environment variable.
///
/// | Method | Variable | Default |
/// | --- | --- | --- |
/// | [`targets`](Self::targets) | `ANYDEVICE_TARGETS`, else `GPU_TARGETS`, `AMDGPU_TARGETS` or `DEVICE_ARCH` | no GPU |
/// | [`launcher`](Self::launcher) | `ANYDEVICE_LAUNCHER` | none |
///
/// The host's image is always embedded, for warps of 32. With no GPU named, no SDK is needed.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    targets: Option<String>,
    launcher: Option<String>,
    is_optional: bool,
}

impl Build {
    /// A build that follows the environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the targets, such as `"sm_80 sm_90 gfx90a gfx942:xnack- host64"`.
    pub fn targets(self, list: impl Into<String>) -> Self {
        Self { targets: Some(list.into()), ..self }
    }

    /// Names a command, such as `"ccache"`, that each compiler is run through.
    pub fn launcher(self, command: impl Into<String>) -> Self {
        Self { launcher: Some(command.into()), ..self }
    }

    /// Only for anydevice's own build: with no target named, no image is embedded.
    #[doc(hidden)]
    pub fn __only_for_named_targets(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Compiles `program` for each target, for `include_program!(name)` to find.
    pub fn embed(&self, name: &str, program: &Program) -> Result<(), Error> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
            return Err(error(format_args!(
                "the name {name:?} may hold only letters, digits, _ and -"
            )));
        }
        let folder = PathBuf::from(
            env::var_os("OUT_DIR")
                .ok_or_else(|| error("only a build script can embed a program"))?,
        );
        let write = |file: &str, bytes: &[u8]| {
            fs::write(folder.join(file), bytes)
                .map_err(|cause| error(format_args!("cannot write {file}: {cause}")))
        };
        let program = &watched(program)
            .map_err(|cause| error(format_args!("cannot embed {name}: {cause}")))?;
        let mut images = String::new();
        for (index, request) in self.requests()?.iter().enumerate() {
            let (target, file) = (&request.target, format!("{name}.{index}.image"));
            let image = request.image(program).map_err(|cause| {
                error(format_args!("cannot embed {name} for {target}: {cause}"))
            })?;
            if image.target != *target {
                return Err(error(format_args!(
                    "{target} needs a newer CUDA toolkit: install one, and set CUDA_PATH to it"
                )));
            }
            write(&file, &image.bytes)?;
            images += &format!("\n        (\"{target}\", include_bytes!({file:?})),");
        }
        let expression =
            format!("{}\n    .__with_images(&[{images}\n    ])\n", recipe(program).to_rust());
        write(&format!("{name}.program.rs"), expression.as_bytes())
    }

    #[allow(clippy::print_stdout, reason = "this is how a build script speaks to Cargo")]
    fn requests(&self) -> Result<Vec<Request>, Error> {
        // The variables that name a cross compiler, as the cc crate reads them.
        let triple = env::var("TARGET").unwrap_or_default();
        let cross = [format!("CXX_{}", triple.replace('-', "_")), "TARGET_CXX".into()];
        let variables = TARGETS
            .iter()
            .chain(COMPILER_VARIABLES)
            .copied()
            .chain([LAUNCHER, &cross[0], &cross[1]]);
        variables.for_each(|variable| println!("cargo::rerun-if-env-changed={variable}"));
        let host_compiler = cross.iter().find_map(|variable| settings::text(variable));
        let architecture = env::var("CARGO_CFG_TARGET_ARCH").unwrap_or(env::consts::ARCH.into());
        if architecture != env::consts::ARCH
            && host_compiler.is_none()
            && settings::text("CXX").is_none()
        {
            return Err(error(format_args!("set {} to a C++ compiler for {triple}", cross[0])));
        }

        let mut targets = match &self.targets {
            Some(list) => Target::parse_list(list).map_err(error)?,
            None => {
                settings::parsed(TARGETS, Target::parse_list).map_err(error)?.unwrap_or_default().1
            }
        };
        let host = Target::Host { warp_size: 32 };
        let is_left_out = self.is_optional && targets.is_empty();
        targets.extend((!is_left_out && !targets.contains(&host)).then_some(host));
        let launcher =
            self.launcher.clone().or_else(|| settings::text(LAUNCHER)).unwrap_or_default();
        let request = |target| Request {
            cache: Cache::from_environment(),
            is_ahead_of_time: true,
            launcher: launcher.split_whitespace().map(String::from).collect(),
            host_compiler: host_compiler.clone(),
            ..Request::new(target)
        };
        Ok(targets.into_iter().map(request).collect())
    }
}
