//! A plate as frames show it: its middle surface at a grid of points.

use crate::Vec3;
use bytemuck::{Pod, Zeroable};
use scree_flexible::{Plate, State};
use serde::{Deserialize, Serialize};

/// Cells of the grid along each side of an element.
const CELLS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SurfaceGrid {
    pub name: String,
    /// Along x, which counts first, and along y. Round a closed plate, the last repeats the first.
    pub points: [usize; 2],
}

/// Strains and curvatures are along x, along y and twice that between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SurfacePoint {
    pub position: [f64; 3],
    pub velocity: [f64; 3],
    pub strain: [f64; 3],
    /// Beyond that at rest, 1/m.
    pub curvature: [f64; 3],
}

impl SurfaceGrid {
    pub fn of(plate: &super::NamedPlate) -> Self {
        Self { name: plate.name.clone(), points: points_along(&plate.plate) }
    }

    pub fn count(&self) -> usize {
        self.points[0] * self.points[1]
    }

    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        let row = self.points[0];
        let corners = (0..self.count() - row).filter(move |at| (at + 1) % row > 0);
        corners.flat_map(move |at| [[at, at + 1, at + row + 1], [at, at + row + 1, at + row]])
    }
}

fn points_along(plate: &Plate) -> [usize; 2] {
    plate.mesh.elements.map(|count| CELLS * count + 1)
}

pub(super) fn points<'a>(
    plate: &'a Plate,
    state: &'a State,
) -> impl Iterator<Item = SurfacePoint> + 'a {
    let [row, rows] = points_along(plate);
    (0..row * rows).map(move |at| {
        let place = plate
            .mesh
            .place([(at % row) as f64 / (row - 1) as f64, (at / row) as f64 / (rows - 1) as f64]);
        let strains = plate.strains(&place, &state.coordinates);
        let [strain, curvature] =
            strains.map_or([Vec3::repeat(f64::NAN); 2], |it| [it.membrane, it.bending]);
        SurfacePoint {
            position: place.of(&state.coordinates).into(),
            velocity: place.of(&state.rates).into(),
            strain: strain.into(),
            curvature: curvature.into(),
        }
    })
}
