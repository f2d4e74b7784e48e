//! The code that describes each named kernel to the host back end.

use super::declarations::{Declaration, listing};
use super::symbols::{encode, heading};
use super::{Name, unknown};
use crate::image::HOST_ENTRY_PREFIX;
use crate::unit::Unit;
use crate::{Error, Result};

fn entry(name: &Name, preamble: &str, address: &str) -> String {
    let (heading, symbol) = (heading(name), encode(&name.text()));
    format!("{heading}{preamble}ANYDEVICE_ENTRY({HOST_ENTRY_PREFIX}{symbol}, {address})\n")
}

/// The entry of `name`, whose namespaces and identifier are `path`.
fn by_name(name: &Name, path: &str) -> String {
    let address = format!("&::{path}{}", name.arguments);
    match &*name.parameters {
        "" => entry(name, "", &address),
        parameters => entry(name, "", &format!("static_cast<void (*){parameters}>({address})")),
    }
}

/// The entry of a kernel that shares its name with other functions, such as `remainder`. Its
/// parameters tell it from them, and are spelt for its own namespace.
fn by_parameters(name: &Name, kernel: &Declaration) -> String {
    let (path, variable) = (kernel.path(), format!("anydevice_address_{}", encode(&name.text())));
    let definition = format!("constexpr void (*{variable}){} = &::{path}; ", kernel.parameters);
    match path.rsplit_once("::") {
        Some((space, _)) => entry(
            name,
            &format!("namespace {space} {{ {definition}}} "),
            &format!("::{space}::{variable}"),
        ),
        None => entry(name, &definition, &variable),
    }
}

/// The entries that follow each source, given what each declares. An entry has to be compiled with
/// the source that defines its kernel. `has_failed` tells the names that were not enough before.
pub(crate) fn entries(
    unit: &Unit,
    declared: &[Vec<Declaration>],
    has_failed: impl Fn(&Name) -> bool,
) -> Result<Vec<String>> {
    let (program, mut entries) = (unit.recipe.name(), vec![String::new(); declared.len()]);
    let all = declared
        .iter()
        .enumerate()
        .flat_map(|(source, all)| all.iter().map(move |one| (source, one)));
    let definitions = all.filter(|(_, one)| one.is_definition);
    for name in &unit.names {
        let fits = |one: &Declaration| {
            one.answers_to(name) && one.name.contains('<') != name.arguments.is_empty()
        };
        let mut exact: Vec<_> = definitions.clone().filter(|(_, one)| fits(one)).collect();
        // On a GPU, the name is that kernel's symbol.
        if exact.iter().any(|(_, one)| one.is_c) {
            exact.retain(|(_, one)| one.is_c);
        }
        // Only the compiler can tell a name that goes through an alias or an inline namespace.
        let similar = definitions.clone().find(|(_, one)| one.identifier() == name.identifier());
        let (source, text) = match (&exact[..], similar) {
            ([(source, one)], _) if name.is_plain() && has_failed(name) => {
                (*source, by_parameters(name, one))
            }
            ([(first, _), .., (last, _)], _) if name.is_plain() && first != last => {
                let [first, last] = [first, last].map(|source| &unit.recipe.sources[*source].name);
                return Err(Error::Program(format!(
                    "{first} and {last} both have a kernel {:?}",
                    name.path
                )));
            }
            ([(source, one), ..], _) => (*source, by_name(name, one.path())),
            (_, Some((source, _))) => (source, by_name(name, &name.path)),
            _ => return Err(unknown(program, name, &listing(&declared.concat()))),
        };
        entries[source] += &text;
    }
    Ok(entries)
}
