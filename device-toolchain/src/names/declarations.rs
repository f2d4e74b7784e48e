//! Finds the `__global__` functions that a text declares, with no compiler.
//!
//! This is exact for text that has been preprocessed. In other text it misses what macros make, and
//! sees both branches of an `#if`.

use super::{Name, identifier_of, path_of};
use crate::tokens::{Token, is_identifier, lines, spell, tokens};

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    /// Its qualified name. A template has `<...>`, and an instantiation has its arguments, or `<>`
    /// if they are deduced.
    pub name: String,
    pub parameters: String,
    /// Whether it is `extern "C"`, so that its symbol has no namespace.
    pub is_c: bool,
    /// Whether it has a body or is an explicit instantiation.
    pub is_definition: bool,
}

impl Declaration {
    pub fn path(&self) -> &str {
        path_of(&self.name)
    }

    pub fn identifier(&self) -> &str {
        identifier_of(&self.name)
    }

    pub fn is_template(&self) -> bool {
        self.name.ends_with("<...>")
    }

    /// Whether `name` is spelt as this kernel's name, whatever its template's arguments are. Any
    /// parameters that it has must be these, though they may lack their names.
    pub fn answers_to(&self, name: &Name) -> bool {
        let mut own = tokens(&self.parameters).into_iter();
        let is_next = |word: &Token| own.any(|own| own.text == word.text);
        (self.path() == name.path || (self.is_c && self.identifier() == name.path))
            && tokens(&name.parameters).iter().all(is_next)
    }
}

/// What a pair of braces gives to the declarations in it.
#[derive(Default)]
struct Scope {
    namespace: String,
    is_c: bool,
}

/// The position of the bracket that opens the one that `words` ends in.
fn opening(words: &[&str], open: &str, close: &str) -> Option<usize> {
    let mut depth = 0;
    words.iter().rposition(|&word| {
        depth += i32::from(word == close) - i32::from(word == open);
        depth == 0
    })
}

/// A list of parameters, in its parentheses, without its default arguments.
fn without_defaults(words: &[&str]) -> String {
    let (mut depth, mut is_default) = (0, false);
    spell(words.iter().copied().filter(|&word| {
        depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
        is_default = match (depth, word) {
            (0, _) | (1, ",") => false,
            (1, "=") => true,
            _ => is_default,
        };
        !is_default
    }))
}

/// Reads the words of one declaration, which end before its body or its semicolon.
fn declaration(words: &[&str], has_body: bool, scopes: &[Scope]) -> Option<Declaration> {
    let mut end = words.len();
    let (head, parameters) = loop {
        end = words[..end].iter().rposition(|&word| word == ")")? + 1;
        let (head, group) = words[..end].split_at(opening(&words[..end], "(", ")")?);
        match *head.last()? {
            "noexcept" | "__attribute__" | "__launch_bounds__" => end = head.len(),
            _ => break (head, group),
        }
    };
    let path_end = if head.ends_with(&[">"]) { opening(head, "<", ">")? } else { head.len() };
    let mut start = path_end.checked_sub(1).filter(|&last| is_identifier(head[last]))?;
    while start >= 2 && head[start - 1] == "::" && head[start - 2] != "void" {
        start -= 2;
    }
    let after_template = head.iter().position(|&word| word == "template").map(|at| &head[at + 1..]);
    let is_template = matches!(after_template, Some(["<", next, ..]) if *next != ">");
    let is_instantiation = after_template.is_some_and(|rest| !rest.starts_with(&["<"]));
    let mut name: String = scopes.iter().map(|scope| &*scope.namespace).collect();
    name += &spell(head[start..].iter().copied());
    if is_template {
        name += "<...>";
    } else if after_template.is_some() && path_end == head.len() {
        name += "<>";
    }
    Some(Declaration {
        name,
        parameters: without_defaults(parameters),
        is_c: head.contains(&"\"C\"") || scopes.iter().any(|scope| scope.is_c),
        is_definition: has_body || (is_instantiation && !head.contains(&"extern")),
    })
}

fn scope(words: &[&str]) -> Scope {
    let after =
        words.iter().position(|&word| word == "namespace").map_or(&[][..], |at| &words[at + 1..]);
    let parts = after.iter().take_while(|&&word| word != "__attribute__");
    let namespace =
        parts.filter(|word| is_identifier(word)).flat_map(|word| [word, "::"]).collect();
    Scope { namespace, is_c: words.ends_with(&["extern", "\"C\""]) }
}

pub(crate) fn declarations(text: &str) -> Vec<Declaration> {
    let tokens = tokens(text);
    let code = lines(&tokens).filter(|line| line[0].text != "#").flatten();
    let (mut found, mut scopes, mut words) = (Vec::<Declaration>::new(), Vec::new(), Vec::new());
    let mut parentheses = 0usize;
    for word in code.map(|token| token.text) {
        parentheses = (parentheses + usize::from(word == "(")).saturating_sub((word == ")").into());
        // A default argument may have braces.
        if word != ";" && (parentheses > 0 || !matches!(word, "{" | "}")) {
            words.push(word);
            continue;
        }
        if words.contains(&"__global__") {
            found.extend(declaration(&words, word == "{", &scopes));
        }
        match word {
            "{" => scopes.push(scope(&words)),
            "}" => drop(scopes.pop()),
            _ => {
                // The body of a lambda that is an argument has opened, and its brace closes later.
                let count = |brace| words.iter().filter(|&&word| word == brace).count();
                scopes.extend((count("}")..count("{")).map(|_| Scope::default()));
                parentheses = 0;
            }
        }
        words.clear();
    }
    // A definition has the linkage of its first declaration.
    let c_names: Vec<_> = found.iter().filter(|one| one.is_c).map(|one| one.name.clone()).collect();
    found.iter_mut().for_each(|one| one.is_c |= c_names.contains(&one.name));
    found
}

/// The readable name of each kernel that is defined, with its parameters if it is overloaded.
pub(crate) fn listing(declarations: &[Declaration]) -> Vec<String> {
    let defined = || declarations.iter().filter(|one| one.is_definition);
    let readable = |one: &Declaration| {
        let differs =
            |other: &Declaration| other.name == one.name && other.parameters != one.parameters;
        if one.name.ends_with("<>") || defined().any(differs) {
            format!("{}{}", one.name, one.parameters)
        } else if one.is_c {
            one.identifier().to_owned()
        } else {
            one.name.clone()
        }
    };
    let mut names: Vec<_> = defined().map(readable).collect();
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lambda_that_is_an_argument_does_not_end_its_namespace() {
        let text = "namespace sim { __global__ void a() { fold({1}, [](int x) { return x; }); }
                    __global__ void b() {} }";
        assert_eq!(listing(&declarations(text)), ["sim::a", "sim::b"]);
    }
}
