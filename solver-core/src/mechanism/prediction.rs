//! A step as it would go if nothing acted on the parts, and what the joints must do about that.

use super::frontal::Factor;
use super::joint::{Ends, JointPose, Screws};
use super::layout::{Equation, Island};
use super::machine::Now;
use super::reduction::{Configuration, Reduction};
use super::wide::flushed;
use super::{Control, Mechanism, PartState};
use crate::Model;
use crate::pass::Plan;

/// Equations of a loop count as repeated within this many times the joints' own misalignment.
const BLUR: f64 = 10.0;

/// But never beyond this.
const MOST_BLUR: f64 = 0.02;

/// And always within this share of `max_overlap`. Two hinges on one slanting axis, whose points are
/// given to four digits, would otherwise lock.
const SLACK: f64 = 0.1;

/// The misalignment that a scene may have, in radians or in units of an island's size.
pub(super) fn slack(model: &Model) -> f64 {
    SLACK * model.solver.max_overlap
}

/// The joints and motors at one time.
#[derive(Clone, Debug, Default)]
pub(super) struct Sample {
    pub poses: Vec<JointPose>,
    /// For each motor, where it would have its joint.
    pub targets: Vec<f64>,
}

pub(super) struct Prediction {
    pub plan: Plan,
    /// At [`Self::middle_time`].
    pub middle: Vec<PartState>,
    /// At the start, then, and at the end.
    pub samples: [Sample; 3],
    pub screws: Vec<Screws>,
    /// For each island.
    pub reductions: Vec<Reduction>,
    /// For each dissection.
    pub factors: Vec<Vec<Factor>>,
}

impl Sample {
    #[inline]
    pub fn error(&self, mechanism: &Mechanism, equation: Equation) -> f64 {
        let coordinate = |joint: usize| self.poses[joint].coordinate;
        match equation {
            Equation::Lock { joint, motion } => self.poses[joint].errors[motion],
            Equation::Motor(motor) => {
                coordinate(mechanism.motors[motor].joint) - self.targets[motor]
            }
            Equation::Gear(gear) => {
                mechanism.joints[gear].kind.geared_sum(coordinate) - self.poses[gear].offset
            }
        }
    }

    /// See [`Configuration::reduce_all`].
    pub fn blur(&self, model: &Model, islands: &[Island]) -> f64 {
        let mut worst = [0.0f64; 2];
        for &joint in islands.iter().flat_map(|island| &island.joints) {
            for motion in model.mechanism.joints[joint].kind.locked() {
                worst[motion / 3] = worst[motion / 3].max(self.poses[joint].errors[motion].abs());
            }
        }
        (BLUR * worst[1].max(worst[0] / islands[0].size)).min(MOST_BLUR).max(slack(model))
    }
}

