//! Products through cuBLAS or hipBLAS, which are loaded at their first use.

use super::cublas::*;
use super::launch::{Batch, Source};
use super::unavailable;
use crate::plan::{Place, Plan};
use crate::types::Type;
use device_api::contract::{Failure, Outcome, StreamHandle};
use device_api::raw::Operation;
use device_api::{ErrorKind, Result};
use device_toolchain::Platform;
use device_toolchain::discovery::{CUDA, ROCM};
use device_toolchain::float_environment::Untrapped;
use parking_lot::Mutex;
use std::sync::LazyLock;
use std::{fmt, ptr};

/// The places in the driver's queue that one call is counted as.
pub const LAUNCHES: usize = 4;
/// NVIDIA recommends this for an H100. Each call gets its own, so calls may run side by side.
const WORKSPACE_BYTES: usize = 32 << 20;

/// A loaded library. hipBLAS has cuBLAS's signatures under other names.
struct Library {
    name: &'static str,
    functions: Functions,
    /// Its constants for a matrix as it is stored, and for its transpose.
    operations: [cublasOperation_t; 2],
    /// Its status for a failure to allocate.
    out_of_memory: cublasStatus_t,
    /// The handles that no call is using, each with the index of its device.
    idle: Mutex<Vec<(usize, usize)>>,
}

type Loaded = LazyLock<std::result::Result<Library, String>>;

static CUBLAS: Loaded = LazyLock::new(|| {
    let library = CUDA.library(&["libcublas.so.13", "libcublas.so.12"]);
    let library = library.map_err(|cause| format!("cuBLAS cannot be loaded: {cause}"))?;
    // SAFETY: the library is cuBLAS.
    let functions = unsafe { Functions::load(&library) };
    Library::new("cuBLAS", functions, [CUBLAS_OP_N, CUBLAS_OP_T], CUBLAS_STATUS_ALLOC_FAILED)
});

static HIPBLAS: Loaded = LazyLock::new(|| {
    const OP_N: u32 = 111;
    const OP_T: u32 = 112;
    const STATUS_ALLOC_FAILED: u32 = 2;
    let library = ROCM.library(&["libhipblas.so.3", "libhipblas.so.2"]);
    let library = library.map_err(|cause| format!("hipBLAS cannot be loaded: {cause}"))?;
    // SAFETY: AMD's headers declare each of these as NVIDIA's declare the field's function.
    let functions = unsafe {
        Functions {
            cublasCreate_v2: library.function("hipblasCreate"),
            cublasSetStream_v2: library.function("hipblasSetStream"),
            // hipBLAS 2 has no such function, but its handles are those of rocBLAS, which it links.
            cublasSetWorkspace_v2: library.function("rocblas_set_workspace"),
            cublasSgemm_v2: library.function("hipblasSgemm"),
            cublasDgemm_v2: library.function("hipblasDgemm"),
            cublasSgemmStridedBatched: library.function("hipblasSgemmStridedBatched"),
            cublasDgemmStridedBatched: library.function("hipblasDgemmStridedBatched"),
        }
    };
    Library::new("hipBLAS", functions, [OP_N, OP_T], STATUS_ALLOC_FAILED)
});

/// Calls a function of a library, with any status but success as a failure.
macro_rules! call {
    ($library:expr, $name:ident $arguments:tt) => {{
        let function = $library.functions.$name.expect("`Library::new` has checked this");
        $library.check(function $arguments)
    }};
}

impl Library {
    fn new(
        name: &'static str,
        functions: Functions,
        operations: [cublasOperation_t; 2],
        out_of_memory: cublasStatus_t,
    ) -> std::result::Result<Self, String> {
        let missing = functions.missing().next();
        match missing {
            Some(function) => Err(format!("{name} lacks its form of {function}")),
            None => Ok(Self { name, functions, operations, out_of_memory, idle: Mutex::default() }),
        }
    }

    fn check(&self, status: cublasStatus_t) -> Outcome<()> {
        let (kind, meaning) = match status {
            CUBLAS_STATUS_SUCCESS => return Ok(()),
            _ if status == self.out_of_memory => (ErrorKind::OutOfMemory, "out of memory"),
            _ => (ErrorKind::Driver, "ask for our own engine to do without it"),
        };
        Err(Failure::from_driver(kind, self.name, status as i32, meaning))
    }

    /// A handle for the operation's device, which nothing else uses until it is made idle again.
    fn handle(&self, operation: Operation) -> Result<usize> {
        let (device, mut idle) = (operation.description().index, self.idle.lock());
        if let Some(position) = idle.iter().position(|(own, _)| *own == device) {
            return Ok(idle.swap_remove(position).1);
        }
        drop(idle);
        let mut handle = ptr::null_mut();
        // SAFETY: the first call writes the handle, and the second takes no memory.
        let mut create = || unsafe {
            call!(self, cublasCreate_v2(&mut handle))?;
            // rocBLAS frees its own workspace here, which it must not do under a stream's lock.
            call!(self, cublasSetWorkspace_v2(handle, ptr::null_mut(), 0))
        };
        operation.like_a_load(|| operation.call(|backend| backend.while_current(&mut create)))?;
        Ok(handle as usize)
    }
}

