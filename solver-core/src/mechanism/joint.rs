//! The geometry of a joint.
//!
//! Every joint is the same chain of six motions with some of them locked: slides along the first
//! mount's x, y and z, and then Cardan's turns about x, y and z through the second mount's point.

use super::{Joint, JointKind, Mount, PartState};
use crate::Vec3;
use nalgebra::{Matrix3, UnitQuaternion, Vector6};
use std::f64::consts::TAU;

/// A velocity and a spin, or a force and a torque.
pub type Six = Vector6<f64>;

#[inline]
pub(crate) fn six(linear: Vec3, angular: Vec3) -> Six {
    Six::new(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)
}

#[inline]
pub(crate) fn halves(six: &Six) -> [Vec3; 2] {
    [Vec3::new(six[0], six[1], six[2]), Vec3::new(six[3], six[4], six[5])]
}

/// The same wrench about a point that is `offset` farther on.
#[inline]
pub(super) fn moved(wrench: &Six, offset: &Vec3) -> Six {
    let [force, torque] = halves(wrench);
    six(force, torque - offset.cross(&force))
}

#[inline]
fn motions(mut bits: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let motion = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(motion)
    })
}

impl JointKind {
    /// A bit for each motion. A distance joint has one motion, along its line.
    fn locks(self) -> u8 {
        match self {
            Self::Spherical => 0b000_111,
            Self::Revolute => 0b011_111,
            Self::Prismatic => 0b111_011,
            Self::Cylindrical { .. } => 0b011_011,
            Self::Universal => 0b010_111,
            Self::Fixed => 0b111_111,
            Self::PointOnLine => 0b000_011,
            Self::Distance { length } => u8::from(length.is_some()),
            Self::Gear { .. }
            | Self::Differential { .. }
            | Self::Coupling { .. }
            | Self::Tyre { .. } => 0,
        }
    }

    pub(super) fn locked(self) -> impl Iterator<Item = usize> {
        motions(self.locks())
    }

    pub(super) fn unlocked(self) -> impl Iterator<Item = usize> {
        motions(self.locks() ^ 0b111_111)
    }

    /// The motion that is its coordinate.
    pub(super) fn gauged(self) -> Option<usize> {
        match (self, self.is_angular()?) {
            (Self::Distance { .. }, _) => Some(0),
            (_, angular) => Some(if angular { 5 } else { 2 }),
        }
    }
}

/// A joint's two mounts in the world.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ends {
    pub points: [Vec3; 2],
    axes: [UnitQuaternion<f64>; 2],
}

/// How a joint stands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JointPose {
    /// Along each motion, m or rad. Only the locked ones have a meaning.
    pub errors: [f64; 6],
    pub coordinate: f64,
    /// Of a gear: how far its two joints had come apart when it was last engaged.
    pub offset: f64,
}

/// The directions of a joint's motions, about a point of the world.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Screws {
    /// From that point to the joint's.
    pub arm: Vec3,
    slides: Matrix3<f64>,
    pins: [Vec3; 3],
    /// Each gives the rate of turning about one pin, and is square to the other two.
    duals: [Vec3; 3],
}

impl Mount {
    #[inline(always)]
    pub(super) fn placed(&self, parts: &[PartState]) -> (Vec3, UnitQuaternion<f64>) {
        let Some(part) = self.part else { return (self.point, self.axes) };
        let PartState { position, orientation, .. } = &parts[part];
        (position + orientation * self.point, orientation * self.axes)
    }
}

impl Ends {
    #[inline(always)]
    pub fn of(joint: &Joint, parts: &[PartState]) -> Self {
        let (first, second) = (joint.mounts[0].placed(parts), joint.mounts[1].placed(parts));
        Self { points: [first.0, second.0], axes: [first.1, second.1] }
    }

