//! The functions of `peers.cu`, on our streams and buffers.

use crate::products::Products;
use crate::sorts::{Arrays, Kind};
use crate::timing::time_call;
use anydevice::{Buffer, Kernel, Launch, Module, Platform, Pod, Program, Stream, View, ViewMut};
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

pub struct Peers {
    /// It stays loaded, since the CUDA runtime does not survive being unloaded.
    library: ManuallyDrop<Library>,
    /// `steps.hip`, which the library has too, loaded as a user's program is.
    pub module: Module,
    nothing: Kernel<()>,
}

/// One launch of the kernel `update`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Update {
    pub chain: usize,
    pub stage: usize,
    /// Where its chain and the two neighbours begin in an arena.
    pub own: usize,
    pub left: usize,
    pub right: usize,
    pub len: usize,
    /// The elements that it reads of each neighbour.
    pub edge: usize,
}

/// Calls a function of the library, whose parameters have the types that are given.
macro_rules! call {
    ($peers:expr, $name:literal $(, $argument:expr => $type:ty)*) => {{
        let function = $peers.library.get::<unsafe extern "C" fn($($type),*) -> i32>($name);
        assert_eq!(function.expect($name)($($argument),*), 0, "{} failed", $name);
    }};
}

type Native = *mut c_void;

impl Peers {
    pub fn load(stream: &Stream) -> Result<Self> {
        ensure!(
            stream.device().info().platform() == Platform::Nvidia,
            "the peers need an NVIDIA GPU"
        );
        let path = std::env::current_exe()?.with_file_name("libpeers.so");
        let program = Program::new("steps.hip", include_str!("steps.hip"));
        // SAFETY: the library is peers.cu, and the program holds device code only.
        unsafe {
            let library = Library::new(&path).context("`cargo xtask bundle` builds the peers")?;
            let module = stream.device().load(&program.kernel("update").kernel("nothing"))?;
            let (library, nothing) = (ManuallyDrop::new(library), module.kernel("nothing")?);
            let peers = Self { library, module, nothing };
            call!(peers, "peer_start");
            Ok(peers)
        }
    }

    /// Launches an empty kernel, through us or through the CUDA runtime.
    pub fn empty_kernel(&self, stream: &Stream, is_ours: bool) -> anydevice::Result<()> {
        // SAFETY: the kernel touches nothing.
        unsafe {
            match is_ours {
                true => stream.launch(&self.nothing, Launch::new([1], [1]), ()),
                false => {
                    stream.lend((), |stream, ()| call!(self, "peer_nothing", stream => Native))
                }
            }
        }
    }

    /// The microseconds of `updates` as a CUDA graph of `branches`. They have to lie in the arenas.
    pub fn time_step(
        &self,
        stream: &Stream,
        [even, odd]: &mut [Buffer<f64>; 2],
        updates: &[Update],
        branches: usize,
    ) -> anydevice::Result<f64> {
        let ends = updates.iter().flat_map(|u| [u.own + u.len, u.left.max(u.right) + u.edge]);
        assert!(ends.max() <= Some(even.len().min(odd.len())));
        let (mut step, count) = (std::ptr::null_mut(), updates.len());
        // SAFETY: the graph stays within both arenas, and has finished when the timing returns.
        unsafe {
            stream.lend((even, odd), |native, (even, odd)| {
                call!(self, "peer_step_create", native => Native, even => *mut f64, odd => *mut f64, updates.as_ptr() => *const Update, count => usize, branches => usize, &mut step => *mut Native);
                self.time_graph(stream, step)
            })?
        }
    }

    /// The microseconds of `iterations` of `peer_cg.cu`, and x at (20, 20) after eight times as many.
    pub fn time_conjugate_gradients(
        &self,
        stream: &Stream,
        side: usize,
        iterations: usize,
    ) -> anydevice::Result<(f64, f64)> {
        let (mut graph, mut x, native) = (std::ptr::null_mut(), 0.0, stream.native());
        // SAFETY: the graph uses only the peer's own memory, and has finished when the timing returns.
        unsafe {
            call!(self, "peer_cg_create", native => Native, side as i32 => i32, iterations as i32 => i32, &mut graph => *mut Native);
            let micros = self.time_graph(stream, graph)?;
            call!(self, "peer_cg_finish", 20 * side + 20 => usize, &mut x => *mut f64);
            Ok((micros, x))
        }
    }

    /// Times a `cudaGraphExec_t`, and destroys it.
    ///
    /// # Safety
    /// The graph is valid, and so is its memory.
    unsafe fn time_graph(&self, stream: &Stream, graph: Native) -> anydevice::Result<f64> {
        // SAFETY: the caller guarantees the graph, which has finished when the timing returns.
        unsafe {
            let micros = time_call(stream, || {
                call!(self, "peer_graph_launch", stream.native() => Native, graph => Native);
                Ok(())
            });
            call!(self, "peer_graph_destroy", graph => Native);
            micros
        }
    }

