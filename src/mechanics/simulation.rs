//! A mechanism in motion.

use super::Vector;
use crate::Error;
use scree_core::Model;
use scree_core::mechanism::Readings;
use scree_driver::World;
use std::sync::{Arc, LazyLock};

static ALONE: LazyLock<World> = LazyLock::new(World::alone);

/// What [`super::Mechanism::start`] gives.
pub struct Simulation {
    model: Arc<Model>,
    inner: scree_simulation::Simulation<'static>,
    readings: Readings,
}

/// In world axes and SI units. Loads are means over the last step, and 0 before the first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyState {
    /// Of the centre of mass.
    pub position: Vector,
    /// The unit quaternion `[w, x, y, z]` that turns its own axes into the world's.
    pub orientation: [f64; 4],
    /// Of the centre of mass.
    pub velocity: Vector,
    /// The angular velocity, rad/s.
    pub spin: Vector,
    /// Of all its contacts.
    pub force: Vector,
    /// Likewise, about the centre of mass.
    pub torque: Vector,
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
    /// All that it does to its body, in world axes.
    pub force: Vector,
    /// Likewise, about the joint's point.
    pub torque: Vector,
}

impl Simulation {
    pub(super) fn start(model: Arc<Model>) -> scree_core::Result<Self> {
        let inner = scree_simulation::Simulation::start(
            model.clone(),
            &ALONE,
            scree_cpu::backend(model.clone())?,
        )?;
        Ok(Self { readings: inner.readings(), model, inner })
    }

    /// Simulated seconds.
    pub fn time(&self) -> f64 {
        self.inner.totals().time
    }

    /// Goes on for just this long, in as many steps as that takes.
    pub fn advance(&mut self, seconds: f64) -> Result<(), Error> {
        if !(0.0..f64::INFINITY).contains(&seconds) {
            return Err(Error::BadInput(format!(
                "cannot advance by {seconds} s; give a finite time, 0 or more"
            )));
        }
        let mut left = seconds;
        // What rounding leaves is not worth a step.
        while left > 1e-9 * seconds {
            let step = self.inner.advance_within(left).map_err(Error::of)?.sample.step;
            (left, self.readings) = (left - step.duration, step.mechanism);
        }
        Ok(())
    }

    /// The body of this name, now.
    pub fn body(&self, name: &str) -> Result<BodyState, Error> {
        let names = self.model.mechanism.parts.iter().map(|part| &part.name);
        let reading = &self.readings.parts[find(names, "body", name)?];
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

    /// The joint of this name, now.
    pub fn joint(&self, name: &str) -> Result<JointState, Error> {
        let names = self.model.mechanism.joints.iter().map(|joint| &joint.name);
        let reading = &self.readings.joints[find(names, "joint", name)?];
        Ok(JointState {
            coordinate: reading.coordinate,
            speed: reading.speed,
            motor: reading.motor,
            force: reading.reaction.force.into(),
            torque: reading.reaction.torque.into(),
        })
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Simulation").field("time", &self.time()).finish_non_exhaustive()
    }
}

fn find<'a>(
    mut names: impl Iterator<Item = &'a String>,
    what: &str,
    name: &str,
) -> Result<usize, Error> {
    let found = names.position(|known| known == name);
    found.ok_or_else(|| Error::BadInput(format!("the mechanism has no {what} named `{name}`")))
}
