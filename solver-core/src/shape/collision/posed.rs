//! A shape's convex pieces in the world.

use super::Placed;
use super::convex::{Convex, Kind};
use crate::Vec3;
use crate::geometry::Aabb;
use crate::shape::{Form, Piece, Shape};
use nalgebra::Matrix3;

/// A [`Placed`] with its axes worked out.
pub(super) struct Posed<'a> {
    pub shape: &'a Shape,
    pub scale: f64,
    pub position: Vec3,
    axes: Matrix3<f64>,
}

impl<'a> Posed<'a> {
    #[inline]
    pub fn new(&Placed { shape, scale, position, orientation }: &Placed<'a>) -> Self {
        Self { shape, scale, position, axes: orientation.to_rotation_matrix().into_inner() }
    }

    #[inline]
    pub fn place(&self, local: &Vec3) -> Vec3 {
        self.position + self.axes * (self.scale * local)
    }

    #[inline]
    pub fn convex(&self, piece: &'a Piece) -> Option<Convex<'a>> {
        let (kind, thickness) = Kind::of(&piece.form, self.scale)?;
        let (position, axes) = (self.place(&piece.position), self.axes * piece.rotation.matrix());
        Some(Convex { kind, position, axes, radius: self.scale * piece.radius, thickness })
    }

    /// If it is one convex piece, which is then about the centre.
    #[inline(always)]
    pub fn whole(&self) -> Option<Convex<'a>> {
        let [piece] = &self.shape.pieces[..] else { return None };
        let (kind, turn) = (Kind::of(&piece.form, self.scale)?.0, piece.rotation.matrix());
        let axes = if turn.trace() == 3.0 { self.axes } else { self.axes * turn };
        let (radius, thickness) = (self.scale * piece.radius, self.scale * self.shape.thickness);
        Some(Convex { kind, position: self.position, axes, radius, thickness })
    }

    pub fn thickness(&self) -> f64 {
        self.scale * self.shape.thickness
    }

    /// Calls `each` with the pieces or triangles that may be within `range` of `point`.
    #[inline]
    pub fn visit(&self, point: &Vec3, range: f64, mut each: impl FnMut(Convex<'a>)) {
        let (center, range) =
            (self.axes.tr_mul(&(point - self.position)) / self.scale, range / self.scale);
        for piece in &self.shape.pieces {
            if (piece.position - center).norm_squared() >= (piece.radius + range).powi(2) {
                continue;
            } else if let Form::Mesh(mesh) = &piece.form {
                mesh.visit(&Aabb::around([center]).grown(range), |corners| {
                    each(triangle(&corners.map(|at| self.place(&at))));
                });
            } else if let Some(piece) = self.convex(piece) {
                each(piece);
            }
        }
    }
}

pub(super) fn triangle(&[a, b, c]: &[Vec3; 3]) -> Convex<'static> {
    Convex::sheet([a, b, c, c])
}

pub(super) fn block(bounds: &Aabb) -> Convex<'static> {
    let half = 0.5 * bounds.size();
    Convex {
        kind: Kind::Box(half),
        position: bounds.center(),
        axes: Matrix3::identity(),
        radius: half.norm(),
        thickness: 2.0 * half.min(),
    }
}
