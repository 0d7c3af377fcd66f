//! The rigid things that plates touch or are tied to: walls, parts and grains.

use super::nearest::{Ball, Distance};
use super::state::Other;
use crate::geometry::WallShape;
use crate::mechanism::{PartState, Six, Tool, halves, six};
use crate::model::{Filter, Trajectory, along_surface};
use crate::shape::{BALL, Form, Placed, PlacedPiece, Shape};
use crate::{Grain, Model, Vec3};
use nalgebra::{Matrix6, UnitQuaternion};
use std::sync::Arc;

/// A piece of a wall or a mesh is the same face as another if their normals have this cosine.
pub(super) const SAME_FACE: f64 = 0.9;

/// A position and an orientation.
pub(super) type Pose = (Vec3, UnitQuaternion<f64>);

/// In world axes. Moments are about its position.
#[derive(Clone)]
pub(super) struct Solid {
    pub name: Other,
    pub material: usize,
    pub filter: Filter,
    /// What its overlaps are measured against, m.
    pub thickness: f64,
    /// None for a wall or a sphere.
    shape: Option<Arc<Shape>>,
    scale: f64,
    /// Where a wall's position is in its own axes.
    origin: Vec3,
    /// In those, the velocity of a wall's surface over the wall.
    belt: Vec3,
    /// At the start of the current substep.
    pub pose: Pose,
    /// In the middle of it, were it to go on as in the one before.
    pub middle: Pose,
    /// Its velocity and spin in the current substep.
    pub twist: Six,
    /// How far from its position a turn moves its surface near a plate, m.
    pub lever: f64,
    /// The farthest that it may advance in the step, m.
    pub reach: f64,
    /// How far it has, at most.
    pub travel: f64,
    /// The change of its twist for a unit impulse.
    pub mobility: Matrix6<f64>,
    /// The same for the twists of other solids, which joints pass the impulse on to.
    pub joined: Vec<(usize, Matrix6<f64>)>,
    /// Of the plates on it in the current substep.
    pub impulse: Six,
    /// What the back end has been told of that.
    pub told: Six,
    /// The sum over the substeps before. A wall's moment is about the world's origin.
    pub earlier: Six,
}

/// One piece of a solid, where it is in the middle of a substep.
#[expect(clippy::large_enum_variant, reason = "one is made for each point in each substep")]
pub(super) enum Piece<'a> {
    Ball(Ball),
    Shaped(PlacedPiece<'a>),
    Wall(&'a WallShape, &'a Solid),
}

/// A piece, or one face of one that has many.
pub(super) struct Face<'a> {
    pub piece: &'a Piece<'a>,
    /// The face's normal.
    pub facing: Option<Vec3>,
    /// No point that is asked about is farther from it, m.
    pub range: f64,
}

impl Solid {
    fn at(name: Other, pose: Pose, twist: Six) -> Self {
        Self {
            name,
            material: 0,
            filter: Filter::default(),
            thickness: f64::INFINITY,
            shape: None,
            scale: 1.0,
            origin: Vec3::zeros(),
            belt: Vec3::zeros(),
            pose,
            middle: pose,
            twist,
            lever: 0.0,
            reach: 0.0,
            travel: 0.0,
            mobility: Matrix6::zeros(),
            joined: Vec::new(),
            impulse: Six::zeros(),
            told: Six::zeros(),
            earlier: Six::zeros(),
        }
    }

    /// As it moves for `seconds` within a sphere about `center`.
    pub fn wall(
        model: &Model,
        (index, trajectory): (usize, Option<&Trajectory>),
        (center, radius): (Vec3, f64),
        seconds: f64,
    ) -> Self {
        let (name, wall) = (Other::Wall(index), &model.walls[index]);
        let still = Self::at(name, Pose::default(), Six::zeros());
        let solid = trajectory.map_or(still, |it| Self {
            origin: it.pose.inverse_transform_point(&it.pivot.into()).coords,
            lever: (center - it.pivot).norm() + radius,
            reach: it.travel(&center, radius, seconds),
            ..Self::at(name, (it.pivot, it.pose.rotation), six(it.linear[0], it.angular[0]))
        });
        Self { material: wall.material, filter: wall.filter, belt: wall.surface_velocity, ..solid }
    }

    /// One that is not touched.
    pub fn part(index: usize, state: &PartState) -> Self {
        Self::at(
            Other::Part(index),
            (state.position, state.orientation),
            six(state.velocity, state.spin),
        )
    }

    pub fn tool(tool: &Tool) -> Self {
        let Tool { part, material, filter, position, orientation, velocity, spin, reach, .. } =
            *tool;
        Self {
            material,
            filter,
            thickness: tool.shape.thickness,
            shape: Some(tool.shape.clone()),
            lever: if tool.shape.is_ball() { 0.0 } else { tool.shape.radius },
            reach,
            ..Self::part(part, &PartState { position, orientation, velocity, spin })
        }
    }

