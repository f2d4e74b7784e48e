//! What an image says of the parameters of its program's functions.

use super::{Element, Elf};
use crate::Result;
use crate::names::symbols::decode;
use object::{Object, ObjectSection, ObjectSymbol};

/// The prefix of the variable that holds a function's signature, as `detail/apply.h` lays it out.
pub(crate) const SIGNATURE_PREFIX: &str = "anydevice_signature_";

/// What a function's parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An element of an array, as a `const T&`.
    Read,
    /// An element of an array, as a `T&`.
    Written,
    /// A number that is the same for all elements.
    Scalar,
    /// A sum, a minimum or a maximum.
    Reduced,
    /// The element's index.
    Index,
}

/// One parameter of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// What it stands for.
    pub role: Role,
    /// The kind of its element or number.
    pub element: Element,
    /// The size of that.
    pub bytes: usize,
    /// Its alignment.
    pub alignment: usize,
}

fn operand(record: &[u8; 16]) -> Option<Operand> {
    let word = |index: usize| u32::from_le_bytes(record.as_chunks().0[index]) as usize;
    let roles = [Role::Read, Role::Written, Role::Scalar, Role::Reduced, Role::Index];
    let elements = [Element::Any, Element::Float, Element::Integer, Element::Struct];
    let (role, element) = (*roles.get(word(0))?, *elements.get(word(1))?);
    (word(2) > 0 && word(3) > 0).then(|| Operand {
        role,
        element,
        bytes: word(2),
        alignment: word(3),
    })
}

/// Each function's name and parameters.
pub(super) fn signatures(elf: &Elf) -> Result<Vec<(String, Vec<Operand>)>> {
    let mut all = Vec::new();
    for symbol in elf.symbols() {
        let name = symbol.name()?.strip_prefix(SIGNATURE_PREFIX).and_then(decode);
        let Some((name, section)) = name.zip(symbol.section_index()) else { continue };
        let bytes = elf.section_by_index(section)?.data_range(symbol.address(), symbol.size())?;
        let operands: Option<_> =
            bytes.and_then(|bytes| bytes.as_chunks().0.iter().map(operand).collect());
        all.extend(operands.map(|operands| (name, operands)));
    }
    Ok(all)
}