    /// An angle is counted in the turn that is nearest to `last`. Without it, none is worked out.
    #[inline(always)]
    pub fn pose(&self, kind: JointKind, last: Option<f64>) -> JointPose {
        let apart = self.points[1] - self.points[0];
        if let JointKind::Distance { length } = kind {
            let coordinate = apart.norm();
            let error = length.map_or(0.0, |length| coordinate - length);
            return JointPose { errors: [error, 0.0, 0.0, 0.0, 0.0, 0.0], coordinate, offset: 0.0 };
        }
        let slide = self.axes[0].inverse_transform_vector(&apart);
        let turn = (self.axes[0].inverse() * self.axes[1]).to_rotation_matrix();
        // The sines stand in for angles that are kept near zero.
        let errors = [slide.x, slide.y, slide.z, -turn[(1, 2)], turn[(0, 2)], -turn[(0, 1)]];
        let coordinate = match (kind.is_angular(), last) {
            (Some(true), Some(last)) => {
                let angle = errors[5].atan2(turn[(0, 0)]);
                angle + TAU * ((last - angle) / TAU).round()
            }
            (Some(false), _) => slide.z,
            _ => 0.0,
        };
        JointPose { errors, coordinate, offset: 0.0 }
    }

    #[inline]
    pub fn screws(&self, kind: JointKind, about: &Vec3) -> Screws {
        let (arm, mut slides) =
            (self.points[1] - about, *self.axes[0].to_rotation_matrix().matrix());
        if let JointKind::Distance { .. } = kind {
            let line = (self.points[1] - self.points[0]).try_normalize(0.0);
            slides.set_column(0, &line.unwrap_or_else(Vec3::zeros));
        }
        if kind.locks() >> 3 == 0 {
            let pins = [Vec3::x(), Vec3::y(), Vec3::z()];
            return Screws { arm, slides, pins, duals: pins };
        }
        let (x, z) = (slides.column(0).into_owned(), self.axes[1] * Vec3::z());
        let secant = z.cross(&x).norm().recip();
        let y = z.cross(&x) * secant;
        Screws {
            arm,
            slides,
            pins: [x, y, z],
            duals: [y.cross(&z) * secant, y, x.cross(&y) * secant],
        }
    }

    /// The rate of change of the coordinate.
    pub fn speed(&self, joint: &Joint, parts: &[PartState]) -> f64 {
        let relative = |of: &dyn Fn(&PartState) -> Vec3| {
            let at = |end: usize| joint.mounts[end].part.map_or(Vec3::zeros(), |at| of(&parts[at]));
            at(1) - at(0)
        };
        let direction = match (joint.kind, joint.kind.is_angular()) {
            (_, None) => return 0.0,
            (_, Some(true)) => return (self.axes[1] * Vec3::z()).dot(&relative(&|part| part.spin)),
            (JointKind::Distance { .. }, _) => {
                (self.points[1] - self.points[0]).try_normalize(0.0).unwrap_or_else(Vec3::zeros)
            }
            _ => self.axes[0] * Vec3::z(),
        };
        let point = self.points[1];
        direction.dot(&relative(&|part| part.velocity + part.spin.cross(&(point - part.position))))
    }
}

impl JointPose {
    /// The size of its errors, m and rad.
    pub fn drift(&self, kind: JointKind) -> [f64; 2] {
        let mut squares = [0.0; 2];
        kind.locked().for_each(|motion| squares[motion / 3] += self.errors[motion].powi(2));
        squares.map(f64::sqrt)
    }
}

impl Screws {
    /// The second mount's velocity and spin relative to the first's, for a unit rate of a motion.
    #[inline]
    pub fn twist(&self, motion: usize) -> Six {
        match motion {
            0..3 => six(self.slides.column(motion).into_owned(), Vec3::zeros()),
            _ => six(self.arm.cross(&self.pins[motion - 3]), self.pins[motion - 3]),
        }
    }

    /// What a unit force along a motion does to the second mount. Its product with the relative
    /// twist is that motion's rate.
    #[inline]
    pub fn wrench(&self, motion: usize) -> Six {
        match motion {
            0..3 => {
                let force = self.slides.column(motion).into_owned();
                six(force, self.arm.cross(&force))
            }
            _ => six(Vec3::zeros(), self.duals[motion - 3]),
        }
    }
}
