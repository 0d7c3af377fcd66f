//! How a contact's normal and arms follow its bodies through a step. `docs/method.md` derives it,
//! and `kernels/general/follow.cuh` and `kernels/solver/moving_wall.cuh` are its twins for CUDA.
//!
//! They are kept as they will be in the middle of the current substep. Any lag would feed energy
//! into a rocking body, and let a carried one creep.

use super::ContactPoint;
use super::scalar::{
    Scalar, Triple, cross, dot, minus, numbers, plus, plus_cross, tangents, times,
};
use crate::Vec3;
use crate::geometry::WallShape;
use crate::model::{Trajectory, Wall};
use crate::shape::Placed;
use bytemuck::Zeroable;
use nalgebra::Matrix2;

/// The curvature of an edge or a corner, times the pair's lesser thickness.
pub(super) const SHARP: f64 = 1e4;

/// Straight lines count as parallel if the square of the sine between them is under this.
const PARALLEL: f64 = 0.02;

/// Two surfaces with more relative curvature than this, in the same units, meet corner to corner.
/// They are then the rims of two faces, and sliding does not turn their normal.
const POINTED: f64 = 50.0;

/// A point stays where it is once it has travelled this share of the smaller radius. The crossing
/// of two edges could otherwise run off their ends, and far from where its masses were found.
const RANGE: f64 = 0.35;

/// A gap that stays over this share of the thickness at twice its speed is far from closing.
const OPEN: f64 = 0.02;

/// The second of a pair.
#[derive(Clone, Copy)]
pub enum Counterpart<'a> {
    Solid(&'a Placed<'a>),
    Wall(&'a WallShape, Option<&'a Trajectory>),
}

/// The curvatures `K0` and `K1` of two surfaces at a point, in the form that following needs. The
/// matrices are in the axes `tangent` and `normal × tangent`.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub struct Curvatures<T> {
    pub tangent: Triple<T>,
    /// `S = (K0 + K1)⁻¹`: xx, yy, xy. In m.
    pub radii: [T; 3],
    /// `K0 S`, row by row.
    pub share: [T; 4],
    /// `K0 S K1`: xx, yy, xy.
    pub relative: [T; 3],
    /// How much farther the point may travel over the holder, m.
    pub range: T,
}

/// How a pair has moved. Turns are times a radius, and arms over it.
#[derive(Clone, Copy)]
pub struct Displacement<T> {
    /// The partner's less the holder's, m.
    pub shift: Triple<T>,
    /// Zero for a sphere, whose surface a turn leaves in place.
    pub turns: [Triple<T>; 2],
    pub per_radius: [T; 2],
}

#[derive(Clone, Copy)]
pub struct Geometry<T> {
    pub normal: Triple<T>,
    pub arms: [Triple<T>; 2],
}

/// A moving wall or a belt where a plain sphere meets it. Its rates are those of the current substep.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub struct MovingWall<T> {
    pub linear: [T; 3],
    pub linear_gain: [T; 3],
    pub angular: [T; 3],
    pub angular_gain: [T; 3],
    /// From the pivot to the sphere's surface, m.
    pub arm: [T; 3],
    /// The direction in which a wall of revolution curves.
    pub hoop: [T; 3],
    /// The sphere's shift when the wall last followed. Until the warm start, its velocity.
    pub moved: [T; 3],
    /// See [`Wall::running`].
    pub running: [T; 3],
    /// Of the path of the sphere's centre along `hoop`, 1/m.
    pub curvature: T,
    pub radius: T,
}

numbers!(Curvatures, MovingWall);

/// The direction round a wall of revolution at `point`, and the curvature along it of a surface
/// through the point that faces against `normal`. None within `core` of the axis is greater than there.
fn hoop(
    wall: &WallShape,
    trajectory: Option<&Trajectory>,
    point: &Vec3,
    normal: &Vec3,
    core: f64,
) -> (Vec3, f64) {
    let (WallShape::Revolved(profile) | WallShape::Dimpled(profile, _)) = wall else {
        return Default::default();
    };
    let pose = trajectory.map(|trajectory| trajectory.pose).unwrap_or_default();
    let offset = profile.offset(&pose.inverse_transform_point(&(*point).into()).coords);
    let around = Vec3::z().cross(&offset).try_normalize(0.0).unwrap_or_default();
    let curvature = -normal.dot(&(pose * offset)) / offset.norm_squared().max(core * core);
    (pose * around, curvature)
}

/// Whether a surface bulges in every direction.
#[inline]
pub(super) fn bulges(curvature: &Matrix2<f64>) -> bool {
    curvature.trace() > 0.0 && curvature.determinant() > 1e-9 * curvature.trace().powi(2)
}

/// Takes the curve out of a cylinder's rim, and leaves an edge or a corner as it is.
#[inline]
fn straightened(curvature: Matrix2<f64>) -> Matrix2<f64> {
    let slight = curvature.determinant() / curvature.trace();
    let is_rim = slight < 0.1 * curvature.trace();
    curvature
        - Matrix2::from_diagonal_element(if is_rim {
            slight * (1.0 + slight / curvature.trace())
        } else {
            0.0
        })
}

