//! The mean flow, from how far each grain moves between frames.
//!
//! A creeping bed moves in jerks, so the velocities of any one frame say little. Streamlines are
//! lines of equal flux between the axis and them, counted from the grains that cross each level.
//! Unlike lines traced through a noisy velocity field, they conserve grains.

use super::grid::Grid;
use crate::bed::{Bed, center};
use crate::run::Run;
use crate::statistics::{Bins, longest_stretch};
use scree_core::{Error, Result, Vec3};
use scree_formats::results::Point;
use std::f64::consts::PI;
use std::ops::Range;

/// Fluxes are counted in this many shells for each column of the map.
const SHELLS: usize = 4;

/// Streamlines pass the levels that have this share of the greatest flux, at this packing.
/// That leaves out the fall from an inlet, and the end from which grains vanish between frames.
const THROUGH: f64 = 0.7;
const DENSE: f64 = 0.3;

/// Sums over grains and intervals, each at the middle of its way.
#[derive(Clone, Copy, Debug, Default)]
struct Visits {
    seconds: f64,
    /// Outward and upward, m.
    travel: [f64; 2],
    /// m³ s.
    solid: f64,
    /// N m.
    wear: f64,
}

pub struct Flow {
    pub grid: Grid,
    /// How many intervals between frames were used, how long they were, and how many left in them.
    pub intervals: usize,
    pub seconds: f64,
    pub removed: u64,
    axis: Vec3,
    diameter: f64,
    /// For each row, the radii at which walls pass its middle.
    walls: Vec<Vec<f64>>,
    cells: Vec<Visits>,
    /// By row and shell: the net number that went down through the row's middle.
    crossings: Vec<f64>,
    /// By row and shell: grain seconds.
    presence: Vec<f64>,
}

/// How to divide the bed into channels, where it is widest.
#[derive(Clone, Debug, PartialEq)]
pub enum Channels {
    /// So many of equal width.
    Equal(usize),
    /// At these rising radii, m. They leave out the axis and the walls.
    At(Vec<f64>),
}

/// A stream tube. Its lines are `[r, z]` points, in the direction of the flow.
#[derive(Clone, Debug)]
pub struct Channel {
    /// Of all the flow.
    pub fraction: f64,
    /// The mean number of grains in it.
    pub grains: f64,
    pub inner: Vec<[f64; 2]>,
    /// With half of the channel's flow on each side.
    pub middle: Vec<[f64; 2]>,
    pub outer: Vec<[f64; 2]>,
    /// Its two radii where the bed is widest, m.
    pub radii: [f64; 2],
}

impl Flow {
    /// None unless two frames in a row lie in simulated stages that discharge.
    pub fn of(run: &Run) -> Result<Option<Self>> {
        let frames = run.frames();
        let discharges = |step: u64| {
            run.span_of(step).is_some_and(|span| span.removed > 0 && !run.is_replay(span))
        };
        let left_before = |frame: usize| run.removed_by[frame] - run.removed_by[frame - 1];
        let usable = |&frame: &usize| {
            // Once half the bed has gone, straight lines between two frames mean nothing.
            (1..frames[frame - 1].bodies / 2).contains(&left_before(frame))
                && discharges(frames[frame - 1].step + 1)
                && discharges(frames[frame].step)
                && (run.has_frame(frame - 1) && run.has_frame(frame))
        };
        let ends: Vec<usize> = (1..frames.len()).filter(usable).collect();
        let Some(&middle) = ends.get(ends.len() / 4) else { return Ok(None) };
        let mut flow = Self::over(&Bed::of_frame(run, middle - 1)?);
        let mut held = (usize::MAX, Vec::new());
        for frame in ends {
            let before = if held.0 == frame - 1 { held.1 } else { run.results.frame(frame - 1)? };
            held = (frame, run.results.frame(frame)?);
            let seconds = frames[frame].time - frames[frame - 1].time;
            flow.add(&before, &held.1, seconds, run.scene.domain.bounds.size());
            flow.removed += left_before(frame);
        }
        Ok(Some(flow))
    }

    pub fn over(bed: &Bed) -> Self {
        let (grid, outlines) = (Grid::over(bed), bed.wall_outlines());
        let radii = |z: f64| {
            let segments = outlines.iter().flat_map(|line| line.array_windows());
            let passing = segments.filter(|[from, to]| (from[1] < z) != (to[1] < z));
            passing.map(|[[r0, z0], [r1, z1]]| r0 + (r1 - r0) * (z - z0) / (z1 - z0)).collect()
        };
        Self {
            grid,
            intervals: 0,
            seconds: 0.0,
            removed: 0,
            axis: bed.axis,
            diameter: bed.diameter,
            walls: (0..grid.rows).map(|row| radii(grid.height(row))).collect(),
            cells: vec![Visits::default(); grid.cells()],
            crossings: vec![0.0; grid.cells() * SHELLS],
            presence: vec![0.0; grid.cells() * SHELLS],
        }
    }

