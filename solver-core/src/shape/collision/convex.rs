//! One convex piece in the world, and the questions that it answers in closed form.

use crate::Vec3;
use crate::geometry::mesh::nearest_on_triangle;
use crate::geometry::profile::nearest_on_segment;
use crate::shape::{Form, Hull, tangents};
use nalgebra::{Matrix3, SVector};

/// A [`Form`] at its scale, or a piece of wall.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind<'a> {
    Ball(f64),
    Capsule {
        radius: f64,
        half: f64,
    },
    Cylinder {
        radius: f64,
        half: f64,
    },
    Box(Vec3),
    Ellipsoid(Vec3),
    Hull(&'a Hull, f64),
    /// A flat polygon, anticlockwise about z. A triangle repeats its last corner. The corners are
    /// in world axes.
    Sheet([Vec3; 4]),
    /// All below z = 0.
    Plane,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Convex<'a> {
    pub kind: Kind<'a>,
    pub position: Vec3,
    /// Its own axes, as columns.
    pub axes: Matrix3<f64>,
    /// Of a sphere about `position` that holds it.
    pub radius: f64,
    /// Endless for what has none, so that the lesser of a pair's is the length to measure by.
    pub thickness: f64,
}

impl<'a> Kind<'a> {
    /// With its thickness. A mesh is not convex.
    #[inline]
    pub fn of(form: &'a Form, scale: f64) -> Option<(Self, f64)> {
        let kind = match *form {
            Form::Ball { radius } => Self::Ball(scale * radius),
            Form::Box { half } => Self::Box(scale * half),
            Form::Capsule { radius, half } => {
                Self::Capsule { radius: scale * radius, half: scale * half }
            }
            Form::Cylinder { radius, half } => {
                Self::Cylinder { radius: scale * radius, half: scale * half }
            }
            Form::Ellipsoid { radii } => Self::Ellipsoid(scale * radii),
            Form::Hull(ref hull) => Self::Hull(hull, scale),
            Form::Mesh(_) => return None,
        };
        Some((kind, scale * form.width()))
    }
}