/// A matrix as BLAS takes it.
#[derive(Clone, Copy)]
struct Matrix {
    place: Place,
    is_transposed: bool,
    leading: i32,
    stride: i64,
}

impl Matrix {
    /// This is `None` unless its rows or its columns are contiguous, and apart from each other.
    fn new(
        source: Source,
        [rows, columns]: [usize; 2],
        [down, across]: [usize; 2],
    ) -> Option<Self> {
        let leading = |[len, step]: [usize; 2], [count, leading]: [usize; 2]| {
            let leading = if count <= 1 { len.max(1) } else { leading };
            i32::try_from(leading).ok().filter(|_| (len <= 1 || step == 1) && leading >= len.max(1))
        };
        let stored = leading([rows, down], [columns, across]);
        Some(Self {
            place: source.place,
            is_transposed: stored.is_none(),
            leading: stored.or(leading([columns, across], [rows, down]))?,
            stride: source.stride?.try_into().ok()?,
        })
    }
}

/// One product, ready to be enqueued.
pub struct Call {
    library: &'static Library,
    /// The index of its device, and its handle.
    handle: (usize, usize),
    element: Type,
    /// The count, `m`, `n` and `k`.
    sizes: [i32; 4],
    factors: [f64; 2],
    matrices: [Matrix; 3],
    workspace: Place,
}

impl Call {
    /// Prepares `batch`, with a workspace from `plan`. An error of the kind `Unavailable` means that
    /// the library cannot do this.
    pub fn new(operation: Operation, batch: &Batch, plan: &mut Plan) -> Result<Self> {
        let matrices = [0, 1, 2].map(|index| {
            let Batch { sources, shape, .. } = batch;
            Matrix::new(sources[index], shape.extents()[index], shape.strides[index])
        });
        let [m, n, k] = batch.shape.sizes;
        let sizes = [batch.count, m, n, k].map(|size| i32::try_from(size).ok());
        let ([Some(a), Some(b), Some(c @ Matrix { is_transposed: false, .. })], false) =
            (matrices, sizes.contains(&None))
        else {
            let limits = "the vendor's library takes no table, no size of 2^31 or more, and only \
                matrices whose rows or columns are contiguous";
            return Err(unavailable(operation, limits));
        };
        let library = match operation.description().target.platform() {
            Platform::Nvidia => &CUBLAS,
            Platform::Amd => &HIPBLAS,
            _ => return Err(unavailable(operation, "the host has no vendor's library")),
        };
        let library = library.as_ref().map_err(|cause| unavailable(operation, cause))?;
        Ok(Self {
            library,
            handle: (operation.description().index, library.handle(operation)?),
            element: batch.element,
            sizes: sizes.map(Option::unwrap_or_default),
            factors: batch.factors,
            matrices: [a, b, c],
            workspace: plan.reserve(WORKSPACE_BYTES),
        })
    }

    /// # Safety
    /// The requirements of [`Plan::enqueue`] hold.
    pub unsafe fn enqueue(
        &self,
        operation: Operation,
        stream: StreamHandle,
        scratch: usize,
    ) -> Result<()> {
        let Self { library, sizes: [count, m, n, k], matrices: [a, b, c], .. } = *self;
        let (handle, _untrapped) = (self.handle.1 as cublasHandle_t, Untrapped::enter());
        let [op_a, op_b] =
            [a, b].map(|matrix| library.operations[usize::from(matrix.is_transposed)]);
        let [at_a, at_b, at_c] = [a, b, c].map(|matrix| matrix.place.address(scratch));
        macro_rules! multiply {
            ($type:ty, $single:ident, $batched:ident) => {{
                let [alpha, beta] = &self.factors.map(|factor| factor as $type);
                let (at_a, at_b, at_c) = (at_a as *const $type, at_b as *const $type, at_c as _);
                match count {
                    1 => call!(
                        library,
                        $single(
                            handle, op_a, op_b, m, n, k, alpha, at_a, a.leading, at_b, b.leading,
                            beta, at_c, c.leading
                        )
                    ),
                    _ => call!(
                        library,
                        $batched(
                            handle, op_a, op_b, m, n, k, alpha, at_a, a.leading, a.stride, at_b,
                            b.leading, b.stride, beta, at_c, c.leading, c.stride, count
                        )
                    ),
                }
            }};
        }
        // SAFETY: only this call has the handle, and the library reads the two factors before it
        // returns. The caller guarantees the stream, the matrices and the workspace.
        let mut enqueue = || unsafe {
            // Setting the stream makes cuBLAS forget the workspace, so that comes second.
            call!(library, cublasSetStream_v2(handle, stream.get()))?;
            let workspace = self.workspace.address(scratch) as _;
            call!(library, cublasSetWorkspace_v2(handle, workspace, WORKSPACE_BYTES))?;
            match self.element {
                Type::F32 => multiply!(f32, cublasSgemm_v2, cublasSgemmStridedBatched),
                _ => multiply!(f64, cublasDgemm_v2, cublasDgemmStridedBatched),
            }
        };
        // The library loads its kernels at their first use, which a strict capture would refuse.
        operation.relaxed(|| operation.call(|backend| backend.while_current(&mut enqueue)))
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.library.idle.lock().push(self.handle);
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a call of {}", self.library.name)
    }
}
