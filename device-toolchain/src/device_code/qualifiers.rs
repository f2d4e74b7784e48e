//! Tells device code from host code by its qualifiers, which macros may stand for.

use super::declaration::{Declaration, Kind};
use super::libraries::{is_namespace, is_substituted};
use super::specialisers::may_specialise;
use super::text::Text;
use std::collections::{HashMap, HashSet};

/// The qualifiers of what a module can hold.
const GPU_QUALIFIERS: &[&str] = &["__device__", "__global__", "__constant__", "__managed__"];

pub(super) struct Qualifiers<'a> {
    device: HashSet<&'a str>,
    gpu: HashSet<&'a str>,
    host: HashSet<&'a str>,
    constant: HashSet<&'a str>,
    types: HashSet<&'a str>,
    /// The words that may declare an alias, an enumerator or a specialisation.
    beyond_classes: HashSet<&'a str>,
    /// The owners and names of the device functions that have a prototype. Their definitions need
    /// not repeat the qualifier.
    prototypes: HashSet<(Option<&'a str>, &'a str)>,
    /// The kernels that are defined outside their namespaces, which needs their prototypes.
    outside_kernels: HashSet<&'a str>,
    /// For each name of a function, whether device code may use any function of that name.
    functions: HashMap<&'a str, bool>,
}

fn names_a_host_library(one: &Declaration) -> bool {
    one.words.iter().any(|word| is_namespace(word) && !is_substituted(word))
}

impl<'a> Qualifiers<'a> {
    pub fn new(text: &Text<'a>, all: &[Declaration<'a>]) -> Self {
        let device = [GPU_QUALIFIERS, &["__shared__", "constexpr", "consteval"]].concat();
        let outside = all.iter().filter(|one| one.has_kernel && one.is_out_of_line());
        let mut qualifiers = Self {
            device: text.standing_for(&device),
            gpu: text.standing_for(GPU_QUALIFIERS),
            host: text.standing_for(&["__host__"]),
            constant: text.standing_for(&["const"]),
            types: text.standing_for(&["typedef", "using", "struct", "class", "union", "enum"]),
            beyond_classes: &text.standing_for(&["typedef", "using", "enum"])
                | &text.expanding_to(may_specialise),
            prototypes: HashSet::new(),
            outside_kernels: outside.flat_map(|one| &one.names).copied().collect(),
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

    pub fn is_device(&self, one: &Declaration) -> bool {
        let words = if one.kind == Kind::Macro { &one.words } else { &one.head };
        one.has_kernel || words.iter().any(|word| self.device.contains(word))
    }

    /// Whether nvcc would let device code use a declaration.
    pub fn allow(&self, one: &Declaration<'a>) -> bool {
        let has_prototype = |name: &&'a str| self.prototypes.contains(&(one.owner, *name));
        let is_constant = || one.head.iter().any(|word| self.constant.contains(word));
        // Only a launch needs a kernel's prototype, and clang rejects one where it is lenient.
        if one.kind == Kind::Function && one.has_kernel {
            return one.has_body
                || ["template", "extern", "static"].iter().any(|word| one.has(word))
                || one.names.iter().any(|name| self.outside_kernels.contains(name));
        }
        self.is_device(one)
            || match one.kind {
                Kind::Type if one.has("using") && !one.words.contains(&"=") => {
                    !names_a_host_library(one)
                        && one.names.iter().all(|name| self.functions.get(name) != Some(&false))
                }
                Kind::Function => {
                    (matches!(one.words[..], [.., "=", "default" | "delete", ";"])
                        && !one.is_out_of_line())
                        || (one.class.is_some()
                            && one.is_special()
                            && one.words.ends_with(&["(", ")", "{", "}"]))
                        || (one.class.is_none() && one.names.iter().any(has_prototype))
                }
                Kind::Variable => is_constant() || one.is_part_of_an_object(),
                Kind::Macro => {
                    one.class.is_some() || one.words.iter().any(|word| self.types.contains(word))
                }
                // Only a class of the host's loses anything if it is no friend.
                Kind::Type | Kind::Unknown if one.has("friend") => !names_a_host_library(one),
                Kind::Type | Kind::Directive | Kind::Unknown => true,
            }
    }

    /// Whether a host function has to leave its prototype. A call of it then fails, where it would
    /// otherwise go to another overload, and an assignment operator keeps its class's layout.
    pub fn needs_prototype(&self, one: &Declaration) -> bool {
        let is_overloaded = |name: &&str| self.functions.get(name) == Some(&true);
        let prints = one
            .words
            .windows(3)
            .any(|three| matches!(three, ["operator", "<", "<"] | ["operator", ">", ">"]));
        one.kind == Kind::Function
            && !one.is_out_of_line()
            && !(one.has_kernel || one.is_special() || one.is_virtual || prints)
            && (one.has("operator") || one.names.iter().any(is_overloaded))
    }

    /// Whether a function is for the device alone, and not `__host__` too.
    pub fn is_device_only(&self, one: &Declaration) -> bool {
        self.is_device(one) && !one.head.iter().any(|word| self.host.contains(word))
    }

    /// Whether a macro's text can declare nothing but the host's classes, functions and variables.
    pub fn makes_only_host_classes(&self, one: &Declaration) -> bool {
        !self.is_device(one)
            && !one.words.iter().any(|word| self.beyond_classes.contains(word))
            && !may_specialise(&one.words)
    }

    pub fn mentions_the_gpu(&self, one: &Declaration) -> bool {
        one.words.iter().any(|word| self.gpu.contains(word))
    }

    /// Whether a declaration could matter to code that never names its namespace.
    pub fn matters_outside(&self, one: &Declaration) -> bool {
        let is_root = self.is_root(one, true) && self.mentions_the_gpu(one);
        one.has("\"C\"")
            || one.is_packing
            || (is_root && (one.has_kernel || one.kind != Kind::Function))
    }

    /// Whether a declaration stays even if nothing mentions it, as long as its class does.
    pub fn is_root(&self, one: &Declaration, is_in_a_source: bool) -> bool {
        match one.kind {
            Kind::Function if one.class.is_some() => one.is_special(),
            Kind::Function if one.has_kernel => one.has_body || one.has("template"),
            Kind::Function => is_in_a_source && one.has_body && self.is_device(one),
            // `Module::global` finds a variable by its name.
            Kind::Variable => {
                one.is_part_of_an_object()
                    || (self.is_device(one) && !one.has("extern") && !one.has("constexpr"))
            }
            // The second sort inherits constructors or operators.
            Kind::Type => one.names.is_empty() || (one.class.is_some() && one.brings_unnamed()),
            Kind::Directive => !names_a_host_library(one),
            Kind::Macro | Kind::Unknown => true,
        }
    }
}
