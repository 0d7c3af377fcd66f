//! Engines, couplings, gears' teeth and tyres in a step.
//!
//! What may stick or is stiff is a bound of the [`Rig`], and is solved with the contacts. What follows
//! from a curve is taken at the start of the step, which is kept short enough for that.

mod couplings;
mod disc;
mod teeth;
mod tyres;

use super::build::{BoundSource, Setup, finite};
use super::finish::Outcome;
use super::joint::Ends;
use super::machine::Now;
use super::{Bound, Joint, Readings, Rig, State};
use crate::Result;
use crate::model::driveline::Element;

/// A curve's torque changes a speed by at most this share of what would change it by as much again.
const FOLLOWED: f64 = 0.1;

/// A wheel's bounce on its tyre goes on by at most this angle in a step, rad.
const BOUNCE: f64 = 0.3;

/// What a step has set up for its elements.
#[derive(Default)]
pub(super) struct Prepared {
    couplings: Vec<couplings::Prepared>,
    tyres: Vec<tyres::Prepared>,
}

/// The force of a row in the last substep, and its mean over the step.
fn forces(rig: &Rig, row: usize, step: f64) -> [f64; 2] {
    let row = &rig.rows[row];
    [row.impulse / rig.law.substep, (row.impulse + row.before) / step]
}

impl Rig {
    /// Returns the number of its row.
    fn add_bound(&mut self, bound: Bound) -> usize {
        self.bounds.push(bound);
        bound.row as usize
    }
}

impl<'a> Now<'a> {
    /// Those that are on, each with its joint and that one's number.
    fn elements(&self) -> impl Iterator<Item = (usize, &'a Joint, &'a Element)> {
        let joints = self.mechanism().joints.iter().enumerate();
        let on = joints.filter(|(index, _)| self.state.on.joints[*index]);
        on.filter_map(|(index, joint)| Some((index, joint, joint.element.as_ref()?)))
    }

    /// The rate of a joint's coordinate.
    fn speed_of(&self, joint: usize, state: &State) -> f64 {
        let joint = &self.mechanism().joints[joint];
        Ends::of(joint, &state.parts).speed(joint, &state.parts)
    }

    /// The most that a unit impulse about a joint's axis changes its speed, 1/(kg m²).
    fn turning_mobility(&self, joint: usize) -> f64 {
        let of = |mount: &super::Mount| {
            let part = Some(&self.mechanism().parts[mount.part?]).filter(|part| part.is_free())?;
            let axis = mount.axes * crate::Vec3::z();
            Some(axis.dot(&(part.inertia * axis)).recip())
        };
        self.mechanism().joints[joint].mounts.iter().filter_map(of).sum()
    }

    /// The longest step that follows the curves and the tyres, s.
    pub(super) fn driveline_step(&self) -> f64 {
        let mut longest = f64::INFINITY;
        for (motor, _) in
            self.mechanism().motors.iter().zip(&self.state.on.motors).filter(|it| *it.1)
        {
            let Some(engine) = &motor.engine else { continue };
            let slope = engine.full_throttle.steepest().max(engine.closed_throttle.steepest());
            longest = longest.min(FOLLOWED / (slope * self.turning_mobility(motor.joint)));
        }
        for (_, joint, element) in self.elements() {
            longest = longest.min(match (element, joint.kind.linked(), joint.kind) {
                (Element::Converter(converter), &[pump, turbine], _) => {
                    let slope =
                        converter.steepest([pump, turbine].map(|it| self.speed_of(it, self.state)));
                    FOLLOWED
                        / (slope * self.turning_mobility(pump).max(self.turning_mobility(turbine)))
                }
                (Element::Tyre(tyre), _, super::JointKind::Tyre { wheel }) => {
                    BOUNCE * (self.mechanism().parts[wheel].mass / tyre.stiffness).sqrt()
                }
                _ => f64::INFINITY,
            });
        }
        longest
    }

    pub(super) fn add_driveline(&self, rig: &mut Rig, setup: &mut Setup) -> Result<()> {
        let (state, step) = (self.state, setup.prediction.plan.step);
        for (index, motor) in self.mechanism().motors.iter().enumerate() {
            let Some(engine) = motor.engine.as_ref().filter(|_| state.on.motors[index]) else {
                continue;
            };
            let clock = state.motors[index].clock;
            let [throttle, _] =
                finite(motor.signal.line(clock, step), (&motor.origin, &motor.name), clock)?;
            setup.forces[index] = engine.torque(self.speed_of(motor.joint, state), throttle);
            self.turn(rig, setup, motor.joint, [setup.forces[index], 0.0]);
        }
        for (index, _, element) in self.elements() {
            match element {
                Element::Teeth(_) => {}
                Element::Tyre(tyre) => {
                    let prepared = self.add_tyre(rig, &setup.prediction, index, tyre);
                    setup.driveline.tyres.push(prepared);
                }
                _ => {
                    let prepared = self.add_coupling(rig, setup, index, element)?;
                    setup.driveline.couplings.push(prepared);
                }
            }
        }
        setup.sources.resize(rig.bounds.len(), BoundSource::Element);
        Ok(())
    }

    /// Adds the elements' forces to the readings, from which the reactions are then found.
    pub(super) fn keep_driveline(&self, setup: &Setup, rig: &Rig, outcome: &mut Outcome) {
        let step = setup.prediction.plan.step;
        setup.driveline.couplings.iter().for_each(|it| it.keep(self, rig, step, outcome));
        setup
            .driveline
            .tyres
            .iter()
            .for_each(|it| self.keep_tyre(it, rig, &setup.prediction, outcome));
    }

    /// Completes readings that have all else, for the mechanism in `state`.
    pub(super) fn read_driveline(&self, state: &State, readings: &mut Readings) {
        for (index, joint, element) in self.elements() {
            match element {
                Element::Teeth(teeth) => self.load_bearings(index, teeth, state, readings),
                Element::Tyre(tyre) => self.read_tyre(tyre, state, &mut readings.joints[index]),
                _ => {
                    let gear = state.joints[index].internal[0];
                    couplings::read(index, joint, element, gear, readings);
                }
            }
        }
        for (joint, reading) in self.mechanism().joints.iter().zip(&mut readings.joints) {
            if joint.mounts[1].part.is_some_and(|part| self.mechanism().parts[part].is_rotor) {
                // It would only be the rotor's weight.
                reading.reaction.force = crate::Vec3::zeros();
            }
        }
    }
}
