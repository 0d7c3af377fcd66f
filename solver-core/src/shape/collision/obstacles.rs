//! A shape against walls and solids that move as one. They are taken together, so that a seam between
//! two neither counts twice nor trips the shape.

use super::convex::{Convex, Kind};
use super::outline::{self, SAME};
use super::posed::{Posed, block, triangle};
use super::seams::Ground;
use super::{AimedPoint, Moving, Narrow, Point, Scope, Travel, meet, revolved};
use crate::Vec3;
use crate::geometry::planes::FLUSH;
use crate::geometry::{Aabb, Flight, Mesh, Profile, WallShape, aimed_points};
use crate::shape::Form;

/// A point of a mesh may have sunk in by this share of the thickness, and still be at a seam.
const SUNK: f64 = 0.05;

/// What a shape may meet.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle<'a> {
    /// `shift` is added to the wall's own coordinates.
    Wall {
        shape: &'a WallShape,
        shift: Vec3,
        travel: Travel,
    },
    Solid(Moving<'a>),
}

impl<'a> Obstacle<'a> {
    fn travel(&self) -> &Travel {
        match self {
            Self::Wall { travel, .. } | Self::Solid(Moving { travel, .. }) => travel,
        }
    }

    fn wall(&self) -> Option<(&'a WallShape, Vec3)> {
        let Self::Wall { shape, shift, .. } = *self else { return None };
        Some((shape, shift))
    }

    /// How far along `normal` it begins, if it is a plane that faces that way, a block or a solid.
    fn level(&self, normal: &Vec3) -> Option<f64> {
        match *self {
            Self::Wall { shape: WallShape::Plane { point, normal: up }, shift, .. } => {
                ((up + normal).norm_squared() < 1e-12).then(|| normal.dot(&(point + shift)))
            }
            Self::Wall { shape: WallShape::Box(bounds), shift, .. } => {
                Some(normal.dot(&(bounds.farthest(&-normal) + shift)))
            }
            Self::Wall { .. } => None,
            Self::Solid(Moving { placed, .. }) => {
                let back = placed.orientation.inverse_transform_vector(&-normal);
                Some(normal.dot(&placed.position) - placed.scale * placed.shape.extent(&back))
            }
        }
    }
}

/// Calls `each` with the points of a shape on them.
///
/// # Panics
/// If [`crate::shape::Shape::cannot_meet`] or `cannot_meet_shape` refuses one that is near.
pub fn meet_obstacles(
    own: &Moving,
    obstacles: &[Obstacle],
    scope: Scope,
    mut each: impl FnMut(AimedPoint),
) {
    let (posed, scope) = (Posed::new(&own.placed), Scope { narrow: Narrow::Gjk, ..scope });
    let among = Among { own, obstacles, scope };
    let only_walls = obstacles.iter().all(|it| it.wall().is_some());
    for piece in &own.placed.shape.pieces {
        match (posed.convex(piece), &piece.form) {
            (Some(ball @ Convex { kind: Kind::Ball(_), .. }), _) if only_walls => {
                among.ball(&ball, 0, obstacles, &mut each)
            }
            (Some(piece), _) => among.piece(&piece, &mut each),
            (None, Form::Mesh(mesh)) => among.mesh(&posed, mesh, &mut each),
            (None, _) => unreachable!("all else is convex"),
        }
    }
}

struct Among<'a> {
    own: &'a Moving<'a>,
    obstacles: &'a [Obstacle<'a>],
    scope: Scope,
}

