//! How a shape's surface curves at a point. `kernels/general/curvature.cuh` is its twin for CUDA.

use super::{Form, Piece, Placed};
use crate::Vec3;
use nalgebra::Matrix2;

/// A point within this share of a piece's radius of a face is on it.
const ON_FACE: f64 = 1e-4;

/// Where the normal leans less than this from a cylinder's axis, its rim counts as straight.
const UPRIGHT: f64 = 0.03;

impl Placed<'_> {
    /// At the end of `arm`, where the outward normal is `normal`, and in two tangent `axes`, 1/m.
    /// Edges and corners have the curvature `sharp`, and a mesh has none.
    #[inline]
    pub fn curvature(
        &self,
        arm: &Vec3,
        normal: &Vec3,
        axes: &[Vec3; 2],
        sharp: f64,
    ) -> Matrix2<f64> {
        if self.shape.is_ball() {
            return Matrix2::from_diagonal_element((self.scale * self.shape.radius).recip());
        }
        let point = self.orientation.inverse_transform_vector(arm) / self.scale;
        let local = |it: &Piece| it.rotation.inverse_transform_vector(&(point - it.position));
        let mut piece = &self.shape.pieces[0];
        if self.shape.pieces.len() > 1 {
            let all = self.shape.pieces.iter().map(|it| (it.form.height(&local(it)).abs(), it));
            piece = all.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(piece, |it| it.1);
        }
        let (point, near, round) =
            (local(piece), ON_FACE * piece.radius, Matrix2::from_diagonal_element);
        let inward = |world: &Vec3| {
            piece
                .rotation
                .inverse_transform_vector(&self.orientation.inverse_transform_vector(world))
        };
        // Of a surface that is straight along a line.
        let ruled = |line: Vec3, curvature: f64| {
            let line = self.orientation * (piece.rotation * line);
            let (x, y) = (-line.dot(&axes[1]), line.dot(&axes[0]));
            Matrix2::new(x * x, x * y, x * y, y * y) * (curvature / (x * x + y * y).max(1e-200))
        };
        // Where this many faces meet.
        let between = |faces: usize, edge: Vec3| match faces {
            0 | 1 => round(0.0),
            2 => ruled(edge, sharp),
            _ => round(sharp),
        };
        match piece.form {
            Form::Box { half } => {
                let free = (half - point.abs()).map(|depth| f64::from(depth >= near));
                between(3 - free.sum() as usize, free)
            }
            Form::Hull(ref hull) => {
                let on = hull.faces.iter().filter(|it| it.normal.dot(&point) > it.offset - near);
                let (faces, edge) = on.fold((0, Vec3::zeros()), |(count, edge), face| {
                    (count + 1, if count == 0 { face.normal } else { edge.cross(&face.normal) })
                });
                between(faces, edge)
            }
            Form::Capsule { radius, half } | Form::Cylinder { radius, half }
                if point.z.abs() < half - near =>
            {
                ruled(Vec3::z(), (radius * self.scale).recip())
            }
            Form::Ball { radius } | Form::Capsule { radius, .. } => {
                round((radius * self.scale).recip())
            }
            Form::Ellipsoid { radii } => {
                let [s, t] = axes.each_ref().map(|axis| inward(axis).component_div(&radii));
                Matrix2::new(s.dot(&s), s.dot(&t), s.dot(&t), t.dot(&t))
                    * (inward(normal).component_mul(&radii).norm() / self.scale)
            }
            Form::Cylinder { radius, .. } if point.xy().norm() > radius - near => {
                let lean = inward(normal).xy().dot(&point.xy()) / radius;
                let hoop = if lean > UPRIGHT { lean / (radius * self.scale) } else { 0.0 };
                round(hoop) + ruled(Vec3::z().cross(&point), sharp - hoop)
            }
            Form::Cylinder { .. } | Form::Mesh(_) => round(0.0),
        }
    }
}

impl Form {
    /// Roughly how far a point is outside it.
    fn height(&self, point: &Vec3) -> f64 {
        let (across, along) = (point.xy().norm(), point.z.abs());
        match self {
            Self::Ball { radius } => point.norm() - radius,
            Self::Box { half } => (point.abs() - half).max(),
            Self::Capsule { radius, half } => across.hypot((along - half).max(0.0)) - radius,
            Self::Cylinder { radius, half } => (across - radius).max(along - half),
            Self::Ellipsoid { radii } => (point.component_div(radii).norm() - 1.0) * radii.min(),
            Self::Hull(hull) => {
                let heights = hull.faces.iter().map(|face| face.normal.dot(point) - face.offset);
                heights.fold(f64::MIN, f64::max)
            }
            Self::Mesh(_) => 0.0,
        }
    }
}
