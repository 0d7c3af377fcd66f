//! The substeps of one try at a step: how many sweeps each gets, and by which method.

use super::reduce;
use super::report::StepReport;
use crate::backend::{Substeps, Trial};
use crate::model::{FrictionLaw, Method, SolverSettings};
use crate::plates::Plates;
use crate::solver::{Limits, Monitor, Report, Status, Task};
use crate::{Halo, Result};
use std::time::Instant;

/// Sweeps for a run's first substep. Without them, the jolt of starting from no forces can make
/// a stack slip that friction would have held.
const COLD_SWEEPS: u32 = 60;

/// The iterations that a rigid substep may take, unless the scene says otherwise.
const MOST_ITERATIONS: u32 = 10_000;

/// The same for an interior-point method, whose iterations are few and dear.
const MOST_NEWTON_STEPS: u32 = 200;

/// What a substep of rigid contact must do. None for the default, compliant contact.
pub(super) fn rigid_task(settings: &SolverSettings) -> Option<Task> {
    let most = if settings.method.is_interior() { MOST_NEWTON_STEPS } else { MOST_ITERATIONS };
    let iterations = settings.iterations.unwrap_or(most);
    Some(Task {
        method: Some(settings.method),
        relaxation: settings.relaxation,
        krylov: settings.krylov,
        limits: Limits { tolerance: settings.tolerance?, iterations, deadline: None },
    })
}

/// Every trial here is that of all ranks.
pub(super) struct Passes<'a> {
    pub substeps: &'a mut dyn Substeps,
    pub halo: &'a mut dyn Halo,
    pub has_rig: bool,
    pub plates: Option<&'a mut Plates>,
    /// This rank's part of [`Trial::spared`].
    pub own_spared: u64,
    /// It is told what they cost.
    pub report: &'a mut StepReport,
}

impl Passes<'_> {
    /// Runs all `count` substeps. They are `cold` if no contact has a force to start from.
    pub fn run(&mut self, count: u32, settings: &SolverSettings, cold: bool) -> Result<Trial> {
        let (began, sweeps) = (Instant::now(), settings.iterations.unwrap_or(1));
        let trial = if let Some(task) = rigid_task(settings) {
            (0..count).try_fold(Trial::default(), |_, _| self.rigid_substep(&task, settings))?
        } else if cold {
            let first = self.sweep(1, sweeps.max(COLD_SWEEPS))?;
            if count > 1 { self.sweep(count - 1, sweeps)? } else { first }
        } else {
            self.sweep(count, sweeps)?
        };
        self.report.sweep_seconds += began.elapsed().as_secs_f64();
        self.report.spared += trial.spared;
        self.report.own_standby = self.own_spared / (u64::from(count) * u64::from(sweeps)).max(1);
        Ok(trial)
    }

    fn sweep(&mut self, count: u32, sweeps: u32) -> Result<Trial> {
        self.report.sweeps += u64::from(count.max(1)) * u64::from(sweeps);
        match &mut self.plates {
            Some(plates) => plates.sweep(self.substeps, count, sweeps, self.halo),
            None => self.substeps.sweep(count, sweeps, self.halo),
        }
        self.measure()
    }

    fn measure(&mut self) -> Result<Trial> {
        let (began, mut coupled) = (Instant::now(), Trial::default());
        let mut mine = self.substeps.measure(self.halo);
        if !self.substeps.is_deferred() {
            self.report.sweep_seconds -= began.elapsed().as_secs_f64();
        }
        self.own_spared = mine.as_ref().map_or(0, |mine| mine.spared);
        if self.has_rig {
            mine = mine.and_then(|mine| {
                self.substeps.rig().map(|rig| coupled = rig.trial()).map(|()| mine)
            });
        }
        let plates = self.plates.as_mut().map(|plates| plates.trial()).unwrap_or_default();
        Ok(reduce::trial(mine, self.halo.comm())?.and(coupled).and(plates))
    }

    fn rigid_substep(&mut self, task: &Task, settings: &SolverSettings) -> Result<Trial> {
        let (report, trial) = if task.method == Some(Method::Pgs) && task.relaxation == 1.0 {
            self.sweep_to_tolerance(task)?
        } else {
            let solved = self.substeps.solve(task, self.halo);
            let report = self.halo.comm().agree(solved)?;
            self.report.sweeps += u64::from(report.iterations);
            let mut trial = self.measure()?;
            // General contacts are measured against Coulomb's law.
            if settings.friction_law == FrictionLaw::Convex {
                trial.misfit = report.residual.powi(2) * trial.effort;
            }
            (report, trial)
        };
        self.report.unconverged += u32::from(report.status != Status::Converged);
        self.report.stalled += u32::from(report.status == Status::Stalled);
        Ok(trial)
    }

    /// Plain Gauss-Seidel is the sweep that every back end has tuned. It keeps its last iterate.
    fn sweep_to_tolerance(&mut self, task: &Task) -> Result<(Report, Trial)> {
        let (mut monitor, mut count) = (Monitor::new(task.limits), 1);
        loop {
            let sweeps = monitor.stride();
            let trial = self.sweep(std::mem::take(&mut count), sweeps)?;
            monitor.note(sweeps, trial.residual());
            if let Some(status) = monitor.status() {
                return Ok((monitor.report(status), trial));
            }
        }
    }
}