impl Among<'_> {
    /// Against `walls`, which are the obstacles from `first` on.
    fn ball(
        &self,
        ball: &Convex,
        first: usize,
        walls: &[Obstacle],
        each: &mut impl FnMut(AimedPoint),
    ) {
        let (center, radius, mut near) = (ball.position, ball.skin(), Vec::new());
        let flights = walls.iter().filter_map(|it| {
            let ((wall, shift), reach) = (it.wall()?, self.scope.margin);
            let travel = self.own.travel.at(&center) - it.travel().at(&center);
            Some(Flight { wall, center: center - shift, reach, travel })
        });
        aimed_points(&flights.collect::<Vec<_>>(), radius, &mut near);
        for found in near {
            let (normal, gap) = (-found.plane.normal, found.plane.gap);
            let point = Point { normal, at: center + normal * radius, gap };
            each(AimedPoint {
                true_gap: found.distance - radius,
                ..AimedPoint::of(first + found.wall, &point)
            });
        }
    }

    fn piece(&self, piece: &Convex, each: &mut impl FnMut(AimedPoint)) {
        let range = piece.radius + self.scope.margin;
        let mut ground = Ground::under(piece, self.scope, FLUSH * piece.thickness);
        let mut hollows: Vec<AimedPoint> = Vec::new();
        for (tag, obstacle) in self.obstacles.iter().enumerate() {
            let (shape, shift) = match *obstacle {
                Obstacle::Wall { shape, shift, .. } => (shape, shift),
                Obstacle::Solid(Moving { placed, .. }) => {
                    Posed::new(&placed).visit(&piece.position, range, |near| ground.add(tag, near));
                    continue;
                }
            };
            let (center, mut add) = (piece.position - shift, |near: Convex<'static>| {
                ground.add(tag, near.moved(&shift))
            });
            let around = Aabb::around([center]).grown(range);
            match shape {
                WallShape::Plane { point, normal } if normal.dot(&(center - point)) < range => {
                    add(Convex::plane(*point, *normal))
                }
                WallShape::Box(bounds) if bounds.meets(&around) => add(block(bounds)),
                WallShape::Plane { .. } | WallShape::Box(_) => {}
                WallShape::Mesh(mesh) => mesh.visit(&around, |near| add(triangle(near))),
                WallShape::Revolved(profile) => {
                    let is_covered = |at: &Vec3, onward: &Vec3| {
                        self.buries(piece, &(at + shift))
                            || self.repeats(
                                profile,
                                &shift,
                                [at + shift, at + shift + onward * range],
                                piece,
                            )
                    };
                    let before = hollows.len();
                    let seen = piece.moved(&-shift);
                    revolved::meet(&seen, profile, self.scope.margin, is_covered, add, |point| {
                        let point = Point { at: point.at + shift, ..point };
                        let is_twin = |it: &AimedPoint| {
                            (it.point.at - point.at).norm() < SAME * piece.thickness
                                && (it.point.normal - point.normal).norm() < 1e-6
                                && (it.point.gap - point.gap).abs() < FLUSH * piece.thickness
                        };
                        if !hollows[..before].iter().any(is_twin) {
                            hollows.push(AimedPoint::of(tag, &point));
                        }
                    });
                }
                WallShape::Dimpled(..) if matches!(piece.kind, Kind::Ball(_)) => {
                    self.ball(piece, tag, &[*obstacle], each)
                }
                WallShape::Dimpled(..) => {
                    assert!(!shape.is_within(&center, range), "only spheres can meet dimples")
                }
            }
        }
        hollows.into_iter().for_each(&mut *each);
        ground.finish(|tag| [&self.own.travel, self.obstacles[tag].travel()], each);
    }

    /// Whether a point is in a floor or a ceiling.
    fn buries(&self, piece: &Convex, at: &Vec3) -> bool {
        self.obstacles.iter().filter_map(Obstacle::wall).any(|(wall, _)| {
            matches!(wall, WallShape::Plane { point, normal }
                if normal.z.abs() == 1.0 && normal.dot(&(at - point)) <= 1e-4 * piece.thickness)
        })
    }

    /// Whether another image of a revolved wall goes through both points.
    fn repeats(&self, profile: &Profile, shift: &Vec3, points: [Vec3; 2], piece: &Convex) -> bool {
        self.obstacles.iter().filter_map(Obstacle::wall).any(|(wall, other)| {
            matches!(wall, WallShape::Revolved(same) if std::ptr::eq(same, profile))
                && other != *shift
                && points.iter().all(|at| wall.is_within(&(at - other), 1e-4 * piece.thickness))
        })
    }

    /// A mesh is not convex, so it is the ground for each of the obstacles. Its points on the side of
    /// one are then dropped where it bears on another that is flush with that.
    fn mesh(&self, posed: &Posed, mesh: &Mesh, each: &mut impl FnMut(AimedPoint)) {
        let (thickness, mut found) = (posed.thickness(), Vec::new());
        for (tag, obstacle) in self.obstacles.iter().enumerate() {
            self.mesh_on(posed, mesh, obstacle, |aimed| {
                found.push(AimedPoint { obstacle: tag, ..aimed })
            });
        }
        // How far an obstacle sticks out of the plane of a point.
        let out = |of: &AimedPoint, plane: &AimedPoint| {
            let normal = &plane.point.normal;
            self.obstacles[of.obstacle]
                .level(normal)
                .map_or(f64::MAX, |it| normal.dot(&plane.far) - it)
        };
        let trips = |aimed: &AimedPoint, floor: &AimedPoint| {
            let (down, slack) = (floor.point.normal, FLUSH * thickness);
            floor.obstacle != aimed.obstacle
                && aimed.point.normal.dot(&down) < 1.0 - 1e-6
                && down.dot(&(aimed.point.at - floor.far)) < SUNK * thickness
                && out(aimed, floor).abs() <= slack
                && out(floor, floor) <= slack
                && out(floor, aimed) > slack
        };
        found
            .iter()
            .filter(|it| !found.iter().any(|floor| trips(it, floor)))
            .copied()
            .for_each(each);
    }

    fn mesh_on(
        &self,
        posed: &Posed,
        mesh: &Mesh,
        obstacle: &Obstacle,
        mut each: impl FnMut(AimedPoint),
    ) {
        let (scope, thickness) = (self.scope, posed.thickness());
        let (shape, shift) = match obstacle {
            Obstacle::Wall { shape, shift, .. } => (shape, shift),
            Obstacle::Solid(other) => return meet([self.own, other], scope, &mut Vec::new(), each),
        };
        match shape {
            _ if !shape.is_within(
                &(posed.position - shift),
                posed.scale * posed.shape.radius + scope.margin,
            ) => {}
            WallShape::Plane { point, normal } => {
                let corners = mesh.triangles().as_flattened().iter().map(|at| posed.place(at));
                let over =
                    corners.map(|at| Point { normal: -normal, at, gap: normal.dot(&(at - point)) });
                let near = over.filter(|point| point.gap < scope.margin).collect();
                outline::of_corners(near, thickness)
                    .iter()
                    .for_each(|it| each(AimedPoint::of(0, it)));
            }
            WallShape::Box(bounds) => {
                let thickness = thickness.min(bounds.size().min());
                let block = Convex { thickness, ..block(&bounds.moved(shift)) };
                let mut ground = Ground::under(&block, scope, FLUSH * thickness);
                posed.visit(&block.position, block.radius + scope.margin, |near| {
                    ground.add(0, near)
                });
                ground.finish(|_| [obstacle.travel(), &self.own.travel], |it| each(it.flipped()));
            }
            _ => panic!("a mesh can meet only planes and boxes"),
        }
    }
}
