//! The pieces that shapes are made of.

use super::Hull;
use crate::Vec3;
use crate::geometry::Mesh;
use nalgebra::Rotation3;
use std::sync::Arc;

/// A piece in its own axes, about its centre of mass. Lengths are in m. All but a mesh are convex.
#[derive(Clone, Debug)]
pub enum Form {
    Ball {
        radius: f64,
    },
    Box {
        half: Vec3,
    },
    /// All within `radius` of the z axis from `-half` to `half`.
    Capsule {
        radius: f64,
        half: f64,
    },
    /// Along z, from `-half` to `half`.
    Cylinder {
        radius: f64,
        half: f64,
    },
    Ellipsoid {
        radii: Vec3,
    },
    Hull(Arc<Hull>),
    /// Two-sided triangles.
    Mesh(Arc<Mesh>),
}

/// A form in the axes of its shape.
#[derive(Clone, Debug)]
pub struct Piece {
    pub form: Form,
    /// m.
    pub position: Vec3,
    /// From the form's axes to the shape's.
    pub rotation: Rotation3<f64>,
    /// Of the least sphere about `position` that holds it, m.
    pub radius: f64,
}

impl Piece {
    /// See [`super::Shape::extent`].
    pub fn extent(&self, direction: &Vec3) -> f64 {
        let along = self.rotation.inverse_transform_vector(direction);
        let most = |points: &[Vec3]| points.iter().map(|p| p.dot(&along)).fold(f64::MIN, f64::max);
        self.position.dot(direction)
            + match &self.form {
                Form::Ball { radius } => *radius,
                Form::Box { half } => half.dot(&along.abs()),
                Form::Capsule { radius, half } => radius + half * along.z.abs(),
                Form::Cylinder { radius, half } => {
                    radius * along.xy().norm() + half * along.z.abs()
                }
                Form::Ellipsoid { radii } => radii.component_mul(&along).norm(),
                Form::Hull(hull) => most(&hull.vertices),
                Form::Mesh(mesh) => mesh.extent(&along),
            }
    }
}

impl Form {
    /// The greatest distance of any of it from `point`.
    pub(super) fn farthest(&self, point: &Vec3) -> f64 {
        let most = |points: &[Vec3]| points.iter().map(|p| (p - point).norm()).fold(0.0, f64::max);
        let (across, along) = (point.xy().norm(), point.z.abs());
        match self {
            Self::Ball { radius } => point.norm() + radius,
            Self::Box { half } => (point.abs() + half).norm(),
            Self::Capsule { radius, half } => across.hypot(along + half) + radius,
            Self::Cylinder { radius, half } => (across + radius).hypot(along + half),
            Self::Ellipsoid { radii } => farthest_on_ellipsoid(radii, point),
            Self::Hull(hull) => most(&hull.vertices),
            Self::Mesh(mesh) => most(mesh.triangles().as_flattened()),
        }
    }

    /// The least distance between two parallel planes that hold a convex form.
    pub(super) fn width(&self) -> f64 {
        match self {
            Self::Ball { radius } | Self::Capsule { radius, .. } => 2.0 * radius,
            Self::Box { half: radii } | Self::Ellipsoid { radii } => 2.0 * radii.min(),
            Self::Cylinder { radius, half } => 2.0 * radius.min(*half),
            Self::Hull(hull) => hull.width,
            Self::Mesh(_) => 0.0,
        }
    }

    /// The range of `t` for which `from + t along` is within a convex form; empty if it ends
    /// before it starts. `along` is of unit length.
    pub(super) fn chord(&self, from: &Vec3, along: &Vec3) -> [f64; 2] {
        const NONE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];
        const ALL: [f64; 2] = [NONE[1], NONE[0]];
        let both = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a.max(c), b.min(d)];
        let behind = |normal: Vec3, offset: f64| {
            let (room, rate) = (offset - normal.dot(from), normal.dot(along));
            match rate {
                0.0 if room < 0.0 => NONE,
                0.0 => ALL,
                ..0.0 => [room / rate, ALL[1]],
                _ => [ALL[0], room / rate],
            }
        };
        let slab = |axis, half| {
            both(behind(Vec3::ith(axis, 1.0), half), behind(Vec3::ith(axis, -1.0), half))
        };
        // An ellipsoid at this height, whose radii may be endless.
        let round = |height: f64, radii: Vec3| {
            let (p, d) =
                ((from - Vec3::z() * height).component_div(&radii), along.component_div(&radii));
            let (a, b, c) = (d.norm_squared(), p.dot(&d), p.norm_squared() - 1.0);
            match b * b - a * c {
                _ if a == 0.0 && c <= 0.0 => ALL,
                ..=0.0 => NONE,
                square => [(-b - square.sqrt()) / a, (-b + square.sqrt()) / a],
            }
        };
        let cylinder = |r, half| both(round(0.0, Vec3::new(r, r, f64::INFINITY)), slab(2, half));
        match *self {
            Self::Ball { radius } => round(0.0, Vec3::repeat(radius)),
            Self::Ellipsoid { radii } => round(0.0, radii),
            Self::Box { half } => (0..3).map(|axis| slab(axis, half[axis])).fold(ALL, both),
            Self::Cylinder { radius, half } => cylinder(radius, half),
            Self::Capsule { radius, half } => {
                let radii = Vec3::repeat(radius);
                [cylinder(radius, half), round(half, radii), round(-half, radii)]
                    .into_iter()
                    .filter(|[start, end]| start < end)
                    .fold(NONE, |[a, b], [c, d]| [a.min(c), b.max(d)])
            }
            Self::Hull(ref hull) => {
                hull.faces.iter().map(|face| behind(face.normal, face.offset)).fold(ALL, both)
            }
            Self::Mesh(_) => NONE,
        }
    }
}

/// By duality, the square of the distance is the least of `t + |p|² + Σ a² p² / (t - a²)` over
/// all `t` above the squares of the radii `a`.
fn farthest_on_ellipsoid(radii: &Vec3, point: &Vec3) -> f64 {
    if *point == Vec3::zeros() {
        return radii.max();
    }
    let (squares, weights) = (radii.map(|a| a * a), radii.component_mul(point).map(|w| w * w));
    let over = |t: f64, power| weights.zip_map(&squares, |w, s| w / (t - s).powi(power)).sum();
    let mut low = squares.max() * (1.0 + 1e-14);
    let mut high = low + weights.sum().sqrt();
    for _ in 0..64 {
        let t = low.midpoint(high);
        *(if over(t, 2) > 1.0 { &mut low } else { &mut high }) = t;
    }
    (high + point.norm_squared() + over(high, 1)).sqrt()
}
