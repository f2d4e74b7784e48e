//! The kernels that have been specialised to a shape. They stay loaded for the rest of the process.

use device_api::raw::{Builtin, Kernel, Operation};
use device_api::{Error, ErrorKind, Result};
use device_toolchain::Program;
use device_toolchain::product::Specialisation;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ptr;
use std::sync::LazyLock;

/// The most shapes that are compiled at their first use on one device. This bounds the memory of a
/// program whose shapes keep changing.
const MOST_COMPILED: usize = 256;

/// The kernels of a specialisation's two tilings.
pub type Pair = [&'static Kernel; 2];

#[derive(Clone)]
enum State {
    Loading(&'static Builtin),
    Loaded(Pair),
    /// There is no compiler, and it is not looked for again.
    Failed(Error),
}

/// By the address of each device's description.
static DEVICES: LazyLock<Mutex<HashMap<usize, HashMap<Specialisation, State>>>> =
    LazyLock::new(Mutex::default);

fn with_states<R>(
    operation: Operation,
    body: impl FnOnce(&mut HashMap<Specialisation, State>) -> R,
) -> R {
    body(DEVICES.lock().entry(ptr::from_ref(operation.description()) as usize).or_default())
}

/// Loads `program`, which has the kernels of `all`, into `place`.
fn load(
    operation: Operation,
    place: &'static Builtin,
    program: impl FnOnce() -> Program,
    all: &[Specialisation],
) -> Result<()> {
    // SAFETY: each caller has made `place` for this device, and `Specialisation::program` has made
    // the program. Its kernels await their predecessor before they touch what it may write.
    let kernels = unsafe { operation.builtin(place, program) }?;
    let find = |name| kernels.iter().find(|kernel| kernel.name == name).expect("it was named");
    let pairs =
        Vec::from_iter(all.iter().map(|&one| (one, State::Loaded(one.kernels().map(find)))));
    with_states(operation, |states| states.extend(pairs));
    Ok(())
}

/// The kernels of `wanted`, if they have been loaded.
pub fn loaded(operation: Operation, wanted: Specialisation) -> Option<Pair> {
    with_states(operation, |states| match states.get(&wanted)? {
        State::Loaded(pair) => Some(*pair),
        _ => None,
    })
}

/// The kernels of `wanted`, which are compiled if this is their first use. An error of the kind
/// `Unavailable` means that they cannot be.
pub fn compiled(operation: Operation, wanted: Specialisation) -> Result<Pair> {
    let state = with_states(operation, |states| {
        if states.len() < MOST_COMPILED {
            states.entry(wanted).or_insert_with(|| State::Loading(Box::leak(Box::default())));
        }
        states.get(&wanted).cloned()
    });
    match state {
        Some(State::Loaded(pair)) => Ok(pair),
        Some(State::Failed(error)) => Err(error),
        Some(State::Loading(place)) => {
            let outcome = load(operation, place, || Specialisation::program([wanted]), &[wanted]);
            if let Err(error) = &outcome
                && error.kind() == ErrorKind::Unavailable
            {
                log::info!("a product gets no kernel of its own: {error}");
                let failed = State::Failed(error.clone());
                with_states(operation, |states| {
                    states.entry(wanted).and_modify(|state| {
                        if let State::Loading(_) = state {
                            *state = failed;
                        }
                    });
                });
            }
            outcome.and_then(|()| compiled(operation, wanted))
        }
        None => Err(super::unavailable(
            operation,
            format!("{MOST_COMPILED} shapes have been specialised, which is the most for a device"),
        )),
    }
}

/// Loads a program that `Program::products` has made, unless all its kernels are there.
pub fn load_products(operation: Operation, program: &Program) -> Result<()> {
    let foreign = || operation.invalid("this program is not as Program::products has made it");
    let all = Specialisation::all_in(program).ok_or_else(foreign)?;
    if all.iter().all(|&one| loaded(operation, one).is_some()) {
        return Ok(());
    }
    load(operation, Box::leak(Box::default()), || program.clone(), &all)
}