impl<T: Scalar> Curvatures<T> {
    /// `diameter` is the pair's lesser thickness. In doubt a surface counts as flat: a half-space
    /// holds the whole body, so it can neither let the other in nor give it energy.
    #[inline]
    pub fn new(point: &ContactPoint, holder: &Placed, partner: Counterpart, diameter: f64) -> Self {
        let ContactPoint { normal, arms, .. } = point;
        let (axes, sharp) = (tangents((*normal).into()).map(Vec3::from), SHARP / diameter);
        let mut own = holder.curvature(&arms[0], normal, &axes, sharp);
        let mut radius = holder.scale * holder.shape.radius;
        if let Counterpart::Solid(solid) = partner {
            radius = radius.min(solid.scale * solid.shape.radius);
        }
        let mut other = match partner {
            Counterpart::Solid(solid) => solid.curvature(&arms[1], &-normal, &axes, sharp),
            Counterpart::Wall(wall, trajectory) => {
                let at = trajectory.map_or(arms[1], |it| it.pivot + arms[1]);
                let (around, curvature) = hoop(wall, trajectory, &at, normal, 0.25 * diameter);
                let around = nalgebra::Vector2::from(axes.map(|axis| axis.dot(&around)));
                let curved = around * around.transpose() * curvature;
                if bulges(&own) && bulges(&(own + 3.0 * curved)) {
                    curved
                } else {
                    Matrix2::zeros()
                }
            }
        };
        let is_sharp = |it: &Matrix2<f64>| it.trace() > 0.1 * sharp;
        match [is_sharp(&own), is_sharp(&other)] {
            [false, true] if bulges(&own) => other.fill(0.0),
            [true, false] if bulges(&other) => own.fill(0.0),
            [true, true] => [own, other] = [own, other].map(straightened),
            _ => {}
        }
        let sum = own + other;
        let cross = bulges(&sum) && sum.determinant() > PARALLEL * own.trace() * other.trace();
        if !(cross || bulges(&own) || bulges(&other)) {
            // Where both are straight the point must be on a rim, and a mesh does not know its own.
            let line = if other.trace() > 0.0 { other } else { own };
            let straight = Matrix2::identity() - line / line.trace().max(f64::MIN_POSITIVE);
            *(if holder.shape.is_mesh() { &mut own } else { &mut other }) += straight * sharp;
        }
        let radii = (own + other).try_inverse().unwrap_or_default();
        let share = own * radii;
        let relative = Some(share * other).filter(|it| it.trace() * diameter < POINTED);
        let packed = |it: Matrix2<f64>| [it.m11, it.m22, it.m12].map(T::of);
        Self {
            tangent: <[f64; 3]>::from(axes[0]).map(T::of),
            radii: packed(radii),
            share: [share.m11, share.m12, share.m21, share.m22].map(T::of),
            relative: packed(relative.unwrap_or_default()),
            range: T::of(RANGE * radius),
        }
    }

    /// For a step of `seconds`. A point that is aimed, or far from closing, gets no tangent. Its
    /// normal then stays, and its arms turn with their bodies.
    #[inline]
    pub fn of(
        point: &ContactPoint,
        holder: &Placed,
        partner: Counterpart,
        diameter: f64,
        seconds: f64,
    ) -> Self {
        let left = point.seen_gap() + 2.0 * seconds * point.parting.min(0.0);
        if point.gap != point.true_gap || left > OPEN * diameter {
            return Self::default();
        }
        Self::new(point, holder, partner, diameter)
    }

    /// The geometry after a displacement, across this gap.
    #[inline(always)]
    pub fn follow(&mut self, old: &Geometry<T>, gap: T, by: &Displacement<T>) -> Geometry<T> {
        let (Geometry { normal, arms }, Displacement { turns, per_radius, .. }) = (*old, *by);
        let swings = [cross(turns[0], arms[0]), cross(turns[1], arms[1])];
        let slip = by.slip(old);
        let (s, t) = (self.tangent, cross(normal, self.tangent));
        let slip = [dot(slip, s, T::ZERO), dot(slip, t, T::ZERO)];
        // How the holder's turn tilts the normal, and how much more the partner's does.
        let own = [dot(turns[0], t, T::ZERO), -dot(turns[0], s, T::ZERO)];
        let own = [own[0] * per_radius[0], own[1] * per_radius[0]];
        let more = [
            dot(turns[1], t, T::ZERO).fma(per_radius[1], -own[0]),
            (-dot(turns[1], s, T::ZERO)).fma(per_radius[1], -own[1]),
        ];
        let ([a, b, c, d], [xx, yy, xy], gap) = (self.share, self.relative, gap.at_least(T::ZERO));
        let tilt = mapped([xx, xy, xy, yy], slip, mapped([a, b, c, d], more, own));
        let (xx, yy, xy) = (gap.fma(xx, T::ONE), gap.fma(yy, T::ONE), gap * xy);
        let scale = T::ONE / xx.fma(yy, -(xy * xy)).at_least(T::of(0.25));
        let tilt = mapped([yy, -xy, -xy, xx], [tilt[0] * scale, tilt[1] * scale], [T::ZERO; 2]);

        // How far the point travels over each surface.
        let slip = [(-gap).fma(tilt[0], slip[0]), (-gap).fma(tilt[1], slip[1])];
        let [xx, yy, xy] = self.radii;
        let other = mapped([xx, xy, xy, yy], more, mapped([-a, -c, -b, -d], slip, [T::ZERO; 2]));
        let own = [other[0] + slip[0], other[1] + slip[1]];

        self.range = self.range - own[0].fma(own[0], own[1] * own[1]).sqrt();
        let follows = if self.range > T::ZERO { T::ONE } else { T::ZERO };
        let (s, t) = (times(follows, s), times(follows, t));
        let normal = unit(plus(plus(normal, tilt[0], s), tilt[1], t));
        self.tangent = unit(plus(s, -dot(s, normal, T::ZERO), normal));
        let arms = [
            plus(arms[0], per_radius[0], plus(plus(swings[0], own[0], s), own[1], t)),
            plus(arms[1], per_radius[1], plus(plus(swings[1], other[0], s), other[1], t)),
        ];
        Geometry { normal, arms }
    }
}

