//! The shapes of walls, and their pieces near a point.

use super::mesh::nearest_on_triangle;
use super::profile::{Meridian, nearest_on_segment};
use super::{Aabb, Dimples, Mesh, Profile};
use crate::Vec3;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum WallShape {
    /// The half-space behind a plane. `normal` is of unit length and points to the free side.
    Plane { point: Vec3, normal: Vec3 },
    /// A solid block.
    Box(Aabb),
    /// A two-sided surface of revolution.
    Revolved(Profile),
    /// The same with dimples in one of its segments.
    Dimpled(Profile, Dimples),
    /// Two-sided triangles.
    Mesh(Arc<Mesh>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Piece<'a> {
    HalfSpace,
    Block(&'a Aabb),
    Triangle(&'a [Vec3; 3]),
    /// A segment of a profile, and the horizontal direction of the half-plane it was met in.
    Band(&'a Profile, [Meridian; 2], Vec3),
    Dimple(&'a Profile, &'a Dimples),
}

/// Within this many radii of its axis, a hollow band is met in fixed directions. Those from the
/// axis to the centre would spin from step to step, and the contacts lose their history.
const ON_AXIS: f64 = 1e-3;

impl WallShape {
    /// The box around the wall, endless for a plane.
    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Plane { .. } => Aabb::EVERYWHERE,
            Self::Box(block) => *block,
            Self::Revolved(profile) | Self::Dimpled(profile, _) => profile.bounds(),
            Self::Mesh(mesh) => mesh.bounds(),
        }
    }

    /// Whether the wall may have a point in `bounds`. It never says no wrongly.
    pub fn may_meet(&self, bounds: &Aabb) -> bool {
        if bounds.is_empty() {
            return false;
        }
        let (center, half) = (bounds.center(), 0.5 * bounds.size());
        match self {
            Self::Plane { point, normal } => {
                (center - point).dot(normal) <= half.dot(&normal.abs())
            }
            Self::Box(block) => block.meets(bounds),
            Self::Mesh(mesh) => mesh.may_meet(bounds),
            Self::Revolved(profile) | Self::Dimpled(profile, _) => {
                // The box lies within a ring, whose section is tested against each segment.
                let offset = profile.offset(&center).xy().abs();
                let inner = (offset - half.xy()).sup(&Meridian::zeros()).norm();
                let outer = (offset + half.xy()).norm();
                let center = Meridian::new(0.5 * (inner + outer), center.z);
                let half = Meridian::new(0.5 * (outer - inner), half.z);
                profile.segments().any(|[from, to]| {
                    let (middle, along) = (0.5 * (from + to) - center, 0.5 * (to - from));
                    middle.x.abs() <= half.x + along.x.abs()
                        && middle.y.abs() <= half.y + along.y.abs()
                        && middle.perp(&along).abs() <= half.dot(&along.yx().abs())
                })
            }
        }
    }

    /// Whether any of the wall is nearer to `point` than `range`.
    pub fn is_within(&self, point: &Vec3, range: f64) -> bool {
        let mut near = false;
        self.visit_pieces(point, range, |_, _, _, _| near = true);
        near
    }

    /// Calls `each` with the unit vector to `point` from every piece nearer than `range`, and the length
    /// of that way.
    #[inline]
    pub fn visit_distances(&self, point: &Vec3, range: f64, mut each: impl FnMut(Vec3, f64)) {
        self.visit_pieces(point, range, |normal, distance, _, _| each(normal, distance));
    }

    /// Calls `each` with the normal, distance and bend of every piece nearer than `range`.
    #[inline]
    pub(super) fn visit_pieces<'a>(
        &'a self,
        point: &Vec3,
        range: f64,
        mut each: impl FnMut(Vec3, f64, Vec3, Piece<'a>),
    ) {
        let mut flat = |(normal, distance): (Vec3, f64), piece| {
            if distance < range {
                each(normal, distance, Vec3::zeros(), piece);
            }
        };
        match self {
            Self::Plane { point: on_plane, normal } => {
                flat((*normal, (point - on_plane).dot(normal)), Piece::HalfSpace)
            }
            Self::Box(block) => {
                if block.grown(range).contains(point) {
                    flat(away_from_block(block, point), Piece::Block(block));
                }
            }
            Self::Mesh(mesh) => mesh.visit(&Aabb::around([*point]).grown(range), |triangle| {
                flat(
                    direction(point - nearest_on_triangle(triangle, point)),
                    Piece::Triangle(triangle),
                );
            }),
            Self::Revolved(profile) => visit_bands(profile, point, range, each),
            Self::Dimpled(profile, dimples) => {
                visit_dimpled(profile, dimples, point, range, &mut each)
            }
        }
    }
}

/// A vector as direction and length. A centre right on a surface gets some direction, not NaN.
#[inline]
pub(super) fn direction(vector: Vec3) -> (Vec3, f64) {
    match vector.norm() {
        0.0 => (Vec3::z(), 0.0),
        length => (vector / length, length),
    }
}

fn away_from_block(block: &Aabb, point: &Vec3) -> (Vec3, f64) {
    if !block.contains(point) {
        return direction(point - point.sup(&block.min).inf(&block.max));
    }
    let (low_axis, low) = (point - block.min).argmin();
    let (high_axis, high) = (block.max - point).argmin();
    if low < high { (Vec3::ith(low_axis, -1.0), -low) } else { (Vec3::ith(high_axis, 1.0), -high) }
}

/// A band is met in the half-plane through the centre. A sphere near the axis can meet a
/// narrow band all the way round, so it also gets the planes a quarter and a half turn on.
#[inline]
fn visit_bands<'a>(
    profile: &'a Profile,
    point: &Vec3,
    range: f64,
    mut each: impl FnMut(Vec3, f64, Vec3, Piece<'a>),
) {
    let offset = profile.offset(point);
    let from_axis = offset.norm();
    let at = Meridian::new(from_axis, point.z);
    let is_near =
        |[from, to]: &[Meridian; 2]| (from.inf(to) - at).sup(&(at - from.sup(to))).max() < range;
    for segment in profile.segments().filter(is_near) {
        let outward = if from_axis > 0.0 { offset / from_axis } else { Vec3::x() };
        // The normal and distance in a half-plane, and how hollow the band is there.
        let meet = |toward: Vec3| {
            let seen = Meridian::new(offset.dot(&toward), point.z);
            let nearest = nearest_on_segment(&segment, &seen);
            let away = seen - nearest;
            (away.norm_squared() + (from_axis * from_axis - seen.x * seen.x) < range * range).then(
                || {
                    let (normal, distance) = direction(toward * away.x + Vec3::z() * away.y);
                    (normal, distance, if nearest.x > 0.0 { -normal.dot(&toward) } else { 0.0 })
                },
            )
        };
        let Some((normal, distance, hollow)) = meet(outward) else { continue };
        let piece = |toward| Piece::Band(profile, segment, toward);
        if hollow <= 0.0 {
            each(normal, distance, Vec3::zeros(), piece(outward));
            continue;
        }
        let turns = if from_axis < ON_AXIS * range {
            &[Vec3::x(), Vec3::y(), -Vec3::y(), -Vec3::x()][..]
        } else {
            let sideways = Vec3::new(-outward.y, outward.x, 0.0);
            let curvature = hollow / from_axis.max(0.25 * range);
            each(normal, distance, sideways * curvature.sqrt(), piece(outward));
            &[sideways, -sideways, -outward][..]
        };
        for &toward in turns {
            match meet(toward) {
                Some((normal, distance, hollow)) if hollow > 0.0 => {
                    each(normal, distance, Vec3::zeros(), piece(toward))
                }
                _ if from_axis < ON_AXIS * range => {}
                _ => break,
            }
        }
    }
}

/// A dimple is never nearer than the band that it is in, so it is looked for only where that is met.
#[inline(never)]
fn visit_dimpled<'a>(
    profile: &'a Profile,
    dimples: &'a Dimples,
    point: &Vec3,
    range: f64,
    each: &mut dyn FnMut(Vec3, f64, Vec3, Piece<'a>),
) {
    let offset = profile.offset(point);
    visit_bands(profile, point, range, |normal, distance, bend, piece| {
        let dimpled = matches!(piece, Piece::Band(_, ends, toward)
            if dimples.lie_in(ends.map(Into::into)) && toward.dot(&offset) > 0.9 * offset.norm());
        match dimpled.then(|| dimples.recess(&offset, point.z)).flatten() {
            None => each(normal, distance, bend, piece),
            Some(recess) if recess.distance < range => {
                each(recess.normal, recess.distance, bend, Piece::Dimple(profile, dimples))
            }
            Some(_) => {}
        }
    });
}

impl Piece<'_> {
    /// The normal and distance of `point`, for a piece that has been met with `normal` nearby. None
    /// for one that has no edge to pass.
    pub fn away(&self, point: &Vec3, normal: &Vec3) -> Option<(Vec3, f64)> {
        match *self {
            Self::HalfSpace | Self::Dimple(..) => None,
            Self::Block(block) => Some(away_from_block(block, point)),
            Self::Triangle(corners) => Some(direction(point - nearest_on_triangle(corners, point))),
            Self::Band(profile, ends, toward) => {
                // From outside, the half-plane follows the point round.
                let (offset, outside) = (profile.offset(point), normal.dot(&toward) > 0.0);
                let toward = if outside { offset.try_normalize(0.0)? } else { toward };
                let seen = Meridian::new(offset.dot(&toward), point.z);
                let away = seen - nearest_on_segment(&ends, &seen);
                (!outside || away.x >= 0.0).then(|| direction(toward * away.x + Vec3::z() * away.y))
            }
        }
    }

    /// The normal of its face that is most like `normal`.
    pub fn face(&self, normal: &Vec3) -> Option<Vec3> {
        let across = match *self {
            Self::HalfSpace | Self::Dimple(..) => return None,
            Self::Block(_) => Vec3::ith(normal.iamax(), 1.0),
            Self::Triangle([a, b, c]) => (b - a).cross(&(c - a)),
            Self::Band(_, [from, to], toward) => {
                toward * (from.y - to.y) + Vec3::z() * (to.x - from.x)
            }
        };
        Some(across.try_normalize(0.0)? * across.dot(normal).signum())
    }
}
