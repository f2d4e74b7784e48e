//! Decides which declarations the kernels need.
//!
//! A declaration is needed if one that is needed mentions its name. Scopes are ignored, so all the
//! overloads and specialisations of a name stay together, and a call cannot change its meaning.

use super::declarations::{Declaration, Kind};
use super::libraries;
use super::text::Text;
use crate::unit::Unit;
use std::collections::{HashMap, HashSet};

/// The names that the language and the standard library use without a program's mentioning them.
const IMPLICIT: &str = "operator begin end get size data swap tuple_size tuple_element type value \
                        value_type difference_type iterator_category pointer reference";

/// Which of the declarations that are mentioned stay.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    /// All of them, since a kernel may call a function that has no qualifier.
    Reachable,
    /// Only those that nvcc and hipcc would let device code use. This is for a host function or
    /// variable that happens to share its name with something in a kernel. If the program names
    /// kernels, the others go too.
    Qualified,
}

pub(super) struct Reach<'a> {
    /// For each declaration, whether it stays.
    pub kept: Vec<bool>,
    /// The words of those that stay, and of the macros that they use.
    pub words: HashSet<&'a str>,
}

/// Tells device code from host code by its qualifiers, which macros may stand for.
struct Qualifiers<'a> {
    device: HashSet<&'a str>,
    constant: HashSet<&'a str>,
    types: HashSet<&'a str>,
    /// The owners and names of the device functions that have a prototype. Their definitions need
    /// not repeat the qualifier.
    prototypes: HashSet<(Option<&'a str>, &'a str)>,
    /// For each name of a function, whether device code may use any function of that name.
    functions: HashMap<&'a str, bool>,
}

impl<'a> Qualifiers<'a> {
    fn new(text: &Text<'a>, all: &[Declaration<'a>]) -> Self {
        let device = ["__device__", "__global__", "__constant__", "__shared__", "constexpr"];
        let mut qualifiers = Self {
            device: text.standing_for(&device),
            constant: text.standing_for(&["const"]),
            types: text.standing_for(&["typedef", "using", "struct", "class", "union", "enum"]),
            prototypes: HashSet::new(),
            functions: HashMap::new(),
        };
        for one in all.iter().filter(|one| one.kind == Kind::Function && !one.has_body) {
            if qualifiers.is_device(one) {
                qualifiers.prototypes.extend(one.names.iter().map(|&name| (one.owner, name)));
            }
        }
        for one in all.iter().filter(|one| one.kind == Kind::Function && !one.is_special()) {
            let is_allowed = one.has_kernel || qualifiers.allow(one);
            one.names
                .iter()
                .for_each(|&name| *qualifiers.functions.entry(name).or_default() |= is_allowed);
        }
        qualifiers
    }

    fn is_device(&self, one: &Declaration) -> bool {
        let words = if one.kind == Kind::Macro { &one.words } else { &one.head };
        one.has_kernel || words.iter().any(|word| self.device.contains(word))
    }

    fn allow(&self, one: &Declaration<'a>) -> bool {
        let has_prototype = |name: &&'a str| self.prototypes.contains(&(one.owner, *name));
        let is_constant = || one.head.iter().any(|word| self.constant.contains(word));
        // Only a launch needs a kernel's prototype, and clang rejects one where it is lenient.
        if one.kind == Kind::Function && one.has_kernel {
            return one.has_body || one.has("template") || one.has("extern") || one.has("static");
        }
        self.is_device(one)
            || match one.kind {
                Kind::Type if one.has("using") && !one.words.contains(&"=") => {
                    !one.words.iter().any(|word| libraries::is_namespace(word))
                        && one.names.iter().all(|name| self.functions.get(name) != Some(&false))
                }
                Kind::Function => {
                    matches!(one.words[..], [.., "=", "default" | "delete", ";"])
                        || (one.is_special() && one.words.ends_with(&["(", ")", "{", "}"]))
                        || (one.class.is_none() && one.names.iter().any(has_prototype))
                }
                Kind::Variable => is_constant() || is_field(one),
                Kind::Macro => {
                    one.class.is_some() || one.words.iter().any(|word| self.types.contains(word))
                }
                Kind::Type | Kind::Directive | Kind::Unknown => true,
            }
    }

    /// Whether a declaration stays even if nothing mentions it, as long as its class does.
    fn is_root(&self, one: &Declaration, is_in_a_source: bool) -> bool {
        match one.kind {
            Kind::Function if one.class.is_some() => one.is_special() || one.has("operator"),
            Kind::Function if one.has_kernel => one.has_body || one.has("template"),
            Kind::Function => is_in_a_source && one.has_body && self.is_device(one),
            // `Module::global` finds a variable by its name.
            Kind::Variable => {
                is_field(one)
                    || (self.is_device(one) && !one.has("extern") && !one.has("constexpr"))
            }
            // The second sort inherits constructors or operators.
            Kind::Type => one.names.is_empty() || (one.class.is_some() && one.brings_unnamed()),
            Kind::Directive => !one.words.iter().any(|word| libraries::is_namespace(word)),
            Kind::Macro | Kind::Unknown => true,
        }
    }
}

