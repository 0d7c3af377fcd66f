//! The grids of a search, and each grain's reach.

use super::pair_types;
use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::{Model, Vec3};

/// A grid wraps round rather than have more cells than this for each body.
const CELLS_PER_BODY: f64 = 3.0;

/// So that the cells around one all differ.
const FEWEST_ACROSS: f64 = 3.0;

/// A new skin has this share of its grain's radius to spare, and is kept until it has twice that
/// beyond the longest reach. `SKIN` in the kernels.
const SKIN: f64 = 0.15;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Reaches {
    /// For each grain, m.
    pub lengths: Array<f32>,
    /// For each grain, the centre, and the radius plus the reach.
    balls: Array<[f64; 4]>, // as Ball
    /// For each grain. These two are empty if all contacts are plain.
    kinds: Array<u32>,
    /// See [`pair_types::table`].
    types: Array<u32>,
    kind_count: u32,
    columns: u32,
}

/// The grid of the grains of one octave of sizes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Level {
    /// The largest, m.
    radius: f64,
    /// One over a cell's width, 1/m.
    per_length: f64,
    size: [u32; 3],
    /// Its first cell among those of all levels.
    first: u32,
    /// 1 once a kernel has found a grain of this level.
    occupied: u64,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Cells {
    /// The coarsest first.
    levels: Array<Level>,
    list: Array<[u32; 4]>, // as Cell
    /// For each grain, the one that was filed in its cell before it.
    before: Array<u32>,
    /// For each grain, what becomes of its row of the neighbour list.
    states: Array<u32>,
}

arguments!(Reaches, Level, Cells);

impl Reaches {
    pub(super) fn new(device: &Device, model: &Model) -> Self {
        let (types, kinds) = (pair_types::table(model), model.kinds.len());
        Self {
            types: Array::of(device, &types),
            kind_count: kinds as u32,
            columns: (types.len() / kinds.max(1)) as u32,
            ..Self::default()
        }
    }

    pub(super) fn resize(&mut self, device: &Device, grains: usize) {
        self.lengths.resize(device, grains);
        self.balls.resize(device, grains);
        self.kinds.resize(device, if self.types.len() > 0 { grains } else { 0 });
    }
}

impl Level {
    /// With cells of this width, for `bodies` that spread this far.
    pub fn new(first: usize, radius: f64, width: f64, spread: Vec3, bodies: usize) -> Self {
        // The margin is for rounding, in the reach and in finding a centre's cell.
        let per_length = (1.001 * width).recip();
        Self {
            radius,
            per_length,
            size: grid_size(spread * per_length, bodies),
            first: first as u32,
            occupied: 0,
        }
    }

    /// Of its cells.
    pub fn end(&self) -> usize {
        self.first as usize + self.size.iter().map(|&size| size as usize).product::<usize>()
    }
}

impl Cells {
    /// For so many grains that spread this far, and whose reach is at most `longest`.
    pub fn lay_out(
        &mut self,
        device: &Device,
        model: &Model,
        grains: usize,
        spread: Vec3,
        longest: f64,
    ) {
        // The next level is for the largest grains that can be half this size or less.
        let finer = |&radius: &f64| {
            let sizes = model.kinds.iter().map(|kind| kind.radius.unwrap_or(0.5 * radius));
            let fits = |size: &f64| (model.smallest_radius..=0.5 * radius).contains(size);
            sizes.filter(|size| fits(size) && *size > 0.0).reduce(f64::max)
        };
        let (mut levels, mut cells) = (Vec::new(), 0);
        for radius in std::iter::successors(Some(model.largest_radius), finer) {
            let width = 2.0 * (radius * (1.0 + 2.0 * SKIN) + longest);
            let level = Level::new(cells, radius, width, spread, grains);
            levels.push(level);
            cells = level.end();
        }
        self.levels.assign(device, &levels);
        self.list.resize(device, cells);
        self.before.resize(device, grains);
        self.states.resize(device, grains);
    }
}

/// Enough cells to span so many widths and the ghosts beyond, with the longest sides cut to fit.
fn grid_size(widths: Vec3, bodies: usize) -> [u32; 3] {
    let most = (CELLS_PER_BODY * bodies as f64).max(FEWEST_ACROSS.powi(3));
    let mut size = widths.map(|span| (span.ceil() + 3.0).min(most).max(FEWEST_ACROSS));
    while size.product() > most {
        let longest = size.imax();
        size[longest] = (0.9 * size[longest]).floor().max(FEWEST_ACROSS);
    }
    size.map(|cells| cells as u32).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_follows_the_bodies_however_far_they_are_strewn() {
        assert_eq!(grid_size(Vec3::new(40.0, 40.0, 140.0), 420_000), [43, 43, 143]);
        assert_eq!(grid_size(Vec3::repeat(f64::NEG_INFINITY), 0), [3; 3]);
        for far in [1e12, f64::INFINITY, f64::NAN] {
            let size = grid_size(Vec3::new(10.0, 0.0, far), 1000);
            assert!(size[..2] == [13, 3] && (60..=76).contains(&size[2]), "{size:?}");
        }
    }
}
