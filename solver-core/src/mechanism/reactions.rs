//! What the joints did in a step, from the parts' balance of momentum.

use super::build::Setup;
use super::finish::Outcome;
use super::joint::{Six, halves, moved};
use super::layout::{Equation, Island};
use super::machine::Now;
use super::reduction::Reduction;
use super::{JointReading, Wrench};

impl Now<'_> {
    /// `changes` are those of the parts' velocities and spins. The readings must have the loads
    /// on the parts, and the forces of the bounds.
    pub(super) fn find_reactions(&self, setup: &Setup, changes: &[Six], outcome: &mut Outcome) {
        let (mechanism, layout, prediction) = (self.mechanism(), self.layout(), &setup.prediction);
        let (configuration, readings) =
            (self.configuration(&prediction.middle, &prediction.screws), &mut outcome.readings);
        // What each joint does to its second part, about its island's origin.
        let mut held = vec![Six::zeros(); mechanism.joints.len()];
        outcome.state.tautness = 0.0;
        for (island, reduction) in layout.islands.iter().zip(&prediction.reductions) {
            if island.joints.is_empty() {
                continue;
            }
            // What joints must do to each node and all that grows from it.
            let mut needs: Vec<Six> = Vec::with_capacity(island.nodes.len());
            for (nth, part) in island.nodes.iter().map(|node| node.part).enumerate() {
                let gained = reduction.momentum(nth, mechanism.parts[part].mass, &changes[part]);
                let given = setup.applied[part]
                    + readings.parts[part].grains.six()
                    + readings.parts[part].contacts.six();
                let offset = configuration.origin(island) - prediction.middle[part].position;
                needs.push(moved(&(gained / prediction.plan.step - given), &offset));
            }
            for (nth, node) in island.nodes.iter().enumerate().rev() {
                if let (Some(parent), need) = (node.parent, needs[nth]) {
                    needs[parent] += need;
                }
            }
            let mut supply = |needs: &mut [Six], joint: usize, motion: usize, force: f64| {
                if force != 0.0 {
                    let wrench = prediction.screws[joint].wrench(motion) * force;
                    held[joint] += wrench;
                    layout.paths[joint]
                        .iter()
                        .for_each(|&(node, sign)| needs[node] -= wrench * sign);
                }
            };
            for &joint in &island.joints {
                if let Some(motion) = mechanism.joints[joint].kind.gauged() {
                    supply(
                        &mut needs,
                        joint,
                        motion,
                        readings.joints[joint].motor + readings.joints[joint].passive,
                    );
                }
            }

            // The tree's joints can do nothing along their variables, so the equations must.
            let variables = island.nodes.iter().zip(&needs).flat_map(|(node, need)| {
                reduction.twists[node.variables[0]..node.variables[1]]
                    .iter()
                    .map(|twist| twist.dot(need))
            });
            let multipliers = reduction.echelon.multipliers(variables.collect());
            for (&equation, multiplier) in
                island.groups.iter().flatten().zip(multipliers).filter(|it| it.1 != 0.0)
            {
                let (terms, scale) = configuration.terms(equation, island.size);
                let force = multiplier * scale;
                terms.for_each(|(joint, motion, factor)| {
                    supply(&mut needs, joint, motion, factor * force)
                });
                match equation {
                    Equation::Motor(motor) => {
                        readings.joints[mechanism.motors[motor].joint].motor += force
                    }
                    Equation::Gear(gear) => readings.joints[gear].motor = force,
                    Equation::Lock { .. } => {}
                }
            }
            for (node, need) in island.nodes.iter().zip(&needs) {
                if let Some((joint, sign)) = node.joint {
                    held[joint] += need * sign;
                }
            }
            for &joint in &island.joints {
                readings.joints[joint].reaction =
                    Wrench::of(&moved(&held[joint], &prediction.screws[joint].arm));
            }
            let tautness = self.tautness(setup, (island, reduction), &readings.joints);
            outcome.state.tautness = outcome.state.tautness.max(tautness);
        }
    }

    /// A force at the end of an arm swings a part like a pendulum. Directions are kept through a
    /// step, so the step must follow that, which is fast for a light link under a heavy load.
    fn tautness(
        &self,
        setup: &Setup,
        (island, reduction): (&Island, &Reduction),
        readings: &[JointReading],
    ) -> f64 {
        let (count, prediction) = (island.nodes.len(), &setup.prediction);
        let origin = prediction.middle[island.nodes[0].part].position;
        let mut squares = vec![0.0; count];
        for &index in &island.joints {
            let (joint, force) =
                (&self.mechanism().joints[index], readings[index].reaction.force.norm());
            for part in joint.mounts.iter().filter_map(|mount| mount.part) {
                let Some([_, node]) = self.layout().nodes[part] else { continue };
                let arm = origin + prediction.screws[index].arm - prediction.middle[part].position;
                let spins = (0..reduction.freedom())
                    .map(|at| halves(&reduction.columns[at * count + node])[1]);
                let mobility: f64 = spins.map(|spin| spin.cross(&arm).norm_squared()).sum();
                if mobility > 0.0 {
                    squares[node] += force * mobility / arm.norm();
                }
            }
        }
        squares.into_iter().fold(0.0, f64::max)
    }
}
