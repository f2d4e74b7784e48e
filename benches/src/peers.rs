//! The functions of `peers.cu`, on our streams and buffers.

use anydevice::{Buffer, Platform, Pod, Stream, View, ViewMut};
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

/// The library stays loaded, since the CUDA runtime does not survive being unloaded.
pub struct Peers(ManuallyDrop<Library>);

/// Calls a function of the library, whose parameters have the types that are given.
macro_rules! call {
    ($peers:expr, $name:literal $(, $argument:expr => $type:ty)*) => {{
        let function = $peers.0.get::<unsafe extern "C" fn($($type),*) -> i32>($name);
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
        // SAFETY: the library is peers.cu.
        unsafe {
            let peers = Self(ManuallyDrop::new(
                Library::new(&path).context("`cargo xtask bundle` builds the peers")?,
            ));
            call!(peers, "peer_start");
            Ok(peers)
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
