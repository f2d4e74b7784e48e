//! The launcher of the matrix products, which chooses their engine.

use super::blas::Call;
use super::specialised::{self, Pair};
use crate::arrays::check_disjoint;
use crate::catalogue::product::GENERAL;
use crate::plan::{Place, Plan, value};
use crate::tensor::geometry::Geometry;
use crate::types::Type;
use bytemuck::{Pod, Zeroable};
use device_api::raw::{Kernel, Operation};
use device_api::{ErrorKind, Result};
use device_toolchain::Platform;
use device_toolchain::product::{Engine, Product, Shape, Specialisation, Tiling, requested_engine};

pub use super::specialised::load_products;

/// A product is large if `k` is above this, or if both `m` and `n` are.
const LARGEST_SMALL: usize = 128;
/// On the host, a batch with fewer multiplications takes less time than a compilation would save.
const WORTH_COMPILING_ON_HOST: usize = 1 << 20;
/// The most threads of the tiling for small batches, on a GPU and on the host.
const FEW_THREADS: [usize; 2] = [7 << 15, 1 << 15];
/// The threads of a block. Up to `SPREAD_THREADS` in all, it has half of that, so that more
/// multiprocessors get one.
const BLOCK_THREADS: usize = 128;
const SPREAD_THREADS: usize = 1 << 13;
/// The kernels count in 32 bits.
const MAX_SIZE: usize = i32::MAX as usize;
const MAX_THREADS: usize = (1 << 32) - BLOCK_THREADS;

/// The matrices of one operand.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// At the pointers of a table. It is constant if no kernel writes those.
    #[allow(missing_docs, reason = "the variant's comment has both")]
    Table { pointers: usize, is_constant: bool },
    /// From an address on, a number of elements apart. With 0, all entries have the same matrix.
    Strided(usize, usize),
}

/// The same, for matrices that may be in the scratch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub place: Place,
    /// A table has none.
    pub stride: Option<usize>,
}

/// Products whose memory has been checked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch {
    pub element: Type,
    pub count: usize,
    pub shape: Shape,
    /// Alpha and beta.
    pub factors: [f64; 2],
    pub sources: [Source; 3],
    pub has_constant_tables: bool,
}

/// `Products` of `product.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Products {
    sizes: [u32; 4],
    spacings: [[usize; 3]; 3],
    factors: [f64; 2],
    has_constant_tables: usize,
}

/// The elements of `count` matrices that are `stride` apart, as a tensor. `index` is 0, 1 or 2 for A,
/// B or C.
pub(crate) fn geometry(
    operation: Operation,
    (element, shape): (Type, &Shape),
    index: usize,
    [address, count, stride]: [usize; 3],
) -> Result<Geometry> {
    let ([rows, columns], [down, across]) = (shape.extents()[index], shape.strides[index]);
    let (lens, strides) = ([rows, columns, count], [down, across, stride]);
    let cause = |cause| operation.invalid(format!("for {}, {cause}", ["A", "B", "C"][index]));
    Geometry::new(address, element.bytes(), &lens, &strides, index == 2).map_err(cause)
}

/// Computes C = alpha op(A) op(B) + beta C for `count` entries, and tells which engine does that.
pub fn multiply(
    operation: Operation,
    (element, product): (Type, &Product),
    count: usize,
    factors: [f64; 2],
    operands: [Operand; 3],
) -> Result<(Plan<'static>, Engine)> {
    let shape = Shape::of(product).map_err(|cause| operation.invalid(cause))?;
    let [a, b, c] = [0, 1, 2].map(|index| match operands[index] {
        Operand::Strided(address, stride) => {
            geometry(operation, (element, &shape), index, [address, count, stride])
                .map(|all| all.range())
        }
        Operand::Table { .. } => {
            geometry(operation, (element, &shape), index, [0, 1, 0]).map(|_| 0..0)
        }
    });
    check_disjoint(operation, &[c?], &[a?, b?])?;
    let sources = operands.map(|operand| match operand {
        Operand::Table { pointers, .. } => Source { place: Place::At(pointers), stride: None },
        Operand::Strided(address, stride) => {
            Source { place: Place::At(address), stride: Some(if count > 1 { stride } else { 0 }) }
        }
    });
    let has_constant_tables =
        !operands.iter().any(|one| matches!(one, Operand::Table { is_constant: false, .. }));
    let batch = Batch { element, count, shape, factors, sources, has_constant_tables };
    batch.then(Plan::default(), operation, requested_engine(product))
}

fn is_on_host(operation: Operation) -> bool {
    operation.description().target.platform() == Platform::Host
}

/// A factor as the kernel will take it, so that both agree on whether it is 0.
fn rounded(element: Type, factor: f64) -> f64 {
    if element == Type::F32 { (factor as f32).into() } else { factor }
}

