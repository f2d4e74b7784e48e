//! What a launch may touch, for a device that checks every access.

use super::Device;
use crate::contract::{Grant, Grants};
use std::fmt;

/// The memory that a launch may touch.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// What this function lists. It is called only if the device checks accesses.
    Listed(&'a dyn Fn() -> Vec<Grant>),
    /// Any live allocation, for a caller that declares nothing.
    Allocations,
    /// The kernel works on the library's own memory, and is not checked.
    Trusted,
}

impl fmt::Debug for Reach<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("what a launch may touch")
    }
}

impl Device {
    /// Whether it checks every access of its kernels.
    #[inline]
    pub fn checks_accesses(&self) -> bool {
        self.options.checks_accesses
    }

    /// What the back end gets for `reach`. A built-in kernel may also use the library's own blocks.
    #[cold]
    pub(super) fn grants(&'static self, reach: Reach, is_builtin: bool) -> Option<Grants> {
        let allocations = move || self.ledger.grants(is_builtin);
        match reach {
            Reach::Listed(list) => {
                // A range that ends where a growable buffer does grows with that buffer.
                let end_of = move |address| self.growable_end(address);
                let is_tail = |grant: &Grant| match *grant {
                    Grant::Array { address, bytes, .. } => end_of(address) == Some(address + bytes),
                    _ => false,
                };
                let listed =
                    Vec::from_iter(list().into_iter().map(|grant| (grant, is_tail(&grant))));
                let now = move |&(mut grant, is_tail): &(Grant, bool)| {
                    if let (Grant::Array { address, bytes, .. }, true) = (&mut grant, is_tail) {
                        *bytes = end_of(*address).map_or(*bytes, |end| end - *address);
                    }
                    grant
                };
                Some(Grants::new(move || listed.iter().map(now).collect()))
            }
            // A block may be freed in stream order before the kernel runs. And by the time that a
            // graph is replayed, its tables may point to newer blocks.
            Reach::Allocations => {
                let earlier = allocations();
                let all = move || [&earlier[..], &allocations(), &[Grant::Variables]].concat();
                Some(Grants::new(all))
            }
            Reach::Trusted => None,
        }
    }
}