impl Now<'_> {
    /// For each joint.
    pub(super) fn ends(&self, parts: &[PartState]) -> Vec<Ends> {
        self.mechanism().joints.iter().map(|joint| Ends::of(joint, parts)).collect()
    }

    /// Unless `all`, they have only the coordinates that something acts on.
    pub(super) fn poses(&self, ends: &[Ends], all: bool) -> Vec<JointPose> {
        let (joints, state) = (&self.mechanism().joints, self.state);
        let pose = |index: usize| {
            let last =
                (all || self.layout().gauged[index]).then_some(state.joints[index].coordinate);
            JointPose {
                offset: state.joints[index].offset,
                ..ends[index].pose(joints[index].kind, last)
            }
        };
        (0..joints.len()).map(pose).collect()
    }

    /// `seconds` from now.
    pub(super) fn sample(&self, ends: &[Ends], seconds: f64, all: bool) -> Sample {
        let (motors, state) = (&self.mechanism().motors, self.state);
        let target = |index: usize| {
            let (signal, own) = (&motors[index].signal, state.motors[index]);
            match motors[index].control {
                Control::Position if state.on.motors[index] => {
                    own.origin + signal.at(own.clock + seconds)
                }
                Control::Speed if state.on.motors[index] && seconds > 0.0 => {
                    own.origin + seconds * signal.line(own.clock, seconds)[0]
                }
                _ => own.origin,
            }
        };
        Sample { poses: self.poses(ends, all), targets: (0..motors.len()).map(target).collect() }
    }

    /// For each joint.
    pub(super) fn screws(&self, parts: &[PartState], ends: &[Ends]) -> Vec<Screws> {
        let joints = &self.mechanism().joints;
        let mut screws = vec![Screws::default(); joints.len()];
        for island in &self.layout().islands {
            let origin = parts[island.nodes[0].part].position;
            island
                .joints
                .iter()
                .for_each(|&at| screws[at] = ends[at].screws(joints[at].kind, &origin));
        }
        screws
    }

    pub(super) fn configuration<'a>(
        &'a self,
        parts: &'a [PartState],
        screws: &'a [Screws],
    ) -> Configuration<'a> {
        Configuration { mechanism: self.mechanism(), layout: self.layout(), parts, screws }
    }

    /// Where a part is at `to` seconds from now, if it flies on from `state` at `from`.
    pub(super) fn fly(&self, part: usize, state: &PartState, [from, to]: [f64; 2]) -> PartState {
        let own = &self.mechanism().parts[part];
        if !self.state.on.parts[part] || from == to {
            *state
        } else if own.is_free() {
            self.machine.tops[part].fly(state, to - from)
        } else {
            own.driven(self.model(), self.clocks, to).unwrap_or(*state)
        }
    }

    /// The step takes `mended` of the joints' present errors out.
    pub(super) fn prediction(&self, start: Sample, plan: Plan, mended: f64) -> Prediction {
        let (mechanism, time) = (self.mechanism(), Prediction::middle_time(&plan));
        let flown = |parts: &[PartState], times| -> Vec<_> {
            parts.iter().enumerate().map(|(part, state)| self.fly(part, state, times)).collect()
        };
        let middle = flown(&self.state.parts, [0.0, time]);
        let last = match mechanism.joints.is_empty() {
            true => Sample::default(),
            false => self.sample(&self.ends(&flown(&middle, [time, plan.step])), plan.step, false),
        };
        let ends = self.ends(&middle);
        let (samples, screws) =
            ([start, self.sample(&ends, time, false), last], self.screws(&middle, &ends));
        let mut prediction = Prediction {
            plan,
            middle,
            samples,
            screws,
            reductions: Vec::new(),
            factors: Vec::new(),
        };
        let rates = |equation| {
            let errors =
                prediction.samples.each_ref().map(|sample| sample.error(mechanism, equation));
            let [first, more] = prediction.rates(errors);
            [-first - errors[0] * (mended / plan.step), -more]
        };
        let configuration = self.configuration(&prediction.middle, &prediction.screws);
        let blur = |islands: &[Island]| prediction.samples[1].blur(self.model(), islands);
        (prediction.reductions, prediction.factors) =
            flushed(!self.layout().dissections.is_empty(), || {
                configuration.reduce_all(blur, rates)
            });
        prediction
    }
}

impl Prediction {
    /// The mean of the times at which the substeps' impulses act, s. Directions are taken then.
    pub fn middle_time(plan: &Plan) -> f64 {
        0.5 * (plan.step - plan.substep())
    }

    /// For what has these values in the samples, its rate in the first substep, and how much more
    /// in each that follows.
    #[inline]
    pub fn rates(&self, [start, middle, end]: [f64; 3]) -> [f64; 2] {
        let (step, count) = (self.plan.step, f64::from(self.plan.substeps));
        let mean = (end - start) / step;
        if self.plan.substeps == 1 {
            return [mean, 0.0];
        }
        // On a parabola, the mean rates up to the middle and up to the end differ by this much.
        let more =
            (mean - (middle - start) / Self::middle_time(&self.plan)) * (4.0 / (count + 1.0));
        [mean - 0.5 * (count - 1.0) * more, more]
    }
}
