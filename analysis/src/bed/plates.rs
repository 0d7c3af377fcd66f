//! The plates of a frame.

use crate::run::Run;
use scree_core::{Result, Vec3};
use scree_formats::results::PlateRow;

/// The middle surface of one.
pub struct Plate {
    pub points: Vec<PlateRow>,
    pub triangles: Vec<[u32; 3]>,
}

impl Plate {
    /// In the order of their names.
    pub fn all(run: &Run, frame: usize) -> Result<Vec<Self>> {
        let mut points = run.results.plates(frame)?.into_iter();
        let each = run.names().plates.iter().map(|grid| Self {
            points: points.by_ref().take(grid.count()).collect(),
            triangles: grid.triangles().map(|corners| corners.map(|at| at as u32)).collect(),
        });
        Ok(each.collect())
    }

    pub fn vertices(&self) -> impl Iterator<Item = Vec3> {
        self.points.iter().map(|point| point.position.into())
    }
}

/// The greater in size of the two principal values of a strain or a curvature.
pub fn principal([along_x, along_y, twice_between]: [f64; 3]) -> f64 {
    0.5 * ((along_x + along_y).abs() + (along_x - along_y).hypot(twice_between))
}
