//! Decides which declarations the kernels need.
//!
//! A declaration is needed if one that is needed mentions its name, and its outermost namespace is in
//! use. Other scopes are ignored, so all the overloads and specialisations of a name stay together,
//! and a call cannot change its meaning.

use super::cuts::{Cut, Cuts};
use super::declaration::{Declaration, Kind};
use super::gates::gates;
use super::qualifiers::Qualifiers;
use super::text::Text;
use crate::unit::Unit;
use std::collections::{HashMap, HashSet};

/// The names that the language and the standard library use without a program's mentioning them.
pub(super) const IMPLICIT: &str = "operator begin end get size data swap tuple_size tuple_element type value \
                        value_type difference_type iterator_category pointer reference \
                        common_type iterator_traits numeric_limits";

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
    /// For each declaration, whether it stays, and whether it would then lose its body.
    pub kept: Vec<bool>,
    pub is_prototype: Vec<bool>,
    /// The headers that are included inside a declaration, whose own text is then no declarations.
    pub fragments: HashSet<&'a str>,
    /// The words of those that stay, and of the macros that they use.
    pub words: HashSet<&'a str>,
}

/// Whether `##` could make `name` from two or three of `words`.
fn is_pasted(name: &str, words: &HashSet<&str>, pieces: usize) -> bool {
    let mut cuts = name.char_indices().skip(1).map(|(at, _)| name.split_at(at));
    cuts.any(|(start, rest)| {
        words.contains(start)
            && (words.contains(rest) || (pieces > 2 && is_pasted(rest, words, pieces - 1)))
    })
}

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

/// What the search finds out about the declaration of an index, or about a namespace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact<'a> {
    Stays(usize),
    /// A class that only serves as a scope has no objects, so neither it nor its bases need fields.
    HasObjects(usize),
    /// Something that stays names this namespace, or is inside it.
    IsInUse(&'a str),
}

/// The members that belong to objects, and not to their classes.
struct Parts<'a> {
    /// For each of their names, the classes that declare it.
    classes: HashMap<&'a str, HashSet<&'a str>>,
    /// The classes that have a base, and so may inherit any of them.
    derived: HashSet<&'a str>,
}

impl<'a> Parts<'a> {
    fn new(all: &[Declaration<'a>]) -> Self {
        let mut classes = HashMap::<_, HashSet<_>>::new();
        for one in all.iter().filter(|one| one.is_part_of_an_object()) {
            let class = one.class.and_then(|class| all[class].names.first());
            one.names.iter().for_each(|&name| classes.entry(name).or_default().extend(class));
        }
        let derived = all.iter().filter(|one| !one.bases().is_empty()).flat_map(|one| &one.names);
        Self { classes, derived: derived.copied().collect() }
    }

    fn has(&self, class: &str, name: &str) -> bool {
        self.classes
            .get(name)
            .is_some_and(|own| own.contains(class) || self.derived.contains(class))
    }
}

struct Search<'a, 'b> {
    all: &'b [Declaration<'a>],
    is_prototype: &'b [bool],
    parts: Parts<'a>,
    /// For each declaration, the namespace that has to be in use for it to matter.
    gates: Vec<Option<&'a str>>,
    /// The facts that follow from each mention.
    called_for: HashMap<Mention<'a>, Vec<Fact<'a>>>,
    /// The facts that follow once another is known, such as a member's from its class's.
    waiting: HashMap<Fact<'a>, Vec<Fact<'a>>>,
    known: HashSet<Fact<'a>>,
    open: Vec<Mention<'a>>,
}

