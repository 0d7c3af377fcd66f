//! Shapes: their mass against closed forms, and their contacts against parry and brute force.

mod following;
mod mass;
mod pairs;
mod ratio;
mod walls;

use nalgebra::{Quaternion, UnitQuaternion};
use parry::math::{Pose, Vector};
use parry::shape::SupportMap;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use scree_core::Vec3;
use scree_core::model::Narrow;
use scree_core::shape::{Form, Placed, Point, Shape, collide};

type Turn = UnitQuaternion<f64>;

fn v(x: f64, y: f64, z: f64) -> Vec3 {
    Vec3::new(x, y, z)
}

fn seeded(seed: u64) -> Pcg64 {
    Pcg64::seed_from_u64(seed)
}

fn any_vector(random: &mut Pcg64) -> Vec3 {
    Vec3::from_fn(|_, _| random.random_range(-1.0..1.0))
}

fn any_turn(random: &mut Pcg64) -> Turn {
    Turn::from_quaternion(Quaternion::from_parts(
        random.random_range(-1.0..1.0),
        any_vector(random),
    ))
}

fn any_hull(random: &mut Pcg64) -> Shape {
    let (count, size) = (random.random_range(5..30), any_vector(random).map(|x| 0.7 + 0.3 * x));
    let points: Vec<_> =
        (0..count).map(|_| any_vector(random).normalize().component_mul(&size)).collect();
    Shape::hull(&points).unwrap()
}

fn corners(size: Vec3) -> Vec<Vec3> {
    (0..8)
        .map(|bits| Vec3::from_fn(|axis, _| size[axis] * (f64::from(bits >> axis & 1) - 0.5)))
        .collect()
}

/// One of each convex form, all about 1 thick.
fn convex_shapes() -> Vec<(&'static str, Shape)> {
    vec![
        ("ball", Shape::ball(0.5)),
        ("box", Shape::cuboid(v(2.0, 1.5, 1.0)).unwrap()),
        ("capsule", Shape::capsule(0.5, 2.5).unwrap()),
        ("cylinder", Shape::cylinder(0.5, 1.5).unwrap()),
        ("ellipsoid", Shape::ellipsoid(v(1.5, 0.8, 0.5)).unwrap()),
        ("brick", Shape::hull(&corners(v(2.0, 1.5, 1.0))).unwrap()),
        ("rock", any_hull(&mut seeded(1))),
    ]
}

fn placed(shape: &Shape, position: Vec3, orientation: Turn) -> Placed<'_> {
    Placed { shape, scale: 1.0, position, orientation }
}

fn points(a: &Placed, b: &Placed, margin: f64, narrow: Narrow) -> Vec<Point> {
    let mut found = Vec::new();
    collide(a, b, margin, narrow, &mut found);
    found
}

fn lowest(points: &[Point]) -> Option<Point> {
    points.iter().copied().min_by(|a, b| a.gap.total_cmp(&b.gap))
}

fn reach(body: &Placed, direction: &Vec3) -> f64 {
    body.position.dot(direction)
        + body.scale * body.shape.extent(&(body.orientation.inverse() * direction))
}

/// Between the two bodies' planes of support.
fn room(a: &Placed, b: &Placed, normal: &Vec3) -> f64 {
    -reach(a, normal) - reach(b, &-normal)
}

/// The most room along any direction that a random search finds, and that direction. It is never
/// more than the true gap.
fn search(a: &Placed, b: &Placed, random: &mut Pcg64, tries: i32) -> (f64, Vec3) {
    let mut best = (f64::MIN, Vec3::x());
    for round in 0..tries {
        let spread = 4.0 * 1e-6f64.powf((f64::from(round) / f64::from(tries)).powi(2));
        // The best may be on a ridge, square to either body's z axis.
        let axis = [Vec3::zeros(), a.orientation * Vec3::z(), b.orientation * Vec3::z()]
            [round as usize % 3];
        let normal = best.1 + spread * any_vector(random);
        let normal = (normal - axis * axis.dot(&normal)).normalize();
        let room = room(a, b, &normal);
        best = if room > best.0 { (room, normal) } else { best };
    }
    best
}

/// A convex body about its place in the world, for parry.
struct Supported<'a>(&'a Placed<'a>);

impl SupportMap for Supported<'_> {
    fn local_support_point(&self, direction: Vector) -> Vector {
        use parry::shape::{Ball, Capsule, Cuboid, Cylinder};
        let (body, along) =
            (self.0, self.0.orientation.inverse() * Vec3::from(direction.to_array()));
        // Parry's rods lie along y.
        let of = |shape: &dyn SupportMap| {
            let at = shape.local_support_point(Vector::new(along.x, along.z, along.y));
            v(at.x, at.z, at.y)
        };
        let local = match &body.shape.pieces[0].form {
            Form::Ball { radius } => of(&Ball::new(*radius)),
            Form::Box { half } => of(&Cuboid::new(Vector::new(half.x, half.z, half.y))),
            Form::Capsule { radius, half } => of(&Capsule::new_y(*half, *radius)),
            Form::Cylinder { radius, half } => of(&Cylinder::new(*half, *radius)),
            Form::Ellipsoid { radii } => {
                radii.component_mul(&along).normalize().component_mul(radii)
            }
            Form::Hull(hull) => *hull
                .vertices
                .iter()
                .max_by(|a, b| a.dot(&along).total_cmp(&b.dot(&along)))
                .unwrap(),
            Form::Mesh(_) => unreachable!(),
        };
        Vector::from_array((body.position + body.orientation * local * body.scale).into())
    }
}

/// By parry's GJK; 0 for an overlap.
fn distance(a: &Placed, b: &Placed) -> f64 {
    use parry::query::details::distance_support_map_support_map as gjk;
    gjk(&Pose::IDENTITY, &Supported(a), &Supported(b))
}

/// Whether a point is on a convex body's surface, to this share of its size.
fn is_on(body: &Placed, point: &Vec3, slack: f64) -> bool {
    let local = body.orientation.inverse() * (point - body.position) / body.scale;
    body.shape.contains(&(local * (1.0 - slack))) && !body.shape.contains(&(local * (1.0 + slack)))
}
