//! The distance of two convex sets, after Gilbert, Johnson and Keerthi.
//!
//! This and [`super::epa`] work on the set of differences `a - b` of their points. They allocate
//! nothing, measure their tolerances by the bodies' size, and hold at exact touching, where a bed
//! spends its life.

use super::convex::Convex;
use super::epa::{self, Corner, weights};
use crate::Vec3;
use crate::shape::Point;

pub(super) enum Outcome {
    Far,
    /// With the point that is nearest to the origin.
    Apart(Corner),
    /// Or too near to tell the direction.
    Overlapping,
}

/// Polyhedra end sooner, and exactly.
const ROUNDS: usize = 64;

/// The nearest or deepest point of any two pieces, if their gap is under `margin`.
pub(super) fn between(a: &Convex, b: &Convex, margin: f64) -> Option<Point> {
    let corner = |direction: &Vec3| {
        let on_first = a.core(direction);
        Corner { at: on_first - b.core(&-direction), on_first }
    };
    let size = a.radius.min(b.radius).max(1e-4 * a.radius.max(b.radius));
    let (skins, apart) = (a.skin() + b.skin(), b.position - a.position);
    let (normal, on_first, gap) = match nearest(corner, -apart, size, (margin + skins).max(0.0)) {
        Outcome::Far => return None,
        Outcome::Apart(Corner { at, on_first }) => (-at / at.norm(), on_first, at.norm()),
        Outcome::Overlapping => epa::deepest(corner, &apart, size),
    };
    let point = Point { normal, at: on_first + a.skin() * normal, gap: gap - skins };
    (point.gap < margin).then_some(point)
}

/// Finds the origin's distance from the set whose farthest point in a direction is `corner`,
/// unless it is over `far`. `start` is a guess at where the set lies.
#[inline]
pub(super) fn nearest(
    corner: impl Fn(&Vec3) -> Corner,
    start: Vec3,
    size: f64,
    far: f64,
) -> Outcome {
    let mut best = corner(&if start == Vec3::zeros() { Vec3::x() } else { -start });
    let mut simplex = Simplex { corners: [best; 3], count: 1, nearest: best };
    for _ in 0..ROUNDS {
        let squared = best.at.norm_squared();
        if squared < 1e-12 * size * size {
            return Outcome::Overlapping;
        }
        let next = corner(&-best.at);
        let level = next.at.dot(&best.at);
        if level > 0.0 && level * level > far * far * squared {
            return Outcome::Far;
        }
        if (squared - level).powi(2) <= 1e-22 * size * size * squared {
            break;
        }
        let [a, b, c] = simplex.corners;
        simplex = match simplex.count {
            1 => segment(next, a),
            2 => triangle(next, a, b),
            _ => match tetrahedron(next, a, b, c) {
                Some(face) => face,
                None => return Outcome::Overlapping,
            },
        };
        if simplex.nearest.at.norm_squared() >= squared {
            // Rounding has stopped the descent. Only a plane between them proves them apart.
            if level < squared - 1e-6 * size * squared.sqrt() {
                return Outcome::Overlapping;
            }
            break;
        }
        best = simplex.nearest;
    }
    Outcome::Apart(best)
}

/// The fewest corners that hold the nearest point so far.
struct Simplex {
    corners: [Corner; 3],
    count: usize,
    nearest: Corner,
}

impl Simplex {
    fn nearer(self, other: Self) -> Self {
        if other.nearest.at.norm_squared() < self.nearest.at.norm_squared() { other } else { self }
    }
}

/// In each of these `new` is the corner just found, which the nearest point always needs.
#[inline]
fn segment(new: Corner, b: Corner) -> Simplex {
    let along = b.at - new.at;
    let (covered, squared) = (-new.at.dot(&along), along.norm_squared());
    if covered <= 0.0 || covered >= squared {
        let end = if covered <= 0.0 { new } else { b };
        return Simplex { corners: [end; 3], count: 1, nearest: end };
    }
    let t = covered / squared;
    let nearest = Corner { at: new.at + t * along, on_first: new.on_first.lerp(&b.on_first, t) };
    Simplex { corners: [new, b, b], count: 2, nearest }
}

#[inline]
fn triangle(new: Corner, b: Corner, c: Corner) -> Simplex {
    let normal = (b.at - new.at).cross(&(c.at - new.at));
    let weights = weights([&new.at, &b.at, &c.at], &normal);
    if weights.min() <= 0.0 {
        return segment(new, b).nearer(segment(new, c));
    }
    let inverse = normal.norm_squared().recip();
    let on_first = new.on_first
        + ((b.on_first - new.on_first) * weights.y + (c.on_first - new.on_first) * weights.z)
            * inverse;
    let nearest = Corner { at: normal * (normal.dot(&new.at) * inverse), on_first };
    Simplex { corners: [new, b, c], count: 3, nearest }
}

/// None if it holds the origin.
fn tetrahedron(new: Corner, a: Corner, b: Corner, c: Corner) -> Option<Simplex> {
    let seen = |[p, q, opposite]: &[&Corner; 3]| {
        let normal = (p.at - new.at).cross(&(q.at - new.at));
        normal.dot(&new.at) * normal.dot(&(opposite.at - new.at)) >= 0.0
    };
    let faces = [[&a, &b, &c], [&b, &c, &a], [&c, &a, &b]].into_iter().filter(seen);
    faces.map(|[p, q, _]| triangle(new, *p, *q)).reduce(Simplex::nearer)
}
