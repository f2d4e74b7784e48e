//! The shape of a launch.

use crate::contract::{Description, Function};

/// The limits that hold on every platform.
const MAX_THREADS: usize = 1024;
const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];
const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
const MAX_THREADS_PER_AXIS: usize = u32::MAX as usize;

/// The grid, the block and the dynamic shared memory of a launch.
///
/// A launch is checked against limits that hold on every platform, so what runs on one runs on all:
///
/// | | x | y | z |
/// | --- | --- | --- | --- |
/// | threads of a block, 1,024 in all | 1,024 | 1,024 | 64 |
/// | blocks | 2³¹ − 1 | 65,535 | 65,535 |
/// | blocks times threads | 2³² − 1 | | |
///
/// A grid of no blocks does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    grid: [usize; 3],
    block: [usize; 3],
    shared_bytes: usize,
}

impl Launch {
    /// At least `threads` threads along x, in blocks of 256.
    #[inline]
    pub fn linear(threads: usize) -> Self {
        Self::covering([threads], [256])
    }

    /// `grid` blocks of `block` threads, along one to three axes.
    #[inline]
    pub fn new<const AXES: usize>(grid: [usize; AXES], block: [usize; AXES]) -> Self {
        const { assert!(AXES >= 1 && AXES <= 3, "a launch has one to three axes") };
        let pad =
            |sizes: [usize; AXES]| std::array::from_fn(|i| sizes.get(i).copied().unwrap_or(1));
        Self { grid: pad(grid), block: pad(block), shared_bytes: 0 }
    }

    /// Enough blocks of `block` threads to have at least `threads` along each axis.
    #[inline]
    pub fn covering<const AXES: usize>(threads: [usize; AXES], block: [usize; AXES]) -> Self {
        Self::new(std::array::from_fn(|i| threads[i].div_ceil(block[i].max(1))), block)
    }

    /// Gives each block `bytes` for its `extern __shared__` arrays.
    #[inline]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// The grid, the block and the shared bytes as drivers take them, or why they are too much.
    #[inline]
    pub(crate) fn checked(
        &self,
        function: &Function,
        device: &Description,
    ) -> Result<([u32; 3], [u32; 3], u32), String> {
        let Self { grid, block, shared_bytes } = *self;
        if (0..3).any(|i| !(1..=MAX_BLOCK[i]).contains(&block[i]))
            || block[0] * block[1] * block[2] > MAX_THREADS
        {
            return Err(format!(
                "a block has 1 to {MAX_BLOCK:?} threads along its axes and {MAX_THREADS} in all, not {block:?}"
            ));
        }
        if (0..3).any(|i| grid[i] > MAX_GRID[i] || grid[i] * block[i] > MAX_THREADS_PER_AXIS) {
            return Err(format!(
                "a grid has at most {MAX_GRID:?} blocks and fewer than 2^32 threads along its axes, \
                 not {grid:?} blocks of {block:?}; let each thread do more"
            ));
        }
        let (threads, most) = (block[0] * block[1] * block[2], function.max_threads);
        if threads > most as usize {
            return Err(format!(
                "its registers or launch bounds allow blocks of {most} threads here, not {threads}"
            ));
        }
        let room = device.shared_bytes_per_block.saturating_sub(function.static_shared_bytes);
        if shared_bytes > room {
            return Err(format!(
                "it has room for {room} bytes of dynamic shared memory here, not {shared_bytes}"
            ));
        }
        Ok((grid.map(|n| n as u32), block.map(|n| n as u32), shared_bytes as u32))
    }
}
