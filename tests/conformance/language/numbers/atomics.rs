//! Atomics of every type and scope, against the same updates made one after another.

use super::Mismatches;
use crate::common::*;

const BLOCKS: usize = 4;
const THREADS: usize = 65;

/// A type's name, its bits, and whether it is signed. Floats are counted in quarters.
type Type = (&'static str, u32, bool);

const UNSIGNED: Type = ("unsigned", 32, false);
const INTEGERS: [Type; 6] = [
    ("int", 32, true),
    UNSIGNED,
    ("long", 64, true),
    ("unsigned long", 64, false),
    ("long long", 64, true),
    ("unsigned long long", 64, false),
];
const FLOATS: [Type; 2] = [("float", 32, true), ("double", 64, true)];
const OPERATIONS: [&str; 9] = ["Add", "Sub", "Min", "Max", "Exch", "CAS", "And", "Or", "Xor"];

/// The function, operation and type of each cell of `atomics.hip`.
fn cells() -> Vec<(String, &'static str, Type)> {
    let mut cells = Vec::new();
    for scope in ["_block", "", "_system"] {
        let mut add = |types: &[Type], operations: &[&'static str]| {
            for &of in types {
                cells.extend(
                    operations.iter().map(|&name| (format!("atomic{name}{scope}"), name, of)),
                );
            }
        };
        add(&INTEGERS, &OPERATIONS);
        add(&FLOATS, &OPERATIONS[..6]);
        add(&[("unsigned short", 16, false)], &["CAS"]);
        add(&[UNSIGNED], &["Inc", "Dec"]);
    }
    for (prefix, of) in [("safe", FLOATS[1]), ("unsafe", FLOATS[0])] {
        cells.extend(["Add", "Min", "Max"].map(|name| (format!("{prefix}Atomic{name}"), name, of)));
    }
    cells
}

fn update(operation: &str, (_, bits, is_signed): Type, old: i128, value: i128) -> i128 {
    let wrap = |x: i128| if is_signed { x } else { x.rem_euclid(1 << bits) };
    wrap(match operation {
        "Add" | "CAS" => old + value,
        "Sub" => old - value,
        "Min" => old.min(wrap(value)),
        "Max" => old.max(wrap(value)),
        "Exch" => -3,
        "And" => old & (value | 8),
        "Or" => old | (value & !1),
        "Xor" => old ^ value,
        "Inc" => (old + 1) % 100,
        _ => (old + 99) % 100,
    })
}

/// A word whose first bytes hold `value`, and whose other bytes no atomic may change.
fn word((name, bits, _): Type, value: i128) -> u64 {
    let (own, mask) = (value as f64 / 4.0, u64::MAX >> (64 - bits));
    let own = match name {
        "float" => (own as f32).to_bits().into(),
        "double" => own.to_bits(),
        _ => value as u64,
    };
    own & mask | 0xabab_abab_abab_abab & !mask
}

#[test]
#[serial]
fn atomics_of_every_type_and_scope_lose_no_update_and_return_the_old_value() -> Test {
    let module = try_load(&program("atomics.hip", include_str!("atomics.hip")))?;
    let ([stream], kernel, cells) =
        (streams(), module.kernel::<(Out<[u64; 3]>,)>("contend")?, cells());
    let before = cells.iter().map(|&(_, _, of)| [11, 11, 0].map(|value| word(of, value)));
    let mut words = stream.upload(&Vec::from_iter(before))?;
    // SAFETY: there is a cell for each atomic of the kernel.
    unsafe { stream.launch(&kernel, Launch::new([BLOCKS], [THREADS]), (&mut words,)) }?;
    let mut mismatches = Mismatches::default();
    for ((name, operation, of), got) in cells.into_iter().zip(stream.download(&words)?) {
        let threads = if name.ends_with("_block") { THREADS } else { BLOCKS * THREADS };
        let operands = (0..threads as i128).map(|thread| thread % 7 * 5 - 13);
        let contended = operands.fold(11, |old, value| update(operation, of, old, value));
        let wanted = [contended, update(operation, of, 11, 6), 11].map(|value| word(of, value));
        if got != wanted {
            mismatches.add(&format!("{name} of {}", of.0), format!("{got:x?}, not {wanted:x?}"));
        }
    }
    mismatches.assert_none();
    Ok(())
}
