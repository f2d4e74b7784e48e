//! What takes the place of a type or a variable that a compiler has rejected.
//!
//! Its name stays declared, so that a use cannot find something else of that name. Each use that could
//! matter to a kernel is an error, also where C++ would otherwise just try another overload.

use super::cuts::Cut;
use super::declaration::{Declaration, Kind};
use super::qualifiers::Qualifiers;
use std::collections::BTreeSet;

/// The header that declares `LEFT_OUT`.
pub(super) const HEADER: &str = "anydevice/left_out.h";

/// The class template that stands for a class. The errors of all these substitutes hold its name.
pub(super) const LEFT_OUT: &str = "anydevice_left_out";

fn is_an_alias(one: &Declaration) -> bool {
    one.has("using") || (one.has("typedef") && !one.has_body)
}

/// Whether `one` only announces the class that `class` defines.
pub(super) fn announces(one: &Declaration, class: &Declaration) -> bool {
    matches!(one.words[..], ["struct" | "class" | "union", name, ";"] if class.names.contains(&name))
        && one.class == class.class
        && class.has_body
}

/// How a rejected declaration can go, if it can. A member that cannot leaves that to its class.
pub(super) fn cut_for(one: &Declaration, qualifiers: &Qualifiers) -> Option<Cut> {
    let is_a_template = match one.words[..] {
        _ if one.has_kernel => return None,
        // Without this specialisation, a kernel would get the primary template.
        ["template", "<", ">", ..] => return None,
        ["template", "<", ..] => true,
        // This is an explicit instantiation.
        ["template", ..] | ["extern", "template", ..] => return Some(Cut::Whole),
        _ => false,
    };
    let is_qualified = one.head.windows(2).any(|two| two[0] == "::" && one.names.contains(&two[1]));
    match one.kind {
        Kind::Macro if one.class.is_none() && qualifiers.makes_only_host_classes(one) => {
            Some(Cut::Whole)
        }
        _ if one.names.is_empty() || one.has("enum") => None,
        Kind::Type if is_an_alias(one) => one.class.is_none().then_some(Cut::Unusable),
        Kind::Type if !one.has_body || is_qualified => None,
        Kind::Type => Some(if is_a_template { Cut::Body } else { Cut::Unusable }),
        // `Module::global` finds a device's variable by its name.
        Kind::Variable if qualifiers.is_device(one) && !one.has("constexpr") => None,
        Kind::Variable if is_a_template || one.class.is_some() => None,
        Kind::Variable => Some(if is_qualified { Cut::Whole } else { Cut::Unusable }),
        _ => None,
    }
}

/// The body of a class template that cannot be instantiated.
pub(super) fn body(one: &Declaration) -> String {
    format!("{{ static_assert(sizeof({}*) == 0, \"{LEFT_OUT}\"); }};", one.names[0])
}

/// The declaration of names that cannot be used.
pub(super) fn declaration(one: &Declaration) -> String {
    let names = BTreeSet::from_iter(one.names.iter().copied());
    // An alias may have stood for a number, so it does not become a type at all.
    let is_a_class = one.kind == Kind::Type && !is_an_alias(one);
    let declare = |name| match is_a_class {
        true => format!("typedef ::{LEFT_OUT}<struct {LEFT_OUT}_{name}> {name};"),
        false => format!("extern struct {LEFT_OUT}_{name} {name};"),
    };
    names.into_iter().map(declare).collect()
}
