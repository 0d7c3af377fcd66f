//! The shapes of bodies that are not spheres, and where two of them meet.

mod collision;
mod curvature;
mod form;
mod hull;
mod mass;
mod surface;
mod winding;
mod wrap;

pub use collision::{
    AimedPoint, Moving, Narrow, Obstacle, Placed, PlacedPiece, Point, Scope, Travel, collide,
    collide_walls, meet, meet_obstacles, ratio_depth,
};
pub use form::{Form, Piece};
pub use hull::{Edge, Face, Hull};
pub use winding::wind_alike;

use crate::Vec3;
use crate::geometry::{Aabb, Mesh, WallShape};
use mass::Moments;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
use std::sync::{Arc, LazyLock};

/// Of radius 1, to be scaled to any sphere.
pub static BALL: LazyLock<Shape> = LazyLock::new(|| Shape::ball(1.0));

/// A solid in its own axes, with its centre of mass at the origin.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Of the least sphere about the origin that holds it, m.
    pub radius: f64,
    /// What overlaps are measured against, as they are against a sphere's diameter: the least
    /// width of its thinnest piece, m.
    pub thickness: f64,
    /// m³; 0 for an open mesh, whose centre and inertia are those of a thin sheet.
    pub volume: f64,
    /// About the origin, over the mass, m².
    pub inertia: Matrix3<f64>,
    /// Where the centre of mass was in the axes that the shape was given in, m. Those axes have
    /// been moved there, and not turned.
    pub center: Vec3,
    /// The solid is their union. A mesh is always alone.
    pub pieces: Vec<Piece>,
}

/// Why there is no such shape. The text goes on from the name of what is at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    #[error("has a size that is not positive and finite")]
    Size,
    #[error("is shorter than its diameter; a capsule's length is from tip to tip")]
    ShortCapsule,
    #[error("has no volume; a hull needs four vertices that are not in one plane")]
    FlatHull,
    #[error("makes a hull of over {} vertices; use fewer", wrap::MOST_VERTICES)]
    LargeHull,
    #[error("makes a degenerate hull; remove vertices that nearly coincide")]
    DegenerateHull,
    #[error("is empty; give it at least one piece")]
    Empty,
    #[error("holds a mesh; a compound is made of convex pieces")]
    MeshInCompound,
}

fn positive<'a>(sizes: impl IntoIterator<Item = &'a f64>) -> Result<(), Flaw> {
    sizes.into_iter().all(|size| size.is_finite() && *size > 0.0).then_some(()).ok_or(Flaw::Size)
}

fn finite<'a>(points: impl IntoIterator<Item = &'a Vec3>) -> Result<(), Flaw> {
    points.into_iter().flatten().all(|x| x.is_finite()).then_some(()).ok_or(Flaw::Size)
}

impl Shape {
    pub fn ball(radius: f64) -> Self {
        Self::of_form(Form::Ball { radius }, Vec3::zeros())
    }

    /// A box with these sides.
    pub fn cuboid(size: Vec3) -> Result<Self, Flaw> {
        positive(&size)?;
        Ok(Self::of_form(Form::Box { half: 0.5 * size }, Vec3::zeros()))
    }

    /// Along z, and `length` from tip to tip.
    pub fn capsule(radius: f64, length: f64) -> Result<Self, Flaw> {
        positive(&[radius, length])?;
        match 0.5 * length - radius {
            0.0 => Ok(Self::ball(radius)),
            ..0.0 => Err(Flaw::ShortCapsule),
            half => Ok(Self::of_form(Form::Capsule { radius, half }, Vec3::zeros())),
        }
    }

    /// Along z.
    pub fn cylinder(radius: f64, length: f64) -> Result<Self, Flaw> {
        positive(&[radius, length])?;
        Ok(Self::of_form(Form::Cylinder { radius, half: 0.5 * length }, Vec3::zeros()))
    }

    /// With these semi-axes.
    pub fn ellipsoid(radii: Vec3) -> Result<Self, Flaw> {
        positive(&radii)?;
        Ok(Self::of_form(Form::Ellipsoid { radii }, Vec3::zeros()))
    }

    /// The convex hull of `points`.
    pub fn hull(points: &[Vec3]) -> Result<Self, Flaw> {
        finite(points)?;
        let (hull, center) = Hull::around(points, |faces| Moments::of_solid(faces).center())?;
        Ok(Self::of_form(Form::Hull(Arc::new(hull)), center))
    }

    /// Spheres, each a centre and a radius, which may overlap.
    pub fn clump(spheres: &[(Vec3, f64)]) -> Result<Self, Flaw> {
        positive(spheres.iter().map(|(_, radius)| radius))?;
        let ball = |&(at, radius)| (Self::ball(radius), at, UnitQuaternion::identity());
        Self::compound(&spheres.iter().map(ball).collect::<Vec<_>>())
    }

    /// Shapes that may overlap, each with the position and orientation of the axes that it was
    /// given in.
    pub fn compound(members: &[(Self, Vec3, UnitQuaternion<f64>)]) -> Result<Self, Flaw> {
        finite(members.iter().map(|(_, position, _)| position))?;
        let mut pieces = Vec::new();
        for (shape, position, orientation) in members {
            if shape.is_mesh() {
                return Err(Flaw::MeshInCompound);
            }
            pieces.extend(shape.pieces.iter().map(|piece| Piece {
                position: position + orientation * (piece.position + shape.center),
                rotation: orientation.to_rotation_matrix() * piece.rotation,
                ..piece.clone()
            }));
        }
        if pieces.is_empty() {
            return Err(Flaw::Empty);
        }
        Ok(Self::of_pieces(pieces))
    }