impl<'a> Search<'a, '_> {
    /// Notes the mentions in `words`. The first of each of `own` only declares that name, or derives from it.
    fn read(&mut self, words: &[&'a str], own: &[&'a str]) {
        let mut own: HashSet<_> = own.iter().collect();
        for (at, &word) in words.iter().enumerate() {
            let is_scope = match words[at + 1..] {
                ["::", name, ..] => !self.parts.has(word, name),
                _ => own.remove(&word),
            };
            self.open.push((word, !is_scope));
        }
    }

    fn learn(&mut self, fact: Fact<'a>) {
        let all = self.all;
        let condition = match fact {
            Fact::Stays(index) if all[index].is_part_of_an_object() => {
                all[index].class.map(Fact::HasObjects)
            }
            Fact::Stays(index) => {
                all[index].class.map(Fact::Stays).or(self.gates[index].map(Fact::IsInUse))
            }
            Fact::IsInUse(_) => None,
            Fact::HasObjects(class) => Some(Fact::Stays(class)),
        };
        if let Some(condition) = condition.filter(|condition| !self.known.contains(condition)) {
            self.waiting.entry(condition).or_default().push(fact);
        } else if self.known.insert(fact) {
            match fact {
                Fact::Stays(index) => {
                    let one = &all[index];
                    let len = if self.is_prototype[index] {
                        one.signature_len()
                    } else {
                        one.words.len()
                    };
                    let own = if one.kind == Kind::Type { &one.names[..] } else { &[] };
                    self.read(&one.words[..len], &[own, one.bases()].concat());
                    self.open.extend(one.namespace.map(|name| (name, false)));
                }
                Fact::IsInUse(_) => {}
                Fact::HasObjects(index) if self.is_prototype[index] => {}
                Fact::HasObjects(index) => {
                    self.open.extend(all[index].bases().iter().map(|&base| (base, true)))
                }
            }
            self.waiting.remove(&fact).into_iter().flatten().for_each(|next| self.learn(next));
        }
    }

    /// Follows every mention, and gives their words.
    fn run(&mut self, text: &Text<'a>) -> HashSet<&'a str> {
        let mut words = HashSet::new();
        while !self.open.is_empty() {
            while let Some(mention @ (word, _)) = self.open.pop() {
                if words.insert(word) {
                    self.open.push((word, false));
                    // The standard library's aliases lead to a program's specialisations.
                    let stem = word.strip_suffix("_t").or(word.strip_suffix("_v"));
                    self.open
                        .extend(stem.filter(|stem| stem.contains('_')).map(|stem| (stem, true)));
                    text.bodies
                        .get(word)
                        .into_iter()
                        .flatten()
                        .for_each(|body| self.read(body, &[]));
                }
                let facts = self.called_for.remove(&mention).unwrap_or_default();
                facts.into_iter().for_each(|fact| self.learn(fact));
            }
            if words.contains("##") {
                self.open
                    .extend(self.called_for.keys().filter(|(name, _)| is_pasted(name, &words, 3)));
            }
        }
        words
    }
}

/// The macros that may make the name of a kernel that is asked for and that no declaration spells.
fn renaming_macros<'a>(unit: &Unit, text: &Text, all: &[Declaration<'a>]) -> HashSet<&'a str> {
    let kernels = all.iter().filter(|one| one.has_kernel);
    let mut spelt: HashSet<_> = kernels.flat_map(|one| &one.names).copied().collect();
    let lacks_one = unit.names.iter().any(|name| !spelt.contains(name.identifier()));
    spelt.retain(|name| lacks_one && text.bodies.contains_key(name));
    spelt
}

impl<'a> Reach<'a> {
    pub fn new(
        unit: &Unit<'a>,
        text: &Text<'a>,
        all: &[Declaration<'a>],
        qualifiers: &Qualifiers<'a>,
        rule: Rule,
        cuts: &Cuts,
    ) -> Self {
        let fragments = fragments(text, all);
        let is_barred = |index| {
            cuts.covers(index, all) || (rule == Rule::Qualified && !qualifiers.allow(&all[index]))
        };
        let is_prototype = Vec::from_iter((0..all.len()).map(|index| match cuts.of(index) {
            _ if all[index].class.is_some_and(|class| cuts.covers(class, all)) => false,
            Some(cut) => cut == Cut::Body,
            None => is_barred(index) && qualifiers.needs_prototype(&all[index]),
        }));
        let is_narrow = rule == Rule::Qualified && !unit.recipe.kernels.is_empty();
        let renaming = renaming_macros(unit, text, all);
        let open = IMPLICIT.split_whitespace().chain(super::named(unit)).map(|word| (word, true));
        let (parts, open, (called_for, waiting, known)) =
            (Parts::new(all), open.collect(), Default::default());
        let gates = gates(text, all, qualifiers);
        let mut search = Search {
            all,
            is_prototype: &is_prototype,
            parts,
            gates,
            called_for,
            waiting,
            known,
            open,
        };
        let namespaces = HashSet::<_>::from_iter(all.iter().filter_map(|one| one.namespace));
        for &name in &namespaces {
            search.called_for.insert((name, false), vec![Fact::IsInUse(name)]);
        }
        for (index, one) in all.iter().enumerate() {
            let file = &text.files[one.file];
            if fragments.contains(file.name) {
                search.known.insert(Fact::Stays(index));
            } else if !is_barred(index) || is_prototype[index] {
                for &name in &one.names {
                    search.called_for.entry((name, false)).or_default().push(Fact::Stays(index));
                    search
                        .called_for
                        .entry((name, true))
                        .or_default()
                        .push(Fact::HasObjects(index));
                }
                if one.kind != Kind::Type || one.names.is_empty() {
                    search.learn(Fact::HasObjects(index));
                }
                let is_spare = is_narrow
                    && one.kind == Kind::Function
                    && one.class.is_none()
                    && !(one.has_kernel && one.names.iter().any(|name| renaming.contains(name)));
                // Kernels may need `using namespace Eigen` if the program has a copy of that library.
                let opens_a_copy = rule == Rule::Reachable
                    && one.kind == Kind::Directive
                    && one.words.iter().any(|word| namespaces.contains(word));
                if opens_a_copy || (!is_spare && qualifiers.is_root(one, file.is_source)) {
                    search.learn(Fact::Stays(index));
                }
            }
        }
        let words = search.run(text);
        let kept = (0..all.len()).map(|index| search.known.contains(&Fact::Stays(index))).collect();
        Self { kept, is_prototype, fragments, words }
    }
}
