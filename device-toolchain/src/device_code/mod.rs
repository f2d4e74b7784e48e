//! Leaves the host code out of a program that does not compile as a whole.
//!
//! A `.cu` or `.hip` file usually holds its kernels' launchers too, and shares its headers with host
//! code. The run-time compilers and the host's compiler cannot compile that part. It is replaced by
//! spaces, so that every line keeps its number.

mod constants;
mod cuts;
mod declaration;
mod extensions;
mod friends;
mod gates;
mod implied;
mod libraries;
mod namespaces;
mod own;
mod qualifiers;
mod reach;
mod rejection;
mod removal;
mod shared;
mod specialisers;
mod split;
mod statements;
mod text;
mod unusable;

use crate::messages::complaints;
use crate::tokens::tokens;
use crate::unit::Unit;
use crate::{Error, Platform, Result};
use cuts::Cuts;
use declaration::Declaration;
pub(crate) use friends::with_qualified_friends;
use libraries::Libraries;
pub(crate) use own::{has_own_template, with_own_functions};
use qualifiers::Qualifiers;
use reach::{Reach, Rule};
use rejection::Rejection;
pub(crate) use shared::{with_shared_respelled, with_sized_externs_defined};
use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};
use text::Text;

/// How often the declarations that a compiler rejects are cut. A cut can bring further errors to light.
const MAX_ROUNDS: usize = 12;

/// Runs `compile` on the program as it is, and if that fails, on its device code alone.
///
/// `may_cut` lets the last attempts leave out the declarations that the compiler rejects.
pub(crate) fn with_device_code<T>(
    unit: &Unit,
    platform: Platform,
    may_cut: bool,
    compile: impl Fn(&Unit) -> Result<T>,
) -> Result<T> {
    let error = match compile(unit) {
        Err(error @ (Error::Rejected { .. } | Error::Image(_))) => error,
        other => return other,
    };
    let (original, unit) = (unit, &extensions::respelled(unit, platform));
    let text = Text::new(unit);
    let all = split::split(&text);
    if unit.recipe.functions.is_empty() && !all.iter().any(|one| one.has_kernel) {
        return Err(error);
    }
    let missing = Libraries::missing_from(&error.to_string());
    let tried = vec![Tried { unit: original.clone(), error, left_out: BTreeSet::new() }];
    let (qualifiers, rounds) = (Qualifiers::new(&text, &all), if may_cut { MAX_ROUNDS } else { 0 });
    let mut attempts =
        Attempts { unit, text: &text, all: &all, qualifiers, compile, rounds, missing, tried };
    match attempts.run() {
        Break(outcome) => outcome,
        Continue(cause) => Err(attempts.tried.swap_remove(cause).into_error()),
    }
}

/// A text that has failed to compile.
struct Tried<'a> {
    unit: Unit<'a>,
    error: Error,
    /// The libraries' headers that the program includes and this text does not.
    left_out: BTreeSet<&'a str>,
}

impl Tried<'_> {
    /// Its error, with the headers that were left out, since one may declare an unknown name.
    fn into_error(mut self) -> Error {
        if let Error::Rejected { log, .. } = &mut self.error
            && !self.left_out.is_empty()
        {
            let names = Vec::from_iter(self.left_out).join(", ");
            *log += &format!("\nThese headers were left out with the host code: {names}");
        }
        self.error
    }
}

/// The compilations of ever smaller parts of a program. Each step breaks once the source compiles.
struct Attempts<'a, F> {
    unit: &'a Unit<'a>,
    text: &'a Text<'a>,
    all: &'a [Declaration<'a>],
    qualifiers: Qualifiers<'a>,
    compile: F,
    rounds: usize,
    /// The libraries whose headers the compiler has not found.
    missing: Libraries,
    tried: Vec<Tried<'a>>,
}

/// What an attempt has kept, and the index of its text among those that were tried.
struct Failure<'a> {
    reach: Reach<'a>,
    index: usize,
}

impl<'a, T, F: Fn(&Unit) -> Result<T>> Attempts<'a, F> {
    /// Makes every attempt, and gives the index of the one whose error best shows the cause.
    fn run(&mut self) -> ControlFlow<Result<T>, usize> {
        let wide = self.attempt(Rule::Reachable, &Cuts::default())?;
        let narrow = self.attempt(Rule::Qualified, &Cuts::default())?;
        let calls_unqualified =
            misses(&self.tried[narrow.index].error, self.all, &wide.reach, &narrow.reach);
        // The templates of a library such as Eigen use unqualified functions for their types alone.
        let errors =
            |failure: &Failure| complaints(&self.tried[failure.index].error.to_string()).len();
        let was_better = errors(&wide) < errors(&narrow);
        let cause = self.cut(Rule::Qualified, narrow)?;
        if !calls_unqualified && !was_better {
            return Continue(cause);
        }
        let wide_cause = self.cut(Rule::Reachable, wide)?;
        Continue(if calls_unqualified { wide_cause } else { cause })
    }

