//! Ellipsoids, by Newton's method, so that their normals are smooth to rounding.
//!
//! An ellipsoid with the matrix `Q = R diag(radii²) Rᵀ` reaches `h = sqrt(n · Q n)` along the unit
//! vector `n`, at the point `Q n / h`. The gap of two bodies is the greatest, over all `n`, of the
//! room between their planes of support.

use super::convex::{Convex, ROUNDS, away_from_ellipse, direction};
use super::epa::Corner;
use super::gjk::{self, Outcome};
use crate::Vec3;
use crate::shape::{Point, tangents};
use nalgebra::{Matrix3, Vector2};

#[inline]
fn matrix(body: &Convex, radii: &Vec3) -> Matrix3<f64> {
    let stretched = Matrix3::from_fn(|row, column| body.axes[(row, column)] * radii[column]);
    stretched * stretched.transpose()
}

/// One ellipsoid along one direction.
struct Reach {
    point: Vec3,
    height: f64,
    inverse: f64,
}

impl Reach {
    #[inline]
    fn new(matrix: &Matrix3<f64>, normal: &Vec3) -> Self {
        let pulled = matrix * normal;
        let height = pulled.dot(normal).sqrt();
        let inverse = height.recip();
        Self { point: pulled * inverse, height, inverse }
    }
}

pub(super) fn with_ellipsoid(
    a: &Convex,
    b: &Convex,
    radii: [&Vec3; 2],
    margin: f64,
) -> Option<Point> {
    let (apart, qa, qb) = (b.position - a.position, matrix(a, radii[0]), matrix(b, radii[1]));
    let along = |normal: &Vec3| {
        let (ra, rb) = (Reach::new(&qa, normal), Reach::new(&qb, normal));
        (apart.dot(normal) - ra.height - rb.height, ra, rb)
    };
    let mut normal = direction(apart).0;
    let (mut gap, mut ra, mut rb) = along(&normal);
    // Perram and Wertheim's iteration finds the normal at which the two would touch if both grew
    // alike. It converges from anywhere, and leaves Newton's method on the right hill.
    for _ in 0..ROUNDS {
        if gap >= margin {
            return None;
        }
        let mut m = qa * ra.inverse + qb * rb.inverse;
        (0..3).for_each(|axis| m[(axis, axis)] += gap.max(0.0));
        let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(m.column(axis)));
        let next =
            direction(y.cross(&z) * apart.x + z.cross(&x) * apart.y + x.cross(&y) * apart.z).0;
        let settled = next.dot(&normal) > 0.97;
        (normal, (gap, ra, rb)) = (next, along(&next));
        if settled || gap > 0.0 {
            break;
        }
    }
    for _ in 0..ROUNDS {
        if gap >= margin {
            return None;
        }
        // The Hessian is the sum of the radii of curvature, and the gap.
        let [u, v] = tangents(&normal);
        let bend = |q: &Matrix3<f64>, reach: &Reach, t: &Vec3| {
            (q * t - reach.point * reach.point.dot(t)) * reach.inverse
        };
        let (au, av) = (bend(&qa, &ra, &u), bend(&qa, &ra, &v));
        let (hu, hv) = (au + bend(&qb, &rb, &u), av + bend(&qb, &rb, &v));
        let (uu, uv, vv) = (hu.dot(&u), hu.dot(&v), hv.dot(&v));
        let lift = gap.max(-0.9 * (uu * vv - uv * uv) / (uu + vv));
        let (uu, vv, rest) = (uu + lift, vv + lift, apart - ra.point - rb.point);
        let slope = Vector2::new(rest.dot(&u), rest.dot(&v));
        let mut step = Vector2::new(vv * slope.x - uv * slope.y, uu * slope.y - uv * slope.x)
            * (uu * vv - uv * uv).recip();
        if step.norm_squared() < 1e-9 {
            normal = (normal + u * step.x + v * step.y) * (1.0 - 0.5 * step.norm_squared());
            ra.point += au * step.x + av * step.y;
            gap += 0.5 * step.dot(&slope);
            break;
        }
        for _ in 0..ROUNDS {
            let next = direction(normal + u * step.x + v * step.y).0;
            let there = along(&next);
            if there.0 >= gap {
                (normal, (gap, ra, rb)) = (next, there);
                break;
            }
            step *= 0.5;
        }
    }
    (gap < margin).then(|| Point { normal, at: a.position + ra.point, gap })
}

/// Against the endless cylinder of this radius about the z axis of `rod`.
pub(super) fn with_side(body: &Convex, radii: &Vec3, rod: &Convex, radius: f64) -> Point {
    // Seen along the axis, the ellipsoid is an ellipse.
    let [x, y] = [0, 1].map(|axis| body.local(&rod.axis(axis)).component_mul(radii));
    let (mean, odd, xy) = (0.5 * (x.dot(&x) + y.dot(&y)), 0.5 * (x.dot(&x) - y.dot(&y)), x.dot(&y));
    let spread = (odd * odd + xy * xy).sqrt();
    let long =
        if odd > 0.0 { Vector2::new(odd + spread, xy) } else { Vector2::new(xy, spread - odd) };
    let long = long.try_normalize(0.0).unwrap_or(Vector2::x());
    let [u, v] = [long, Vector2::new(-long.y, long.x)].map(|it| rod.axes * it.push(0.0));
    let apart = rod.position - body.position;
    let seen = Vector2::new(mean + spread, x.cross(&y).norm_squared() / (mean + spread));
    let (normal, distance) =
        away_from_ellipse(&seen.map(f64::sqrt), &Vector2::new(apart.dot(&u), apart.dot(&v)));
    let normal = u * normal.x + v * normal.y;
    Point { normal, at: body.support(&normal), gap: distance - radius }
}

/// Against an edge, a corner or a rim of a piece that has no skin.
///
/// The contact is at the point of `other` that is nearest to the centre in the metric
/// `(Q + gap h I)⁻¹`, in which the ellipsoid is nearly a ball. The gap hardly depends on that
/// metric, so a few rounds settle both.
pub(super) fn with_any(body: &Convex, radii: &Vec3, other: &Convex, margin: f64) -> Option<Point> {
    let (least, mut lift) = (radii.min(), 0.0);
    let mut toward = other.position - body.position;
    for round in 1.. {
        let shrink = radii.map(|a| (a * a + lift).sqrt().recip());
        let to_world = |local: &Vec3| body.axes * local.component_mul(&shrink);
        let corner = |direction: &Vec3| {
            let at = other.core(&to_world(direction));
            Corner { at: body.local(&(at - body.position)).component_mul(&shrink), on_first: at }
        };
        let start = body.local(&toward).component_div(&shrink);
        let nearest = match gjk::nearest(corner, start, 1.0, 1.0 + margin.max(0.0) / least) {
            Outcome::Apart(nearest) => nearest,
            Outcome::Far if round == 1 => return None,
            _ => break,
        };
        let normal = direction(to_world(&nearest.at)).0;
        let at = body.support(&normal);
        let gap = normal.dot(&(nearest.on_first - at));
        let next = gap * normal.dot(&(at - body.position));
        if gap >= margin {
            return None;
        } else if next < -0.3 * least * least {
            break;
        } else if (next - lift).abs() < 1e-6 * least * least + 1e-3 * next.abs() || round == 6 {
            return Some(Point { normal, at, gap });
        }
        (lift, toward) = (next, normal);
    }
    gjk::between(body, other, margin)
}
