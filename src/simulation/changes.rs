//! Changing the operation between two steps.

use super::span::LONGEST;
use super::{Simulation, readings};
use crate::{Error, Vector};
use nalgebra::{Quaternion, UnitQuaternion};
use scree_core::mechanism::{Control, PartState, Wrench};
use scree_core::model::FINEST_TIME;

/// As for the numbers of a scene.
const LARGEST: f64 = 1e15;

impl Simulation {
    /// Changes keys of the scene from the next step on, all of them or none. Each assignment is
    /// written as for `--set`, and what may change is what may on a resume, but for `[parallel]`.
    /// A checkpoint keeps the changes.
    pub fn set(&mut self, assignments: &[impl AsRef<str>]) -> Result<(), Error> {
        let options: Vec<String> = assignments.iter().map(|it| it.as_ref().into()).collect();
        self.with(|session| session.set(&options))
    }

    /// Takes a motor's position, speed, force or throttle, whichever it has, from its present value
    /// to `value`. It changes evenly over `seconds`, or at once if that is 0, and then stays.
    pub fn drive(&mut self, motor: &str, value: f64, seconds: f64) -> Result<(), Error> {
        let refuse =
            |why: &str| Err(Error::BadInput(format!("cannot drive motor `{motor}`: {why}")));
        let session = self.session();
        let motors = &session.simulation().model().mechanism.motors;
        let Some(index) = motors.iter().position(|it| it.name == motor) else {
            return refuse("the mechanism has none of that name");
        };
        if !value.is_finite() {
            return refuse(&format!("the value {value} is not finite"));
        } else if seconds != 0.0 && !(2.0 * FINEST_TIME..=LONGEST).contains(&seconds) {
            return refuse(&format!(
                "give it 0 s or at least {} s, not {seconds}",
                2.0 * FINEST_TIME
            ));
        }
        let time = session.simulation().motor_time(index);
        let present = motors[index].signal.at(time);
        let mut rows = vec![[0.0, present], [time, present], [time + seconds, value]];
        if time < FINEST_TIME {
            rows.remove(1);
        }
        let signal = if seconds == 0.0 { format!("{value:?}") } else { format!("{rows:?}") };
        let control = match motors[index].control {
            Control::Position => "position",
            Control::Speed => "speed",
            Control::Force => "force",
            Control::Throttle => "throttle",
        };
        drop(session);
        let table = format!("motors.{}", toml::Value::from(motor));
        self.set(&[format!("{table}.{control}={signal}"), format!("{table}.interpolation=linear")])
    }

    /// Sets a force on a free body's centre of mass and a torque, N and N m, in world axes. They act
    /// besides the scene's loads until they are set again, also after a resume.
    pub fn load_body(&mut self, body: &str, force: Vector, torque: Vector) -> Result<(), Error> {
        let part = self.part_for("load", body, [force, torque].as_flattened())?;
        let load = Wrench { force: force.into(), torque: torque.into() };
        self.with(|session| session.edit(|simulation| simulation.load_part(part, &load)))
    }

    /// Gives a free body that no joint holds a new pose and motion, as [`crate::BodyState`] has them.
    /// It moves on freely from there. Nothing is pushed out of its way, so move it by little.
    pub fn move_body(
        &mut self,
        body: &str,
        position: Vector,
        orientation: [f64; 4],
        velocity: Vector,
        spin: Vector,
    ) -> Result<(), Error> {
        let numbers = [&position[..], &orientation, &velocity, &spin].concat();
        let (part, [w, x, y, z]) = (self.part_for("move", body, &numbers)?, orientation);
        let Some(orientation) = UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 1e-100) else {
            return Err(Error::BadInput(format!(
                "cannot move body `{body}`: its orientation is all zeros"
            )));
        };
        let [position, velocity, spin] = [position, velocity, spin].map(Into::into);
        let state = PartState { position, orientation, velocity, spin };
        self.with(|session| session.edit(|simulation| simulation.move_part(part, &state)))?;
        self.latest.readings.parts[part].state = state;
        Ok(())
    }

    /// The number of a body that is to be given these numbers.
    fn part_for(&self, verb: &str, body: &str, numbers: &[f64]) -> Result<usize, Error> {
        if let Some(number) = numbers.iter().find(|number| !(..=LARGEST).contains(&number.abs())) {
            return Err(Error::BadInput(format!(
                "cannot {verb} body `{body}`: {number} is not a finite number of at most {LARGEST:e}"
            )));
        }
        readings::part(self.session().simulation().model(), body)
    }

    /// Lets this many reactor days pass without a step, and without refuelling.
    pub fn burn(&mut self, days: f64) -> Result<(), Error> {
        if !(0.0..=LONGEST).contains(&days) {
            return Err(Error::BadInput(format!(
                "cannot burn for {days} days; give a finite time, 0 or more"
            )));
        }
        self.with(|session| session.edit(|simulation| simulation.burn(days)))
    }
}
