//! The working lists of the kernel that can meet any shapes. Each thread has its share of them.

use crate::device::{Array, Device, Grid, arguments};
use scree_core::Model;
use scree_core::shape::Narrow;

/// `SHAPES_BLOCK` in the kernels.
const BLOCK: usize = 64;

/// The threads are so few that their lists fit in this many bytes.
const MOST_BYTES: usize = 512 << 20;

type Scratch = [u64; 1585];

#[derive(Default)]
#[repr(C)]
pub(super) struct Workspace {
    scratch: Array<[u64; 1585]>,  // as Scratch
    points: Array<[u64; 8]>,      // as Tagged
    candidates: Array<[u64; 31]>, // as Candidate
    found: Array<[u64; 12]>,      // as AimedPoint
    obstacles: Array<[u64; 25]>,  // as Obstacle
    /// A thread's share of each of those four.
    rooms: [u32; 4],
    /// 1 if polyhedra meet by Hart's ratio metric.
    by_ratio: u32,
}

arguments!(Workspace);

impl Workspace {
    pub fn new(model: &Model) -> Self {
        let by_ratio = (model.solver.narrow_phase == Narrow::Ratio).into();
        Self { rooms: [64, 8, 16, 8], by_ratio, ..Self::default() }
    }

    /// For up to so many manifolds. Returns the grid that it has room for.
    pub fn open(&mut self, device: &Device, manifolds: usize) -> Grid {
        let [points, candidates, found, obstacles] = self.rooms.map(|room| room as usize);
        let bytes =
            size_of::<Scratch>() + 8 * (8 * points + 31 * candidates + 12 * found + 25 * obstacles);
        let wanted = manifolds.div_ceil(8).min(MOST_BYTES / bytes).max(1);
        let threads = wanted.min(BLOCK);
        let grid = Grid { blocks: wanted / threads, threads };
        let all = grid.blocks * grid.threads;
        self.scratch.open(device, all);
        self.points.open(device, all * points);
        self.candidates.open(device, all * candidates);
        self.found.open(device, all * found);
        self.obstacles.open(device, all * obstacles);
        grid
    }

    /// Doubles the lists that were too short, which have a bit each.
    pub fn lengthen(&mut self, short: u32) {
        (0..).zip(&mut self.rooms).for_each(|(bit, room)| *room <<= short >> bit & 1);
    }
}
