//! Where a thin disc meets a wall.

use crate::Vec3;
use crate::geometry::{Aabb, Mesh, WallShape};

/// A point within this share of the radius of a wall is on it.
const ON_WALL: f64 = 1e-3;

const MOST_PLANES: usize = 8;

/// Lengths under this share of the radius are rounding.
const HAIR: f64 = 1e-9;

pub(super) struct Disc {
    pub hub: Vec3,
    pub axle: Vec3,
    pub radius: f64,
    /// How far beyond its rim to look, m.
    pub reach: f64,
}

/// A plane that touches the wall, which is behind it.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub normal: Vec3,
    /// From the hub, m.
    pub distance: f64,
}

impl Face {
    /// Of a point at this arm from the hub.
    fn height(&self, arm: &Vec3) -> f64 {
        self.distance + self.normal.dot(arm)
    }

    /// Through the end of an arm, and facing the hub.
    fn through(arm: &Vec3, normal: Vec3) -> Option<Self> {
        let normal = normal.try_normalize(0.0)? * -normal.dot(arm).signum();
        Some(Self { normal, distance: -normal.dot(arm) })
    }
}

impl Disc {
    /// The part of a vector that is in its plane.
    fn upright(&self, vector: &Vec3) -> Vec3 {
        vector - self.axle * self.axle.dot(vector)
    }

    /// How far its rim is behind a plane, m.
    pub fn depth(&self, face: &Face) -> f64 {
        self.radius * self.upright(&face.normal).norm() - face.distance
    }

    pub fn meet(&self, wall: &WallShape) -> Vec<Face> {
        if let WallShape::Mesh(mesh) = wall {
            return self.on_mesh(mesh);
        }
        let mut faces = Vec::new();
        wall.visit_distances(&self.hub, self.radius + self.reach, |normal, distance| {
            let nearest = Face { normal, distance };
            // A disc that lies flat still meets a plane.
            let is_known = matches!(wall, WallShape::Plane { .. }) || distance <= 0.0;
            faces.extend(if is_known { Some(nearest) } else { self.close_in(wall, nearest) });
        });
        faces
    }

    /// Where its rim would cross an edge, which goes through its plane at the end of `arm`.
    fn on_edge(&self, arm: &Vec3, edge: &Vec3) -> Option<Face> {
        Face::through(arm, edge.cross(&self.axle.cross(arm)))
    }

    /// Its plane cuts the triangles into a line. This gives the places where that comes nearest.
    fn on_mesh(&self, mesh: &Mesh) -> Vec<Face> {
        let (range, hair, mut cuts) = (self.radius + self.reach, HAIR * self.radius, Vec::new());
        let half = self.axle.map(|along| range * (1.0 - along * along).max(0.0).sqrt() + hair);
        mesh.visit(&Aabb { min: self.hub - half, max: self.hub + half }, |triangle| {
            let [a, b, c] = triangle.map(|corner| corner - self.hub);
            let mut crossings = [[a, b], [b, c], [c, a]].into_iter().filter_map(|[from, to]| {
                let [near, far] = [from, to].map(|end| end.dot(&self.axle));
                ((near > 0.0) != (far > 0.0))
                    .then(|| (from.lerp(&to, near / (near - far)), to - from))
            });
            let Some((first, second)) = crossings.next().zip(crossings.next()) else { return };
            let way = second.0 - first.0;
            let share = -first.0.dot(&way) / way.norm_squared();
            let (arm, face) = if share > 0.0 && share < 1.0 {
                let arm = first.0 + way * share;
                (arm, Face::through(&arm, (b - a).cross(&(c - a))))
            } else {
                let (arm, edge) = if share >= 1.0 { second } else { first };
                (arm, self.on_edge(&arm, &edge))
            };
            if way.norm() > hair && arm.norm() < range {
                cuts.push((arm, face, [first.0, second.0]));
            }
        });
        cuts.sort_by(|a, b| a.0.norm().total_cmp(&b.0.norm()));
        let leads_nearer = |nth: usize| {
            cuts[..nth]
                .iter()
                .flat_map(|cut| cut.2)
                .any(|end| (end - cuts[nth].0).norm() < 4.0 * hair)
        };
        (0..cuts.len()).filter(|&nth| !leads_nearer(nth)).filter_map(|nth| cuts[nth].1).collect()
    }

    /// A plane that touches the wall meets the disc's along a line. Beside an edge the wall is not
    /// there, so more planes are found, until their lines close in on it.
    fn close_in(&self, wall: &WallShape, first: Face) -> Option<Face> {
        let (mut faces, lift, range) =
            (vec![first], ON_WALL * self.radius, self.radius + self.reach);
        for _ in 0..MOST_PLANES {
            let (arm, face) = self.nearest_behind(&faces).filter(|it| it.0.norm() < range)?;
            let (probe, mut nearest) = (arm + face.normal * lift, (Vec3::z(), range));
            wall.visit_distances(&(self.hub + probe), range, |normal, distance| {
                nearest = if distance < nearest.1 { (normal, distance) } else { nearest };
            });
            let (normal, distance) = nearest;
            if distance < 2.0 * lift {
                return Some(face);
            }
            faces.push(Face { normal, distance: distance - normal.dot(&probe) });
        }
        None
    }

    /// The arm to the nearest point of its plane that is behind all these, and the face there.
    fn nearest_behind(&self, faces: &[Face]) -> Option<(Vec3, Face)> {
        let (last, others) = faces.split_last()?;
        let up = self.upright(&last.normal);
        let (foot, along) = (up * (-last.distance / up.norm_squared()), self.axle.cross(&up));
        let corner = |face: &Face| {
            let arm = foot - along * (face.height(&foot) / face.normal.dot(&along));
            Some((arm, self.on_edge(&arm, &face.normal.cross(&last.normal))?))
        };
        let points = others.iter().filter_map(corner).chain([(foot, *last)]);
        let is_behind = |arm: &Vec3| others.iter().all(|it| it.height(arm) < HAIR * self.radius);
        let behind = points.filter(|(arm, _)| arm.norm().is_finite() && is_behind(arm));
        behind.min_by(|a, b| a.0.norm().total_cmp(&b.0.norm()))
    }
}
