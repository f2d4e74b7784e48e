//! What the larger examples share: printing and writing that lose nothing when they fail.

mod console;
mod replacement;

pub use console::{Report, complain, parse_options};
pub use replacement::Replacement;
