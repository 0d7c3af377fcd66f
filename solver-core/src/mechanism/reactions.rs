//! What the joints did in a step, from the parts' balance of momentum.

use super::build::Setup;
use super::dissection::Front;
use super::finish::Outcome;
use super::frontal::Factor;
use super::joint::{Six, halves, moved};
use super::layout::{Equation, Island};
use super::machine::Now;
use super::prediction::Prediction;
use super::reduction::{Configuration, Reduction};
use super::{JointReading, Wrench};

/// Loads that joints bear. Only the slots that were added to cost anything to go through.
pub(super) struct Held {
    /// What each joint does to its second part, about its island's origin. Then a slot for each
    /// joint again, which begins with the multiplier of its motor, or of itself if it is a gear.
    pub values: Vec<Six>,
    pub touched: Vec<usize>,
    is_touched: Vec<bool>,
    /// For each joint, the force for a unit of that multiplier.
    pub scales: Vec<f64>,
}

impl Held {
    pub fn new(joints: usize) -> Self {
        Self {
            values: vec![Six::zeros(); 2 * joints],
            touched: Vec::with_capacity(2 * joints),
            is_touched: vec![false; 2 * joints],
            scales: vec![0.0; joints],
        }
    }

    #[inline]
    pub fn add(&mut self, slot: usize, value: Six) {
        if !std::mem::replace(&mut self.is_touched[slot], true) {
            self.touched.push(slot);
        }
        self.values[slot] += value;
    }

    pub fn clear(&mut self) {
        for slot in self.touched.drain(..) {
            (self.values[slot], self.is_touched[slot]) = (Six::zeros(), false);
        }
    }
}

impl Configuration<'_> {
    /// Adds what an equation does with this multiplier, and tells `each` of every joint's wrench.
    #[inline]
    pub fn hold(
        &self,
        (equation, multiplier): (Equation, f64),
        size: f64,
        held: &mut Held,
        mut each: impl FnMut(usize, &Six),
    ) {
        let (terms, scale) = self.terms(equation, size);
        for (joint, motion, factor) in terms {
            let wrench = self.screws[joint].wrench(motion) * (factor * (multiplier * scale));
            held.add(joint, wrench);
            each(joint, &wrench);
        }
        let joint = match equation {
            Equation::Motor(motor) => self.mechanism.motors[motor].joint,
            Equation::Gear(gear) => gear,
            Equation::Lock { .. } => return,
        };
        held.add(held.scales.len() + joint, Six::x() * multiplier);
        held.scales[joint] = scale;
    }

    /// The same for an equation between islands, whose wrenches on the parts go to `given`.
    pub fn hold_across(
        &self,
        force: (Equation, f64),
        size: f64,
        held: &mut Held,
        given: &mut [Six],
    ) {
        self.hold(force, size, held, |_, _| {});
        self.loads(force.0, size).for_each(|(part, wrench)| given[part] += wrench * force.1);
    }

    /// Has a front's equations supply what is `needed` along its columns, beyond what is `given`.
    pub fn balance_front(
        &self,
        (front, factor): (&Front, &Factor),
        (needed, size): (&[f64], f64),
        held: &mut Held,
        given: &mut [Six],
    ) {
        for force in front.equations().zip(factor.multipliers(front, needed, given)) {
            if force.1 != 0.0 {
                self.hold_across(force, size, held, given);
            }
        }
    }

    /// Has an island's joints supply what each part needs, about its centre. They already have the
    /// forces `along` their coordinates.
    pub fn balance(
        &self,
        (island, reduction): (&Island, &Reduction),
        need: impl Fn(usize) -> Six,
        along: impl Fn(usize) -> f64,
        held: &mut Held,
    ) {
        // What joints must do to each node and all that grows from it.
        let (origin, parts) = (self.origin(island), island.nodes.iter().map(|node| node.part));
        let mut needs: Vec<Six> =
            parts.map(|part| moved(&need(part), &(origin - self.parts[part].position))).collect();
        for (nth, node) in island.nodes.iter().enumerate().rev() {
            if let (Some(parent), need) = (node.parent, needs[nth]) {
                needs[parent] += need;
            }
        }
        let supply = |needs: &mut [Six], joint: usize, wrench: &Six| {
            self.layout.paths[joint].iter().for_each(|&(node, sign)| needs[node] -= wrench * sign);
        };
        for &joint in &island.joints {
            let force = along(joint);
            if let Some(motion) =
                self.mechanism.joints[joint].kind.gauged().filter(|_| force != 0.0)
            {
                let wrench = self.screws[joint].wrench(motion) * force;
                held.add(joint, wrench);
                supply(&mut needs, joint, &wrench);
            }
        }

        // The tree's joints can do nothing along their variables, so the equations must.
        let variables = island.nodes.iter().zip(&needs).flat_map(|(node, need)| {
            let twists = &reduction.twists[node.variables[0]..node.variables[1]];
            twists.iter().map(|twist| twist.dot(need))
        });
        let multipliers = reduction.echelon.multipliers(variables.collect());
        let equations = island.groups.iter().flatten().copied();
        for force in equations.zip(multipliers).filter(|it| it.1 != 0.0) {
            self.hold(force, island.size, held, |joint, it| supply(&mut needs, joint, it));
        }
        for (node, need) in island.nodes.iter().zip(&needs) {
            if let Some((joint, sign)) = node.joint {
                held.add(joint, need * sign);
            }
        }
    }
}

