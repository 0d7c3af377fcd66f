//! Shapes as triangles.

use super::{Form, Shape};
use crate::Vec3;
use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, TAU};

/// Vertices, and triangles that are anticlockwise from outside.
type Surface = (Vec<Vec3>, Vec<[u32; 3]>);

/// Vertices around a round piece, and around a cylinder, which may be a large wheel.
const SIDES: [u32; 2] = [16, 32];

impl Shape {
    /// For pictures: the surfaces of all pieces, about the centre of mass.
    pub fn surface(&self) -> Surface {
        let (mut vertices, mut triangles) = Surface::default();
        for piece in &self.pieces {
            let (first, (points, faces)) = (vertices.len() as u32, of_form(&piece.form));
            vertices.extend(points.iter().map(|at| piece.position + piece.rotation * at));
            triangles.extend(faces.iter().map(|corners| corners.map(|at| first + at)));
        }
        (vertices, triangles)
    }

    /// Whether triangles leave no hole and face one way: each edge is run both ways alike.
    pub fn is_closed(triangles: &[[Vec3; 3]]) -> bool {
        let mut runs = BTreeMap::new();
        for [a, b, c] in weld(triangles).1 {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *runs.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
            }
        }
        runs.values().all(|&net| net == 0)
    }
}

/// Makes one vertex of corners that coincide, but for rounding.
pub(super) fn weld(triangles: &[[Vec3; 3]]) -> Surface {
    let grain = 1e-9 * triangles.as_flattened().iter().map(Vec3::amax).fold(0.0, f64::max);
    let (mut known, mut vertices) = (BTreeMap::new(), Vec::new());
    let mut index = |at: Vec3| {
        *known.entry([at.x, at.y, at.z].map(|x| (x / grain).round() as i64)).or_insert_with(|| {
            vertices.push(at);
            vertices.len() as u32 - 1
        })
    };
    let triangles = triangles.iter().map(|corners| corners.map(&mut index)).collect();
    (vertices, triangles)
}

fn of_form(form: &Form) -> Surface {
    let stretched = |(vertices, triangles): Surface, by: Vec3| {
        (vertices.iter().map(|at| at.component_mul(&by)).collect(), triangles)
    };
    match *form {
        Form::Ball { radius } => capsule(radius, 0.0),
        Form::Capsule { radius, half } => capsule(radius, half),
        Form::Ellipsoid { radii } => stretched(capsule(1.0, 0.0), radii),
        Form::Cylinder { radius, half } => {
            turned(&[[radius, -half], [radius, half]], half, SIDES[1])
        }
        Form::Box { half } => {
            let corner =
                |bits: u32| Vec3::from_fn(|axis, _| f64::from(bits >> axis & 1) * 2.0 - 1.0);
            let faces = [
                [0, 2, 3, 1],
                [4, 5, 7, 6],
                [0, 1, 5, 4],
                [2, 6, 7, 3],
                [0, 4, 6, 2],
                [1, 3, 7, 5],
            ];
            let triangles = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
            stretched(((0..8).map(corner).collect(), triangles), half)
        }
        Form::Hull(ref hull) => (hull.vertices.clone(), hull.triangles().collect()),
        Form::Mesh(ref mesh) => weld(mesh.triangles()),
    }
}

fn capsule(radius: f64, half: f64) -> Surface {
    let steps = SIDES[0] / 4;
    let ring = |step: u32, side: f64| {
        let (sine, cosine) = (FRAC_PI_2 * f64::from(step) / f64::from(steps)).sin_cos();
        [radius * cosine, side * (half + radius * sine)]
    };
    let lower = (0..steps).rev().map(|step| ring(step, -1.0));
    let mut rings: Vec<_> = lower.chain((0..steps).map(|step| ring(step, 1.0))).collect();
    rings.dedup();
    turned(&rings, half + radius, SIDES[0])
}

/// Rings of `[r, z]` from the bottom up, closed by points on the axis at `-pole` and `pole`.
fn turned(rings: &[[f64; 2]], pole: f64, sides: u32) -> Surface {
    let mut vertices = vec![Vec3::z() * -pole, Vec3::z() * pole];
    for [r, z] in rings {
        let angles = (0..sides).map(|side| TAU * f64::from(side) / f64::from(sides));
        vertices.extend(angles.map(|angle| Vec3::new(r * angle.cos(), r * angle.sin(), *z)));
    }
    let (at, top) =
        (|ring: u32, side: u32| 2 + ring * sides + side % sides, rings.len() as u32 - 1);
    let mut triangles = Vec::new();
    for side in 0..sides {
        triangles.push([0, at(0, side + 1), at(0, side)]);
        triangles.push([1, at(top, side), at(top, side + 1)]);
        for ring in 0..top {
            triangles.push([at(ring, side), at(ring, side + 1), at(ring + 1, side + 1)]);
            triangles.push([at(ring, side), at(ring + 1, side + 1), at(ring + 1, side)]);
        }
    }
    (vertices, triangles)
}
