//! Leaves the host code out of a program that does not compile as a whole.
//!
//! A `.cu` or `.hip` file usually holds its kernels' launchers too, and shares its headers with host
//! code. The run-time compilers and the host's compiler cannot compile that part. It is replaced by
//! spaces, so that every line keeps its number.

mod declaration;
mod friends;
mod libraries;
mod qualifiers;
mod reach;
mod removal;
mod split;
mod text;

use crate::tokens::tokens;
use crate::unit::Unit;
use crate::{Error, Result};
use declaration::Declaration;
pub(crate) use friends::with_qualified_friends;
use reach::{Reach, Rule};
use std::collections::HashSet;
use text::Text;

/// Runs `compile` on the program as it is, and if that fails, on its device code alone.
pub(crate) fn with_device_code<T>(unit: &Unit, compile: impl Fn(&Unit) -> Result<T>) -> Result<T> {
    let mut error = match compile(unit) {
        Err(error @ (Error::Rejected { .. } | Error::Image(_))) => error,
        other => return other,
    };
    let text = Text::new(unit);
    let (all, mut before) = (split::split(&text), None::<Reach>);
    if unit.recipe.functions.is_empty() && !all.iter().any(|one| one.has_kernel) {
        return Err(error);
    }
    let mut tried = unit.clone();
    for rule in [Rule::Reachable, Rule::Qualified] {
        let reach = Reach::new(unit, &text, &all, rule);
        let smaller = removal::without_the_rest(unit, &text, &all, &reach);
        if (&smaller.sources, &smaller.headers) != (&tried.sources, &tried.headers) {
            log::debug!("compiling {} again without its host code", unit.recipe.name());
            match compile(&smaller) {
                // The source compiles, and the mistake is in the name of a kernel.
                outcome @ (Ok(_) | Err(Error::Program(_))) => return outcome,
                // A kernel calls a function with no qualifier, so the earlier message is the cause.
                Err(next) if before.is_some_and(|old| misses(&next, &all, &old, &reach)) => {}
                Err(next) => error = next,
            }
        }
        (tried, before) = (smaller, Some(reach));
    }
    Err(error)
}

/// Whether `error` quotes the name of a declaration that `old` had kept and `new` has not.
fn misses(error: &Error, all: &[Declaration], old: &Reach, new: &Reach) -> bool {
    let message = error.to_string();
    let quoted: HashSet<_> = message.split(['\'', '"', '‘', '’']).collect();
    let lost = all.iter().enumerate().filter(|&(index, _)| old.kept[index] && !new.kept[index]);
    lost.flat_map(|(_, one)| &one.names).any(|name| quoted.contains(name))
}

/// The words of what the program names from outside its text: its kernels and functions.
fn named<'a>(unit: &Unit<'a>) -> Vec<&'a str> {
    let names = unit.recipe.kernels.iter().chain(&unit.recipe.functions);
    let words: Vec<_> = names.flat_map(|name| tokens(name)).map(|token| token.text).collect();
    libraries::apart_from_complex(&words).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Program;
    use std::cell::Cell;

    #[test]
    fn any_jumble_of_words_keeps_its_lines_and_its_directives() {
        let pieces: Vec<_> = "struct|enum|class|namespace|template|operator|typedef|using|virtual|static|\
            __global__|__device__|void|A|A|b|é|::|(|)|{|}|{|}|[|]|<|>|;|;|;|,|:|=|~|1|\"C\"|_Pragma|\
            OPEN|\n|\n#if A\n|\n#else\n|\n#endif\n|\n#define OPEN {\n|\n#include \"h\"\n"
            .split('|')
            .collect();
        let (mut state, attempts) = (1u64, Cell::new(0));
        let mut jumble = || {
            let words = (0..60).map(|_| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                pieces[(state >> 33) as usize % pieces.len()]
            });
            words.collect::<Vec<_>>().join(" ")
        };
        let outline = |unit: &Unit| {
            let lines = unit.sources.iter().chain(&unit.headers).flat_map(|(_, text)| text.lines());
            Vec::from_iter(lines.map(|line| line.starts_with("#if") || line.starts_with("#def")))
        };
        for _ in 0..2000 {
            let program = Program::new("a", jumble()).header("h", jumble());
            let unit = Unit::new(&program.recipe).unwrap();
            let failure = with_device_code(&unit, |smaller| {
                assert_eq!(outline(smaller), outline(&unit));
                attempts.set(attempts.get() + 1);
                Err::<(), _>(unit.rejected("test", ""))
            });
            assert!(failure.is_err());
        }
        assert!(attempts.get() > 2500, "{attempts:?}");
    }
}
