//! The launcher of a user's function. `detail/apply.h` in the toolchain has its kernel.

use crate::catalogue::reduction::REDUCE_THREADS;
use crate::plan::{Argument, PIECE_BYTES, Plan, Scalar};
use crate::reduction::launch::{blocks, folders};
use device_api::Result;
use device_api::raw::{Kernel, Module, Operation};
use device_toolchain::image::{Operand, Role};
use device_toolchain::{function_kernel, kernel_name};

/// The kernel's `map_threads`.
const MAP_THREADS: usize = 256;

/// A function of a loaded module.
#[derive(Clone, Copy, Debug)]
pub struct Applied<'m> {
    /// Its name.
    pub name: &'m str,
    operands: &'m [Operand],
    kernel: &'m Kernel,
}

impl<'m> Applied<'m> {
    /// Looks up a function that the module's program names.
    pub fn find(operation: Operation, module: &'m Module, name: &str) -> Result<Self> {
        let (name, all) = (kernel_name(name), &module.image.functions);
        let index = all.iter().position(|(own, _)| *own == name).ok_or_else(|| {
            let (program, names) = (&module.name, Vec::from_iter(all.iter().map(|(own, _)| own)));
            operation.invalid(format!(
                "{program} names no function {name:?}, only {names:?}; name it before loading"
            ))
        })?;
        let kernel = module.kernel(operation, &function_kernel(&name))?;
        Ok(Self { name: &all[index].0, operands: &all[index].1, kernel })
    }

    /// Its position among the module's functions and kernels, from which [`at`](Self::at) is quick.
    pub(crate) fn position(self, module: &Module) -> [usize; 2] {
        let function = module.image.functions.iter().position(|(own, _)| own == self.name);
        let kernel = module.kernels.iter().position(|own| own.name == self.kernel.name);
        [function, kernel].map(|index| index.expect("it was found in this module"))
    }

    pub(crate) fn at(module: &'m Module, [function, kernel]: [usize; 2]) -> Self {
        let (name, operands) = &module.image.functions[function];
        Self { name, operands, kernel: &module.kernels[kernel] }
    }

    /// The parameters that take an argument, which are all but the index.
    pub fn parameters(self) -> impl Iterator<Item = &'m Operand> + Clone {
        self.operands.iter().filter(|operand| operand.role != Role::Index)
    }

    /// Calls it for `len` elements. `arguments` has one for each of its [parameters](Self::parameters):
    /// an array's address, a scalar, or a result's address with 1 for its bits if it combines.
    pub fn plan(self, operation: Operation, len: usize, arguments: &[Scalar]) -> Result<Plan<'m>> {
        let (mut given, mut call) = (arguments.iter(), vec![len as u64, 0, 0]);
        for (position, operand) in (1..).zip(self.operands) {
            let Scalar { address, bits } = match operand.role {
                Role::Index => Scalar::given(0),
                _ => *given.next().ok_or_else(|| operation.invalid("an argument is missing"))?,
            };
            if !address.is_multiple_of(operand.alignment) {
                let (name, alignment) = (self.name, operand.alignment);
                return Err(operation.invalid(format!(
                    "parameter {position} of {name} needs an address that is a multiple of {alignment}"
                )));
            }
            call.extend([address as u64, bits]);
        }
        let count = |role| self.operands.iter().filter(|operand| operand.role == role).count();
        let first = self.operands.iter().find(|own| matches!(own.role, Role::Read | Role::Written));
        let bytes =
            first.map(|array| array.bytes).filter(|&bytes| PIECE_BYTES.is_multiple_of(bytes));
        let (piece, results) = (bytes.map_or(1, |bytes| PIECE_BYTES / bytes), count(Role::Reduced));
        let shape = match results {
            0 => (len.div_ceil(piece * MAP_THREADS), MAP_THREADS),
            _ => (blocks(len, piece), REDUCE_THREADS),
        };
        let is_folded = results > 0 && shape.0 > 1;
        let mut plan = Plan::with_scratch(if is_folded { shape.0 * results * 8 } else { 0 });
        plan.name = Some(self.name);
        let then = |plan: Plan<'m>, shape, call: &[u64]| {
            let call = Argument::WithScratch(bytemuck::cast_slice(call), size_of::<usize>());
            plan.then(operation, self.kernel, shape, &[call])
        };
        if shape.0 > 0 {
            plan = then(plan, shape, &call)?;
        }
        call[2] = shape.0 as u64;
        if is_folded { then(plan, (1, folders(shape.0)), &call) } else { Ok(plan) }
    }
}
