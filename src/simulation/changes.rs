//! Changing the operation between two steps.

use super::Simulation;
use super::span::LONGEST;
use crate::Error;
use scree_core::mechanism::Control;
use scree_core::model::FINEST_TIME;

impl Simulation {
    /// Changes keys of the scene from the next step on, all of them or none. Each assignment is
    /// written as for `--set`, and what may change is what may on a resume, but for `[parallel]`.
    /// A checkpoint keeps the changes.
    pub fn set(&mut self, assignments: &[impl AsRef<str>]) -> Result<(), Error> {
        let options: Vec<String> = assignments.iter().map(|it| it.as_ref().into()).collect();
        self.with(|session| session.set(&options))
    }

    /// Takes a motor's position, speed or force, whichever it has, from its present value to `value`.
    /// It changes evenly over `seconds`, or at once if that is 0, and then stays.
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
        };
        drop(session);
        let table = format!("motors.{}", toml::Value::from(motor));
        self.set(&[format!("{table}.{control}={signal}"), format!("{table}.interpolation=linear")])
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
