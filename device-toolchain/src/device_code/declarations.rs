//! Splits a program into its declarations: those of its namespaces, and the members of its classes.
//!
//! Whatever is not recognised is `Kind::Unknown`, which always stays in the program.

use super::text::{Text, Word};
use crate::tokens::is_identifier;
use std::collections::HashSet;
use std::ops::Range;

/// The members of a class that is nested deeper than this are not told apart.
const MAX_NESTING: usize = 32;

const ATTRIBUTES: &[&str] =
    &["__attribute__", "__align__", "__declspec", "__launch_bounds__", "alignas", "decltype"];
const CLASS_KEYS: &[&str] = &["struct", "class", "union", "enum"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Function,
    Variable,
    /// A class, an enumeration, or an alias of any sort.
    Type,
    /// `using namespace`.
    Directive,
    /// A macro that makes whole declarations.
    Macro,
    Unknown,
}

pub(super) struct Declaration<'a> {
    pub file: usize,
    /// Its place among the file's words.
    pub range: Range<usize>,
    /// The declaration of the class that it is a member of.
    pub class: Option<usize>,
    pub kind: Kind,
    /// The names that it may declare.
    pub names: Vec<&'a str>,
    /// The class of a member function, whether it is written inside or outside that class.
    pub owner: Option<&'a str>,
    /// Its words before a body or an initialiser, with only the opening bracket of each pair.
    pub head: Vec<&'a str>,
    /// All of its words, except those of its members.
    pub words: Vec<&'a str>,
    pub has_body: bool,
    pub has_kernel: bool,
}

impl Declaration<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.head.contains(&word)
    }

    /// Whether it is a constructor or a destructor.
    pub fn is_special(&self) -> bool {
        self.owner.is_some_and(|owner| self.names.contains(&owner))
    }

    /// Whether it is a field, or a function that an object's layout or lifetime may involve.
    pub fn is_part_of_an_object(&self) -> bool {
        matches!(self.kind, Kind::Variable | Kind::Function) && !self.has("static")
    }

    /// Whether it is a `using` of a base's constructors or operators.
    pub fn brings_unnamed(&self) -> bool {
        let repeats_base = || {
            self.names.iter().any(|name| self.words.iter().filter(|word| *word == name).count() > 1)
        };
        self.has("using") && (self.has("operator") || repeats_base())
    }

    /// What takes its place when it is left out, so that its class keeps its layout.
    pub fn stand_in(&self, number: usize) -> String {
        match self.owner.filter(|_| self.class.is_some()) {
            Some(_) if self.has("virtual") => {
                format!("virtual void anydevice_host_{number}() {{}}")
            }
            Some(owner) if self.is_special() && !self.has("~") => {
                format!("{owner}(char (&)[1][{}]);", number + 1)
            }
            _ => String::new(),
        }
    }
}

struct Splitter<'a, 'b> {
    text: &'b Text<'a>,
    file: usize,
    words: &'b [Word<'a>],
    /// The macros and headers that make whole declarations, that open scopes, and that make kernels.
    whole: &'b HashSet<&'a str>,
    scopes: &'b HashSet<&'a str>,
    kernels: &'b HashSet<&'a str>,
    found: &'b mut Vec<Declaration<'a>>,
}

/// A class whose members are being read.
#[derive(Clone, Copy)]
struct Class<'a> {
    index: usize,
    name: &'a str,
    nesting: usize,
}

/// The declarations of every file, each class before its members.
pub(super) fn split<'a>(text: &Text<'a>) -> Vec<Declaration<'a>> {
    let (whole, scopes) =
        (text.standing_for(&[";", "}"]), text.standing_for(&["namespace", "\"C\""]));
    let (kernels, mut found) = (text.standing_for(&["__global__"]), Vec::new());
    for (file, words) in text.files.iter().map(|file| &file.words[..]).enumerate() {
        let (whole, scopes, kernels, found) = (&whole, &scopes, &kernels, &mut found);
        Splitter { text, file, words, whole, scopes, kernels, found }.scope(0..words.len(), None);
    }
    found
}

