//! The launches of one call of an algorithm, ready to be enqueued.
//!
//! Making a plan loads its kernels, which may wait for the device. Enqueueing it does not.

use crate::product::blas;
use crate::types::Type;
use bytemuck::Pod;
use device_api::contract::StreamHandle;
use device_api::raw::{Category, Kernel, Operation, Reach};
use device_api::{Launch, Result};
use device_toolchain::image::Class;

/// The bytes that a thread moves in one access.
pub(crate) const PIECE_BYTES: usize = 16;
/// The most blocks of a grid. Beyond that, threads loop.
pub(crate) const MAX_BLOCKS: usize = 1 << 21;

/// Elements on the device.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    /// Their type.
    pub element: Type,
    /// The first one.
    pub address: usize,
    /// How many there are.
    pub len: usize,
}

/// A number for a kernel, as `Scalar` in `detail/order.h` takes it.
#[derive(Clone, Copy, Debug, Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Scalar {
    /// Where it is on the device, or 0.
    pub address: usize,
    /// Otherwise its bits.
    pub bits: u64,
}

impl Scalar {
    /// The number with these bits.
    pub fn given(bits: u64) -> Self {
        Self { address: 0, bits }
    }

    /// The number that is at `address` when the kernel runs.
    pub fn at(address: usize) -> Self {
        Self { address, bits: 0 }
    }

    pub(crate) fn is_given(self) -> bool {
        self.address == 0
    }
}

/// One argument of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument<'a> {
    /// A `const T*`.
    Reads(usize),
    /// A `T*`.
    Writes(usize),
    /// A pointer to this offset in the plan's scratch.
    Scratch(usize),
    /// The bytes of a number or a struct.
    Value(&'a [u8]),
    /// The same, for a struct that has a pointer to the plan's scratch at this offset.
    WithScratch(&'a [u8], usize),
}

/// Where an array is: in the caller's memory, or in the plan's scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    At(usize),
    Scratch(usize),
}

impl Place {
    pub const NULL: Self = Self::At(0);

    pub fn after(self, bytes: usize) -> Self {
        match self {
            Self::At(address) => Self::At(address + bytes),
            Self::Scratch(offset) => Self::Scratch(offset + bytes),
        }
    }

    /// A number that is aligned as its address is, up to the size of a piece.
    pub fn low_bits(self) -> usize {
        let (Self::At(number) | Self::Scratch(number)) = self;
        number
    }

    /// Its address, if the scratch is at `scratch`.
    pub fn address(self, scratch: usize) -> usize {
        match self {
            Self::At(address) => address,
            Self::Scratch(offset) => scratch + offset,
        }
    }

    pub fn read(self) -> Argument<'static> {
        if let Self::At(address) = self { Argument::Reads(address) } else { self.written() }
    }

    pub fn written(self) -> Argument<'static> {
        match self {
            Self::At(address) => Argument::Writes(address),
            Self::Scratch(offset) => Argument::Scratch(offset),
        }
    }
}

/// A number or a struct as an argument.
pub(crate) fn value<T: Pod>(value: &T) -> Argument<'_> {
    Argument::Value(bytemuck::bytes_of(value))
}

#[derive(Debug)]
struct Step<'k> {
    kernel: &'k Kernel,
    launch: Launch,
    /// The arguments, at the offsets where the kernel expects them.
    bytes: Vec<u8>,
    /// The offsets of the pointers into the scratch, and the offset that each has there.
    scratch: Vec<(usize, usize)>,
}

/// Any number of launches, and the scratch that they share.
#[derive(Debug, Default)]
#[must_use]
pub struct Plan<'k> {
    steps: Vec<Step<'k>>,
    /// A call of the vendor's BLAS, which follows the launches.
    pub(crate) blas: Option<blas::Call>,
    scratch_bytes: usize,
    /// What a trace calls it, if that is not its operation's name.
    pub(crate) name: Option<&'k str>,
}

