//! A collective as both transports take it.

use device_algorithms::Operator;
use device_algorithms::raw::Type;
use device_api::ErrorKind;
use device_api::contract::Failure;
use std::ops::Range;
use std::time::Duration;

/// Bytes that are sent or received.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// The other rank, in an exchange.
    pub peer: usize,
    /// The first byte.
    pub address: usize,
    /// How many there are.
    pub bytes: usize,
}

impl Part {
    /// How many of `all` have its peer. Both ranks of an exchange have to agree on that.
    pub(crate) fn companions(self, all: &[Self]) -> usize {
        all.iter().filter(|other| other.peer == self.peer).count()
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.address..self.address + self.bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    AllReduce(Type, Operator),
    ReduceScatter(Type, Operator),
    /// The root has only an input, and the others have only an output.
    Broadcast(usize),
    AllGather,
    /// Any number of inputs and outputs, where the other kinds have at most one of each.
    Exchange,
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub kind: Kind,
    pub inputs: Vec<Part>,
    pub outputs: Vec<Part>,
    /// Whether its integers stand for exact sums.
    pub is_exact: bool,
}

impl Transfer {
    /// What is read and what is written, unless this is an exchange. A broadcast has one for both.
    pub fn sides(&self) -> [Part; 2] {
        let (input, output) = (self.inputs.first(), self.outputs.first());
        [input.or(output), output.or(input)].map(|part| *part.expect("a collective has a side"))
    }

    /// Words that are the same on all ranks if their calls are, followed by their complements. So
    /// their maximum, or their bitwise or, over all ranks equals them only then.
    pub fn signature(&self) -> [u64; 4] {
        let [kind, detail] = match self.kind {
            Kind::AllReduce(element, operator) => [0, element as usize * 256 + operator as usize],
            Kind::ReduceScatter(element, operator) => {
                [1, element as usize * 256 + operator as usize]
            }
            Kind::Broadcast(root) => [2, root],
            Kind::AllGather | Kind::Exchange => [3, 0],
        };
        let (form, bytes) = (
            (detail << 8 | kind << 1) as u64 | u64::from(self.is_exact),
            self.sides()[0].bytes as u64,
        );
        [form, bytes, !form, !bytes]
    }
}

/// The cause of a failure in which other ranks did not take part in time.
pub fn late(timeout: Duration) -> Failure {
    let text = format!(
        "the other ranks did not answer within the timeout of {timeout:?}, so one has died, is \
         that far behind, or has made another call"
    );
    Failure::new(ErrorKind::Communication, text)
}