impl Convex<'_> {
    fn thin(kind: Kind<'static>, position: Vec3, z: Vec3, radius: f64) -> Self {
        let [x, y] = tangents(&z);
        let axes = Matrix3::from_columns(&[x, y, z]);
        Self { kind, position, axes, radius, thickness: f64::INFINITY }
    }

    pub fn plane(point: Vec3, normal: Vec3) -> Self {
        Self::thin(Kind::Plane, point, normal, f64::INFINITY)
    }

    /// One without area acts as its longest side.
    pub fn sheet(corners: [Vec3; 4]) -> Self {
        let [a, b, c, _] = corners;
        let center = corners.iter().sum::<Vec3>() / 4.0;
        let reach = corners.iter().map(|at| (at - center).norm_squared()).fold(0.0, f64::max);
        if let Some(normal) = (b - a).cross(&(c - a)).try_normalize(1e-10 * reach) {
            return Self::thin(Kind::Sheet(corners), center, normal, reach.sqrt());
        }
        let length = |[from, to]: [Vec3; 2]| (to - from).norm();
        let longer = |one, other| if length(one) < length(other) { other } else { one };
        Self::segment(longer(longer([a, b], [b, c]), [c, a]))
    }

    pub fn segment([from, to]: [Vec3; 2]) -> Self {
        let (along, half) = direction(0.5 * (to - from));
        Self::thin(Kind::Capsule { radius: 0.0, half }, 0.5 * (from + to), along, half)
    }

    #[inline]
    pub fn moved(mut self, shift: &Vec3) -> Self {
        self.position += shift;
        if let Kind::Sheet(corners) = &mut self.kind {
            corners.iter_mut().for_each(|corner| *corner += shift);
        }
        self
    }

    #[inline]
    pub fn local(&self, direction: &Vec3) -> Vec3 {
        self.axes.tr_mul(direction)
    }

    #[inline]
    pub fn axis(&self, index: usize) -> Vec3 {
        self.axes.column(index).into()
    }

    /// Whether it touches anything convex at one point only.
    #[inline]
    pub fn is_round(&self) -> bool {
        matches!(self.kind, Kind::Ball(_) | Kind::Ellipsoid(_))
    }

    /// A ball or a capsule is all within this distance of a point or a segment, its core.
    #[inline]
    pub fn skin(&self) -> f64 {
        match self.kind {
            Kind::Ball(radius) | Kind::Capsule { radius, .. } => radius,
            _ => 0.0,
        }
    }

    /// The point of its core that is farthest in a direction, which need not be of unit length.
    #[inline]
    pub fn core(&self, direction: &Vec3) -> Vec3 {
        let along = self.local(direction);
        let local = match self.kind {
            Kind::Ball(_) | Kind::Plane => return self.position,
            Kind::Sheet(ref corners) => return *farthest(corners, direction),
            Kind::Capsule { half, .. } => Vec3::new(0.0, 0.0, half.copysign(along.z)),
            Kind::Cylinder { radius, half } => {
                let across = along.xy().try_normalize(0.0).unwrap_or_default();
                (radius * across).push(half.copysign(along.z))
            }
            Kind::Box(half) => half.zip_map(&along, f64::copysign),
            Kind::Ellipsoid(radii) => {
                let stretched = radii.component_mul(&along);
                radii.component_mul(&stretched) * stretched.norm().recip()
            }
            Kind::Hull(hull, scale) => farthest(&hull.vertices, &along) * scale,
        };
        self.position + self.axes * local
    }

    /// Its farthest point along a unit vector.
    #[inline]
    pub fn support(&self, direction: &Vec3) -> Vec3 {
        self.core(direction) + self.skin() * direction
    }

    /// The outward normal at its surface's nearest point, and the distance, negative inside.
    pub fn away(&self, point: &Vec3) -> (Vec3, f64) {
        let offset = point - self.position;
        let p = self.local(&offset);
        let (normal, distance) = match self.kind {
            Kind::Plane => (Vec3::z(), p.z),
            Kind::Ball(radius) => {
                let (normal, distance) = direction(offset);
                return (normal, distance - radius);
            }
            Kind::Capsule { radius, half } => {
                let (normal, distance) = direction(p.xy().push(p.z - p.z.clamp(-half, half)));
                (normal, distance - radius)
            }
            Kind::Box(half) => {
                let (normal, distance) = away_from_corner(p.abs() - half);
                (normal.zip_map(&p, f64::copysign), distance)
            }
            Kind::Cylinder { radius, half } => {
                let (outward, across) = direction(p.xy().push(0.0));
                let over = Vec3::new(across - radius, f64::MIN, p.z.abs() - half);
                let (normal, distance) = away_from_corner(over);
                (outward * normal.x + Vec3::z() * normal.z.copysign(p.z), distance)
            }
            Kind::Ellipsoid(radii) => away_from_ellipse(&radii, &p),
            Kind::Hull(hull, scale) => {
                let (normal, distance) = away_from_hull(hull, &(p / scale));
                (normal, distance * scale)
            }
            Kind::Sheet(_) if self.inset(point) >= 0.0 => (Vec3::z() * p.z.signum(), p.z.abs()),
            Kind::Sheet([a, b, c, d]) => {
                let to = |corners| point - nearest_on_triangle(&corners, point);
                let (first, second) = (to([a, b, c]), to([c, d, a]));
                return direction(if first.norm() < second.norm() { first } else { second });
            }
        };
        (self.axes * normal, distance)
    }

    /// How far within a sheet's edges a point is, seen along its normal; negative outside.
    pub fn inset(&self, point: &Vec3) -> f64 {
        let Kind::Sheet(corners) = &self.kind else { return f64::INFINITY };
        let within = |index: usize| {
            let inward = self.axis(2).cross(&(corners[(index + 1) % 4] - corners[index]));
            inward.try_normalize(0.0).map(|inward| inward.dot(&(point - corners[index])))
        };
        (0..4).filter_map(within).fold(f64::INFINITY, f64::min)
    }

    /// For each of its flat faces that may look at `other`, calls `each` with the outward normal,
    /// the lowest point of `other`, and that point's height.
    #[inline]
    pub fn visit_faces(&self, other: &Convex, mut each: impl FnMut(Vec3, Vec3, f64)) {
        let mut over = |normal: Vec3, level: f64| {
            let lowest = other.support(&-normal);
            each(normal, lowest, normal.dot(&(lowest - self.position)) - level);
        };
        let offset = other.position - self.position;
        let facing = |axis| self.axis(axis) * self.axis(axis).dot(&offset).signum();
        match self.kind {
            Kind::Plane => over(self.axis(2), 0.0),
            Kind::Sheet(_) => over(facing(2), 0.0),
            Kind::Cylinder { half, .. } => over(facing(2), half),
            Kind::Box(half) => (0..3).for_each(|axis| over(facing(axis), half[axis])),
            Kind::Hull(hull, scale) => hull
                .faces
                .iter()
                .for_each(|face| over(self.axes * face.normal, face.offset * scale)),
            _ => {}
        }
    }

    /// The same of the face that `other` is highest over.
    pub fn best_face(&self, other: &Convex) -> Option<(Vec3, Vec3, f64)> {
        let mut best: Option<(Vec3, Vec3, f64)> = None;
        self.visit_faces(other, |outward, lowest, height| {
            if best.is_none_or(|best| height > best.2) {
                best = Some((outward, lowest, height));
            }
        });
        best
    }
}