impl Now<'_> {
    /// `changes` are those of the parts' velocities and spins. The readings must have the loads
    /// on the parts, and the forces of the bounds.
    pub(super) fn find_reactions(&self, setup: &Setup, changes: &[Six], outcome: &mut Outcome) {
        let (mechanism, layout, prediction) = (self.mechanism(), self.layout(), &setup.prediction);
        let (configuration, readings) =
            (self.configuration(&prediction.middle, &prediction.screws), &mut outcome.readings);
        let islands = || layout.islands.iter().zip(&prediction.reductions);
        let mut needs = vec![Six::zeros(); changes.len()];
        for (island, reduction) in islands() {
            for (nth, part) in island.nodes.iter().map(|node| node.part).enumerate() {
                let gained = reduction.momentum(nth, mechanism.parts[part].mass, &changes[part]);
                let given = setup.applied[part]
                    + readings.parts[part].grains.six()
                    + readings.parts[part].contacts.six();
                needs[part] = gained / prediction.plan.step - given;
            }
        }
        let along = |joint: usize| readings.joints[joint].motor + readings.joints[joint].passive;
        let mut held = Held::new(mechanism.joints.len());
        if !layout.dissections.is_empty() {
            self.balance_dissections(prediction, &along, &mut needs, &mut held);
        }
        for island in islands().filter(|it| !it.0.joints.is_empty()) {
            configuration.balance(island, |part| needs[part], along, &mut held);
        }
        let multipliers = held.values[held.scales.len()..].iter().zip(&held.scales);
        for (reading, (multiplier, scale)) in readings.joints.iter_mut().zip(multipliers) {
            reading.motor += multiplier.x * scale;
        }
        for &joint in layout.islands.iter().flat_map(|island| &island.joints) {
            readings.joints[joint].reaction =
                Wrench::of(&moved(&held.values[joint], &prediction.screws[joint].arm));
        }
        outcome.state.tautness = self.tautness(prediction, &readings.joints);
        configuration.share(prediction, held, &mut readings.joints);
    }

    /// Finds what the joints between islands do, and takes that from the parts' `needs`.
    fn balance_dissections(
        &self,
        prediction: &Prediction,
        along: &dyn Fn(usize) -> f64,
        needs: &mut [Six],
        held: &mut Held,
    ) {
        let (layout, mut unmet) = (self.layout(), needs.to_vec());
        let configuration = self.configuration(&prediction.middle, &prediction.screws);
        let mut given = vec![Six::zeros(); needs.len()];
        for (dissection, factors) in layout.dissections.iter().zip(&prediction.factors) {
            let islands = &layout.islands[dissection.islands.clone()];
            for &joint in islands.iter().flat_map(|it| &it.joints).filter(|it| along(**it) != 0.0) {
                for (part, wrench) in self.gauge(prediction, joint).into_iter().flatten() {
                    unmet[part] -= wrench * along(joint);
                    if layout.paths[joint].is_empty() {
                        needs[part] -= wrench * along(joint);
                    }
                }
            }
            let fronts = dissection.fronts.iter().zip(factors);
            for (front, needed) in fronts.zip(dissection.needs(factors, &unmet)) {
                configuration.balance_front(front, (&needed, islands[0].size), held, &mut given);
            }
        }
        needs.iter_mut().zip(given).for_each(|(need, given)| *need -= given);
    }

    /// A force at the end of an arm swings a part like a pendulum. Directions are kept through a
    /// step, so the step must follow that, which is fast for a light link under a heavy load.
    fn tautness(&self, prediction: &Prediction, readings: &[JointReading]) -> f64 {
        let (layout, mut squares) = (self.layout(), vec![0.0; prediction.middle.len()]);
        for island in &layout.islands {
            let origin = prediction.middle[island.nodes[0].part].position;
            for &index in &island.joints {
                let (joint, force) =
                    (&self.mechanism().joints[index], readings[index].reaction.force.norm());
                for part in joint.mounts.iter().filter_map(|mount| mount.part) {
                    let Some([own, node]) = layout.nodes[part] else { continue };
                    let arm =
                        origin + prediction.screws[index].arm - prediction.middle[part].position;
                    let (columns, count) =
                        (&prediction.reductions[own].columns, layout.islands[own].nodes.len());
                    let (mut at, mut mobility) = (node, 0.0);
                    while at + 2 * count < columns.len() {
                        mobility += halves(&columns[at])[1].cross(&arm).norm_squared();
                        at += count;
                    }
                    if mobility > 0.0 {
                        squares[part] += force * mobility / arm.norm();
                    }
                }
            }
        }
        squares.into_iter().fold(0.0, f64::max)
    }
}
