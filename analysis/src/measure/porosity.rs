//! Porosity, by asking what there is at many evenly spread points. That works within any walls.

use super::grid::Grid;
use super::matter::{self, Matter};
use crate::bed::{Bed, center};
use crate::statistics::{longest_stretch, quantiles, spread_in_cube};
use rayon::prelude::*;
use scree_core::Vec3;
use std::f64::consts::TAU;
use std::iter::Sum;
use std::ops::{Add, Range};

/// The axial profile has this many bins in a row of the map, and the radial one in a column.
const SLICES: usize = 4;
const SHELLS: usize = 10;

/// Walls and the free surface disturb the packing for about this many diameters.
const END_EFFECT: f64 = 3.0;
const WALL_EFFECT: f64 = 5.0;

/// Volumes in any one unit. Whole numbers sum alike in any order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    all: u64,
    bed: u64,
    solid: u64,
}

impl Tally {
    /// Of the part that is bed; NaN where that is next to nothing.
    pub fn porosity(&self) -> f64 {
        if self.bed * 200 < self.all { f64::NAN } else { 1.0 - self.solid as f64 / self.bed as f64 }
    }

    pub fn share_in_bed(&self) -> f64 {
        self.bed as f64 / self.all as f64
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { all, bed, solid } = other;
        Self { all: self.all + all, bed: self.bed + bed, solid: self.solid + solid }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

/// Porosity over radius and height.
pub struct Map {
    pub grid: Grid,
    pub cells: Vec<Tally>,
    /// Height and porosity.
    pub axial: Vec<[f64; 2]>,
}

impl Map {
    pub fn of(bed: &Bed) -> Self {
        let grid = Grid::over(bed);
        let Grid { columns, rows, .. } = grid;
        let fine = probe(bed, grid.width(), grid.bottom..grid.top(), [columns, rows * SLICES]);
        let cell = |cell: usize| {
            let slices = cell / columns * SLICES..(cell / columns + 1) * SLICES;
            slices.map(|slice| fine[slice * columns + cell % columns]).sum()
        };
        let level = |(slice, tallies): (usize, &[Tally])| {
            let height = grid.bottom + (slice as f64 + 0.5) * grid.cell / SLICES as f64;
            [height, tallies.iter().copied().sum::<Tally>().porosity()]
        };
        Self {
            grid,
            cells: (0..grid.cells()).map(cell).collect(),
            axial: fine.chunks(columns).enumerate().map(level).collect(),
        }
    }

    /// The heights between which the bed is dense and at its full width, less its two ends.
    fn straight_part(&self, diameter: f64) -> Option<Range<f64>> {
        let rows: Vec<Tally> =
            self.cells.chunks(self.grid.columns).map(|row| row.iter().copied().sum()).collect();
        let dense = |row: &Tally| row.porosity() < 0.52;
        let widest =
            rows.iter().filter(|row| dense(row)).map(Tally::share_in_bed).reduce(f64::max)?;
        let full = |row: usize| dense(&rows[row]) && rows[row].share_in_bed() > 0.95 * widest;
        let stretch = longest_stretch(rows.len(), full);
        let [low, high] =
            [stretch.start, stretch.end].map(|row| self.grid.bottom + row as f64 * self.grid.cell);
        let end = (END_EFFECT * diameter).min(0.25 * (high - low));
        Some(low + end..high - end)
    }
}

/// The part of a bed that correlations speak of: away from its cone, floor and top.
pub struct StraightPart {
    pub heights: Range<f64>,
    /// The radii of the inner and outer wall, if the vessel is round. A cylinder's inner is 0.
    pub walls: Option<[f64; 2]>,
    /// Radius and porosity.
    pub radial: Vec<[f64; 2]>,
    pub porosity: f64,
    /// Away from the walls. NaN unless the vessel is round and wide enough, or there are none.
    pub interior: f64,
}

impl StraightPart {
    pub fn of(bed: &Bed, map: &Map) -> Option<Self> {
        let heights = map.straight_part(bed.diameter)?;
        let walls = round_walls(bed, &heights);
        let width = map.grid.width();
        let count = ((SHELLS as f64 * width / bed.diameter).round() as usize).clamp(1, 400);
        let shells = probe(bed, width, heights.clone(), [count, 1]);
        let radii = (0..count).map(|shell| (shell as f64 + 0.5) * width / count as f64);
        let shells = || radii.clone().zip(shells.iter().copied());
        let mut part = Self {
            heights,
            walls,
            radial: shells().map(|(radius, tally)| [radius, tally.porosity()]).collect(),
            porosity: shells().map(|(_, tally)| tally).sum::<Tally>().porosity(),
            interior: f64::NAN,
        };
        // A thin core of a few grains would give a mean by chance.
        let is_deep = |radius: f64, diameters: f64| part.depth(radius) > diameters * bed.diameter;
        if shells().any(|(radius, _)| is_deep(radius, WALL_EFFECT + 1.0)) {
            let inner = shells().filter(|&(radius, _)| is_deep(radius, WALL_EFFECT));
            part.interior = inner.map(|(_, tally)| tally).sum::<Tally>().porosity();
        } else if is_endless(bed, &part.heights) {
            part.interior = part.porosity;
        }
        Some(part)
    }

    /// How far a radius is from the nearer wall, m; NaN unless the vessel is round.
    pub fn depth(&self, radius: f64) -> f64 {
        match self.walls {
            None => f64::NAN,
            Some([0.0, outer]) => outer - radius,
            Some([inner, outer]) => (outer - radius).min(radius - inner),
        }
    }
}

/// Whether the bed repeats along x and y, and meets no wall between those heights.
fn is_endless(bed: &Bed, heights: &Range<f64>) -> bool {
    let mut within = bed.points.iter().filter(|point| heights.contains(&point.position[2]));
    bed.domain.periodic[..2] == [true; 2] && !within.any(|point| bed.is_at_wall(point))
}

/// Takes the walls' radii from where grains touch them, so that a mesh serves as well as a profile.
fn round_walls(bed: &Bed, heights: &Range<f64>) -> Option<[f64; 2]> {
    let (mut inner, mut outer, mut near) = (Vec::new(), Vec::new(), Vec::new());
    let (mut nearest, mut farthest) = (f64::INFINITY, 0.0_f64);
    for point in bed.points.iter().filter(|point| heights.contains(&point.position[2])) {
        let (offset, radial) = (bed.offset(&center(point)), bed.radial(point));
        (nearest, farthest) = (nearest.min(radial), farthest.max(radial));
        bed.walls_near(&center(point), 1.1 * point.radius, &mut near);
        for touch in &near {
            match touch.normal.dot(&offset) / radial {
                ..-0.95 => outer.push(radial + touch.distance),
                0.95.. => inner.push(radial - touch.distance),
                _ => {}
            }
        }
    }
    // A guide ring is neither: grains lie on both sides of it.
    inner.retain(|&radius| radius < nearest + bed.diameter);
    outer.retain(|&radius| radius > farthest - 0.5 * bed.diameter);
    let [[inner], [outer]] = [inner, outer].map(|radii| quantiles(radii, [0.5]));
    outer.is_finite().then_some([inner.max(0.0), outer])
}

/// Tallies the cells between these rising radii and heights, row by row.
pub fn between(bed: &Bed, radii: &[f64], heights: &[f64]) -> Vec<Tally> {
    let (width, span) = (radii[radii.len() - 1], heights[0]..heights[heights.len() - 1]);
    let bin = |edges: &[f64], value: f64| {
        edges[..edges.len() - 1].partition_point(|&edge| edge <= value).checked_sub(1)
    };
    let (columns, rows) = (radii.len() - 1, heights.len() - 1);
    tally(bed, width, span.clone(), columns * rows, |out, up| {
        let row = bin(heights, span.start + up * (span.end - span.start))?;
        Some(row * columns + bin(radii, out * width)?)
    })
}

/// Tallies a cylinder about the axis in equal bins of radius and height, row by row.
fn probe(bed: &Bed, width: f64, heights: Range<f64>, [columns, rows]: [usize; 2]) -> Vec<Tally> {
    tally(bed, width, heights, columns * rows, |out, up| {
        Some((up * rows as f64) as usize * columns + (out * columns as f64) as usize)
    })
}

/// The same in any `count` bins. `bin` takes shares of the radius and of the height.
fn tally(
    bed: &Bed,
    width: f64,
    heights: Range<f64>,
    count: usize,
    bin: impl Fn(f64, f64) -> Option<usize> + Sync,
) -> Vec<Tally> {
    const BATCH: usize = 1 << 16;
    let empty = || vec![Tally::default(); count];
    let batch = |batch: usize| {
        let (mut tallies, mut scratch) = (empty(), Vec::new());
        for number in batch * BATCH..(batch + 1) * BATCH {
            let [out, round, up] = spread_in_cube(number);
            let Some(bin) = bin(out, up) else { continue };
            let (sine, cosine) = (TAU * round).sin_cos();
            let height = heights.start + up * (heights.end - heights.start);
            let point = bed.axis + Vec3::new(out * width * cosine, out * width * sine, height);
            // Points are even in radius, so each stands for a volume that grows with its own.
            let all = 1 + (out * 1e6) as u64;
            let tally = match matter::at(bed, &point, &mut scratch) {
                Matter::Solid => Tally { all, bed: all, solid: all },
                Matter::Void => Tally { all, bed: all, solid: 0 },
                Matter::Outside => Tally { all, bed: 0, solid: 0 },
            };
            tallies[bin] = tallies[bin] + tally;
        }
        tallies
    };
    let batches = (bed.points.len() * 60 / BATCH).clamp(3, 100);
    let sum = |a: Vec<Tally>, b: Vec<Tally>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
    (0..batches).into_par_iter().map(batch).reduce(empty, sum)
}