fn is_field(one: &Declaration) -> bool {
    one.class.is_some() && !one.has("static")
}

/// Whether `##` could make `name` from two or three of `words`.
fn is_pasted(name: &str, words: &HashSet<&str>, pieces: usize) -> bool {
    let mut cuts = name.char_indices().skip(1).map(|(at, _)| name.split_at(at));
    cuts.any(|(start, rest)| {
        words.contains(start)
            && (words.contains(rest) || (pieces > 2 && is_pasted(rest, words, pieces - 1)))
    })
}

/// The headers that are included inside a declaration, whose own text is then no declarations.
fn fragments<'a>(text: &Text<'a>, all: &[Declaration<'a>]) -> HashSet<&'a str> {
    let is_header = |word: &&'a str| word.ends_with(".h");
    let mut open: Vec<_> =
        all.iter().flat_map(|one| &one.words).copied().filter(is_header).collect();
    let mut found = HashSet::new();
    while let Some(header) = open.pop() {
        if found.insert(header) {
            open.extend(
                text.bodies.get(header).into_iter().flatten().flatten().copied().filter(is_header),
            );
        }
    }
    found
}

/// A word, and whether it is more than the scope in `word::name`.
type Mention<'a> = (&'a str, bool);

fn mentions<'a>(words: &[&'a str]) -> impl Iterator<Item = Mention<'a>> {
    (0..words.len()).map(|at| (words[at], words.get(at + 1) != Some(&"::")))
}

/// The search for the declarations that stay.
struct Search<'a, 'b> {
    all: &'b [Declaration<'a>],
    /// The declarations that each mention calls for.
    called_for: HashMap<Mention<'a>, Vec<usize>>,
    /// For each class, the members that were called for before it was.
    waiting: HashMap<usize, Vec<usize>>,
    open: Vec<Mention<'a>>,
    kept: Vec<bool>,
}

impl Search<'_, '_> {
    fn keep(&mut self, index: usize) {
        let one = &self.all[index];
        if let Some(class) = one.class.filter(|&class| !self.kept[class]) {
            self.waiting.entry(class).or_default().push(index);
        } else if !std::mem::replace(&mut self.kept[index], true) {
            let is_own = |word| one.kind == Kind::Type && one.names.contains(&word);
            self.open.extend(
                mentions(&one.words).map(|(word, is_whole)| (word, is_whole && !is_own(word))),
            );
            self.waiting.remove(&index).into_iter().flatten().for_each(|member| self.keep(member));
        }
    }
}

impl<'a> Reach<'a> {
    pub fn new(unit: &Unit<'a>, text: &Text<'a>, all: &[Declaration<'a>], rule: Rule) -> Self {
        let (qualifiers, fragments) = (Qualifiers::new(text, all), fragments(text, all));
        let is_narrow = rule == Rule::Qualified && !unit.recipe.kernels.is_empty();
        let (called_for, waiting) = Default::default();
        let open = IMPLICIT.split_whitespace().chain(super::named(unit)).map(|word| (word, true));
        let is_fragment = |one: &Declaration| fragments.contains(text.files[one.file].name);
        let (open, kept) = (open.collect(), all.iter().map(is_fragment).collect());
        let mut search = Search { all, called_for, waiting, open, kept };
        for (index, one) in all.iter().enumerate() {
            if is_fragment(one) || (rule == Rule::Qualified && !qualifiers.allow(one)) {
                continue;
            }
            // A class that only serves as a scope has no objects, and so needs no fields.
            let class = one.class.map(|class| &all[class]).filter(|class| class.kind == Kind::Type);
            let mut callers: Vec<_> = one.names.iter().map(|&name| (name, false)).collect();
            let is_spare = is_narrow && one.kind == Kind::Function && one.class.is_none();
            match (!is_spare && qualifiers.is_root(one, text.files[one.file].is_source), class) {
                (true, Some(class)) if !class.names.is_empty() && one.is_part_of_an_object() => {
                    callers = class.names.iter().map(|&name| (name, true)).collect();
                }
                (true, _) => search.keep(index),
                (false, _) => {}
            }
            for mention in callers {
                search.called_for.entry(mention).or_default().push(index);
            }
        }
        let mut words = HashSet::new();
        while !search.open.is_empty() {
            while let Some(mention @ (word, _)) = search.open.pop() {
                if words.insert(word) {
                    search.open.push((word, false));
                    let bodies = text.bodies.get(word).into_iter().flatten();
                    search.open.extend(bodies.flat_map(|body| mentions(body)));
                }
                let called = search.called_for.remove(&mention).unwrap_or_default();
                called.into_iter().for_each(|index| search.keep(index));
            }
            if words.contains("##") {
                let names = search.called_for.keys().filter(|(name, _)| is_pasted(name, &words, 3));
                search.open.extend(names);
            }
        }
        Self { kept: search.kept, words }
    }
}
