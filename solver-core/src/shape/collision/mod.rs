//! The narrow phase for shapes. It keeps no state, so its answer depends on the poses alone.

mod boxes;
mod convex;
mod ellipsoid;
mod epa;
mod gjk;
mod manifold;
mod outline;
mod pair;
mod ratio;
mod revolved;
mod seams;
mod side;

use super::{Form, Piece, Shape};
use crate::Vec3;
use crate::geometry::{Aabb, Mesh, WallShape, wall_points};
use convex::{Convex, Kind};
use nalgebra::{Matrix3, UnitQuaternion};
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

/// Adds to `found` the points at which two bodies are nearer than `margin`.
///
/// # Panics
/// If [`Shape::cannot_meet_shape`] refuses the pair.
pub fn collide(a: &Placed, b: &Placed, margin: f64, narrow: Narrow, found: &mut Vec<Point>) {
    let (a, b) = (Posed::new(a), Posed::new(b));
    if let (Some(a), Some(b)) = (a.whole(), b.whole()) {
        return pair::meet(&a, &b, margin, narrow, found);
    }
    let rank = |it: &Posed| (it.shape.is_mesh(), it.shape.pieces.len());
    let flip = rank(&a) > rank(&b);
    let ((body, other), start) = (if flip { (b, a) } else { (a, b) }, found.len());
    let seamless = other.shape.pieces.iter().all(|piece| matches!(piece.form, Form::Ball { .. }));
    body.visit(&other.position, other.scale * other.shape.radius + margin, |piece| {
        assert!(!body.shape.is_mesh(), "two meshes cannot meet");
        let (center, range) = (&piece.position, piece.radius + margin);
        if seamless {
            return other
                .visit(center, range, |ball| pair::meet(&piece, &ball, margin, narrow, found));
        }
        let mut ground = Ground::under(&piece, margin, narrow);
        other.visit(center, range, |near| ground.add(0, near));
        ground.finish(|_, point| found.push(point));
    });
    if flip {
        found[start..].iter_mut().for_each(|point| *point = point.flipped());
    }
}

/// The same against walls, each with the number that it was given with. They are taken together,
/// so that a seam between two neither counts twice nor trips the body.
///
/// # Panics
/// If [`Shape::cannot_meet`] refuses one that is near.
pub fn collide_walls(
    body: &Placed,
    walls: &[(usize, &WallShape)],
    margin: f64,
    found: &mut Vec<(usize, Point)>,
) {
    let posed = Posed::new(body);
    for piece in &body.shape.pieces {
        match (posed.convex(piece), &piece.form) {
            (Some(piece), _) => piece_on_walls(&piece, walls, margin, found),
            (None, Form::Mesh(mesh)) => mesh_on_walls(&posed, mesh, walls, margin, found),
            (None, _) => unreachable!("all else is convex"),
        }
    }
}

/// Hart's depth `(r - 1) / r` of two boxes or hulls, which is negative for an overlap. `r` is the
/// least factor by which both must grow about their centres to meet. None for other shapes, or if
/// the centres coincide.
pub fn ratio_depth(a: &Placed, b: &Placed) -> Option<f64> {
    let [a, b] = [a, b].map(|body| Posed::new(body).whole().filter(pair::is_polyhedron));
    ratio::solve(&a?, &b?).map(|(ratio, _)| (ratio - 1.0) / ratio)
}

/// A [`Placed`] with its axes worked out.
struct Posed<'a> {
    shape: &'a Shape,
    scale: f64,
    position: Vec3,
    axes: Matrix3<f64>,
}

impl<'a> Posed<'a> {
    #[inline]
    fn new(&Placed { shape, scale, position, orientation }: &Placed<'a>) -> Self {
        Self { shape, scale, position, axes: orientation.to_rotation_matrix().into_inner() }
    }

    #[inline]
    fn place(&self, local: &Vec3) -> Vec3 {
        self.position + self.axes * (self.scale * local)
    }

    #[inline]
    fn convex(&self, piece: &'a Piece) -> Option<Convex<'a>> {
        let (kind, thickness) = Kind::of(&piece.form, self.scale)?;
        let (position, axes) = (self.place(&piece.position), self.axes * piece.rotation.matrix());
        Some(Convex { kind, position, axes, radius: self.scale * piece.radius, thickness })
    }

    /// If it is one convex piece, which is then about the centre.
    #[inline(always)]
    fn whole(&self) -> Option<Convex<'a>> {
        let [piece] = &self.shape.pieces[..] else { return None };
        let (kind, turn) = (Kind::of(&piece.form, self.scale)?.0, piece.rotation.matrix());
        let axes = if turn.trace() == 3.0 { self.axes } else { self.axes * turn };
        let (radius, thickness) = (self.scale * piece.radius, self.scale * self.shape.thickness);
        Some(Convex { kind, position: self.position, axes, radius, thickness })
    }

