//! What can go wrong between a source and an image.

/// The result of a toolchain operation.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure of the toolchain.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An environment variable has a value that means nothing.
    #[error("{variable} is {value:?}: {expected}")]
    Setting {
        /// The variable's name.
        variable: &'static str,
        /// Its value, as it was set.
        value: String,
        /// What it may be.
        expected: String,
    },
    /// A library or compiler is absent, too old or unable to serve the target.
    #[error("{0}")]
    Unavailable(String),
    /// A part of a [`Program`](crate::Program) is not what it has to be.
    #[error("{0}")]
    Program(String),
    /// The compiler rejected the source.
    #[error("{compiler} rejected {program}:\n{log}")]
    Rejected {
        /// The compiler's name.
        compiler: String,
        /// The program's name.
        program: String,
        /// The compiler's messages.
        log: String,
    },
    /// An image cannot be read.
    #[error("the compiled image is damaged: {0}")]
    Image(String),
    /// The compiler's files could not be written or read.
    #[error("cannot use a temporary folder for the compiler ({0}); check TMPDIR")]
    Files(#[from] std::io::Error),
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Image(error.to_string())
    }
}