impl<'a> Splitter<'a, '_> {
    /// The word at `at`, or nothing if it has no part in the structure.
    fn word(&self, at: usize) -> &'a str {
        self.words.get(at).filter(|word| !word.is_alternative).map_or("", |word| word.text)
    }

    fn is_macro(&self, word: &str) -> bool {
        self.text.bodies.contains_key(word)
    }

    /// The position after the word at `at`, or after the pair of brackets that it opens.
    fn after(&self, at: usize) -> usize {
        // Only brackets of the same kind count, since code under an `#if` may not be well formed.
        let (opening, mut depth) = (self.word(at), 0);
        let closing = (at..self.words.len()).find(|&at| {
            depth += match (opening, self.word(at)) {
                ("(", "(") | ("[", "[") => 1,
                ("(", ")") | ("[", "]") => -1,
                ("(" | "[", _) => 0,
                (_, word) => self.text.balance(word),
            };
            depth <= 0
        });
        closing.map_or(self.words.len(), |closing| closing + 1)
    }

    /// The position after the template's arguments or parameters that start at `at`.
    fn after_angles(&self, mut at: usize) -> usize {
        let mut depth = 0;
        while at < self.words.len() && !matches!(self.word(at), ";" | "{" | "}") {
            depth += i32::from(self.word(at) == "<") - i32::from(self.word(at) == ">");
            at = self.after(at);
            if depth == 0 {
                break;
            }
        }
        at
    }

    fn scope(&mut self, range: Range<usize>, class: Option<Class<'a>>) {
        let mut at = range.start;
        while at < range.end {
            let word = self.word(at);
            // The names of the program's headers, unlike those of its macros, have a dot.
            let is_include =
                class.is_none() && word.ends_with(".h") && self.text.balance(word) == 0;
            at = match word {
                "public" | "protected" | "private" if self.word(at + 1) == ":" => at + 2,
                _ if is_include || matches!(word, "" | ";") || self.text.balance(word) < 0 => {
                    self.after_arguments(at)
                }
                _ => self.declaration(at..range.end, class),
            };
        }
    }

    /// The position after the word at `at`, and after its arguments if it is a macro.
    fn after_arguments(&self, at: usize) -> usize {
        let has_arguments = self.is_macro(self.word(at)) && self.word(at + 1) == "(";
        if has_arguments { self.after(at + 1) } else { at + 1 }
    }

    /// Reads the declaration that `range` starts with, and gives its end.
    fn declaration(&mut self, range: Range<usize>, class: Option<Class<'a>>) -> usize {
        let (index, first) = (self.found.len(), self.word(range.start));
        let mut one = Declaration {
            file: self.file,
            range: range.clone(),
            class: class.map(|class| class.index),
            kind: Kind::Unknown,
            names: Vec::new(),
            owner: None,
            head: Vec::new(),
            words: Vec::new(),
            has_body: false,
            has_kernel: false,
        };
        let mut at = self.head(range.clone(), &mut one.head);
        let (opening, mut members) = (self.word(at), None);
        let opens_scope = match opening {
            "{" => one.has("namespace") || one.head.last().is_some_and(|w| w.starts_with('"')),
            _ => self.text.balance(opening) > 0 && self.scopes.contains(opening),
        };
        if self.whole.contains(first) && self.text.balance(first) == 0 {
            (one.kind, at) = (Kind::Macro, self.after_arguments(range.start));
            // Such a macro may end in the head of a function.
            at = if self.word(at) == "{" { self.after(at) } else { at };
        } else if opens_scope && class.is_none() {
            return self.after_arguments(at);
        } else {
            describe(&mut one, opening, class.map(|class| class.name));
            if self.text.balance(opening) > 0 {
                let body = at + 1..self.after(at).max(at + 2) - 1;
                (one.has_body, at) = (true, self.after(at));
                if opening != "{" || self.word(at - 1) != "}" {
                    one.kind = Kind::Unknown;
                } else if one.has("enum") && one.kind == Kind::Type {
                    let listed = body.filter(|&at| matches!(self.word(at - 1), "{" | ","));
                    one.names.extend(listed.map(|at| self.word(at)));
                } else if one.kind == Kind::Type {
                    members = Some(body).filter(|_| class.is_none_or(|c| c.nesting < MAX_NESTING));
                }
            }
            if !one.has_body || matches!(one.kind, Kind::Type | Kind::Variable) {
                at = self.tail(at..range.end, &mut one);
            }
        }
        while self.words.get(at).is_some_and(|word| word.is_alternative) {
            at += 1;
        }
        one.range.end = at.min(range.end).max(range.start + 1);
        let own = one.range.clone().filter(|at| !members.as_ref().is_some_and(|m| m.contains(at)));
        one.words = own.map(|at| self.words[at].text).collect();
        one.has_kernel = one.words.iter().any(|word| self.kernels.contains(word));
        let (name, end) = (one.names.first().copied().unwrap_or_default(), one.range.end);
        self.found.push(one);
        if let Some(members) = members {
            let nesting = class.map_or(0, |class| class.nesting + 1);
            self.scope(members, Some(Class { index, name, nesting }));
        }
        end
    }

    /// Reads up to a declaration's body, initialiser or end, and gives that position.
    fn head(&self, range: Range<usize>, head: &mut Vec<&'a str>) -> usize {
        let mut at = range.start;
        while at < range.end {
            let (word, last) = (self.word(at), head.last().copied().unwrap_or_default());
            // After a constructor's colon, braces that follow a name hold a member's initialiser.
            let is_initialiser = || head.windows(2).any(|pair| pair == ["(", ":"]) && last != "(";
            let is_attribute =
                ATTRIBUTES.contains(&word) || (CLASS_KEYS.contains(&last) && self.is_macro(word));
            match word {
                "" => at += 1,
                "<" => at = self.after_angles(at).max(at + 1),
                "operator" => {
                    head.push(word);
                    let ends_name = |&at: &usize| matches!(self.word(at), "(" | ";");
                    at = (at + 2..range.end).find(ends_name).unwrap_or(range.end);
                }
                "[" if self.word(at + 1) == "[" => at = self.after(at),
                _ if is_attribute && self.word(at + 1) == "(" => at = self.after(at + 1),
                // This is the name in a pointer to a function.
                "(" if matches!(self.word(at + 1), "*" | "&") => {
                    head.extend((at + 1..self.after(at)).map(|at| self.word(at)));
                    at = self.after(at);
                }
                "{" if is_initialiser() => {
                    head.push("(");
                    at = self.after(at);
                }
                "(" | "[" => {
                    // A constant in parentheses initialises a variable.
                    let is_value = self.word(at + 1).starts_with(|c| "0123456789-.\"".contains(c));
                    head.push(if is_value && !head.contains(&":") { "[" } else { word });
                    at = self.after(at);
                }
                _ if matches!(word, ";" | "=") || self.text.balance(word) != 0 => break,
                _ => {
                    head.push(word);
                    at += 1;
                }
            }
        }
        at
    }

    /// Reads the initialisers and declarators up to a semicolon, and gives the position after it.
    fn tail(&self, range: Range<usize>, one: &mut Declaration<'a>) -> usize {
        let (mut at, mut is_value) = (range.start, false);
        while at < range.end && self.text.balance(self.word(at)) >= 0 {
            match self.word(at) {
                ";" => return at + 1,
                "=" | "," => is_value = self.word(at) == "=",
                word if !is_value && is_identifier(word) && !word.is_empty() => {
                    one.names.push(word);
                    if one.kind == Kind::Type && !one.has("typedef") && !one.has("using") {
                        one.kind = Kind::Variable;
                    }
                }
                _ => {}
            }
            at = self.after(at);
        }
        one.kind = Kind::Unknown;
        at
    }
}

