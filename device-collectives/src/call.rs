//! A collective on addresses, and the checks that Rust's and C's calls share.

use crate::transfer::{Kind, Part, Transfer};
use device_algorithms::Operator;
use device_algorithms::internals::{check_disjoint, check_len};
use device_algorithms::raw::{Elements, Items, Type};
use device_api::Result;
use device_api::raw::Operation;

/// The kernels around this many messages fit into the driver's queue.
const MOST_MESSAGES: usize = 256;

/// What one rank asks for. Each pair of arrays is the input and the output.
#[derive(Clone, Debug)]
pub enum Call {
    /// The two arrays may be the same.
    AllReduce(Operator, [Elements; 2]),
    /// The same for exact sums.
    AllReduceExact([Items; 2]),
    /// With the root.
    Broadcast(usize, Items),
    /// The output is as long as all ranks' inputs.
    AllGather([Items; 2]),
    /// The input is as long as all ranks' outputs.
    ReduceScatter(Operator, [Elements; 2]),
    /// The sends and the receives.
    Exchange([Vec<Part>; 2]),
}

impl Call {
    /// Checks it for `rank` of `size`.
    pub(crate) fn checked(
        self,
        operation: Operation,
        [rank, size]: [usize; 2],
    ) -> Result<Transfer> {
        let check_rank = |other: usize| match other < size {
            true => Ok(()),
            false => Err(operation.invalid(format!("there is no rank {other} among {size}"))),
        };
        let part = |Items { address, len, bytes }| Part { peer: 0, address, bytes: len * bytes };
        let items =
            |Elements { element, address, len }| Items { address, len, bytes: element.bytes() };
        let (is_exact, name) = (matches!(self, Self::AllReduceExact(_)), "the destination");
        let (kind, sides) = match self {
            Self::AllReduce(operator, [x, y]) => {
                check_len(operation, name, y.len, x.len)?;
                (Kind::AllReduce(x.element, operator), [x, y].map(|one| vec![part(items(one))]))
            }
            Self::AllReduceExact([x, y]) => {
                check_len(operation, name, y.len, x.len)?;
                (Kind::AllReduce(Type::U64, Operator::Sum), [x, y].map(|one| vec![part(one)]))
            }
            Self::Broadcast(root, all) => {
                check_rank(root)?;
                (
                    Kind::Broadcast(root),
                    [true, false]
                        .map(|sends| Vec::from_iter((sends == (rank == root)).then(|| part(all)))),
                )
            }
            Self::AllGather([x, y]) => {
                check_len(operation, name, y.len, x.len.saturating_mul(size))?;
                (Kind::AllGather, [x, y].map(|one| vec![part(one)]))
            }
            Self::ReduceScatter(operator, [x, y]) => {
                check_len(operation, "the source", x.len, y.len.saturating_mul(size))?;
                (Kind::ReduceScatter(x.element, operator), [x, y].map(|one| vec![part(items(one))]))
            }
            Self::Exchange(sides) => {
                if sides.iter().any(|side| side.len() > MOST_MESSAGES) {
                    return Err(operation.invalid(format!(
                        "an exchange has at most {MOST_MESSAGES} sends and as many receives"
                    )));
                }
                sides.iter().flatten().try_for_each(|message| check_rank(message.peer))?;
                let own = |side: &[Part]| {
                    Vec::from_iter(side.iter().filter(|one| one.peer == rank).map(|one| one.bytes))
                };
                if own(&sides[0]) != own(&sides[1]) {
                    return Err(operation
                        .invalid("the messages of this rank to itself differ from its receives"));
                }
                (Kind::Exchange, sides)
            }
        };
        let [inputs, outputs] = sides;
        let is_in_place =
            matches!(kind, Kind::AllReduce(..)) && inputs[0].address == outputs[0].address;
        let read = Vec::from_iter(inputs.iter().filter(|_| !is_in_place).map(|one| one.range()));
        check_disjoint(operation, &Vec::from_iter(outputs.iter().map(|one| one.range())), &read)?;
        Ok(Transfer { kind, inputs, outputs, is_exact })
    }
}