impl<'k> Plan<'k> {
    /// A plan whose launches may use this much memory of their own.
    pub(crate) fn with_scratch(scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..Self::default() }
    }

    /// Makes the scratch longer, and gives the place of the new `bytes`.
    pub(crate) fn reserve(&mut self, bytes: usize) -> Place {
        let offset = self.scratch_bytes;
        // A size that overflows is refused when the scratch is allocated.
        self.scratch_bytes =
            offset.saturating_add(bytes.next_multiple_of(256)).min(isize::MAX as _);
        Place::Scratch(offset)
    }

    /// Adds a launch of a kernel whose threads loop if it gets fewer than its `blocks`.
    pub(crate) fn then(
        self,
        operation: Operation,
        kernel: &'k Kernel,
        (blocks, threads): (usize, usize),
        arguments: &[Argument],
    ) -> Result<Self> {
        self.then_exactly(operation, kernel, (blocks.min(MAX_BLOCKS), threads), arguments)
    }

    /// Adds a launch, if `arguments` fit the parameters that the kernel was compiled with.
    pub(crate) fn then_exactly(
        mut self,
        operation: Operation,
        kernel: &'k Kernel,
        (blocks, threads): (usize, usize),
        arguments: &[Argument],
    ) -> Result<Self> {
        let slots = &kernel.function.slots;
        let misfit =
            |what| operation.invalid(format!("{what} does not fit the kernel {}", kernel.name));
        if slots.len() != arguments.len() {
            return Err(misfit("the number of arguments".to_owned()));
        }
        let mut bytes = vec![0; slots.last().map_or(0, |last| last.offset + last.bytes)];
        let mut scratch = Vec::new();
        for (position, (slot, argument)) in (1..).zip(slots.iter().zip(arguments)) {
            let own: &[u8] = match argument {
                Argument::Reads(address) | Argument::Writes(address) => bytemuck::bytes_of(address),
                Argument::Scratch(_) => &[0; size_of::<usize>()],
                Argument::Value(own) | Argument::WithScratch(own, _) => own,
            };
            let is_value = matches!(argument, Argument::Value(_) | Argument::WithScratch(..));
            let class_fits = match slot.class {
                Some(Class::MutPointer(_)) => {
                    matches!(argument, Argument::Writes(_) | Argument::Scratch(_))
                }
                Some(Class::ConstPointer(_)) => !is_value,
                Some(_) => is_value,
                None => true,
            };
            if own.len() != slot.bytes || !class_fits {
                return Err(misfit(format!("argument {position}")));
            }
            bytes[slot.offset..][..slot.bytes].copy_from_slice(own);
            match argument {
                Argument::Scratch(within) => scratch.push((slot.offset, *within)),
                Argument::WithScratch(_, offset) => scratch.push((slot.offset + offset, 0)),
                _ => {}
            }
        }
        let launch = Launch::new([blocks], [threads]);
        self.steps.push(Step { kernel, launch, bytes, scratch });
        Ok(self)
    }

    /// The number of launches.
    pub fn launches(&self) -> usize {
        self.steps.len() + self.blas.as_ref().map_or(0, |_| blas::LAUNCHES)
    }

    /// The bytes of scratch that it needs, which may be 0.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// Enqueues the launches.
    ///
    /// # Safety
    /// `stream` is null or valid. `scratch` has [`scratch_bytes`](Self::scratch_bytes), and the
    /// addresses that the launcher was given are valid for what it says it does with them. Nothing
    /// else uses any of them in a conflicting way until the work has finished.
    pub unsafe fn enqueue(
        self,
        operation: Operation,
        stream: StreamHandle,
        scratch: usize,
        reach: Reach,
    ) -> Result<()> {
        if self.launches() == 0 {
            return Ok(());
        }
        // SAFETY: this function has the same requirements.
        unsafe {
            let (name, all) =
                (self.name, || self.enqueue_untraced(operation, stream, scratch, reach));
            operation.traced(stream, Category::Algorithm, name, all)
        }
    }

    /// Enqueues the launches as a part of a larger operation, which a trace shows as a whole.
    ///
    /// # Safety
    /// The same as for [`enqueue`](Self::enqueue).
    pub unsafe fn enqueue_untraced(
        mut self,
        operation: Operation,
        stream: StreamHandle,
        scratch: usize,
        reach: Reach,
    ) -> Result<()> {
        let launch = |Step { kernel, launch, bytes, scratch: places }: &mut Step| {
            for &(offset, within) in &*places {
                let address = (scratch + within).to_ne_bytes();
                bytes[offset..][..address.len()].copy_from_slice(&address);
            }
            let slots = kernel.function.slots.iter();
            let arguments: Vec<_> =
                slots.map(|slot| bytes[slot.offset..].as_ptr().cast()).collect();
            // SAFETY: `then` has checked the arguments, and the caller guarantees the memory.
            unsafe { operation.launch(stream, kernel, launch, &arguments, reach) }
        };
        // SAFETY: the caller guarantees the stream and the memory.
        let call = |call: &blas::Call| unsafe { call.enqueue(operation, stream, scratch) };
        self.steps.iter_mut().try_for_each(launch)?;
        self.blas.iter().try_for_each(call)
    }
}

#[cfg(test)]
mod tests {
    use super::Argument::{Reads, Writes};
    use super::*;
    use crate::catalogue::array::AXPY;
    use device_api::internals;

    #[test]
    fn a_plan_grows_and_takes_only_arguments_that_fit() {
        let device = anydevice::Selector::new().platform(anydevice::Platform::Host).open().unwrap();
        let operation = internals::raw(&device).begin("test").unwrap();
        let (kernel, factor) = (AXPY.load(operation, Type::F32).unwrap(), Scalar::given(0));
        let add =
            |plan: Plan<'static>, arguments: &[_]| plan.then(operation, kernel, (1, 1), arguments);
        let right = [Writes(8), value(&1usize), value(&factor), Reads(8)];
        let plan = (0..9).try_fold(Plan::default(), |plan, _| add(plan, &right));
        assert_eq!(plan.unwrap().launches(), 9);
        assert!(add(Plan::default(), &right[..3]).is_err());
        for (position, wrong) in
            [(0, Reads(8)), (1, value(&1u32)), (1, Reads(8)), (3, value(&8usize))]
        {
            let mut arguments = right;
            arguments[position] = wrong;
            let error = add(Plan::default(), &arguments).unwrap_err().to_string();
            assert!(error.contains(&format!("argument {}", position + 1)), "{error}");
        }
    }
}
