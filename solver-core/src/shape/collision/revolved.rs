//! A convex piece against a wall of revolution.
//!
//! Within a hollow band the room is convex, so the body touches with its corners, and each meets the
//! true surface. A bulging band, or one whose edge is within reach, is cut into flat facets.

use super::convex::{Convex, Kind};
use super::outline::{MOST_POINTS, SAME};
use crate::Vec3;
use crate::geometry::Profile;
use crate::geometry::profile::{Meridian, nearest_on_segment};
use crate::shape::Point;
use std::f64::consts::{PI, TAU};

/// Facets depart from the surface by at most this share of the body's thickness.
const FACET_ERROR: f64 = 1e-3;

/// A cap lies on a wall if their normals have this cosine.
const LYING: f64 = 0.95;

/// Gives `ground` the flat pieces near `body`, and `each` the points on hollow bands. `is_covered` says
/// whether an edge does not matter, given a point on it and the way that the band would go on.
pub(super) fn meet(
    body: &Convex,
    profile: &Profile,
    margin: f64,
    is_covered: impl Fn(&Vec3, &Vec3) -> bool,
    mut ground: impl FnMut(Convex<'static>),
    mut each: impl FnMut(Point),
) {
    let (center, range) = (profile.meridian(&body.position), body.radius + margin);
    let outward = profile.offset(&body.position).try_normalize(0.0).unwrap_or(Vec3::x());
    let axis = Vec3::new(profile.axis_at[0], profile.axis_at[1], 0.0);
    let place = |at: &Meridian| axis + at.x * outward + at.y * Vec3::z();
    for (index, ends) in profile.segments().enumerate() {
        if (nearest_on_segment(&ends, &center) - center).norm() >= range {
            continue;
        }
        let along = (ends[1] - ends[0]).normalize();
        let side = along.perp(&(center - ends[0])).signum();
        // From the band to the body.
        let normal = side * Meridian::new(-along.y, along.x);
        let is_edge = |end: &Meridian, beyond: Option<&[f64; 2]>, sense: f64| {
            let in_corner = beyond.is_some_and(|&beyond| {
                let next = sense * (Meridian::from(beyond) - end);
                sense * next.dot(&normal) >= -1e-9 * next.norm()
                    && side * next.perp(&(center - end)) > 0.0
            });
            let closed = end.x == 0.0 && beyond.is_none();
            let onward = sense * (along.x * outward + along.y * Vec3::z());
            (end - center).norm() < range
                && !in_corner
                && !closed
                && !is_covered(&place(end), &onward)
        };
        let before = index.checked_sub(1).map(|before| &profile.points[before]);
        if normal.x > 0.0
            || is_edge(&ends[0], before, -1.0)
            || is_edge(&ends[1], profile.points.get(index + 2), 1.0)
        {
            facets(body, &axis, &outward, ends, center.x, range, &mut ground);
        } else if normal.x == 0.0 {
            ground(Convex::plane(place(&ends[0]), normal.y * Vec3::z()));
        } else {
            let band = Hollow { profile, normal, level: normal.dot(&ends[0]) };
            band.meet(body, &outward, margin).into_iter().for_each(&mut each);
        }
    }
}

/// Those within `range` of a centre that is `from_axis` along `outward`. They stand still in the wall.
fn facets(
    body: &Convex,
    axis: &Vec3,
    outward: &Vec3,
    ends: [Meridian; 2],
    from_axis: f64,
    range: f64,
    mut each: impl FnMut(Convex<'static>),
) {
    let radius = (from_axis + range).min(ends[0].x.max(ends[1].x));
    let needed = PI * (radius / (4.0 * FACET_ERROR * body.thickness)).sqrt();
    let count = (needed.clamp(32.0, 65_536.0) as u32).next_power_of_two();
    let pitch = TAU / f64::from(count);
    // Their corners are as far outside the surface as their middles are inside.
    let swell = 1.0 + pitch * pitch / 16.0;
    let (middle, spread) = (
        outward.y.atan2(outward.x),
        if range < from_axis { (range / from_axis).asin() } else { PI },
    );
    let [first, last] = [-spread, spread].map(|turn| ((middle + turn) / pitch).floor() as i64);
    let line = |index: i64| {
        let (sine, cosine) = (index.rem_euclid(count.into()) as f64 * pitch).sin_cos();
        ends.map(|end| axis + Vec3::new(swell * end.x * cosine, swell * end.x * sine, end.y))
    };
    let mut from = line(first);
    for index in first..=last.min(first + i64::from(count) - 1) {
        let to = line(index + 1);
        each(Convex::sheet(match ends[0].x < ends[1].x {
            true => [from[1], to[1], to[0], from[0]],
            false => [from[0], to[0], to[1], from[1]],
        }));
        from = to;
    }
}

/// A cone or a tube, from inside.
struct Hollow<'a> {
    profile: &'a Profile,
    normal: Meridian,
    level: f64,
}

impl Hollow<'_> {
    /// Of a ball, whose radius may be 0.
    fn touch(&self, center: &Vec3, radius: f64) -> Point {
        let outward = self.profile.offset(center).try_normalize(0.0).unwrap_or(Vec3::x());
        let normal = -(self.normal.x * outward + self.normal.y * Vec3::z());
        let gap = self.normal.dot(&self.profile.meridian(center)) - self.level - radius;
        Point { normal, at: center + radius * normal, gap }
    }

    fn meet(&self, body: &Convex, outward: &Vec3, margin: f64) -> Vec<Point> {
        let mut points = Vec::new();
        let mut corner = |local: Vec3| {
            let point = self.touch(&(body.position + body.axes * local), body.skin());
            points.extend((point.gap < margin).then_some(point));
        };
        let sign = |bits: usize, axis: usize| if bits >> axis & 1 == 0 { -1.0 } else { 1.0 };
        match body.kind {
            Kind::Box(half) => {
                (0..8).for_each(|bits| corner(Vec3::from_fn(|it, _| half[it] * sign(bits, it))))
            }
            Kind::Hull(hull, scale) => hull.vertices.iter().for_each(|at| corner(at * scale)),
            Kind::Capsule { half, .. } => [-half, half].iter().for_each(|z| corner(Vec3::z() * *z)),
            Kind::Cylinder { radius, half } => {
                for end in [-half, half] {
                    let position = body.position + end * body.axis(2);
                    let rim =
                        Convex { kind: Kind::Cylinder { radius, half: 0.0 }, position, ..*body };
                    let first = points.len();
                    self.descend(&rim, outward, true, margin, &mut points);
                    // The lowest points of a cap that lies on the wall race round it as it rocks.
                    let Some(&Point { normal, at, .. }) = points.get(first) else { continue };
                    let (u, lies) = (at - position, normal.dot(&body.axis(2)).abs() > LYING);
                    for eighth in (1..8).filter(|_| lies) {
                        let (sine, cosine) = (TAU * f64::from(eighth) / 8.0).sin_cos();
                        let point = self
                            .touch(&(position + u * cosine + body.axis(2).cross(&u) * sine), 0.0);
                        let is_new =
                            points.iter().all(|it| (it.at - point.at).norm() > 0.3 * radius);
                        points.extend((is_new && point.gap < margin).then_some(point));
                    }
                }
            }
            _ => {
                // Flatter than the wall, it can touch in two places.
                let flattest = 2.0 * body.radius * body.radius / body.thickness;
                let tight = self.profile.offset(&body.position).norm() < 2.0 * flattest;
                self.descend(body, outward, tight, margin, &mut points);
            }
        }
        points.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        points.truncate(MOST_POINTS);
        points
    }

    /// Adds the lowest points of a smooth piece, by going to its farthest point along the wall's
    /// normal until that stays put.
    fn descend(
        &self,
        piece: &Convex,
        outward: &Vec3,
        several: bool,
        margin: f64,
        points: &mut Vec<Point>,
    ) {
        let (start, sideways) = (points.len(), Vec3::z().cross(outward));
        let starts = [*outward, sideways, -sideways, -outward];
        for toward in &starts[..if several { 4 } else { 1 }] {
            let mut point = self.touch(&(piece.position + piece.radius * toward), 0.0);
            for _ in 0..50 {
                let before = point;
                point = self.touch(&piece.support(&before.normal), 0.0);
                if (point.normal - before.normal).norm_squared() < 1e-16 {
                    break;
                }
            }
            let known = |it: &Point| (it.at - point.at).norm() < 50.0 * SAME * piece.thickness;
            if point.gap < margin && !points[start..].iter().any(known) {
                points.push(point);
            }
        }
    }
}