/// The value of `outcome`, or `None` if that is unavailable and not `is_needed`.
fn if_available<T>(outcome: Result<T>, is_needed: bool) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Unavailable && !is_needed => Ok(None),
        other => other.map(Some),
    }
}

impl Batch {
    /// Adds its work to `plan`, and tells which engine does that.
    pub fn then(
        mut self,
        mut plan: Plan<'static>,
        operation: Operation,
        request: Engine,
    ) -> Result<(Plan<'static>, Engine)> {
        let [m, n, k] = self.shape.sizes;
        if !self.element.is_float() {
            return Err(
                operation.invalid(format!("products take F32 and F64, not {:?}", self.element))
            );
        }
        if [self.count, m, n].contains(&0) {
            return Ok((plan, Engine::General));
        }
        self.factors = self.factors.map(|factor| rounded(self.element, factor));
        // As in BLAS, an alpha of 0 leaves A and B unread.
        if self.factors[0] == 0.0 || k == 0 {
            self.shape.sizes[2] = 0;
            self.factors[0] = 0.0;
            // An input with no elements may be null, which a kernel would take for an empty entry.
            let anywhere = Source { stride: Some(0), ..self.sources[2] };
            self.sources[..2]
                .iter_mut()
                .filter(|one| one.stride.is_some())
                .for_each(|one| *one = anywhere);
            return self.launch(plan, operation, None);
        }
        let is_large = k.max(m.min(n)) > LARGEST_SMALL;
        if request == Engine::Vendor || (request == Engine::Any && is_large) {
            let call = Call::new(operation, &self, &mut plan);
            plan.blas = if_available(call, request == Engine::Vendor)?;
            if plan.blas.is_some() {
                return Ok((plan, Engine::Vendor));
            }
        }
        let wanted = Specialisation::new(self.element == Type::F64, &self.shape);
        let is_brief = is_on_host(operation)
            && [m, n, k].into_iter().fold(self.count, usize::saturating_mul)
                < WORTH_COMPILING_ON_HOST;
        let pair = match request {
            Engine::General => None,
            Engine::Specialised => Some(specialised::compiled(operation, wanted)?),
            _ if is_brief || wanted.is_idle() => specialised::loaded(operation, wanted),
            _ => if_available(specialised::compiled(operation, wanted), false)?,
        };
        self.launch(plan, operation, pair.map(|pair| (wanted, pair)))
    }

    fn launch(
        &self,
        plan: Plan<'static>,
        operation: Operation,
        specialised: Option<(Specialisation, Pair)>,
    ) -> Result<(Plan<'static>, Engine)> {
        let Self { element, count, shape: Shape { sizes: [m, n, k], strides }, sources, .. } =
            *self;
        let too_large = || {
            operation.invalid(format!(
                "{count} products of {m} by {n} by {k} are too many for one call, which takes \
                 sizes below 2^31 and fewer than 2^32 threads; split the batch"
            ))
        };
        if [count, m, n, k].iter().any(|&size| size > MAX_SIZE) {
            return Err(too_large());
        }
        let work = |tiling: Tiling| {
            let (target, has_one_a) =
                (&operation.description().target, sources[0].stride == Some(0));
            let threads = tiling.threads((target, element == Type::F64), [count, m, n], has_one_a);
            (threads, threads <= FEW_THREADS[usize::from(is_on_host(operation))])
        };
        let (engine, kernel, threads): (_, &Kernel, _) = match specialised {
            None => (Engine::General, GENERAL.load(operation, element)?, work(Tiling::GENERAL).0),
            Some((wanted, [few, many])) => match wanted.tilings().map(work) {
                [(threads, true), _] => (Engine::Specialised, few, threads),
                [_, (threads, _)] => (Engine::Specialised, many, threads),
            },
        };
        if threads > MAX_THREADS {
            return Err(too_large());
        }
        let spacing = |index: usize| {
            [sources[index].stride.unwrap_or(usize::MAX), strides[index][0], strides[index][1]]
        };
        let products = Products {
            sizes: [count, m, n, k].map(|size| size as u32),
            spacings: [0, 1, 2].map(spacing),
            factors: self.factors,
            has_constant_tables: self.has_constant_tables.into(),
        };
        let [a, b, c] = sources.map(|source| source.place);
        let block = if threads <= SPREAD_THREADS { BLOCK_THREADS / 2 } else { BLOCK_THREADS };
        let arguments = [a.read(), b.read(), c.written(), value(&products)];
        let plan =
            plan.then_exactly(operation, kernel, (threads.div_ceil(block), block), &arguments)?;
        Ok((plan, engine))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_general_kernel_has_the_tiling_that_its_grid_is_made_for() {
        assert_eq!(GENERAL.pattern, Tiling::GENERAL.kernel("{}", [0; 9]));
    }
}
