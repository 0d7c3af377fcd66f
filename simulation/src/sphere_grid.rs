//! Whether a new sphere has room among those that are there.

use bytemuck::{Pod, Zeroable};
use scree_core::{Grain, Vec3};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sphere {
    pub center: Vec3,
    pub radius: f64,
}

impl From<&Grain> for Sphere {
    fn from(body: &Grain) -> Self {
        Self { center: body.position, radius: body.radius }
    }
}

impl Sphere {
    fn overlaps(&self, other: &Self) -> bool {
        (self.center - other.center).norm_squared() < (self.radius + other.radius).powi(2)
    }
}

/// Spheres in hashed grids, one for each octave of size, so that no cell is ever crowded.
#[derive(Default)]
pub struct SphereGrid {
    octaves: BTreeMap<i32, Octave>,
    count: usize,
}

#[derive(Default)]
struct Octave {
    largest: f64,
    /// With each one's number, in the order of adding.
    cells: HashMap<[i64; 3], Vec<(Sphere, usize)>>,
}

fn cell(octave: i32, point: Vec3) -> [i64; 3] {
    let per_metre = 2f64.powi(-octave - 2);
    [0, 1, 2].map(|axis| (point[axis] * per_metre).floor() as i64)
}

impl SphereGrid {
    pub fn add(&mut self, sphere: Sphere) {
        let size = sphere.radius.log2().ceil() as i32;
        let octave = self.octaves.entry(size).or_default();
        octave.largest = octave.largest.max(sphere.radius);
        octave.cells.entry(cell(size, sphere.center)).or_default().push((sphere, self.count));
        self.count += 1;
    }

    pub fn overlaps(&self, sphere: &Sphere) -> bool {
        self.any(sphere, |_, _| true)
    }

    /// Whether `wanted` holds for any that `sphere` overlaps, given it and its number. They come in
    /// no fixed order.
    pub fn any(&self, sphere: &Sphere, mut wanted: impl FnMut(&Sphere, usize) -> bool) -> bool {
        let mut hit = |cell: &Vec<(Sphere, usize)>| {
            cell.iter().any(|(other, number)| sphere.overlaps(other) && wanted(other, *number))
        };
        self.octaves.iter().rev().any(|(&size, octave)| {
            let reach = sphere.radius + octave.largest;
            let [low, high] = [-reach, reach].map(|by| cell(size, sphere.center.add_scalar(by)));
            let spanned: f64 = (0..3).map(|a| high[a].abs_diff(low[a]) as f64 + 1.0).product();
            if spanned > octave.cells.len() as f64 {
                return octave.cells.values().any(&mut hit);
            }
            (low[0]..=high[0]).any(|x| {
                (low[1]..=high[1]).any(|y| {
                    (low[2]..=high[2]).any(|z| octave.cells.get(&[x, y, z]).is_some_and(&mut hit))
                })
            })
        })
    }
}

impl FromIterator<Sphere> for SphereGrid {
    fn from_iter<I: IntoIterator<Item = Sphere>>(spheres: I) -> Self {
        let mut grid = Self::default();
        spheres.into_iter().for_each(|sphere| grid.add(sphere));
        grid
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;

    #[test]
    fn a_grid_of_very_mixed_sizes_agrees_with_brute_force() {
        let mut stream = crate::random::stream(1, [0; 3]);
        let mut sphere = || Sphere {
            center: Vec3::from_fn(|_, _| stream.random_range(-1.0..1.0)),
            radius: 0.15 * 0.02f64.powf(stream.random()),
        };
        let spheres: Vec<Sphere> = (0..1500).map(|_| sphere()).collect();
        let grid: SphereGrid = spheres.iter().copied().collect();
        let mut hits = 0;
        for probe in (0..3000).map(|_| sphere()) {
            let expected = spheres.iter().any(|other| probe.overlaps(other));
            assert_eq!(grid.overlaps(&probe), expected);
            hits += usize::from(expected);
        }
        assert!((500..2500).contains(&hits), "{hits}");
    }
}