/// `start` plus a matrix, row by row, times a vector.
#[inline(always)]
fn mapped<T: Scalar>([a, b, c, d]: [T; 4], [x, y]: [T; 2], start: [T; 2]) -> [T; 2] {
    [a.fma(x, b.fma(y, start[0])), c.fma(x, d.fma(y, start[1]))]
}

/// Of a vector whose length is near 1.
#[inline(always)]
fn unit<T: Scalar>(vector: Triple<T>) -> Triple<T> {
    let excess = dot(vector, vector, -T::ONE).at_most(T::of(0.6));
    times(excess.fma(excess.fma(T::of(0.375), T::of(-0.5)), T::ONE), vector)
}

impl<T: Scalar> Displacement<T> {
    /// Of the partner's point, less that of the holder's.
    #[inline(always)]
    pub fn slip(&self, Geometry { arms, .. }: &Geometry<T>) -> Triple<T> {
        minus(plus_cross(self.shift, self.turns[1], arms[1]), cross(self.turns[0], arms[0]))
    }

    /// How far it opens a gap, m.
    #[inline(always)]
    pub fn opening(&self, geometry: &Geometry<T>) -> T {
        dot(geometry.normal, self.slip(geometry), T::ZERO)
    }
}

impl<T: Scalar> MovingWall<T> {
    /// `normal` is from the sphere to the wall. None if its surface stands still.
    #[inline]
    pub fn new(
        wall: &Wall,
        trajectories: &[Trajectory],
        sphere: &crate::Grain,
        normal: &Vec3,
    ) -> Option<Self> {
        let path = match wall.movement {
            Some(movement) => &trajectories[movement],
            None if wall.is_belt() => &Trajectory::default(),
            None => return None,
        };
        let (hoop, curvature) =
            hoop(&wall.shape, Some(path), &sphere.position, normal, 0.5 * sphere.radius);
        let running = wall.is_belt().then(|| wall.running(normal, trajectories));
        let narrow = |vector: Vec3| <[f64; 3]>::from(vector).map(T::of);
        Some(Self {
            linear: narrow(path.linear[0]),
            linear_gain: narrow(path.linear[1]),
            angular: narrow(path.angular[0]),
            angular_gain: narrow(path.angular[1]),
            arm: narrow(sphere.position + normal * sphere.radius - path.pivot),
            hoop: narrow(hoop),
            moved: narrow(sphere.velocity),
            running: narrow(running.unwrap_or_default()),
            curvature: T::of(curvature),
            radius: T::of(sphere.radius),
        })
    }

    #[inline(always)]
    pub fn velocity(&self) -> Triple<T> {
        plus_cross(self.linear, self.angular, self.arm)
    }

    /// That and the running of a belt.
    #[inline(always)]
    pub fn surface_velocity(&self) -> Triple<T> {
        plus(self.velocity(), T::ONE, self.running)
    }

    /// Goes on by `seconds`, in which the sphere has moved by `shift`. Returns the new normal.
    #[inline(always)]
    pub fn follow(&mut self, normal: Triple<T>, shift: Triple<T>, seconds: T) -> Triple<T> {
        let (shift, turn) = (plus(shift, -seconds, self.linear), times(seconds, self.angular));
        let center = plus(self.arm, -self.radius, normal);
        let slid = dot(self.hoop, plus_cross(shift, center, turn), T::ZERO);
        let new = unit(plus(plus_cross(normal, turn, normal), -self.curvature * slid, self.hoop));
        self.arm = plus(plus(center, T::ONE, shift), self.radius, new);
        self.running = plus(self.running, -dot(new, self.running, T::ZERO), new);
        self.linear = plus(self.linear, seconds, self.linear_gain);
        self.angular = plus(self.angular, seconds, self.angular_gain);
        new
    }
}
