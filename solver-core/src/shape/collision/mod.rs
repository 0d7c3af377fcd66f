//! The narrow phase for shapes. It keeps no state, so its answer depends on poses and speeds alone.

mod aim;
mod boxes;
mod convex;
mod distance;
mod ellipsoid;
mod epa;
mod gjk;
mod manifold;
mod missed;
mod obstacles;
mod outline;
mod pair;
mod posed;
mod ratio;
mod revolved;
mod seams;
mod side;

pub use aim::{AimedPoint, Travel};
pub use distance::PlacedPiece;
pub use obstacles::{Obstacle, meet_obstacles};

use super::{Form, Shape};
use crate::Vec3;
use crate::geometry::planes::{AIMS, FLUSH};
use crate::geometry::{Aabb, WallShape};
use aim::Course;
use convex::Convex;
use nalgebra::UnitQuaternion;
use posed::Posed;
use seams::Ground;

/// How two convex polyhedra are found to touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrow {
    /// By their Euclidean distance or depth.
    Gjk,
    /// By Hart's ratio metric.
    Ratio,
}

/// A shape in the world.
#[derive(Clone, Copy, Debug)]
pub struct Placed<'a> {
    pub shape: &'a Shape,
    /// The factor on all of its lengths.
    pub scale: f64,
    pub position: Vec3,
    pub orientation: UnitQuaternion<f64>,
}

impl Placed<'_> {
    /// The least box around it.
    pub fn bounds(&self) -> Aabb {
        let reach = |axis: usize, sign: f64| {
            let direction = self.orientation.inverse_transform_vector(&Vec3::ith(axis, sign));
            self.position[axis] + sign * self.scale * self.shape.extent(&direction)
        };
        let [min, max] = [-1.0, 1.0].map(|sign| Vec3::from_fn(|axis, _| reach(axis, sign)));
        Aabb { min, max }
    }
}

/// One point of a contact manifold, in world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// Of unit length, from the first body to the second.
    pub normal: Vec3,
    /// On the first body's surface. The second's is `gap` further along the normal.
    pub at: Vec3,
    /// m; negative for an overlap.
    pub gap: f64,
}

impl Point {
    /// As the second body sees it.
    #[inline]
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, at: self.at + self.gap * self.normal, gap: self.gap }
    }
}

/// A shape on its way through a step.
#[derive(Clone, Copy, Debug)]
pub struct Moving<'a> {
    pub placed: Placed<'a>,
    pub travel: Travel,
}

/// How far to look for points, and how.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// Only points with a lesser gap are wanted, m.
    pub margin: f64,
    pub narrow: Narrow,
}

/// Calls `each` with the points of two solids. `spare` is a working list.
///
/// # Panics
/// If [`Shape::cannot_meet_shape`] refuses the pair.
#[inline]
pub fn meet(
    [a, b]: [&Moving; 2],
    scope: Scope,
    spare: &mut Vec<Point>,
    mut each: impl FnMut(AimedPoint),
) {
    let (first, second) = (Posed::new(&a.placed), Posed::new(&b.placed));
    if let (Some(first), Some(second)) = (first.whole(), second.whole()) {
        return meet_pieces([&first, &second], [&a.travel, &b.travel], scope, spare, each);
    }
    let rank = |it: &Posed| (it.shape.is_mesh(), it.shape.pieces.len());
    let flip = rank(&first) > rank(&second);
    let ((solid, other), travels) = match flip {
        true => ((second, first), [&b.travel, &a.travel]),
        false => ((first, second), [&a.travel, &b.travel]),
    };
    let mut each = |aimed: AimedPoint| each(if flip { aimed.flipped() } else { aimed });
    let seamless = other.shape.pieces.iter().all(|piece| matches!(piece.form, Form::Ball { .. }));
    solid.visit(&other.position, other.scale * other.shape.radius + scope.margin, |piece| {
        assert!(!solid.shape.is_mesh(), "two meshes cannot meet");
        let (center, range) = (&piece.position, piece.radius + scope.margin);
        if seamless {
            return other.visit(center, range, |ball| {
                meet_pieces([&piece, &ball], travels, scope, spare, &mut each)
            });
        }
        let slack = FLUSH * piece.thickness.min(other.thickness());
        let mut ground = Ground::under(&piece, scope, slack);
        other.visit(center, range, |near| ground.add(0, near));
        ground.finish(|_| travels, &mut each);
    });
}

#[inline]
fn meet_pieces(
    [a, b]: [&Convex; 2],
    travels: [&Travel; 2],
    scope: Scope,
    points: &mut Vec<Point>,
    mut each: impl FnMut(AimedPoint),
) {
    points.clear();
    pair::meet(a, b, scope.margin, scope.narrow, points);
    let course = seams::lowest(points).and_then(|it| Course::of([a, b], travels, it, AIMS));
    match course.and_then(|course| course.aim(a, &[(0, b)], scope, 0.0)) {
        Some(aimed) => aimed.into_iter().for_each(each),
        None => {
            points.iter().for_each(|point| each(AimedPoint::of(0, point)));
            missed::point([a, b], travels, points).into_iter().for_each(each);
        }
    }
}

/// Adds to `found` the points at which two solids at rest are nearer than `margin`.
///
/// # Panics
/// As [`meet`] does.
pub fn collide(a: &Placed, b: &Placed, margin: f64, narrow: Narrow, found: &mut Vec<Point>) {
    let [a, b] = [a, b].map(|&placed| Moving { placed, travel: Travel::default() });
    meet([&a, &b], Scope { margin, narrow }, &mut Vec::new(), |aimed| found.push(aimed.point));
}

/// The same against walls, each with the number that it was given with.
///
/// # Panics
/// As [`meet_obstacles`] does.
pub fn collide_walls(
    placed: &Placed,
    walls: &[(usize, &WallShape)],
    margin: f64,
    found: &mut Vec<(usize, Point)>,
) {
    let (travel, shift) = (Travel::default(), Vec3::zeros());
    let obstacles: Vec<_> =
        walls.iter().map(|&(_, shape)| Obstacle::Wall { shape, shift, travel }).collect();
    let scope = Scope { margin, narrow: Narrow::Gjk };
    meet_obstacles(&Moving { placed: *placed, travel }, &obstacles, scope, |aimed| {
        found.push((walls[aimed.obstacle].0, aimed.point))
    });
}

/// Hart's depth `(r - 1) / r` of two boxes or hulls, which is negative for an overlap. `r` is the
/// least factor by which both must grow about their centres to meet. None for other shapes, or if
/// the centres coincide.
pub fn ratio_depth(a: &Placed, b: &Placed) -> Option<f64> {
    let [a, b] = [a, b].map(|body| Posed::new(body).whole().filter(pair::is_polyhedron));
    ratio::solve(&a?, &b?).map(|(ratio, _)| (ratio - 1.0) / ratio)
}
