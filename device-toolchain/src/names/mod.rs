//! Kernels' C++ names.
//!
//! A name is checked against a small grammar before any compiler sees it. The grammar has no
//! braces, semicolons, quotes, comments or line breaks, so a name cannot add code to a program.

pub(crate) mod declarations;
pub(crate) mod entries;
pub(crate) mod functions;
pub(crate) mod symbols;

use crate::tokens::{is_identifier, is_word_character, spell, tokens};
use crate::{Error, Result};

/// A name such as `sim::flux<float, 4>` or `scale(double*, int)`, in one spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    /// The namespaces and the identifier.
    pub path: String,
    /// The template's arguments in their brackets, or nothing.
    pub arguments: String,
    /// The parameters in their parentheses, or nothing. They choose among overloads.
    pub parameters: String,
}

/// Splits off the balanced group that `words` starts with, if it starts with `opening`.
fn group<'a, 'b>(words: &'b [&'a str], opening: &str) -> Option<(&'b [&'a str], &'b [&'a str])> {
    if words.first() != Some(&opening) {
        return Some((&[], words));
    }
    let mut expected = Vec::new();
    for (index, &word) in words.iter().enumerate() {
        match word {
            "<" => expected.push(">"),
            "(" => expected.push(")"),
            "[" => expected.push("]"),
            ">" | ")" | "]" if expected.pop() == Some(word) => {}
            "::" | "," | "*" | "&" | "+" | "-" => {}
            _ if word.chars().all(is_word_character) => {}
            _ => return None,
        }
        if expected.is_empty() {
            return Some(words.split_at(index + 1));
        }
    }
    None
}

impl Name {
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text).ok_or_else(|| {
            Error::Program(format!(
                "the kernel name {text:?} is neither an identifier nor a C++ name such as \
                 \"sim::flux<float, 4>\" or \"scale(double*, int)\""
            ))
        })
    }

    fn read(text: &str) -> Option<Self> {
        // The tokens would not show a comment or a joined line.
        if text.contains(['/', '\\']) {
            return None;
        }
        let words: Vec<_> = tokens(text).iter().map(|token| token.text).collect();
        let words = words.strip_prefix(&["::"]).unwrap_or(&words);
        let len = words.iter().position(|word| matches!(*word, "<" | "(")).unwrap_or(words.len());
        let (path, rest) = words.split_at(len);
        let (arguments, rest) = group(rest, "<")?;
        let (parameters, rest) = group(rest, "(")?;
        let is_path = path
            .split(|word| *word == "::")
            .all(|part| matches!(part, [one] if is_identifier(one)));
        let [path, arguments, parameters] =
            [path, arguments, parameters].map(|words| spell(words.iter().copied()));
        (is_path && rest.is_empty()).then_some(Self { path, arguments, parameters })
    }

    pub fn identifier(&self) -> &str {
        identifier_of(&self.path)
    }

    /// Whether it has neither a template's arguments nor parameters.
    pub fn is_plain(&self) -> bool {
        self.arguments.is_empty() && self.parameters.is_empty()
    }

    /// Whether a compiler's message is about the code that was made for this name.
    pub fn is_quoted_in(&self, error: &Error) -> bool {
        let (message, title) = (error.to_string(), symbols::title(self));
        [':', '('].iter().any(|next| message.contains(&format!("{title}{next}")))
    }

    pub fn text(&self) -> String {
        format!("{}{}{}", self.path, self.arguments, self.parameters)
    }
}

/// The one spelling that all spellings of a kernel's name share. Other text is returned as it is.
pub fn kernel_name(text: &str) -> String {
    Name::read(text).map_or_else(|| text.to_owned(), |name| name.text())
}

/// A readable name without its arguments and parameters.
pub(crate) fn path_of(name: &str) -> &str {
    name.split(['<', '(']).next().unwrap_or(name)
}

fn identifier_of(name: &str) -> &str {
    path_of(name).rsplit("::").next().unwrap_or(name)
}

/// The error for a name that is none of the kernels of `program`, which are `known`.
pub(crate) fn unknown(program: &str, name: &Name, known: &[String]) -> Error {
    Error::Program(format!("{program} has no kernel {:?}; it has {known:?}", name.text()))
}

/// The error for a name that fits several of the `known` kernels, if it does.
pub(crate) fn ambiguous(program: &str, name: &Name, known: &[String]) -> Option<Error> {
    let fits = |other: &&String| match other.strip_prefix(&name.path) {
        Some(rest) if name.arguments.is_empty() => rest.is_empty() || rest.starts_with('('),
        rest => rest.is_some_and(|rest| rest.starts_with("<...>")),
    };
    let candidates: Vec<_> = known.iter().filter(fits).collect();
    (name.parameters.is_empty() && candidates.len() > 1).then(|| {
        Error::Program(format!(
            "{program} has several kernels {:?}; name one of {candidates:?}",
            name.text()
        ))
    })
}

/// Why a program that compiles by itself gave `error` with `names`: the name that is the cause, if
/// one is, and else `error`.
pub(crate) fn blame(program: &str, names: &[Name], known: &[String], error: Error) -> Error {
    let suspects = || names.iter().filter(|name| name.is_quoted_in(&error));
    let is_absent = |name: &&Name| known.iter().all(|k| identifier_of(k) != name.identifier());
    let is_misplaced = |name: &&Name| {
        known.iter().all(|k| path_of(k) != name.path || (name.is_plain() && k.contains('<')))
    };
    let unknown_name = suspects().find(is_absent).or_else(|| suspects().find(is_misplaced));
    let cause = unknown_name.map(|name| unknown(program, name, known));
    cause.or_else(|| suspects().find_map(|name| ambiguous(program, name, known))).unwrap_or(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_become_one() {
        for (typed, spelt) in [
            (" ::sim :: flux< float,4 >\n", "sim::flux<float, 4>"),
            ("f<A<unsigned  int> ,-1,(Mode) 2>", "f<A<unsigned int>, -1, (Mode)2>"),
            ("f<A<int> > ( const float * const*,int )", "f<A<int>>(const float* const*, int)"),
        ] {
            assert_eq!(kernel_name(typed), spelt);
        }
    }

    #[test]
    fn whatever_is_more_than_a_name_is_refused() {
        let texts = [
            "",
            "::",
            "a b",
            "a::",
            "1a",
            "a, b",
            "a<b>, c<d>",
            "a<b",
            "a<b>>",
            "a<(b>)",
            "a<b>::c",
            "a()()",
            "a(); int x",
            "a<[]{}>",
            "a<b<%%>>",
            "a</**/b>",
            "a//",
            "a\n#error",
            "a<\"b\">",
            "a<'b'>",
            "a<1'0>",
            "a\\\nb",
            "a\0",
            "a<b=c>",
            "a<R\"(>)\">",
        ];
        for text in texts {
            assert!(Name::parse(text).is_err(), "{text:?}");
        }
    }
}
