//! The shapes of walls, and where a sphere touches them.
//!
//! Every wall is a set of pieces, and each piece near a sphere gives the plane through its
//! nearest point. A piece that lies wholly behind the plane of a nearer one cannot be reached
//! and is dropped. That one rule is why seams, within a mesh or between walls, neither count
//! twice nor trip a rolling sphere.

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

/// A plane that keeps a sphere out of a piece of wall.
#[derive(Clone, Copy, Debug)]
pub struct WallPoint<'a> {
    /// The number that the wall was given to [`wall_points`] with.
    pub wall: usize,
    /// Of unit length, from the wall to the sphere.
    pub normal: Vec3,
    /// From the wall to the centre, m; negative inside a solid.
    pub distance: f64,
    /// A centre that moves by `s` comes nearer to a hollow wall than the plane says,
    /// by `(bend · s)² / 2`. Zero for flat and bulging walls.
    pub bend: Vec3,
    piece: Piece<'a>,
    /// Whether this plane stands in for other pieces too.
    covers: bool,
}

#[derive(Clone, Copy, Debug)]
enum Piece<'a> {
    HalfSpace,
    Block(&'a Aabb),
    Triangle(&'a [Vec3; 3]),
    /// A segment of a profile, and the horizontal direction of the half-plane it was met in.
    Band(&'a Profile, [Meridian; 2], Vec3),
    Dimple(&'a Profile, &'a Dimples),
}

/// A piece may stick out of a nearer piece's plane by this many radii and still count as behind
/// it, which covers the rounding in mesh files.
const FLUSH: f64 = 1e-4;

/// Within this many radii of its axis, a hollow band is met in fixed directions. Those from the
/// axis to the centre would spin from step to step, and the contacts lose their history.
const ON_AXIS: f64 = 1e-3;

/// Rounds of Newton's method for the moment of impact on an edge.
const AIMS: usize = 3;

/// Fills `found` with the planes that keep a sphere out of `walls` while its centre moves by
/// up to `reach`, nearest first.
pub fn wall_points<'a>(
    walls: impl IntoIterator<Item = (usize, &'a WallShape)>,
    center: &Vec3,
    radius: f64,
    reach: f64,
    found: &mut Vec<WallPoint<'a>>,
) {
    found.clear();
    for (wall, shape) in walls {
        shape.visit_pieces(center, radius + reach, |normal, distance, bend, piece| {
            found.push(WallPoint { wall, normal, distance, bend, piece, covers: false });
        });
    }
    if found.len() < 2 {
        return;
    }
    found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut kept = 1;
    for index in 1..found.len() {
        let point = found[index];
        match found[..kept].iter_mut().find(|nearer| nearer.hides(&point, center, FLUSH * radius)) {
            Some(nearer) => nearer.covers = true,
            None => {
                found[kept] = point;
                kept += 1;
            }
        }
    }
    found.truncate(kept);
}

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

    /// Calls `each` with the normal, distance and bend of every piece nearer than `range`.
    #[inline]
    fn visit_pieces<'a>(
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
fn direction(vector: Vec3) -> (Vec3, f64) {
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

impl WallPoint<'_> {
    /// How fast a hollow wall gains on the plane for a centre with this velocity, m/s².
    #[inline]
    pub fn centripetal(&self, velocity: &Vec3) -> f64 {
        self.bend.dot(velocity).powi(2)
    }

    /// The normal and distance of the plane on which a sphere that moves straight on by `travel`
    /// would strike the piece, or pass it. At an edge or a corner that is not the nearest plane,
    /// which would turn the sphere too early and the wrong way. Either keeps it out.
    pub fn aimed(&self, center: &Vec3, radius: f64, travel: &Vec3) -> (Vec3, f64) {
        let (mut normal, mut distance) = (self.normal, self.distance);
        if let Piece::Dimple(profile, dimples) = self.piece {
            // A dimple is so tight that a sphere sliding along tangents would sink in step by step.
            // It gets the chord instead.
            let slide = travel - normal * normal.dot(travel);
            let there = center + slide;
            let lost = distance - dimples.distance(&profile.offset(&there), there.z);
            if lost > 1e-9 * radius && lost < slide.norm() {
                let (tilted, length) = direction(normal - slide * (lost / slide.norm_squared()));
                return (tilted, radius + (distance - radius) / length);
            }
        }
        for _ in 0..AIMS {
            let (gap, approach) = (distance - radius, -normal.dot(travel));
            if self.covers || gap <= 0.0 || approach <= gap {
                break;
            }
            let moved = travel * (gap / approach);
            let there = center + moved;
            let (turned, left) = match self.piece {
                Piece::HalfSpace | Piece::Dimple(..) => break,
                Piece::Block(block) => away_from_block(block, &there),
                Piece::Triangle(corners) => direction(there - nearest_on_triangle(corners, &there)),
                Piece::Band(profile, ends, toward) => {
                    let seen = Meridian::new(profile.offset(&there).dot(&toward), there.z);
                    let away = seen - nearest_on_segment(&ends, &seen);
                    direction(toward * away.x + Vec3::z() * away.y)
                }
            };
            if left - turned.dot(&moved) < radius {
                break;
            }
            (normal, distance) = (turned, left - turned.dot(&moved));
        }
        (normal, distance)
    }

    /// Whether all of `other`'s piece is behind this plane, give or take `slack`.
    fn hides(&self, other: &Self, center: &Vec3, slack: f64) -> bool {
        let normal = &self.normal;
        let behind = |point: Vec3| (point - center).dot(normal) + self.distance <= slack;
        match other.piece {
            Piece::Dimple(..) => false,
            Piece::HalfSpace => (other.normal - normal).norm_squared() < 1e-24,
            Piece::Block(block) => behind(Vec3::from_fn(|axis, _| {
                if normal[axis] > 0.0 { block.max[axis] } else { block.min[axis] }
            })),
            Piece::Triangle(corners) => corners.iter().copied().all(behind),
            Piece::Band(profile, ends, toward) => {
                // A plane met on a band about the same axis turns with the centre, so only the
                // half-plane matters. Any other plane must clear the whole ring.
                let toward = match self.piece {
                    Piece::Band(mine, ..) if mine.axis_at == profile.axis_at => toward,
                    _ => normal.xy().try_normalize(0.0).unwrap_or_default().push(0.0),
                };
                let [x, y] = profile.axis_at;
                ends.iter().all(|end| behind(Vec3::new(x, y, end.y) + toward * end.x))
            }
        }
    }
}