    /// Calls `each` with the pieces or triangles that may be within `range` of `point`.
    #[inline]
    fn visit(&self, point: &Vec3, range: f64, mut each: impl FnMut(Convex<'a>)) {
        let (center, range) =
            (self.axes.tr_mul(&(point - self.position)) / self.scale, range / self.scale);
        for piece in &self.shape.pieces {
            if (piece.position - center).norm_squared() >= (piece.radius + range).powi(2) {
                continue;
            } else if let Form::Mesh(mesh) = &piece.form {
                mesh.visit(&Aabb::around([center]).grown(range), |corners| {
                    each(triangle(&corners.map(|at| self.place(&at))));
                });
            } else if let Some(piece) = self.convex(piece) {
                each(piece);
            }
        }
    }
}

fn triangle(&[a, b, c]: &[Vec3; 3]) -> Convex<'static> {
    Convex::sheet([a, b, c, c])
}

fn block(bounds: &Aabb) -> Convex<'static> {
    let half = 0.5 * bounds.size();
    Convex {
        kind: Kind::Box(half),
        position: bounds.center(),
        axes: Matrix3::identity(),
        radius: half.norm(),
        thickness: 2.0 * half.min(),
    }
}

fn piece_on_walls(
    piece: &Convex,
    walls: &[(usize, &WallShape)],
    margin: f64,
    found: &mut Vec<(usize, Point)>,
) {
    let (center, range) = (piece.position, piece.radius + margin);
    if let Kind::Ball(radius) = piece.kind {
        let mut near = Vec::new();
        wall_points(walls.iter().copied(), &center, radius, margin, &mut near);
        return found.extend(near.iter().map(|point| {
            let at = center - point.normal * radius;
            (point.wall, Point { normal: -point.normal, at, gap: point.distance - radius })
        }));
    }
    let around = Aabb::around([center]).grown(range);
    let buried = |at: &Vec3| {
        walls.iter().any(|(_, wall)| {
            matches!(wall, WallShape::Plane { point, normal }
                if normal.z.abs() == 1.0 && normal.dot(&(at - point)) <= 1e-4 * piece.thickness)
        })
    };
    let mut ground = Ground::under(piece, margin, Narrow::Gjk);
    for &(tag, wall) in walls {
        match wall {
            WallShape::Plane { point, normal } if normal.dot(&(center - point)) < range => {
                ground.add(tag, Convex::plane(*point, *normal));
            }
            WallShape::Box(bounds) if bounds.meets(&around) => ground.add(tag, block(bounds)),
            WallShape::Plane { .. } | WallShape::Box(_) => {}
            WallShape::Mesh(mesh) => mesh.visit(&around, |near| ground.add(tag, triangle(near))),
            WallShape::Revolved(profile) => {
                let each = |point| found.push((tag, point));
                revolved::meet(piece, (tag, profile), margin, buried, &mut ground, each);
            }
            WallShape::Dimpled(..) => {
                assert!(!wall.is_within(&center, range), "only spheres can meet dimples")
            }
        }
    }
    ground.finish(|tag, point| found.push((tag, point)));
}

fn mesh_on_walls(
    body: &Posed,
    mesh: &Mesh,
    walls: &[(usize, &WallShape)],
    margin: f64,
    found: &mut Vec<(usize, Point)>,
) {
    let (range, thickness) =
        (body.scale * body.shape.radius + margin, body.scale * body.shape.thickness);
    for &(tag, wall) in walls.iter().filter(|(_, wall)| wall.is_within(&body.position, range)) {
        match wall {
            WallShape::Plane { point, normal } => {
                let corners = mesh.triangles().as_flattened().iter().map(|at| body.place(at));
                let over =
                    corners.map(|at| Point { normal: -normal, at, gap: normal.dot(&(at - point)) });
                let near = over.filter(|point| point.gap < margin).collect();
                found.extend(outline::of_corners(near, thickness).into_iter().map(|it| (tag, it)));
            }
            WallShape::Box(bounds) => {
                let block =
                    Convex { thickness: thickness.min(bounds.size().min()), ..block(bounds) };
                let mut ground = Ground::under(&block, margin, Narrow::Gjk);
                body.visit(&block.position, block.radius + margin, |near| ground.add(tag, near));
                ground.finish(|tag, point| found.push((tag, point.flipped())));
            }
            _ => panic!("a mesh can meet only planes and boxes"),
        }
    }
}
