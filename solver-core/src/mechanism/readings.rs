//! What a step tells of the parts and joints.

use crate::Vec3;
use crate::state::PartState;

/// In world axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrench {
    /// N.
    pub force: Vec3,
    /// N m.
    pub torque: Vec3,
}

/// Loads are means over the step, about the centre of mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PartReading {
    /// At the end of the step.
    pub state: PartState,
    pub grains: Wrench,
    /// From other parts and from walls.
    pub contacts: Wrench,
}

/// Forces are means over the step. Those along an angle are torques.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointReading {
    /// At the end of the step, m or rad; 0 if it has none.
    pub coordinate: f64,
    /// Its rate of change.
    pub speed: f64,
    /// The force of its motors. A gear's is that on its second joint.
    pub motor: f64,
    /// That of its spring, damper, brake and limits.
    pub passive: f64,
    /// All that it does to its `body`, about that one's point.
    pub reaction: Wrench,
    /// How far its two ends have come apart, m.
    pub drift: f64,
}

/// For each of the model's parts and joints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings {
    pub parts: Vec<PartReading>,
    pub joints: Vec<JointReading>,
}

impl Wrench {
    fn blend(&mut self, other: &Self, share: f64) {
        self.force += (other.force - self.force) * share;
        self.torque += (other.torque - self.torque) * share;
    }
}

impl Readings {
    /// Takes in those of a later span, which is `share` of the whole so far.
    pub fn extend(&mut self, mut later: Self, share: f64) {
        for (earlier, part) in self.parts.iter().zip(&mut later.parts) {
            part.grains.blend(&earlier.grains, 1.0 - share);
            part.contacts.blend(&earlier.contacts, 1.0 - share);
        }
        for (earlier, joint) in self.joints.iter().zip(&mut later.joints) {
            joint.motor += (earlier.motor - joint.motor) * (1.0 - share);
            joint.passive += (earlier.passive - joint.passive) * (1.0 - share);
            joint.reaction.blend(&earlier.reaction, 1.0 - share);
        }
        *self = later;
    }
}
