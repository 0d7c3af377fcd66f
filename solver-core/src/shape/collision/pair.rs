//! Two convex pieces: the way to their nearest point, and from there to their manifold.

use super::convex::{Convex, Kind};
use super::{boxes, ellipsoid, gjk, manifold, ratio};
use crate::Vec3;
use crate::shape::Narrow;
use crate::shape::Point;

/// Adds the points at which they are nearer than `margin`. Only `b` may be a piece of wall.
#[inline]
pub(super) fn meet(a: &Convex, b: &Convex, margin: f64, narrow: Narrow, found: &mut Vec<Point>) {
    let range = a.radius + b.radius + margin;
    if (b.position - a.position).norm_squared() >= range * range {
        return;
    }
    let by_ratio = narrow == Narrow::Ratio && is_polyhedron(a) && is_polyhedron(b);
    if let (Kind::Box(ha), Kind::Box(hb), false) = (&a.kind, &b.kind, by_ratio)
        && boxes::meet(a, b, [ha, hb], margin, found)
    {
        return;
    }
    meet_any(a, b, margin, by_ratio, found);
}

#[inline(never)]
fn meet_any(a: &Convex, b: &Convex, margin: f64, by_ratio: bool, found: &mut Vec<Point>) {
    let event = by_ratio.then(|| ratio::solve(a, b)).flatten();
    let point = event.map(|(_, point)| point).or_else(|| nearest(a, b, margin));
    match point.filter(|point| point.gap < margin) {
        Some(point) if a.is_round() || b.is_round() => found.push(point),
        Some(point) => manifold::around(a, b, point, margin, found),
        None => {}
    }
}

pub(super) fn is_polyhedron(piece: &Convex) -> bool {
    matches!(piece.kind, Kind::Box(_) | Kind::Hull(..))
}

/// The nearest or deepest point. It may be left out if its gap is over `margin`.
pub(super) fn nearest(a: &Convex, b: &Convex, margin: f64) -> Option<Point> {
    match (&a.kind, &b.kind) {
        (Kind::Ball(radius), _) => Some(from_ball(&a.position, *radius, b)),
        (_, Kind::Ball(radius)) => Some(from_ball(&b.position, *radius, a).flipped()),
        (_, Kind::Plane) => {
            let (normal, at) = (-b.axis(2), a.support(&-b.axis(2)));
            Some(Point { normal, at, gap: normal.dot(&(b.position - at)) })
        }
        (Kind::Ellipsoid(ra), Kind::Ellipsoid(rb)) => {
            ellipsoid::with_ellipsoid(a, b, [ra, rb], margin)
        }
        (Kind::Ellipsoid(radii), _) => from_ellipsoid(a, radii, b, margin),
        (_, Kind::Ellipsoid(radii)) => from_ellipsoid(b, radii, a, margin).map(Point::flipped),
        _ => on_face(a, b, margin)
            .or_else(|| on_face(b, a, margin).map(Point::flipped))
            .or_else(|| between_sides(a, b, margin))
            .or_else(|| gjk::between(a, b, margin)),
    }
}

#[inline]
fn from_ball(center: &Vec3, radius: f64, other: &Convex) -> Point {
    let (outward, distance) = other.away(center);
    Point { normal: -outward, at: center - radius * outward, gap: distance - radius }
}

fn from_ellipsoid(body: &Convex, radii: &Vec3, other: &Convex, margin: f64) -> Option<Point> {
    if let Some(point) = on_face(body, other, margin) {
        return Some(point);
    }
    if let Kind::Capsule { radius, half } | Kind::Cylinder { radius, half } = other.kind {
        let point = ellipsoid::with_side(body, radii, other, radius);
        let height = other.axis(2).dot(&(point.at - other.position));
        let rounded = matches!(other.kind, Kind::Capsule { .. });
        let depth = if rounded { point.gap + radius } else { point.gap }.min(0.0);
        if point.gap >= margin || height.abs() <= half + depth {
            return Some(point);
        } else if rounded {
            let end = other.position + other.axis(2) * half.copysign(height);
            let point = from_ball(&end, radius, body).flipped();
            let is_tip = point.normal.dot(&(end - other.position)) <= 0.0;
            return if is_tip { Some(point) } else { gjk::between(body, other, margin) };
        }
    }
    ellipsoid::with_any(body, radii, other, margin)
}

/// The lowest point of `a` over a flat face of `b`, if that settles the matter.
fn on_face(a: &Convex, b: &Convex, margin: f64) -> Option<Point> {
    if matches!(b.kind, Kind::Hull(..)) && is_polyhedron(a) {
        return None;
    }
    let (outward, at, gap) = b.best_face(a)?;
    // No way out is shorter than that of a single point.
    let settled = gap >= margin
        || match b.kind {
            Kind::Sheet(_) => gap > -0.05 * a.thickness && b.inset(&at) >= (-gap).max(0.0),
            _ => b.away(&at).1 <= gap + 1e-10 * a.radius,
        };
    settled.then_some(Point { normal: -outward, at, gap })
}

/// Where the round sides of two capsules or cylinders cross, if that settles the matter.
fn between_sides(a: &Convex, b: &Convex, margin: f64) -> Option<Point> {
    let ([ra, ha], [rb, hb]) = (manifold::rod(a)?, manifold::rod(b)?);
    let (za, zb, apart) = (a.axis(2), b.axis(2), b.position - a.position);
    let across = za.cross(&zb);
    let normal = across.try_normalize(1e-6)? * across.dot(&apart).signum();
    let gap = normal.dot(&apart) - ra - rb;
    let [s, t] = [zb, za].map(|z| apart.cross(&z).dot(&across) / across.norm_squared());
    let within = s.abs() <= ha + gap.min(0.0) && t.abs() <= hb + gap.min(0.0);
    let settled = gap >= margin || within && gap > -0.5 * ra.min(rb);
    settled.then(|| Point { normal, at: a.position + s * za + ra * normal, gap })
}