    /// Calls `body`, in which [`sorts`](Self::sorts) has its scratch.
    pub fn with_sort_scratch<R>(&self, body: impl FnOnce() -> R) -> R {
        // SAFETY: the first call only allocates, and the second waits for the device before it frees.
        unsafe {
            call!(self, "peer_sorts_start");
            let result = body();
            call!(self, "peer_sorts_end");
            result
        }
    }

    /// # Safety
    /// This is inside [`with_sort_scratch`](Self::with_sort_scratch), and the arrays have the types
    /// and lengths that `kind` needs.
    pub unsafe fn sorts<X: Pod, A: Pod, B: Pod>(
        &self,
        stream: &Stream,
        kind: Kind,
        arrays: Arrays<X, A, B>,
        extent: usize,
    ) -> anydevice::Result<()> {
        let len = arrays.0.len() as i32;
        // SAFETY: the caller guarantees the arrays, and the work is on the stream.
        unsafe {
            stream.lend(arrays, |stream, (x, second, y, other)| {
                call!(self, "peer_sorts", stream => Native, kind as i32 => i32, x => *const X, second => *const A, y => *mut X, other => *mut B, len => i32, extent as i32 => i32);
            })
        }
    }

    /// # Safety
    /// The three addresses are the tables or the first matrices of `all`, which lie in the arenas.
    pub unsafe fn multiply<T: Pod>(
        &self,
        stream: &Stream,
        all: &Products,
        arenas: (&Buffer<T>, &mut Buffer<T>),
        [a, b, c]: [usize; 3],
    ) -> anydevice::Result<()> {
        // SAFETY: the caller guarantees the matrices, and the work is on the stream.
        unsafe {
            stream.lend(arenas, |stream, _| {
                call!(self, "peer_multiply", stream => Native, size_of::<T>() => usize, all => *const Products, a => usize, b => usize, c => usize);
            })
        }
    }

    pub fn axpy(&self, stream: &Stream, x: View<f32>, y: ViewMut<f32>) -> anydevice::Result<()> {
        let len = x.len().min(y.len());
        // SAFETY: it stays within both, on the stream.
        unsafe {
            stream.lend((x, y), |stream, (x, y)| {
                call!(self, "peer_axpy", stream => Native, x => *const f32, y => *mut f32, len => usize);
            })
        }
    }

    /// The sum, min or max, for a `kind` of 0, 1 or 2.
    pub fn reduce<T: Pod>(
        &self,
        stream: &Stream,
        kind: i32,
        x: View<T>,
        result: ViewMut<T>,
    ) -> anydevice::Result<()> {
        let (size, len) = (size_of::<T>(), x.len());
        // SAFETY: it reads `x` and writes one result, on the stream.
        unsafe {
            stream.lend((x, result), |stream, (x, result)| {
                call!(self, "peer_reduce", stream => Native, kind => i32, size => usize, x => *const T, result => *mut T, len => usize);
            })
        }
    }

    pub fn scale<T: Pod>(
        &self,
        stream: &Stream,
        x: ViewMut<T>,
        factor: f64,
    ) -> anydevice::Result<()> {
        let (size, len) = (size_of::<T>(), x.len());
        // SAFETY: it writes `x`, on the stream.
        unsafe {
            stream.lend(x, |stream, x| {
                call!(self, "peer_scale", stream => Native, size => usize, x => *mut T, len => usize, factor => f64);
            })
        }
    }

    /// # Safety
    /// The tables' entries lie in `x` and `y`, and have `sizes` bytes.
    pub unsafe fn batched_copy(
        &self,
        stream: &Stream,
        x: &Buffer<f32>,
        y: &mut Buffer<f32>,
        [from, to]: &[Buffer<usize>; 2],
        sizes: &Buffer<u32>,
    ) -> anydevice::Result<()> {
        let count = sizes.len();
        // SAFETY: the caller vouches for the entries.
        unsafe {
            stream.lend((x, y, from, to, sizes), |stream, (_, _, from, to, sizes)| {
                call!(self, "peer_batched_copy", stream => Native, from => *const usize, to => *const usize, sizes => *const u32, count => usize);
            })
        }
    }

    pub fn memset<T: Pod>(&self, stream: &Stream, x: ViewMut<T>) -> anydevice::Result<()> {
        let bytes = size_of::<T>() * x.len();
        // SAFETY: it writes `x`, on the stream.
        unsafe {
            stream.lend(x, |stream, x| call!(self, "peer_memset", stream => Native, x => *mut T, bytes => usize))
        }
    }

    pub fn copy<T: Pod>(
        &self,
        stream: &Stream,
        from: View<T>,
        to: ViewMut<T>,
    ) -> anydevice::Result<()> {
        let bytes = size_of::<T>() * from.len().min(to.len());
        // SAFETY: it stays within both, on the stream.
        unsafe {
            stream.lend((from, to), |stream, (from, to)| {
                call!(self, "peer_copy", stream => Native, from => *const T, to => *mut T, bytes => usize);
            })
        }
    }
}