    fn attempt(&mut self, rule: Rule, cuts: &Cuts) -> ControlFlow<Result<T>, Failure<'a>> {
        let reach = Reach::new(self.unit, self.text, self.all, &self.qualifiers, rule, cuts);
        let (unit, left_out) =
            removal::without_the_rest(self.unit, self.text, self.all, &reach, cuts, &self.missing);
        let is_same =
            |old: &Tried| (&old.unit.sources, &old.unit.headers) == (&unit.sources, &unit.headers);
        if let Some(index) = self.tried.iter().position(is_same) {
            return Continue(Failure { reach, index });
        }
        log::debug!("compiling {} again without its host code", self.unit.recipe.name());
        match (self.compile)(&unit) {
            // With the second of these the source compiles, and the mistake is in a kernel's name.
            outcome @ (Ok(_) | Err(Error::Program(_))) => return Break(outcome),
            Err(error) => {
                log::trace!("{error}");
                self.tried.push(Tried { unit, error, left_out });
            }
        }
        let index = self.tried.len() - 1;
        if self.missing.add(Libraries::missing_from(&self.tried[index].error.to_string())) {
            return self.attempt(rule, cuts);
        }
        Continue(Failure { reach, index })
    }

    /// Cuts the declarations that the errors point at, for as long as there are any.
    fn cut(&mut self, rule: Rule, mut last: Failure<'a>) -> ControlFlow<Result<T>, usize> {
        let (mut cuts, mut cause) = (Cuts::default(), last.index);
        for _ in 0..self.rounds {
            let log = self.tried[last.index].error.to_string();
            let Self { text, all, qualifiers, missing, .. } = &*self;
            let rejection = Rejection { text, all, qualifiers, reach: &last.reach, missing };
            if !rejection.add_to(&mut cuts, &log) {
                break;
            }
            last = self.attempt(rule, &cuts)?;
            // If a declaration that was cut is needed, the earlier error shows the mistake in it.
            if !cuts.are_missed(&self.tried[last.index].error.to_string(), self.all) {
                cause = last.index;
            }
        }
        Continue(cause)
    }
}

/// Whether `error` quotes the name of a declaration that `old` had kept and `new` has not. A kernel
/// may then call a function with no qualifier.
fn misses(error: &Error, all: &[Declaration], old: &Reach, new: &Reach) -> bool {
    let message = error.to_string();
    let quoted: HashSet<_> = message.split(['\'', '"', '‘', '’']).collect();
    let lost = all.iter().enumerate().filter(|&(index, _)| old.kept[index] && !new.kept[index]);
    lost.flat_map(|(_, one)| &one.names).any(|name| quoted.contains(name))
}

/// The words of what the program names from outside its text: its kernels and functions.
fn named<'a>(unit: &Unit<'a>) -> Vec<&'a str> {
    let names = unit.recipe.kernels.iter().chain(&unit.recipe.functions);
    names.flat_map(|name| tokens(name)).map(|token| token.text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Program;
    use std::cell::Cell;

    #[test]
    fn nothing_is_cut_while_a_directive_stops_the_compiler() {
        let source = "#error stop\ninline int f() { return absent; }\n__global__ void k() { f(); }";
        let program = Program::new("a", source);
        let unit = Unit::new(&program.recipe).unwrap();
        let attempts_for = |log: &str| {
            let attempts = Cell::new(0);
            let _ = with_device_code(&unit, Platform::Host, true, |_| {
                attempts.set(attempts.get() + 1);
                Err::<(), _>(unit.rejected("test", log))
            });
            attempts.get()
        };
        let log = "a:2:1: error: 'f' is wrong";
        assert!(attempts_for(&format!("a:1:2: error: stop\n{log}")) < attempts_for(log));
    }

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
            let failure = with_device_code(&unit, Platform::Nvidia, true, |smaller| {
                assert_eq!(outline(smaller), outline(&unit));
                attempts.set(attempts.get() + 1);
                Err::<(), _>(unit.rejected("test", ""))
            });
            assert!(failure.is_err());
        }
        assert!(attempts.get() > 2500, "{attempts:?}");
    }
}
