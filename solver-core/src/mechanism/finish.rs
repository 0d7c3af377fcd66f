//! From the substeps of a step to the state after it.

use super::build::{BoundSource, Setup};
use super::fault::Fault;
use super::flight::turned;
use super::joint::{Ends, Six, halves, six};
use super::machine::Now;
use super::near::Near;
use super::points::triad;
use super::prediction::{Prediction, Sample};
use super::state::PartHistory;
use super::{
    Control, JointReading, PartMotion, PartReading, PartState, Readings, Rig, State, Wrench,
};
use crate::Vec3;
use crate::contact::history::Past;
use crate::contact::impact::rebound_of;
use crate::pass::{Partner, WallLoad, Work};
use crate::touch::Touch;

/// What a step has come to, if it is kept.
pub struct Outcome {
    pub state: State,
    pub readings: Readings,
    pub work: Work,
    /// For each wall.
    pub wall_loads: Vec<WallLoad>,
    pub touches: Vec<Touch>,
    /// The farthest that a part has gone beyond its reach, m.
    pub overshoot: f64,
    /// For each part, the speed that its reach should have allowed for, m/s.
    pub reached: Vec<f64>,
    /// Why a shorter step is needed, if it is.
    pub fault: Option<Fault>,
    pub(super) sample: Sample,
}

impl Wrench {
    pub(super) fn of(wrench: &Six) -> Self {
        let [force, torque] = halves(wrench);
        Self { force, torque }
    }

    pub(super) fn six(&self) -> Six {
        six(self.force, self.torque)
    }
}