    /// A surface of loose triangles, which bodies meet from both sides. If it is closed, its mass
    /// fills it.
    pub fn mesh(triangles: &[[Vec3; 3]]) -> Result<Self, Flaw> {
        finite(triangles.as_flattened())?;
        let bounds = Aabb::around(triangles.as_flattened().iter().copied());
        let moved = |by: Vec3| triangles.iter().map(move |corners| corners.map(|at| at - by));
        let sheet = Moments::of_sheet(moved(bounds.center()));
        positive(&[sheet.volume])?;
        let solid = Self::is_closed(triangles)
            .then(|| Moments::of_solid(moved(bounds.center())))
            .filter(|solid| solid.volume > 1e-9 * sheet.volume * bounds.size().max());
        let mut sides: [f64; 3] = bounds.size().into();
        sides.sort_by(f64::total_cmp);
        let moments = solid.unwrap_or(sheet);
        let center = bounds.center() + moments.center();
        let form = Form::Mesh(Arc::new(Mesh::new(&moved(center).collect::<Vec<_>>())));
        let radius = form.farthest(&Vec3::zeros());
        Ok(Self {
            radius,
            // Six volumes over the area is the width of a ball or a cube. A sheet has no thickness
            // to measure against, so it gives its breadth.
            thickness: solid.map_or(sides[1], |it| sides[0].min(6.0 * it.volume / sheet.volume)),
            volume: solid.map_or(0.0, |solid| solid.volume),
            inertia: moments.inertia(),
            center,
            pieces: vec![Piece {
                form,
                position: Vec3::zeros(),
                rotation: Rotation3::identity(),
                radius,
            }],
        })
    }

    fn of_form(form: Form, position: Vec3) -> Self {
        let radius = form.farthest(&Vec3::zeros());
        Self::of_pieces(vec![Piece { form, position, rotation: Rotation3::identity(), radius }])
    }

    fn of_pieces(mut pieces: Vec<Piece>) -> Self {
        // Moments about a far origin would cancel.
        let near = pieces[0].position;
        pieces.iter_mut().for_each(|piece| piece.position -= near);
        let moments = Moments::of_union(&pieces);
        pieces.iter_mut().for_each(|piece| piece.position -= moments.center());
        let farthest = |piece: &Piece| {
            piece.form.farthest(&piece.rotation.inverse_transform_vector(&-piece.position))
        };
        Self {
            radius: pieces.iter().map(farthest).fold(0.0, f64::max),
            thickness: pieces.iter().map(|piece| piece.form.width()).fold(f64::INFINITY, f64::min),
            volume: moments.volume,
            inertia: moments.inertia(),
            center: near + moments.center(),
            pieces,
        }
    }

    /// Whether it is one sphere, which no turn changes.
    pub fn is_ball(&self) -> bool {
        matches!(self.pieces[..], [Piece { form: Form::Ball { .. }, .. }])
    }

    pub fn is_mesh(&self) -> bool {
        matches!(self.pieces[..], [Piece { form: Form::Mesh(_), .. }])
    }

    /// How far it reaches from the origin along a unit vector in its own axes, m.
    pub fn extent(&self, direction: &Vec3) -> f64 {
        self.pieces.iter().map(|piece| piece.extent(direction)).fold(f64::MIN, f64::max)
    }

    /// Whether a point in its own axes is inside. None is inside a mesh.
    pub fn contains(&self, point: &Vec3) -> bool {
        self.pieces.iter().any(|piece| {
            let local = piece.rotation.inverse_transform_vector(&(point - piece.position));
            let [start, end] = piece.form.chord(&local, &Vec3::z());
            start <= 0.0 && 0.0 <= end
        })
    }

    /// What kind of wall this is, if [`collide_walls`] cannot take it with this shape.
    pub fn cannot_meet(&self, wall: &WallShape) -> Option<&'static str> {
        let round = self.pieces.iter().all(|piece| matches!(piece.form, Form::Ball { .. }));
        match wall {
            WallShape::Dimpled(..) if !round => {
                Some("a wall with dimples, which only spheres and clumps can meet")
            }
            WallShape::Revolved(_) if self.is_mesh() => {
                Some("a revolved wall, which a mesh cannot meet, since neither has an inside")
            }
            WallShape::Mesh(_) if self.is_mesh() => Some(MESHES),
            _ => None,
        }
    }

    /// Likewise for [`collide`].
    pub fn cannot_meet_shape(&self, other: &Self) -> Option<&'static str> {
        (self.is_mesh() && other.is_mesh()).then_some(MESHES)
    }
}

const MESHES: &str = "a mesh, and two meshes cannot meet, since neither has an inside";

/// Two unit vectors that make right-handed axes with a third.
#[inline]
fn tangents(normal: &Vec3) -> [Vec3; 2] {
    // Duff and others, "Building an orthonormal basis, revisited", 2017.
    let sign = 1f64.copysign(normal.z);
    let a = -1.0 / (sign + normal.z);
    let b = normal.x * normal.y * a;
    [
        Vec3::new(1.0 + sign * normal.x * normal.x * a, sign * b, -sign * normal.x),
        Vec3::new(b, sign + normal.y * normal.y * a, -normal.y),
    ]
}
