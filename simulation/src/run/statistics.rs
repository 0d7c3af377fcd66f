//! What a run remembers of its steps, for the summary and for warnings.

use super::energy::{EnergyWatch, can_watch};
use super::pace::PaceWatch;
use crate::{Advance, Simulation};
use scree_core::Result;
use scree_core::mechanism::{JointReading, PartReading};
use scree_core::record::Totals;
use scree_formats::results::{JointRow, PartRow};
use scree_formats::summary::{Change, Timing};
use serde::{Deserialize, Serialize};

/// The summary keeps the first warnings of a run. The log has them all.
const WARNINGS_KEPT: usize = 100;

/// And the last changes of operation.
const CHANGES_KEPT: usize = 1000;

/// A transient may overlap by this many times `max_overlap`.
const TRANSIENT_ALLOWANCE: f64 = 2.0;

/// Part of a checkpoint. Overlaps are over the smaller diameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Statistics {
    pub totals: Totals,
    pub max_overlap: f64,
    /// The overlap that was last warned of.
    warned_overlap: f64,
    pub unconverged: u64,
    #[serde(default)]
    pub stalled: u64,
    pub retried: u64,
    pub kinetic_energy: f64,
    pub rms_speed: f64,
    /// Force and torque on each wall in the last step.
    pub wall_loads: Vec<[[f64; 3]; 2]>,
    /// Likewise.
    pub parts: Vec<PartRow>,
    pub joints: Vec<JointRow>,
    #[serde(default)]
    pub energy: EnergyWatch,
    #[serde(default)]
    pub pace: PaceWatch,
    pub timing: Timing,
    pub warnings: Vec<String>,
    #[serde(default)]
    pub changes: Vec<Change>,
}

impl Statistics {
    pub fn at_start(simulation: &Simulation) -> Result<Self> {
        let model = simulation.model();
        let unloaded = |&state| PartRow::from(&PartReading { state, ..Default::default() });
        let joints = model.mechanism.joints.iter();
        let joints =
            joints.map(|joint| JointReading { coordinate: joint.start, ..Default::default() });
        let motion = simulation.motion()?;
        Ok(Self {
            totals: simulation.totals(),
            kinetic_energy: motion.kinetic_energy(),
            rms_speed: motion.rms_speed(),
            wall_loads: vec![Default::default(); model.walls.len()],
            parts: simulation.parts().iter().map(unloaded).collect(),
            joints: joints.map(|reading| JointRow::from(&reading)).collect(),
            ..Self::default()
        })
    }

    /// Counts a step, and returns what there is to warn of.
    pub fn add(&mut self, advance: &Advance, simulation: &Simulation) -> Vec<String> {
        let model = simulation.model();
        let (totals, step) = (advance.sample.totals, &advance.sample.step);
        let mut warnings = advance.warnings.clone();
        let time = totals.time;

        let target = model.solver.max_overlap;
        if step.overlap > TRANSIENT_ALLOWANCE * target.max(self.warned_overlap) {
            self.warned_overlap = step.overlap;
            warnings.push(format!(
                "at {time:.4} s the overlap is {:.2e} of a diameter, more than twice \
                 solver.max_overlap = {target}",
                step.overlap
            ));
        }
        if step.stalled > 0 && self.stalled == 0 {
            warnings.push(format!(
                "at {time:.4} s a substep stalled before it met solver.tolerance; loosen that, \
                 shorten the step or try another solver.method"
            ));
        }
        if step.unconverged > step.stalled && self.unconverged == self.stalled {
            warnings.push(format!(
                "at {time:.4} s a substep ran out of iterations before it met solver.tolerance; \
                 raise solver.iterations or shorten the step"
            ));
        }
        warnings.extend(step.warning.clone().filter(|it| !self.warnings.contains(it)));
        let stage = self.totals.stage.min(model.stages.len() - 1);
        if model.stages[stage].fast_forward.is_some() {
            self.energy.interrupt();
        } else {
            warnings.append(&mut self.pace.add(advance, stage, model));
            if can_watch(model) && !simulation.is_forced() {
                warnings.extend(self.energy.add(advance, self.totals.stage, model));
            }
        }

        self.totals = totals;
        self.max_overlap = self.max_overlap.max(step.overlap);
        self.unconverged += u64::from(step.unconverged);
        self.stalled += u64::from(step.stalled);
        self.retried += u64::from(step.retries);
        self.kinetic_energy = step.motion.kinetic_energy();
        self.rms_speed = step.motion.rms_speed();
        self.wall_loads.clear();
        self.wall_loads
            .extend(step.wall_loads.iter().map(|on| [on.force, on.torque].map(<[f64; 3]>::from)));
        self.parts = step.mechanism.parts.iter().map(PartRow::from).collect();
        self.joints = step.mechanism.joints.iter().map(JointRow::from).collect();
        self.timing.sweeps += step.sweeps;
        let contact_sweeps = step.sweeps.saturating_mul(step.contacts).saturating_sub(step.spared);
        self.timing.search_seconds += step.search_seconds;
        self.timing.sweep_seconds += step.sweep_seconds;
        self.timing.contact_sweeps = self.timing.contact_sweeps.saturating_add(contact_sweeps);
        self.keep(&warnings);
        warnings
    }

    /// Keeps warnings for the summary.
    pub fn keep(&mut self, warnings: &[String]) {
        for warning in warnings {
            if self.warnings.len() < WARNINGS_KEPT && !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
    }

    /// Notes changes of operation that are made now.
    pub fn note(&mut self, changes: &[String]) {
        let Totals { time, day, .. } = self.totals;
        self.changes.extend(changes.iter().map(|change| Change {
            time,
            day,
            change: change.clone(),
        }));
        self.changes.drain(..self.changes.len().saturating_sub(CHANGES_KEPT));
    }

    /// What is amiss as the run stands. A resumed run says it anew.
    pub fn closing_warnings(&self) -> Vec<String> {
        let Totals { escaped, waiting, .. } = self.totals;
        let counts = [
            ("bodies that escaped from the domain", escaped),
            ("bodies still waiting for room at an inlet", waiting),
            ("substeps that did not meet solver.tolerance", self.unconverged),
        ];
        let amiss = counts.iter().filter(|(_, count)| *count > 0);
        amiss.map(|(what, count)| format!("{what}: {count}")).collect()
    }
}
