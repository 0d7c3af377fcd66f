//! Grids of threads, and the loaded kernels that run on them.

use super::ptx::Parameter;
use super::sys;

/// `BLOCK` in the kernels.
const BLOCK: usize = 256;

pub(super) const WARP: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub blocks: usize,
    pub threads: usize,
}

impl Grid {
    /// A thread for each item.
    pub fn over(items: usize) -> Self {
        Self::in_blocks_of(BLOCK, items)
    }

    /// For a sum over so many items, each thread of which takes several. It is at most about one
    /// wave on an H100, on any GPU, so that the sum does not depend on that.
    pub fn reducing(items: usize) -> Self {
        Self::over(items.div_ceil(4)).at_most(1024)
    }

    pub(super) fn in_blocks_of(most: usize, items: usize) -> Self {
        let threads = items.next_power_of_two().clamp(WARP, most);
        Self { blocks: items.div_ceil(threads), threads }
    }

    pub(super) fn at_most(self, blocks: usize) -> Self {
        Self { blocks: self.blocks.min(blocks), ..self }
    }
}

pub(super) struct Kernel {
    pub(super) function: sys::CUfunction,
    pub(super) parameters: Vec<Parameter>,
    /// The largest cooperative launch: as many blocks as the GPU holds at once.
    pub(super) resident: Grid,
}