    /// Takes in two frames, each in id order. A jump of half the `domain` is across a periodic face.
    pub fn add(&mut self, before: &[Point], after: &[Point], seconds: f64, domain: Vec3) {
        self.intervals += 1;
        self.seconds += seconds;
        let mut earlier = before.iter().peekable();
        for to in after {
            while earlier.next_if(|from| from.id < to.id).is_some() {}
            if let Some(from) = earlier.next_if(|from| (from.id, from.passes) == (to.id, to.passes))
                && (center(to) - center(from)).abs() < 0.5 * domain
            {
                self.add_way(from, to, seconds);
            }
        }
    }

    fn add_way(&mut self, from: &Point, to: &Point, seconds: f64) {
        let grid = self.grid;
        let [[r0, z0], [r1, z1]] =
            [from, to].map(|point| [(center(point) - self.axis).xy().norm(), point.position[2]]);
        let shell = |row: usize, radius: f64| {
            let shell = (radius / grid.cell * SHELLS as f64) as usize;
            row * grid.columns * SHELLS + shell.min(grid.columns * SHELLS - 1)
        };
        if let Some(cell) = grid.cell_of(0.5 * (r0 + r1), 0.5 * (z0 + z1)) {
            let visits = &mut self.cells[cell];
            visits.seconds += seconds;
            visits.travel = [visits.travel[0] + r1 - r0, visits.travel[1] + z1 - z0];
            visits.wear += to.wear - from.wear;
            visits.solid += seconds * 4.0 / 3.0 * PI * to.radius.powi(3);
            self.presence[shell(cell / grid.columns, 0.5 * (r0 + r1))] += seconds;
        }
        let level_above = |z: f64| (((z - grid.bottom) / grid.cell + 0.5) as usize).min(grid.rows);
        for row in level_above(z0.min(z1))..level_above(z0.max(z1)) {
            let radius = r0 + (r1 - r0) * (grid.height(row) - z0) / (z1 - z0);
            self.crossings[shell(row, radius)] += (z0 - z1).signum();
        }
    }

    /// Outward and upward, m/s; NaN in a cell that is mostly empty.
    pub fn velocity(&self, cell: usize) -> [f64; 2] {
        let Visits { seconds, travel, .. } = self.cells[cell];
        travel.map(|way| if self.packing(cell) > 0.15 { way / seconds } else { f64::NAN })
    }

    /// Of that velocity.
    pub fn speed(&self, cell: usize) -> f64 {
        let [outward, upward] = self.velocity(cell);
        outward.hypot(upward)
    }

    /// The mean number in a cell.
    pub fn grains(&self, cell: usize) -> f64 {
        self.cells[cell].seconds / self.seconds
    }

    /// What they have worn there, N m.
    pub fn wear(&self, cell: usize) -> f64 {
        self.cells[cell].wear
    }

    /// The time average, counting each grain where its centre is.
    fn packing(&self, cell: usize) -> f64 {
        self.cells[cell].solid / (self.seconds * self.grid.volume(cell))
    }

