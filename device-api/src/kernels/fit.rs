//! Compares the signature that a kernel was compiled with and the one that its caller declares.

use device_toolchain::image::{Class, Element, Pointee, Slot};

fn pointee_fits(compiled: Pointee, declared: Pointee) -> bool {
    let (c, d) = (compiled.bytes, declared.bytes);
    match (compiled.element, declared.element) {
        // An array of one struct may be read as an array of its halves, or of pairs of it.
        (Element::Struct, Element::Struct) if compiled.depth == declared.depth => {
            c.is_multiple_of(d) || d.is_multiple_of(c)
        }
        (Element::Any | Element::Struct, _) | (_, Element::Any | Element::Struct) => true,
        // A table that the user has built is an array of addresses.
        _ if compiled.depth > declared.depth => d == usize::BITS / 8,
        _ => (c, compiled.depth) == (d, declared.depth),
    }
}

fn class_fits(compiled: Class, declared: Class) -> bool {
    match (compiled, declared) {
        // To declare a write that never happens only orders more than is needed.
        (Class::ConstPointer(c), Class::ConstPointer(d) | Class::MutPointer(d))
        | (Class::MutPointer(c), Class::MutPointer(d)) => pointee_fits(c, d),
        // Either side may wrap a number in a struct.
        (Class::Aggregate, Class::Float | Class::Integer) => true,
        (Class::Float | Class::Integer, Class::Aggregate) => true,
        _ => compiled == declared,
    }
}

fn slot_fits(compiled: &Slot, declared: &Slot) -> bool {
    (compiled.offset, compiled.bytes) == (declared.offset, declared.bytes)
        && compiled.class.zip(declared.class).is_none_or(|(c, d)| class_fits(c, d))
}

/// Whether a number or pointer in a compiled struct is among the `declared` fields.
fn field_fits(compiled: &Slot, declared: &[Slot]) -> bool {
    let is_number = matches!(compiled.class, Some(Class::Float | Class::Integer));
    declared.iter().any(|field| {
        let is_inside = (field.offset..field.offset + field.bytes).contains(&compiled.offset);
        slot_fits(compiled, field)
            || (is_number && is_inside && field.class == Some(Class::Aggregate))
    })
}

fn parameter_fits(compiled: &Slot, declared: &Slot) -> bool {
    let is_declared = |field| field_fits(field, &declared.fields);
    let is_struct = matches!(compiled.class, None | Some(Class::Aggregate));
    slot_fits(compiled, declared)
        && (declared.fields.is_empty() || (is_struct && compiled.fields.iter().all(is_declared)))
}

/// Why a kernel that was compiled with `compiled` cannot be given arguments laid out as `declared`,
/// as the rest of a sentence that begins with its name.
pub(super) fn misfit(compiled: &[Slot], declared: &[Slot]) -> Option<String> {
    if compiled.len() != declared.len() {
        let [own, given] = [compiled, declared].map(describe);
        return Some(format!("takes {own}, but was looked up with {given}"));
    }
    let index = compiled.iter().zip(declared).position(|(c, d)| !parameter_fits(c, d))?;
    let advice = match (compiled[index].class, declared[index].class) {
        (Some(Class::MutPointer(_)), Some(Class::ConstPointer(_))) => {
            "; a pointer that is not const needs Out or TableMut, even if the kernel only reads"
        }
        _ => "",
    };
    let [own, given] = [compiled, declared].map(|slots| describe_each(&slots[index..=index]));
    Some(format!(
        "takes ({own}) as parameter {}, but was looked up with ({given}){advice}",
        index + 1
    ))
}

/// Whether a pointer to floats is given integers, or the reverse. That fits, but is rarely meant.
pub(super) fn reinterprets(compiled: &[Slot], declared: &[Slot]) -> bool {
    let pointee = |slot: &Slot| match slot.class {
        Some(Class::ConstPointer(pointee) | Class::MutPointer(pointee)) => Some(pointee),
        _ => None,
    };
    let differs = |(c, d): (Pointee, Pointee)| {
        let pair = (c.element, d.element);
        c.depth == d.depth
            && matches!(
                pair,
                (Element::Float, Element::Integer) | (Element::Integer, Element::Float)
            )
    };
    compiled.iter().zip(declared).any(|(compiled, declared)| {
        let twin = |field: &Slot| declared.fields.iter().find(|twin| twin.offset == field.offset);
        let fields = compiled.fields.iter().filter_map(|field| Some((field, twin(field)?)));
        let mut pairs = fields.chain([(compiled, declared)]);
        pairs.any(|(c, d)| pointee(c).zip(pointee(d)).is_some_and(differs))
    })
}

/// A signature for an error message.
pub(super) fn describe(slots: &[Slot]) -> String {
    let noun = if slots.len() == 1 { "parameter" } else { "parameters" };
    format!("{} {noun} ({})", slots.len(), describe_each(slots))
}

fn describe_each(slots: &[Slot]) -> String {
    let pointer = |kind: &str, Pointee { bytes, depth, element }| {
        let elements = match element {
            Element::Any => return format!("{kind}, "),
            Element::Float => "numbers (floats)",
            Element::Integer => "numbers (integers)",
            Element::Struct => "structs",
        };
        format!("{kind} to {}{bytes}-byte {elements}, ", "pointers to ".repeat(depth as usize - 1))
    };
    let describe = |slot: &Slot| {
        let class = match slot.class {
            Some(Class::ConstPointer(pointee)) => &pointer("const pointer", pointee),
            Some(Class::MutPointer(pointee)) => &pointer("pointer", pointee),
            Some(Class::Float) => "float, ",
            Some(Class::Integer) => "integer, ",
            Some(Class::Aggregate) if slot.fields.is_empty() => "struct, ",
            Some(Class::Aggregate) => &format!("struct {{{}}}, ", describe_each(&slot.fields)),
            None => "",
        };
        format!("{class}{} bytes at {}", slot.bytes, slot.offset)
    };
    slots.iter().map(describe).collect::<Vec<_>>().join("; ")
}
