//! All that the mechanism carries from a step to the next.

use super::implicit::Memory;
use super::{Control, Part, PartState, Role, Switches};
use crate::contact::history::Past;
use crate::{Error, Model, Result, Vec3};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A joint may be this far from its motor's position in any run: radians, or diameters.
const LEAST_JUMP: f64 = 0.005;

/// The time of one of the model's movements in seconds, and whether it runs.
pub type Clock = (f64, bool);

/// The same on every rank, and part of a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    #[serde(with = "words")]
    pub parts: Vec<PartState>,
    pub(super) joints: Vec<JointState>,
    pub(super) motors: Vec<MotorState>,
    /// Each one's time, s.
    pub(super) loads: Vec<f64>,
    /// For each part, the force and torque that a program has put on it; or none for any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) imposed: Vec<[f64; 6]>,
    /// In the order of their pairs.
    #[serde(with = "words", rename = "memories")]
    pub(super) histories: Vec<PartHistory>,
    pub(super) on: Switches,
    pub(super) walls: Vec<bool>,
    /// Which movements run.
    pub(super) running: Vec<bool>,
    /// Whether no step has been taken with just these things on.
    pub(super) fresh: bool,
    /// s.
    pub(super) last_step: f64,
    /// s. The velocities are those of its middle.
    pub(super) last_substep: f64,
    /// The square of the highest angular frequency that the joints' tension gives a part, 1/s².
    pub(super) tautness: f64,
    /// If the swing of a joint's spring sets one, s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest_substep: Option<f64>,
    /// If the last step was implicit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) implicit: Option<Memory>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct JointState {
    /// It counts whole turns.
    pub coordinate: f64,
    /// The time of its brake, s.
    pub clock: f64,
    /// In the last substep, of its spring, its brake, and its lower and upper limits.
    /// An element has its own in their place.
    pub forces: [f64; 4],
    /// A gearbox's gear, or how far a tyre's bristles are bent.
    #[serde(default)]
    pub internal: [f64; 2],
    /// See [`super::joint::JointPose::offset`].
    #[serde(default)]
    pub offset: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct MotorState {
    /// s.
    pub clock: f64,
    /// What a position is counted from, or where a speed should have brought the joint.
    pub origin: f64,
    /// In the last substep, if it is bounded.
    pub force: f64,
}

/// What a point of contact between parts, or with a wall, remembers.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PartHistory {
    /// A part, and a later one or [`Self::WALL`].
    pub pair: [u32; 2],
    /// From the first one's centre, m.
    pub place: Vec3,
    pub past: Past,
}

impl PartHistory {
    pub const WALL: u32 = u32::MAX;
}

impl State {
    /// As the first stage begins.
    pub fn new(model: &Model) -> Self {
        let (mechanism, stage) = (&model.mechanism, model.stages.first());
        let running = stage.map_or(vec![true; model.movements.len()], |it| it.movements.clone());
        let clocks: Vec<Clock> = running.iter().map(|&runs| (0.0, runs)).collect();
        let start = |part: &Part| part.driven(model, &clocks, 0.0).unwrap_or(part.start);
        let motors = mechanism.motors.iter().map(|motor| {
            let start = mechanism.joints[motor.joint].start;
            let origin = if motor.control == Control::Speed { start } else { 0.0 };
            MotorState { origin, ..MotorState::default() }
        });
        let joints = mechanism.joints.iter();
        Self {
            parts: mechanism.parts.iter().map(start).collect(),
            joints: joints
                .map(|it| JointState { coordinate: it.start, ..Default::default() })
                .collect(),
            motors: motors.collect(),
            loads: vec![0.0; mechanism.loads.len()],
            on: stage.map_or_else(|| mechanism.all_on(), |stage| stage.mechanism.clone()),
            walls: stage.map_or(vec![true; model.walls.len()], |stage| stage.walls.clone()),
            running,
            fresh: true,
            ..Self::default()
        }
    }

    /// The length and the estimated error of the last step, if it was implicit and nothing has been
    /// switched since.
    pub fn last_error(&self) -> Option<[f64; 2]> {
        self.implicit.as_ref().filter(|_| !self.fresh).map(|it| [self.last_step, it.error])
    }

    /// For how long a motor has been on, s.
    pub fn motor_time(&self, motor: usize) -> f64 {
        self.motors[motor].clock
    }

    /// Refuses a changed model in which a motor of unlimited force would have its joint elsewhere.
    pub fn refuse_jumps(&self, model: &Model) -> Result<()> {
        let all = model.mechanism.motors.iter().zip(&self.motors).zip(&self.on.motors);
        for ((motor, own), &on) in all {
            if !on || !motor.is_rigid() || motor.control != Control::Position {
                continue;
            }
            let is_angle = model.mechanism.joints[motor.joint].kind.is_angular() == Some(true);
            let size = if is_angle { 1.0 } else { 2.0 * model.smallest_radius };
            let now = self.joints[motor.joint].coordinate - own.origin;
            let wanted = motor.signal.at(own.clock);
            if (wanted - now).abs() > model.solver.max_overlap.max(LEAST_JUMP) * size {
                return Err(Error::BadInput(format!(
                    "motor `{}` cannot jump from the position {now:.6} to {wanted:.6}; give it time \
                     to get there, or a `max_force`",
                    motor.name
                )));
            }
        }
        Ok(())
    }
}

impl Part {
    /// If it is driven, its state `seconds` from now.
    pub(crate) fn driven(
        &self,
        model: &Model,
        clocks: &[Clock],
        seconds: f64,
    ) -> Option<PartState> {
        /// The rates are those of the moment before, if there is one, since a corner ends a step.
        const MOMENT: f64 = 1e-7;
        let Role::Driven(index) = self.role else { return None };
        let (movement, (time, runs)) = (&model.movements[index], clocks[index]);
        let now = if runs { time + seconds } else { time };
        let pose = movement.pose(now);
        let position = pose.transform_point(&self.start.position.into()).coords;
        let from = if seconds > MOMENT { now - MOMENT } else { now };
        let trajectory = movement.trajectory(from, if runs { MOMENT } else { 0.0 });
        let (velocity, spin) = (trajectory.rates_at(&position)[0], trajectory.angular[0]);
        Some(PartState {
            position,
            orientation: pose.rotation * self.start.orientation,
            velocity,
            spin,
        })
    }
}

/// Stores a list of plain structs as their bits.
pub(super) mod words {
    use bytemuck::Pod;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(items: &[T], to: S) -> Result<S::Ok, S::Error> {
        bytemuck::cast_slice::<T, u64>(items).serialize(to)
    }

    pub fn deserialize<'a, T: Pod, D: Deserializer<'a>>(from: D) -> Result<Vec<T>, D::Error> {
        let words = Vec::<u64>::deserialize(from)?;
        bytemuck::try_cast_slice(&words).map(<[T]>::to_vec).map_err(serde::de::Error::custom)
    }
}
