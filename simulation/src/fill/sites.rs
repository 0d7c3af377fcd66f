//! Places in a box where equal spheres cannot overlap each other.
//!
//! The box is cut into layers, each layer into rows and each row into cells, all with random gaps
//! like a one-dimensional gas of hard rods. Each layer is turned by a random angle: layers that
//! are merely shifted fall into each other's hollows and settle as a crystal. Each also has its own
//! random stream, so any rank can make any part.

use crate::random::{self, Stream};
use rand::RngExt;
use rayon::prelude::*;
use scree_core::Vec3;
use scree_core::geometry::Aabb;
use std::ops::Range;

/// A sphere is jittered within its cell by this share of the mean gap.
const JITTER: f64 = 0.3;

/// Layers lie this many diameters closer than rows, since no gap between them survives the fall.
const SQUAT: f64 = 0.07;

/// In a box narrower than this many diameters, rows follow the sides: turned ones waste room.
const NARROW: f64 = 4.0;

/// Lengths may fall short by this many diameters through rounding.
const ROUNDING: f64 = 1e-10;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LatticeSite {
    pub center: Vec3,
    /// Random, and different for every site of a lattice.
    pub key: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    /// The spheres lie wholly inside it.
    pub bounds: Aabb,
    /// The axis that layers are stacked along.
    pub vertical: usize,
    pub diameter: f64,
    /// The mean distance between neighbours in a row; at least the diameter.
    pub pitch: f64,
    /// The share of the cells that stay empty.
    pub vacancies: f64,
    pub seed: u64,
}

/// Where the centre of one cell's sphere may be along one direction, from the box's middle.
#[derive(Clone, Copy)]
struct Cell {
    start: f64,
    play: f64,
}

impl Cell {
    fn pick(self, stream: &mut Stream) -> f64 {
        self.start + self.play * stream.random::<f64>()
    }
}

impl Lattice {
    /// About how many sites there are.
    pub fn capacity(&self) -> f64 {
        self.bounds.size().iter().map(|length| (length / self.pitch).max(1.0)).product()
    }

    /// The sites that lie in `slice` on `axis` and that `free` accepts.
    pub fn sites(
        &self,
        (axis, slice): (usize, Range<f64>),
        free: impl Fn(&Vec3) -> bool + Sync,
    ) -> Vec<LatticeSite> {
        let (centers, middle) = (self.bounds.grown(-0.5 * self.diameter), self.bounds.center());
        let inside = centers.grown(ROUNDING * self.diameter);
        if inside.is_empty() {
            return Vec::new();
        }
        let (half, up) = (0.5 * centers.size().sup(&Vec3::zeros()), Vec3::ith(self.vertical, 1.0));
        let height = half[self.vertical];
        let layers = self.cells(-height..height, true, &mut random::stream(self.seed, [0; 3]));
        let wanted = |(_, level): &(usize, &Cell)| {
            let low = middle[axis] + level.start;
            axis != self.vertical || (low < slice.end && low + 1.001 * level.play >= slice.start)
        };
        let each_layer = |(layer, level): (usize, &Cell)| {
            let mut stream = random::stream(self.seed, [1, layer as u64, 0]);
            let along = self.row_direction(&mut stream);
            let across = up.cross(&along);
            let width = half.dot(&across.abs());
            let (mut sites, mut serial) = (Vec::new(), layer as u64);
            for row in self.cells(-width..width, false, &mut stream) {
                let chord = chord(&half, &(across * (row.start + 0.5 * row.play)), &along);
                for cell in self.cells(chord, false, &mut stream) {
                    let center = middle
                        + up * level.pick(&mut stream)
                        + across * row.pick(&mut stream)
                        + along * cell.pick(&mut stream);
                    let used = stream.random::<f64>() >= self.vacancies && inside.contains(&center);
                    if used && slice.contains(&center[axis]) && free(&center) {
                        sites.push(LatticeSite {
                            center,
                            key: random::scramble(serial ^ self.seed),
                        });
                    }
                    serial += layers.len() as u64;
                }
            }
            sites
        };
        layers.par_iter().enumerate().filter(wanted).flat_map_iter(each_layer).collect()
    }

    fn row_direction(&self, stream: &mut Stream) -> Vec3 {
        let [first, second] = [1, 2].map(|turn| (self.vertical + turn) % 3);
        let size = self.bounds.size();
        if size[first].min(size[second]) < NARROW * self.diameter {
            return Vec3::ith(if stream.random() { first } else { second }, 1.0);
        }
        // Not from an angle, since sines differ in their last bit from one system to another.
        let [x, y] = [0; 2].map(|_| stream.random::<f64>() - stream.random::<f64>());
        let direction = Vec3::ith(first, x) + Vec3::ith(second, y);
        direction.try_normalize(0.0).unwrap_or(Vec3::ith(first, 1.0))
    }

    /// Cells whose centres are in `span`, and at least a diameter apart.
    fn cells(&self, span: Range<f64>, vertical: bool, stream: &mut Stream) -> Vec<Cell> {
        let length = (span.end - span.start).max(0.0) + self.diameter;
        let squat = if vertical { SQUAT * self.diameter } else { 0.0 };
        let gap = (self.pitch - self.diameter - squat).max(0.0);
        let width = (self.diameter + JITTER * gap).min(length);
        // Neighbouring rows get different counts, which keeps them out of step.
        let spread = if vertical { 0.0 } else { (0.7 * gap).min(0.1 * self.pitch) };
        let pitch = self.diameter + gap + spread * stream.random_range(-1.0..1.0);
        let count = (length / pitch + 0.5).min(length / width + ROUNDING).max(1.0) as usize;
        let slack = (length - count as f64 * width).max(0.0);
        let mut gaps: Vec<f64> = (0..count).map(|_| slack * stream.random::<f64>()).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let (first, play) = (span.start, width - self.diameter);
        let cell = |(k, gap): (usize, f64)| Cell { start: first + k as f64 * width + gap, play };
        gaps.into_iter().enumerate().map(cell).collect()
    }
}

/// The part of the line through `point` along `direction` that is in the box from `-half` to `half`.
fn chord(half: &Vec3, point: &Vec3, direction: &Vec3) -> Range<f64> {
    let crossed = (0..3).filter(|&axis| direction[axis] != 0.0);
    crossed.fold(f64::NEG_INFINITY..f64::INFINITY, |span, axis| {
        let (middle, reach) = (-point[axis] / direction[axis], half[axis] / direction[axis].abs());
        span.start.max(middle - reach)..span.end.min(middle + reach)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_of_any_axis_add_up_to_the_same_distinct_sites() {
        let bounds = Aabb { min: Vec3::zeros(), max: Vec3::new(1.0, 0.7, 0.5) };
        for pitch in [0.06, 0.065, 0.2] {
            let lattice =
                Lattice { bounds, vertical: 2, diameter: 0.06, pitch, vacancies: 0.1, seed: 7 };
            let part = |axis, slice| lattice.sites((axis, slice), |_| true);
            let sorted = |mut sites: Vec<LatticeSite>| {
                sites.sort_by_key(|site| site.key);
                assert!(sites.windows(2).all(|pair| pair[0].key != pair[1].key));
                sites.iter().map(|site| site.center).collect::<Vec<_>>()
            };
            let whole = sorted(part(0, 0.0..1.0));
            assert!(whole.len() as f64 > 0.7 * lattice.capacity());
            for axis in 0..3 {
                assert_eq!(sorted([part(axis, 0.0..0.31), part(axis, 0.31..1.0)].concat()), whole);
            }
        }
    }
}
