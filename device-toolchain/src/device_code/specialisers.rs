//! Tells whether macros may specialise a template, and do not only instantiate or define one.
//!
//! A specialisation has to stay, since a kernel would otherwise get the primary template.

use super::text::Text;
use std::collections::HashSet;

/// Whether `words` may open a list of template parameters that is empty, or that a macro supplies.
fn opens_an_explicit_one(words: &[&str]) -> bool {
    (0..words.len()).any(|at| match words[at..] {
        ["template", "class" | "struct", ..] => false,
        ["template", "<", "class" | "typename" | "int" | "unsigned" | "bool", ..] => false,
        ["template", ..] => !matches!(words[..at], [.., "." | "::"] | [.., "-", ">"]),
        _ => false,
    })
}

fn opens_a_template(words: &[&str]) -> bool {
    words.windows(2).any(|two| two == ["template", "<"])
}

/// Whether `words` may declare a class or a constant, which can be specialised in part.
fn has_a_partial_subject(words: &[&str]) -> bool {
    (0..words.len()).any(|at| match words[at] {
        "class" | "struct" | "union" => {
            let is_a_parameter = matches!(words[at + 1..], [_, "," | ">", ..]);
            !is_a_parameter && !words[..at].ends_with(&["template"])
        }
        // This is the end of a variable template's name.
        ">" => matches!(words[at + 1..], ["=" | "{" | "[", ..]),
        _ => false,
    })
}

/// The macros that may expand to each of the three sorts of text above.
pub(super) struct Specialisers<'a> {
    explicit: HashSet<&'a str>,
    templates: HashSet<&'a str>,
    subjects: HashSet<&'a str>,
}

impl<'a> Specialisers<'a> {
    pub fn new(text: &Text<'a>) -> Self {
        Self {
            explicit: text.expanding_to(opens_an_explicit_one),
            templates: text.expanding_to(opens_a_template),
            subjects: text.expanding_to(has_a_partial_subject),
        }
    }

    /// Whether `words`, once their macros are expanded, may hold a specialisation.
    pub fn are_in(&self, words: &[&str]) -> bool {
        let has = |macros: &HashSet<&str>, fits: fn(&[&str]) -> bool| {
            fits(words) || words.iter().any(|word| macros.contains(word))
        };
        has(&self.explicit, opens_an_explicit_one)
            || (has(&self.templates, opens_a_template)
                && has(&self.subjects, has_a_partial_subject))
    }
}