impl Now<'_> {
    /// Without any forces.
    pub fn readings(&self) -> Readings {
        let (state, joints) = (self.state, &self.mechanism().joints);
        let joint = |(index, ends): (usize, Ends)| JointReading {
            coordinate: state.joints[index].coordinate,
            speed: if state.on.joints[index] {
                ends.speed(&joints[index], &state.parts)
            } else {
                0.0
            },
            ..JointReading::default()
        };
        let mut readings = Readings {
            parts: state
                .parts
                .iter()
                .map(|&state| PartReading { state, ..Default::default() })
                .collect(),
            joints: self.ends(&state.parts).into_iter().enumerate().map(joint).collect(),
        };
        self.read_driveline(state, &mut readings);
        readings
    }

    /// Of a step that has moved nothing yet.
    pub(super) fn blank_outcome(&self, step: f64, substep: f64) -> Outcome {
        let mechanism = self.mechanism();
        Outcome {
            state: State {
                fresh: false,
                last_step: step,
                last_substep: substep,
                implicit: None,
                ..self.state.clone()
            },
            readings: Readings {
                parts: vec![PartReading::default(); mechanism.parts.len()],
                joints: vec![JointReading::default(); mechanism.joints.len()],
            },
            wall_loads: vec![WallLoad::default(); self.model().walls.len()],
            touches: Vec::new(),
            work: Work::default(),
            overshoot: 0.0,
            reached: vec![0.0; mechanism.parts.len()],
            fault: None,
            sample: Sample::default(),
        }
    }

    pub fn finish(&self, near: &Near, setup: &Setup, rig: &Rig) -> Outcome {
        let mut outcome = self.blank_outcome(setup.prediction.plan.step, rig.law.substep);
        let changes = self.move_parts(near, setup, rig, &mut outcome);
        self.keep_contacts(setup, rig, &mut outcome);
        self.keep_bounds(setup, rig, &mut outcome);
        self.keep_driveline(setup, rig, &mut outcome);
        self.conclude(setup, &changes, &mut outcome);
        if rig.is_unsettled() {
            outcome.fault = Some(Fault::Unsettled);
        }
        self.follow_swings(setup, rig, &mut outcome);
        outcome
    }

    /// Completes an outcome that has the parts' states and the forces along the joints.
    pub(super) fn conclude(&self, setup: &Setup, changes: &[Six], outcome: &mut Outcome) {
        let (mechanism, step) = (self.mechanism(), setup.prediction.plan.step);
        self.find_reactions(setup, changes, outcome);
        let Outcome { state, readings, sample, .. } = &mut *outcome;
        let ends = self.ends(&state.parts);
        let targets = setup.prediction.samples[2].targets.clone();
        *sample = Sample { poses: self.poses(&ends, true), targets };
        for (index, joint) in mechanism.joints.iter().enumerate() {
            let (own, reading) = (&mut state.joints[index], &mut readings.joints[index]);
            own.coordinate = sample.poses[index].coordinate;
            reading.coordinate = own.coordinate;
            if state.on.joints[index] {
                own.clock += step;
                reading.speed = ends[index].speed(joint, &state.parts);
                reading.drift = sample.poses[index].drift(joint.kind)[0];
            }
        }
        for (index, own) in state.motors.iter_mut().enumerate().filter(|it| state.on.motors[it.0]) {
            own.clock += step;
            if mechanism.motors[index].control == Control::Speed {
                own.origin = sample.targets[index];
            }
        }
        state.loads.iter_mut().zip(&state.on.loads).filter(|it| *it.1).for_each(|it| *it.0 += step);
        outcome.work = self.work(setup, &outcome.state, &outcome.readings);
        self.read_driveline(&outcome.state, &mut outcome.readings);
        outcome.fault =
            outcome.fault.or_else(|| self.fault(&outcome.sample, self.model().solver.max_overlap));
    }

    /// Returns each one's change of velocity and spin from those of free flight.
    fn move_parts(&self, near: &Near, setup: &Setup, rig: &Rig, outcome: &mut Outcome) -> Vec<Six> {
        let (plan, substep) = (&setup.prediction.plan, rig.law.substep);
        let times = [Prediction::middle_time(plan), plan.step];
        let mut changes = vec![Six::zeros(); rig.parts()];
        for (index, part) in self.mechanism().parts.iter().enumerate() {
            let (mut kicked, own) = (setup.prediction.middle[index], &rig.parts[index]);
            if self.layout().nodes[index].is_some() {
                let PartMotion { velocity, spin, shift, turn } = rig.motion(index);
                let (shift, turn) = (shift + velocity * substep, turn + spin * substep);
                // Velocities lag by half a substep. Where that changes, so does the time between them.
                let lag = if self.state.fresh { 0.0 } else { self.state.last_substep };
                changes[index] = six(velocity - kicked.velocity, spin - kicked.spin)
                    + own.ramp * (0.5 - 0.5 * lag / substep);
                // The impulses count as one at the middle. Uneven ones leave something over.
                let rest = times[1] - times[0];
                let over = turn - kicked.spin * times[0] - spin * rest;
                let position = self.state.parts[index].position + (shift - velocity * rest);
                kicked = PartState {
                    position,
                    orientation: turned(&kicked.orientation, &over),
                    velocity,
                    spin,
                };
                let (angle, lever) = (turn.norm(), part.lever());
                outcome.reached[index] = (shift.norm() + angle * lever) / plan.step;
                if self.machine.turns_too_far(index, 0.5 * angle) {
                    outcome.fault = Some(Fault::Spin(index));
                }
            }
            outcome.state.parts[index] = self.fly(index, &kicked, times);
            let reading = &mut outcome.readings.parts[index];
            reading.state = outcome.state.parts[index];
            reading.grains = Wrench::of(&((own.pushed + own.pushed_before) / plan.step));
        }
        for tool in &near.tools {
            outcome.overshoot =
                outcome.overshoot.max(outcome.reached[tool.part] * plan.step - tool.reach);
        }
        changes
    }

    fn keep_contacts(&self, setup: &Setup, rig: &Rig, outcome: &mut Outcome) {
        let (step, law) = (setup.prediction.plan.step, &rig.law);
        outcome.state.histories.clear();
        for (contact, solved) in setup.contacts.iter().zip(&rig.points) {
            let (point, rows) = (&contact.point, &rig.rows[solved.rows()]);
            let (axes, mut last, mut mean) =
                (triad(&point.normal), [Vec3::zeros(); 2], [Vec3::zeros(); 2]);
            for (nth, row) in rows.iter().enumerate() {
                last[nth / 3] += axes[nth % 3] * (row.impulse / law.substep);
                mean[nth / 3] += axes[nth % 3] * ((row.impulse + row.before) / step);
            }
            let mut load = |part: usize, arm: &Vec3, sign: f64| {
                let Wrench { force, torque } = &mut outcome.readings.parts[part].contacts;
                *force += mean[0] * sign;
                *torque += (mean[1] + arm.cross(&mean[0])) * sign;
            };
            load(contact.holder, &point.arms[0], -1.0);
            match contact.partner {
                Partner::Wall(wall) => {
                    let at = self.state.parts[contact.holder].position + point.arms[0];
                    outcome.wall_loads[wall] +=
                        WallLoad { force: mean[0], torque: mean[1] + at.cross(&mean[0]) };
                    if self.model().walls[wall].wants_touches() && mean[0] != Vec3::zeros() {
                        let [from, to] = [self.state, &outcome.state]
                            .map(|it| it.parts[contact.holder].position);
                        outcome.touches.push(Touch {
                            point: at + 0.5 * (to - from),
                            normal: point.normal,
                            force: mean[0],
                            rubbing: contact.rubbing(&last[0], rows, rig),
                            wall: wall as u64,
                        });
                    }
                }
                Partner::Part(part) => load(part, &point.arms[1], 1.0),
                Partner::Grain(_) => {}
            }

            let (mut ended, substep) = (*solved, f64::from(rig.substep));
            ended.stretch(rows, |row| row.speed(substep, &rig.weights, &rig.speeds), law);
            ended.end_substep(
                &rows[0],
                substep,
                rows[0].speed(substep, &rig.weights, &rig.speeds),
                law,
            );
            if ended.spring.exists() {
                let gap = ended.gap + ended.set;
                let [x, y, z] = ended.spring.kept([1.0, 0.0, 0.0], rows[0].impulse, gap, law);
                last[0] = axes[0] * x + axes[1] * y + axes[2] * z;
            }
            let past = Past {
                force: last[0],
                torque: last[1],
                rebound: rebound_of(ended.impact.owed * self.mobility(contact)),
                inherited: setup.release.left_of(f64::from(point.past.inherited), step) as f32,
                set: solved.set as f32,
                ..Past::default()
            };
            if past != Past::default() {
                outcome.state.histories.push(PartHistory {
                    pair: contact.pair(),
                    place: point.arms[0],
                    past,
                });
            }
        }
        if !rig.windows.is_empty() {
            outcome.state.histories.sort_by_key(|history| history.pair);
        }
    }

    fn keep_bounds(&self, setup: &Setup, rig: &Rig, outcome: &mut Outcome) {
        let Outcome { state, readings, .. } = outcome;
        let motors = &self.mechanism().motors;
        for (source, bound) in setup.sources.iter().zip(&rig.bounds) {
            let row = &rig.rows[bound.row as usize];
            let (last, mean) = (
                row.impulse / rig.law.substep,
                (row.impulse + row.before) / setup.prediction.plan.step,
            );
            match *source {
                BoundSource::Passive(joint, slot) => {
                    state.joints[joint].forces[slot] = last;
                    readings.joints[joint].passive += if slot == 3 { -mean } else { mean };
                }
                BoundSource::Element => {}
                BoundSource::Motor(motor) => {
                    state.motors[motor].force = last;
                    readings.joints[motors[motor].joint].motor += mean;
                }
            }
        }
        motors
            .iter()
            .zip(&setup.forces)
            .for_each(|(motor, force)| readings.joints[motor.joint].motor += force);
    }
}