    fn row<'a>(&self, shells: &'a [f64], row: usize) -> &'a [f64] {
        &shells[row * self.grid.columns * SHELLS..][..self.grid.columns * SHELLS]
    }

    fn shell_width(&self) -> f64 {
        self.grid.cell / SHELLS as f64
    }

    /// The sum over a row's shells inside `radius`.
    fn inside(&self, shells: &[f64], row: usize, radius: f64) -> f64 {
        let share = |shell: usize| (radius / self.shell_width() - shell as f64).clamp(0.0, 1.0);
        self.row(shells, row).iter().enumerate().map(|(shell, sum)| share(shell) * sum).sum()
    }

    fn flux(&self, row: usize) -> f64 {
        self.row(&self.crossings, row).iter().sum()
    }

    /// The radii of the bed's inner and outer edge: those of the walls, where it reaches them.
    fn edges(&self, row: usize) -> [f64; 2] {
        let presence = self.row(&self.presence, row);
        let least = 1e-4 * presence.iter().sum::<f64>();
        let filled = || (0..presence.len()).filter(|&shell| presence[shell] > least);
        let [near, far] = [filled().next(), filled().next_back()]
            .map(|shell| (shell.unwrap_or(0) as f64 + 0.5) * self.shell_width());
        let wall_at = |edge: f64, side: Range<f64>| {
            let off = |radius: &f64| (radius - edge).abs();
            let walls = self.walls[row].iter().copied().filter(|radius| side.contains(radius));
            let close = walls.filter(|radius| off(radius) < 2.0 * self.grid.cell);
            close.min_by(|a, b| off(a).total_cmp(&off(b)))
        };
        let (inner, outer) = (near - 0.5 * self.diameter, far + 0.5 * self.diameter);
        let free = if near < 2.0 * self.diameter { 0.0 } else { inner };
        [
            wall_at(inner, 0.0..near + 0.5 * self.diameter).unwrap_or(free),
            wall_at(outer, near.midpoint(far)..f64::INFINITY).unwrap_or(outer),
        ]
    }

    /// The radius within which `share` of a row's flux passes.
    fn radius_of(&self, row: usize, share: f64) -> f64 {
        let ([inner, outer], flux) = (self.edges(row), self.flux(row));
        let mut passed = 0.0;
        for (shell, crossings) in self.row(&self.crossings, row).iter().enumerate() {
            let more = crossings / flux;
            if share > 0.0 && share < 1.0 && passed + more >= share {
                let radius = (shell as f64 + (share - passed) / more) * self.shell_width();
                return radius.max(inner).min(outer);
            }
            passed += more;
        }
        if share > 0.0 { outer } else { inner }
    }

    /// The rows that streamlines pass, in the direction of the flow.
    fn passed_rows(&self) -> Vec<usize> {
        let Grid { rows, columns, .. } = self.grid;
        let dense = |row: usize| {
            let by_column = self.row(&self.crossings, row).chunks(SHELLS).enumerate();
            let packed = |(column, shells): (usize, &[f64])| {
                shells.iter().sum::<f64>() * self.packing(row * columns + column)
            };
            by_column.map(packed).sum::<f64>() / self.flux(row) > DENSE
        };
        let fluxes = (0..rows).filter(|&row| dense(row)).map(|row| self.flux(row));
        let greatest = fluxes.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(f64::NAN);
        let passed = longest_stretch(rows, |row| dense(row) && self.flux(row) / greatest > THROUGH);
        if greatest > 0.0 { passed.rev().collect() } else { passed.collect() }
    }

    /// From the inside out. There are none if the flow is too slight to tell.
    pub fn channels(&self, choice: &Channels) -> Result<Vec<Channel>> {
        let rows = self.passed_rows();
        if rows.len() < 2 {
            return Ok(Vec::new());
        }
        let width = |row: usize| self.edges(row)[1] - self.edges(row)[0];
        let widest = rows.iter().map(|&row| width(row)).fold(0.0, f64::max);
        let wide: Vec<_> =
            rows.iter().filter(|&&row| width(row) > widest - self.diameter).collect();
        let reference = *wide[wide.len() / 2];
        let [inner, outer] = self.edges(reference);
        let radii = match choice {
            Channels::Equal(count) => Bins::Equal(*count).edges(inner..outer),
            Channels::At(radii) => [&[inner], &radii[..], &[outer]].concat(),
        };
        if !radii.is_sorted_by(|a, b| a < b) {
            return Err(Error::BadInput(format!(
                "--edges: the bed reaches from a radius of {inner:.4} to {outer:.4} m; give the \
                 radii between those at which channels meet, in metres"
            )));
        }
        let (count, radius) = (radii.len() - 1, |edge: usize| radii[edge]);
        let mut shares = vec![0.0_f64];
        for edge in 1..count {
            let share =
                self.inside(&self.crossings, reference, radius(edge)) / self.flux(reference);
            shares.push(share.clamp(shares[edge - 1], 1.0));
        }
        shares.push(1.0);
        let line = |share: f64| -> Vec<_> {
            rows.iter().map(|&row| [self.radius_of(row, share), self.grid.height(row)]).collect()
        };
        // Where a wall slopes, some of a row's grains lie beyond the edge at its middle.
        let within = |edge: usize| -> f64 {
            let radius = |row: usize| match edge {
                0 => 0.0,
                _ if edge == count => f64::INFINITY,
                _ => self.radius_of(row, shares[edge]),
            };
            rows.iter().map(|&row| self.inside(&self.presence, row, radius(row))).sum()
        };
        let channel = |index: usize| {
            let (low, high) = (shares[index], shares[index + 1]);
            Channel {
                fraction: high - low,
                grains: (within(index + 1) - within(index)) / self.seconds,
                middle: line(0.5 * (low + high)),
                radii: [radius(index), radius(index + 1)],
                inner: line(low),
                outer: line(high),
            }
        };
        Ok((0..count).map(channel).collect())
    }
}
