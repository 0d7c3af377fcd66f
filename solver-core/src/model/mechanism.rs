//! What a scene says of its parts, joints, motors and loads.

use super::driveline::{Element, Engine};
use super::{Filter, Signal};
use crate::shape::{Placed, Shape};
use crate::state::PartState;
use crate::{Origin, Vec3};
use nalgebra::{Matrix3, UnitQuaternion};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Mechanism {
    pub parts: Vec<Part>,
    pub joints: Vec<Joint>,
    pub motors: Vec<Motor>,
    pub loads: Vec<Load>,
}

/// Which of a mechanism's items are on. Nothing is on that needs a part or joint that is off.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Switches {
    pub parts: Vec<bool>,
    pub joints: Vec<bool>,
    pub motors: Vec<bool>,
    pub loads: Vec<bool>,
}

/// A named rigid body.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub origin: Origin,
    /// Without one it touches nothing.
    pub shape: Option<Arc<Shape>>,
    /// Of its shape.
    pub material: usize,
    pub filter: Filter,
    /// kg; 0 unless it is free.
    pub mass: f64,
    /// About the centre of mass in its own axes, kg m²; 0 unless it is free.
    pub inertia: Matrix3<f64>,
    pub role: Role,
    pub start: PartState,
    /// Whether it only stands for the inertia of a shaft. It is round, and hinged to the ground.
    pub is_rotor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Free,
    Fixed,
    /// By this index into [`crate::Model::movements`], from its start.
    Driven(usize),
}

impl Role {
    /// That of a part which goes with the walls of this movement.
    pub fn of(movement: Option<usize>) -> Self {
        movement.map_or(Self::Fixed, Self::Driven)
    }
}

/// A point and axes that are fixed in a part, in its own axes from its centre of mass, or else in
/// the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mount {
    pub part: Option<usize>,
    /// m.
    pub point: Vec3,
    pub axes: UnitQuaternion<f64>,
}

/// Holds its second mount to its first. Their z axes are the joint's axis.
#[derive(Clone, Debug)]
pub struct Joint {
    pub name: String,
    pub origin: Origin,
    pub kind: JointKind,
    /// The scene's `to`, and then its `body`. They are unused unless its kind is mounted.
    pub mounts: [Mount; 2],
    /// The coordinate at the start, m or rad.
    pub start: f64,
    /// The least and greatest coordinate. They may be infinite.
    pub limits: [f64; 2],
    /// N/m or N m/rad.
    pub stiffness: f64,
    /// The coordinate at which the spring is slack.
    pub rest: f64,
    /// N s/m or N m s/rad.
    pub damping: f64,
    /// The greatest force or torque of a brake.
    pub brake: Option<Signal>,
    /// Whether its two parts touch each other.
    pub collide: bool,
    pub element: Option<Element>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JointKind {
    Spherical,
    Revolute,
    Prismatic,
    /// Its coordinate is the angle, or else the slide.
    Cylindrical {
        angular: bool,
    },
    /// The pins of its cross are the first mount's x axis and the second's z axis.
    Universal,
    Fixed,
    /// Rigid if it has a length, m.
    Distance {
        length: Option<f64>,
    },
    PointOnLine,
    /// The second joint's coordinate changes by `ratio` times as much as the first's.
    Gear {
        joints: [usize; 2],
        ratio: f64,
    },
    /// Its input and its two outputs. Their coordinates times `factors` add up to 0.
    Differential {
        joints: [usize; 3],
        factors: [f64; 3],
    },
    /// Its element carries torque from the first joint to the second, and may slip.
    Coupling {
        joints: [usize; 2],
    },
    /// Its element is a tyre on this part.
    Tyre {
        wheel: usize,
    },
}

/// Drives a joint's coordinate. Its time runs while it is on.
#[derive(Clone, Debug)]
pub struct Motor {
    pub name: String,
    pub origin: Origin,
    pub joint: usize,
    pub control: Control,
    pub signal: Signal,
    /// Its greatest force or torque, which may be infinite.
    pub strength: f64,
    /// If its signal is a throttle.
    pub engine: Option<Engine>,
}

/// What a motor's signal gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Position,
    Speed,
    Force,
    Throttle,
}

