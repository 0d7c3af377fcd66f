//! The watch for energy that comes from nowhere. `docs/method.md` has its rule.

use crate::Advance;
use scree_core::Model;
use scree_core::mechanism::JointKind;
use scree_core::step::StepReport;
use serde::{Deserialize, Serialize};

/// The steps of a stretch. An impact holds its energy back for fewer.
const STRETCH: u32 = 64;

/// The energy may rise by this share of the kinetic energy.
const KINETIC: f64 = 0.2;

/// The work of a step is known to about this share of itself.
const WORK: f64 = 0.1;

/// A bed stores up to this times its load, its depth and `max_overlap`.
const STORED: f64 = 8.0;

/// A gain that would lift the parts by less than this share of the smallest radius is rounding.
const ROUNDING: f64 = 1e-6;

/// Part of a checkpoint. Energies are in J.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct EnergyWatch {
    /// After the last step, unless something has changed the bodies since.
    last: Option<f64>,
    /// The sum of the changes of energy, less the work.
    balance: f64,
    stretch: Option<Stretch>,
    /// The last stretch's greatest balance.
    peak: Option<f64>,
    /// How far those peaks have risen since they were lowest.
    gain: f64,
    /// The greatest force on walls and parts that has lasted through a stretch, N.
    load: f64,
    warned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Stretch {
    steps: u32,
    /// These two are the greatest, and the load is the least.
    balance: f64,
    kinetic_energy: f64,
    load: f64,
}

/// Whether the kinetic energy, the potential energy and the work are all that there is.
pub(super) fn can_watch(model: &Model) -> bool {
    let laws = model.materials.all_laws();
    model.coolant.is_none()
        && model.plates.is_empty()
        && laws.iter().all(|laws| laws.cohesion == 0.0 && !laws.is_compliant())
        && model.mechanism.joints.iter().all(|joint| joint.stiffness == 0.0)
        && !model.mechanism.joints.iter().any(|joint| matches!(joint.kind, JointKind::Tyre { .. }))
        && (0..3).all(|axis| !model.domain.periodic[axis] || model.gravity[axis] == 0.0)
}

impl EnergyWatch {
    /// Leaves the next step out, since its start is not the end of the last.
    pub fn interrupt(&mut self) {
        self.last = None;
    }

    /// Counts a step, and warns once. `stage` is the one that it was taken in.
    pub fn add(&mut self, advance: &Advance, stage: usize, model: &Model) -> Option<String> {
        let (totals, step) = (&advance.sample.totals, &advance.sample.step);
        let depth = 2.0 * model.largest_radius * (totals.bodies as f64).sqrt();
        let parts = model.mechanism.parts.iter().filter(|part| part.is_free());
        let mass: f64 = parts.clone().map(|part| part.mass).sum();
        let rounding = ROUNDING * mass * model.reference_gravity() * model.smallest_radius;
        let depth = depth + parts.flat_map(|part| &part.shape).map(|it| it.thickness).sum::<f64>();
        let gain = self.count(step, STORED * model.solver.max_overlap * depth);
        let gain = gain.filter(|&gain| gain > rounding);
        if !advance.events.is_empty() || totals.stage != stage {
            self.interrupt();
        }
        gain.filter(|_| !std::mem::replace(&mut self.warned, true)).map(|gain| {
            format!(
                "by {:.4} s the energy has risen by {gain:.3e} J that no wall or motor has put in; \
                 do not trust the motion, and try a smaller solver.max_overlap",
                totals.time
            )
        })
    }

    /// Returns the gain if it is too much. The overlap stores at most the load times `give`, m.
    fn count(&mut self, step: &StepReport, give: f64) -> Option<f64> {
        let (energy, work) = (step.motion.energy(), step.work.walls + step.work.motors);
        // An overlap of the input lifts the bed as it is let out.
        if let Some(last) = self.last.replace(energy).filter(|_| step.inherited_overlap == 0.0) {
            let doubt = WORK * (step.work.walls.abs() + step.work.motors.abs());
            self.balance += energy - last - work - doubt;
        }
        let parts = step.mechanism.parts.iter().map(|it| it.grains.force + it.contacts.force);
        let load = step.wall_loads.iter().map(|it| it.force).chain(parts).map(|it| it.norm()).sum();
        let (balance, kinetic_energy) = (self.balance, step.motion.kinetic_energy());
        let stretch =
            self.stretch.get_or_insert(Stretch { steps: 0, balance, kinetic_energy, load });
        stretch.steps += 1;
        stretch.balance = stretch.balance.max(balance);
        stretch.kinetic_energy = stretch.kinetic_energy.max(kinetic_energy);
        stretch.load = stretch.load.min(load);

        let stretch = self.stretch.take_if(|stretch| stretch.steps == STRETCH)?;
        let peak = self.peak.replace(stretch.balance).unwrap_or(stretch.balance);
        self.gain = (self.gain + stretch.balance - peak).max(0.0);
        self.load = self.load.max(stretch.load);
        Some(self.gain).filter(|&gain| gain > KINETIC * stretch.kinetic_energy + self.load * give)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use scree_core::backend::{Motion, Work};

    /// The first step at which it objects to these kinetic energies, with this work in each step.
    fn objects_at(energy: impl Fn(f64) -> f64, work: f64) -> Option<u32> {
        let mut watch = EnergyWatch::default();
        (0..2000).find(|&step| {
            let motion = Motion { translational_energy: energy(step.into()), ..Motion::default() };
            let work = Work { walls: work, motors: 0.0 };
            watch.count(&StepReport { motion, work, ..StepReport::default() }, 0.0).is_some()
        })
    }

    #[test]
    fn energy_that_rises_without_work_is_noticed_also_after_a_loss() {
        assert_eq!(objects_at(|step| 1.0 + 1e-3 * step, 0.0), Some(6 * STRETCH - 1));
        assert!(objects_at(|step| (-step / 10.0).exp() + 1e-6 * step, 0.0).is_some());
    }

    #[test]
    fn work_and_the_dips_of_impacts_are_not() {
        assert_eq!(objects_at(|step| 1.0 + 1e-3 * step, 1e-3), None);
        assert_eq!(objects_at(|step| if step % 37.0 < 3.0 { 0.0 } else { 1.0 }, 0.0), None);
    }
}
