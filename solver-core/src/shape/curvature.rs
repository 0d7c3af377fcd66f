//! How a shape's surface curves at a point. `kernels/general/curvature.cuh` is its twin for CUDA.

use super::{Form, Piece, Placed};
use crate::Vec3;
use nalgebra::{Matrix2, Vector2};

/// A point within this share of a piece's radius of a face is on it.
const ON_FACE: f64 = 1e-4;

/// Where the normal leans less than this from a cylinder's axis, its rim is a row of corners.
const UPRIGHT: f64 = 0.1;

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
        let turned = self.orientation.to_rotation_matrix().inverse();
        let point = turned * arm / self.scale;
        let local =
            |piece: &Piece| piece.rotation.inverse_transform_vector(&(point - piece.position));
        let off = |piece: &Piece| piece.form.height(&local(piece)).abs();
        let piece = match &self.shape.pieces[..] {
            [only] => only,
            all => all
                .iter()
                .map(|it| (off(it), it))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(&all[0], |it| it.1),
        };
        let [normal, s, t] = [normal, &axes[0], &axes[1]]
            .map(|vector| piece.rotation.inverse_transform_vector(&(turned * vector)));
        piece.curvature(&local(piece), &normal, [s, t], sharp * self.scale) / self.scale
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

impl Piece {
    /// All in the form's own axes and size.
    #[inline]
    fn curvature(
        &self,
        point: &Vec3,
        normal: &Vec3,
        [s, t]: [Vec3; 2],
        sharp: f64,
    ) -> Matrix2<f64> {
        let (near, round) = (ON_FACE * self.radius, Matrix2::from_diagonal_element);
        // Of a surface that is straight along a line.
        let ruled = |line: Vec3, curvature: f64| {
            let across = Vector2::new(-line.dot(&t), line.dot(&s));
            across * across.transpose() * (curvature / across.norm_squared().max(1e-200))
        };
        let between = |faces: &mut dyn Iterator<Item = Vec3>| match [(); 3].map(|()| faces.next()) {
            [.., Some(_)] => round(sharp),
            [Some(a), Some(b), _] => ruled(a.cross(&b), sharp),
            _ => round(0.0),
        };
        match self.form {
            Form::Capsule { radius, half } if point.z.abs() < half - near => {
                ruled(Vec3::z(), radius.recip())
            }
            Form::Ball { radius } | Form::Capsule { radius, .. } => round(radius.recip()),
            Form::Ellipsoid { radii } => {
                let (s, t) = (s.component_div(&radii), t.component_div(&radii));
                Matrix2::new(s.dot(&s), s.dot(&t), s.dot(&t), t.dot(&t))
                    * normal.component_mul(&radii).norm()
            }
            Form::Cylinder { radius, half } if point.z.abs() < half - near => {
                ruled(Vec3::z(), radius.recip())
            }
            Form::Cylinder { radius, .. } if point.xy().norm() > radius - near => {
                let lean = normal.xy().dot(&point.xy()) / radius;
                let hoop = if lean > UPRIGHT { lean / radius } else { sharp };
                round(hoop) + ruled(Vec3::z().cross(point), sharp - hoop)
            }
            Form::Box { half } => {
                let on = (0..3).filter(|&axis| point[axis].abs() > half[axis] - near);
                between(&mut on.map(|axis| Vec3::ith(axis, 1.0)))
            }
            Form::Hull(ref hull) => {
                let on = hull.faces.iter().filter(|it| it.normal.dot(point) > it.offset - near);
                between(&mut on.map(|face| face.normal))
            }
            Form::Cylinder { .. } | Form::Mesh(_) => round(0.0),
        }
    }
}