/// Pushes and twists a free part. Its time runs while it is on.
#[derive(Clone, Debug)]
pub struct Load {
    pub name: String,
    pub origin: Origin,
    pub part: usize,
    /// In the part's axes from its centre of mass, m.
    pub point: Vec3,
    /// Each is a signal times a vector in world axes, and they add up, N.
    pub forces: Vec<(Signal, Vec3)>,
    /// Likewise, N m.
    pub torques: Vec<(Signal, Vec3)>,
}

impl Mechanism {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Where a mount is in the world at the start.
    pub fn first_point(&self, mount: &Mount) -> Vec3 {
        let start = mount.part.map_or_else(PartState::default, |part| self.parts[part].start);
        start.position + start.orientation * mount.point
    }

    pub fn all_on(&self) -> Switches {
        Switches {
            parts: vec![true; self.parts.len()],
            joints: vec![true; self.joints.len()],
            motors: vec![true; self.motors.len()],
            loads: vec![true; self.loads.len()],
        }
    }

    /// With all switched off that needs something which is.
    pub fn completed(&self, mut on: Switches) -> Switches {
        for (joint, is_on) in self.joints.iter().zip(&mut on.joints) {
            *is_on &= joint.mounts.iter().filter_map(|mount| mount.part).all(|part| on.parts[part]);
        }
        for (index, joint) in self.joints.iter().enumerate() {
            on.joints[index] &= joint.kind.linked().iter().all(|&linked| on.joints[linked]);
            if let JointKind::Tyre { wheel } = joint.kind {
                on.joints[index] &= on.parts[wheel];
            }
            if let Some(rotor) = joint.mounts[1].part.filter(|&part| self.parts[part].is_rotor) {
                on.parts[rotor] &= on.joints[index];
            }
        }
        for (motor, is_on) in self.motors.iter().zip(&mut on.motors) {
            *is_on &= on.joints[motor.joint];
        }
        for (load, is_on) in self.loads.iter().zip(&mut on.loads) {
            *is_on &= on.parts[load.part];
        }
        on
    }
}

impl Part {
    /// One over its mass, or 0 unless it is free, 1/kg.
    pub fn per_mass(&self) -> f64 {
        if self.mass > 0.0 { self.mass.recip() } else { 0.0 }
    }

    pub fn is_free(&self) -> bool {
        self.role == Role::Free
    }

    /// Its shape in the world.
    pub fn placed(&self, state: &PartState) -> Option<Placed<'_>> {
        let PartState { position, orientation, .. } = *state;
        self.shape.as_deref().map(|shape| Placed { shape, scale: 1.0, position, orientation })
    }
}

impl JointKind {
    /// Whether its coordinate is an angle, if it has a coordinate.
    pub fn is_angular(self) -> Option<bool> {
        match self {
            Self::Revolute => Some(true),
            Self::Cylindrical { angular } => Some(angular),
            Self::Prismatic | Self::Distance { .. } | Self::PointOnLine => Some(false),
            Self::Spherical | Self::Universal | Self::Fixed | Self::Gear { .. } => None,
            Self::Differential { .. } | Self::Coupling { .. } | Self::Tyre { .. } => None,
        }
    }

    /// The joints on whose coordinates it acts.
    pub fn linked(&self) -> &[usize] {
        match self {
            Self::Gear { joints, .. } | Self::Coupling { joints } => joints,
            Self::Differential { joints, .. } => joints,
            _ => &[],
        }
    }

    /// Whether it holds one mount to the other.
    pub fn is_mounted(self) -> bool {
        self.linked().is_empty() && !matches!(self, Self::Tyre { .. })
    }

    /// If it is a gear or a differential, each of its joints with a factor. It keeps the sum of their
    /// coordinates times those at 0.
    pub fn geared(self) -> [Option<(usize, f64)>; 3] {
        match self {
            Self::Gear { joints, ratio } => {
                [Some((joints[1], 1.0)), Some((joints[0], -ratio)), None]
            }
            Self::Differential { joints, factors } => {
                [0, 1, 2].map(|at| Some((joints[at], factors[at])))
            }
            _ => [None; 3],
        }
    }

    /// The sum of those factors times their joints' coordinates.
    #[inline]
    pub fn geared_sum(self, coordinate: impl Fn(usize) -> f64) -> f64 {
        self.geared().into_iter().flatten().map(|(joint, factor)| factor * coordinate(joint)).sum()
    }
}

impl Motor {
    /// Whether it keeps to its position or speed whatever force that takes.
    pub fn is_rigid(&self) -> bool {
        matches!(self.control, Control::Position | Control::Speed) && self.strength == f64::INFINITY
    }
}