    /// `turning` is its [`crate::grain::Inertias::turning`].
    pub fn grain(
        model: &Model,
        grain: &Grain,
        turning: &nalgebra::Matrix3<f64>,
        reach: f64,
    ) -> Self {
        let (kind, per_mass) = (&model.kinds[grain.kind as usize], grain.mass.recip());
        let mut mobility = Matrix6::from_diagonal_element(per_mass);
        mobility
            .fixed_view_mut::<3, 3>(3, 3)
            .copy_from(&(turning * (per_mass / grain.radius.powi(2))));
        Self {
            material: kind.material,
            filter: kind.filter,
            thickness: model.thickness_of(grain),
            shape: kind.shape.clone(),
            scale: model.placed(grain).scale,
            lever: if kind.shape.is_some() { grain.radius } else { 0.0 },
            reach,
            mobility,
            ..Self::at(
                Other::Grain(grain.id),
                (grain.position, grain.attitude()),
                six(grain.velocity, grain.spin),
            )
        }
    }

    /// Not for a wall.
    pub fn placed(&self) -> Placed<'_> {
        let ((position, orientation), scale) = (self.middle, self.scale);
        Placed {
            shape: self.shape.as_deref().unwrap_or_else(|| &BALL),
            scale,
            position,
            orientation,
        }
    }

    #[inline]
    pub fn piece<'a>(&'a self, model: &'a Model, index: usize) -> Piece<'a> {
        match (self.name, &self.shape) {
            (Other::Wall(wall), _) => Piece::Wall(&model.walls[wall].shape, self),
            (_, None) => Piece::Ball(Ball(self.middle.0, self.scale)),
            _ => Piece::of(&self.placed(), index),
        }
    }

    /// Its pose after so many seconds of the current substep.
    #[inline]
    pub fn ahead(&self, seconds: f64) -> Pose {
        let ([velocity, spin], (position, orientation)) = (halves(&self.twist), self.pose);
        let is_sphere = self.shape.is_none() && matches!(self.name, Other::Grain(_));
        let turn = || UnitQuaternion::from_scaled_axis(spin * seconds) * orientation;
        (position + velocity * seconds, if is_sphere { orientation } else { turn() })
    }

    /// That of its surface, where it has this normal.
    #[inline]
    pub fn velocity_at(&self, arm: &Vec3, normal: &Vec3) -> Vec3 {
        let [mut velocity, spin] = halves(&self.twist);
        if self.belt != Vec3::zeros() {
            velocity +=
                Vec3::from(along_surface((self.middle.1 * self.belt).into(), (*normal).into()));
        }
        velocity + spin.cross(arm)
    }

    /// The most that its surface advances at, m/s.
    #[inline]
    pub fn speed(&self) -> f64 {
        let [velocity, spin] = halves(&self.twist);
        velocity.norm() + if self.lever > 0.0 { spin.norm() * self.lever } else { 0.0 }
    }

    /// Ends a substep.
    pub fn advance(&mut self, seconds: f64) {
        let ([force, moment], is_wall) =
            (halves(&self.impulse), matches!(self.name, Other::Wall(_)));
        self.earlier +=
            six(force, if is_wall { moment + self.middle.0.cross(&force) } else { moment });
        (self.pose, self.travel) = (self.ahead(seconds), self.travel + seconds * self.speed());
    }
}

/// Adds to the plates' impulse on one of `solids`.
#[inline]
pub(super) fn push(solids: &mut [Solid], index: usize, impulse: &Six) {
    let solid = &mut solids[index];
    solid.impulse += impulse;
    solid.twist += solid.mobility * impulse;
    for nth in 0..solid.joined.len() {
        let (other, mobility) = &solids[index].joined[nth];
        let (other, change) = (*other, mobility * impulse);
        solids[other].twist += change;
    }
}

impl<'a> Piece<'a> {
    pub fn of(placed: &Placed<'a>, index: usize) -> Self {
        let (piece, Placed { scale, position, orientation, .. }) =
            (&placed.shape.pieces[index], *placed);
        match piece.form {
            Form::Ball { radius } => {
                Self::Ball(Ball(position + orientation * piece.position * scale, radius * scale))
            }
            _ => Self::Shaped(PlacedPiece::new(placed, index)),
        }
    }

    /// See [`WallShape::visit_distances`].
    #[inline]
    pub fn visit(&self, point: &Vec3, range: f64, mut each: impl FnMut(Vec3, f64)) {
        match self {
            &Self::Ball(mut ball) => {
                let (outward, distance) = ball.to(point);
                each(outward, distance)
            }
            Self::Shaped(piece) => piece.visit_distances(point, range, each),
            Self::Wall(shape, Solid { middle: (position, orientation), origin, .. }) => {
                let local = origin + orientation.inverse_transform_vector(&(point - position));
                shape.visit_distances(&local, range, |outward, distance| {
                    each(orientation * outward, distance)
                })
            }
        }
    }
}

impl Distance for Face<'_> {
    #[inline]
    fn to(&mut self, point: &Vec3) -> (Vec3, f64) {
        let (mut nearest, mut faces) = ((Vec3::z(), self.range), false);
        self.piece.visit(point, self.range, |outward, distance| {
            let is_facing = self.facing.is_some_and(|normal| normal.dot(&outward) > SAME_FACE);
            if (is_facing, -distance) > (faces, -nearest.1) {
                (nearest, faces) = ((outward, distance), is_facing);
            }
        });
        nearest
    }

    fn radius(&self) -> Option<f64> {
        if let Piece::Ball(ball) = self.piece { ball.radius() } else { None }
    }
}
