//! What a simulation tells of its bodies and joints.

use crate::Error;
use scree_core::Model;
use scree_core::mechanism::Readings;

/// In world axes and SI units. Loads are means over the last step, and 0 before the first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Of the centre of mass.
    pub position: [f64; 3],
    /// The unit quaternion `[w, x, y, z]` that turns its own axes into the world's.
    pub orientation: [f64; 4],
    /// Of the centre of mass.
    pub velocity: [f64; 3],
    /// The angular velocity, rad/s.
    pub spin: [f64; 3],
    /// Of all its contacts.
    pub force: [f64; 3],
    /// Likewise, about the centre of mass.
    pub torque: [f64; 3],
}

/// In SI units. Forces are means over the last step, and 0 before the first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// Its angle, slide or length.
    pub coordinate: f64,
    /// The coordinate's rate of change.
    pub speed: f64,
    /// The force or torque of its motors.
    pub motor: f64,
    /// That of its spring, damper, brake, limits and couplings.
    pub passive: f64,
    /// All that it does to its body, in world axes.
    pub force: [f64; 3],
    /// Likewise, about the joint's point.
    pub torque: [f64; 3],
}

pub(super) fn part(model: &Model, name: &str) -> Result<usize, Error> {
    find(model.mechanism.parts.iter().map(|part| &part.name), "body", name)
}

pub(super) fn body(model: &Model, readings: &Readings, name: &str) -> Result<BodyState, Error> {
    let reading = &readings.parts[part(model, name)?];
    let (state, turn) = (&reading.state, reading.state.orientation);
    Ok(BodyState {
        position: state.position.into(),
        orientation: [turn.w, turn.i, turn.j, turn.k],
        velocity: state.velocity.into(),
        spin: state.spin.into(),
        force: (reading.grains.force + reading.contacts.force).into(),
        torque: (reading.grains.torque + reading.contacts.torque).into(),
    })
}

pub(super) fn joint(model: &Model, readings: &Readings, name: &str) -> Result<JointState, Error> {
    let names = model.mechanism.joints.iter().map(|joint| &joint.name);
    let reading = &readings.joints[find(names, "joint", name)?];
    Ok(JointState {
        coordinate: reading.coordinate,
        speed: reading.speed,
        motor: reading.motor,
        passive: reading.passive,
        force: reading.reaction.force.into(),
        torque: reading.reaction.torque.into(),
    })
}

pub(super) fn find<'a>(
    mut names: impl Iterator<Item = &'a String>,
    what: &str,
    name: &str,
) -> Result<usize, Error> {
    let found = names.position(|known| known == name);
    found.ok_or_else(|| Error::BadInput(format!("the mechanism has no {what} named `{name}`")))
}