/// Sets the kind, the names and the owner that a head shows. `next` is the word after the head.
fn describe<'a>(one: &mut Declaration<'a>, next: &str, class: Option<&'a str>) {
    let head = &one.head;
    let before = |signs: &[&str]| {
        let followers = head.iter().skip(1).chain([&";"]);
        let named = head.iter().zip(followers).filter(|(_, after)| signs.contains(after));
        named.map(|(word, _)| *word).filter(|word| is_identifier(word)).collect::<Vec<_>>()
    };
    let key = head.iter().rposition(|word| CLASS_KEYS.contains(word));
    let call =
        head.iter().position(|&word| word == "(").filter(|&at| at > 0 && head[at - 1] != ")");
    let declarators = before(&[";", ",", "[", "(", ")", ":"]);
    let is_class = |key: usize| match next {
        "{" => !head[key..].contains(&"(") && !head[key..].contains(&"["),
        _ => head.len() == key + 2,
    };
    (one.kind, one.names) = match (&head[..], key, call) {
        (["using", "namespace", ..], ..) => (Kind::Directive, Vec::new()),
        (["static_assert" | "asm" | "friend", ..], _, None) => (Kind::Unknown, Vec::new()),
        (["static_assert" | "asm", ..], ..) => (Kind::Unknown, Vec::new()),
        (_, Some(key), _) if is_class(key) => {
            let name = head[key + 1..].iter().take_while(|&&word| word != ":" && word != "final");
            (Kind::Type, name.last().copied().into_iter().collect())
        }
        _ if ["typedef", "using", "namespace"].iter().any(|word| head.contains(word)) => {
            (Kind::Type, declarators)
        }
        ([name, "(" | "["], ..) if class != Some(*name) => (Kind::Macro, Vec::new()),
        (_, _, Some(call)) => {
            let path = head[..call - 1].strip_suffix(&["~"]).unwrap_or(&head[..call - 1]);
            one.owner = if let [.., owner, "::"] = path { Some(*owner) } else { class };
            let end = head.iter().position(|&word| word == ":").unwrap_or(head.len());
            let calls = head[..end].windows(2).filter(|pair| pair[1] == "(");
            (Kind::Function, calls.map(|pair| pair[0]).collect())
        }
        ([first, second, ..], ..) if is_identifier(first) && *second != "[" => {
            (Kind::Variable, declarators)
        }
        _ => (Kind::Unknown, Vec::new()),
    };
}