#[inline]
fn farthest<'a>(points: &'a [Vec3], direction: &Vec3) -> &'a Vec3 {
    let (mut best, mut height) = (&points[0], f64::MIN);
    for point in points {
        let here = point.dot(direction);
        if here > height {
            (best, height) = (point, here);
        }
    }
    best
}

/// A vector as direction and length. No length gets some direction, not NaN.
#[inline]
pub(super) fn direction(vector: Vec3) -> (Vec3, f64) {
    match vector.norm() {
        0.0 => (Vec3::x(), 0.0),
        length => (vector * length.recip(), length),
    }
}

/// From the solid in which no coordinate is positive.
#[inline]
fn away_from_corner(point: Vec3) -> (Vec3, f64) {
    match point.argmax() {
        (axis, depth @ ..=0.0) => (Vec3::ith(axis, 1.0), depth),
        _ => direction(point.sup(&Vec3::zeros())),
    }
}

fn away_from_hull(hull: &Hull, point: &Vec3) -> (Vec3, f64) {
    let height = |face: u32, at: &Vec3| {
        hull.faces[face as usize].normal.dot(at) - hull.faces[face as usize].offset
    };
    let faces = 0..hull.faces.len() as u32;
    let higher = |a: (u32, f64), b: (u32, f64)| if b.1 > a.1 { b } else { a };
    let (face, over) = faces.clone().map(|it| (it, height(it, point))).fold((0, f64::MIN), higher);
    let normal = hull.faces[face as usize].normal;
    let foot = point - normal * over;
    if over <= 0.0 || faces.into_iter().all(|it| it == face || height(it, &foot) <= 0.0) {
        return (normal, over);
    }
    let seen =
        hull.edges.iter().filter(|edge| edge.faces.iter().any(|&it| height(it, point) > 0.0));
    let ends = seen.map(|edge| edge.ends.map(|end| hull.vertices[end as usize]));
    ends.map(|ends| point - nearest_on_segment(&ends, point))
        .min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))
        .filter(|away| away.norm() > 1e-9 * hull.width)
        .map_or((normal, over), direction)
}

/// More than any but hopeless cases take.
pub(super) const ROUNDS: usize = 60;

/// The outward normal at the nearest point of an ellipse or ellipsoid, and the signed distance.
pub(super) fn away_from_ellipse<const D: usize>(
    radii: &SVector<f64, D>,
    point: &SVector<f64, D>,
) -> (SVector<f64, D>, f64) {
    // The normal is along `p / (a² + t)`, where `|a p / (a² + t)| = 1`. The inverse of that norm is
    // nearly linear in `t`, and Newton's method climbs to the root without passing it.
    let least = radii.min();
    let point = point.map(|x| x.abs().max(1e-12 * least).copysign(x));
    let (excess, pull) = (radii.map(|a| a * a - least * least), radii.component_mul(&point));
    let mut shift = (pull.abs() - excess).max().max(pull.norm() - excess.max());
    for _ in 0..ROUNDS {
        let inverse = excess.map(|excess| (excess + shift).recip());
        let squares = pull.component_mul(&inverse).map(|x| x * x);
        let step = (squares.sum().sqrt() - 1.0) * squares.sum() / squares.dot(&inverse);
        shift += step;
        if step <= 1e-7 * shift {
            break;
        }
    }
    let normal = point.component_div(&excess.add_scalar(shift)).normalize();
    (normal, normal.dot(&point) - radii.component_mul(&normal).norm())
}
