//! What there is at a point of a bed.
//!
//! Two-sided walls have no inside of their own, so the grains tell which side is the bed's.

use crate::bed::Bed;
use crate::bed::solids::{Part, holds};
use scree_core::Vec3;
use scree_core::geometry::{Aabb, WallPoint, WallShape, wall_points};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matter {
    Solid,
    /// Within a diameter of a grain, with no wall between.
    Void,
    Outside,
}

/// `near` is scratch space.
pub fn at<'a>(bed: &'a Bed, point: &Vec3, near: &mut Vec<WallPoint<'a>>) -> Matter {
    let inside = |index: usize, apart: Vec3| {
        let grain = &bed.points[index];
        apart.norm_squared() < grain.radius.powi(2)
            && (bed.shape_of(grain).is_none() || holds(&bed.placed(grain), &-apart))
    };
    if bed.neighbours.any(point, bed.largest_radius, inside) {
        return Matter::Solid;
    }
    // A fine mesh has hundreds of triangles in range, so it is asked only about lines of sight.
    let shapes = || bed.walls.iter().map(|wall| &wall.shape);
    let smooth = shapes().filter(|shape| !matches!(shape, WallShape::Mesh(_)));
    let farthest = bed.largest_radius + bed.diameter;
    wall_points(smooth.enumerate(), point, farthest, 0.0, near);
    if near.first().is_some_and(|wall| wall.distance < 0.0)
        || bed.parts.iter().map(Part::placed).any(|part| holds(&part, &(point - part.position)))
    {
        return Matter::Outside;
    }
    // The plane of a triangle that hid one grain is taken to hide all that are behind it.
    let mut hiding: Option<Plane> = None;
    let mut in_sight = |index: usize, apart: Vec3| {
        let hidden = apart.norm() - bed.points[index].radius >= bed.diameter
            || near.iter().any(|wall| apart.dot(&wall.normal) + wall.distance <= 0.0)
            || hiding.is_some_and(|plane| plane.hides(&apart));
        if !hidden {
            hiding = shapes().find_map(|shape| crossed(shape, point, &apart));
        }
        !hidden && hiding.is_none()
    };
    // The short search nearly always succeeds, and costs a fraction.
    let ranges = [bed.largest_radius + 0.25 * bed.diameter, farthest];
    match ranges.iter().any(|&range| bed.neighbours.any(point, range, &mut in_sight)) {
        true => Matter::Void,
        false => Matter::Outside,
    }
}

/// The points `p` with `normal · p = offset`, counted from the point that is asked about.
#[derive(Clone, Copy)]
struct Plane {
    normal: Vec3,
    offset: f64,
}

impl Plane {
    fn hides(&self, apart: &Vec3) -> bool {
        (0.0..=1.0).contains(&(self.offset / self.normal.dot(apart)))
    }
}

/// The plane of a mesh's triangle that the line from `point` along `apart` passes through.
fn crossed(shape: &WallShape, point: &Vec3, apart: &Vec3) -> Option<Plane> {
    let (WallShape::Mesh(mesh), mut found) = (shape, None) else { return None };
    mesh.visit(&Aabb::around([*point, point + apart]), |triangle| {
        let [a, b, c] = triangle.map(|corner| corner - point);
        // The line passes all three edges on the same side.
        let sides = [a.cross(&b), b.cross(&c), c.cross(&a)].map(|edge| edge.dot(apart));
        if sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0) {
            let normal = (b - a).cross(&(c - a));
            found = found
                .or(Some(Plane { normal, offset: normal.dot(&a) }).filter(|it| it.hides(apart)));
        }
    });
    found
}
