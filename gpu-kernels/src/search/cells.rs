//! Sorting the grains by place. Kernels know a grain by its index in that order.

use super::pair_types;
use super::scan::Scan;
use super::walls::DeviceTool;
use crate::device::{Array, Device, arguments};
use crate::store::Store;
use scree_core::backend::Search;
use scree_core::{Model, Vec3};

/// The grid wraps round rather than have more cells than this for each body.
const CELLS_PER_BODY: f64 = 3.0;

/// So that the cells around one all differ.
const FEWEST_ACROSS: f64 = 3.0;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Sorted {
    /// For each grain.
    slots: Array<u32>,
    of_slot: Array<u32>,
    /// For each slot, m.
    pub reach: Array<f32>,
    /// For each grain, the centre, and the radius plus the reach.
    balls: Array<[f64; 4]>, // as Ball
    /// For each grain. These two are empty if all contacts are plain.
    kinds: Array<u32>,
    /// See [`pair_types::table`].
    types: Array<u32>,
    kind_count: u32,
    columns: u32,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Cells {
    /// For each cell its first grain, and then their number.
    starts: Array<u32>,
    /// For each cell, as the bits of an `f32`.
    top_speeds: Array<u32>,
    of_slot: Array<u32>,
    /// The slots by cell, in any order within each.
    unordered: Array<u32>,
    /// One over a cell's width, 1/m.
    per_length: f64,
    size: [u32; 3],
    /// The ghosts in slots from this on only tell of their speed.
    pub solved: u32,
}

/// The numbers of [`Search::reach`].
#[repr(C)]
struct Reach {
    horizon: f64,
    margin: f64,
    longest: f64,
    knock: f64,
}

arguments!(Sorted, Cells, Reach);

impl Sorted {
    pub fn new(device: &Device, model: &Model) -> Self {
        let (types, kinds) = (pair_types::table(model), model.kinds.len());
        Self {
            types: Array::of(device, &types),
            kind_count: kinds as u32,
            columns: (types.len() / kinds.max(1)) as u32,
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }
}

impl Cells {
    /// Lays out cells for `bodies` that spread this far and meet none farther than `range`.
    pub fn lay_out(&mut self, bodies: usize, spread: Vec3, range: f64) {
        // The margin is for rounding, in the reach and in finding a centre's cell.
        self.per_length = (1.001 * range).recip();
        self.size = grid_size(spread * self.per_length, bodies);
    }

    /// Also gives each body its reach.
    pub fn sort(
        &mut self,
        device: &Device,
        store: &Store,
        sorted: &mut Sorted,
        tools: &Array<DeviceTool>,
        search: &Search,
        scan: &mut Scan,
    ) {
        let (count, cells) = (store.slots(), self.size.iter().map(|&size| size as usize).product());
        for array in
            [&mut self.of_slot, &mut self.unordered, &mut sorted.slots, &mut sorted.of_slot]
        {
            array.resize(device, count);
        }
        sorted.reach.resize(device, count);
        sorted.balls.resize(device, count);
        sorted.kinds.resize(device, if sorted.types.len() > 0 { count } else { 0 });
        self.top_speeds.reset(device, cells, 0);
        self.starts.reset(device, cells + 1, 0);

        let Search { horizon, margin, longest, knock, .. } = *search;
        let reach = Reach { horizon, margin, longest, knock };
        let (cells, sorted) = (&*self, &*sorted);
        device.run("count_cells", count, &[store, sorted, cells]);
        scan.run(device, &cells.starts);
        device.run("fill_cells", count, &[sorted, cells]);
        device.run("order_cells", count, &[store, sorted, cells, tools, &reach]);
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
