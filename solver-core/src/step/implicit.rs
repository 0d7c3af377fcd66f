//! The step of a mechanism that has an implicit integrator, and so no contact.

use super::Stepper;
use super::coupled::{Coupled, Limits, SHORTEST_STEP};
use super::report::StepReport;
use crate::Result;
use crate::backend::WallLoad;
use crate::mechanism::Implicit;

/// Without a `step`, the error of a substep is at most this share of `max_overlap`.
const ERROR: f64 = 0.002;

/// A substep is chosen for this share of that.
const AIM: f64 = 0.5;

const HAIR: f64 = 1.0 + 1e-6;

impl Stepper {
    /// Takes one step of at most `limit` seconds.
    pub(super) fn step_implicitly(
        &mut self,
        implicit: &mut Implicit,
        limit: f64,
    ) -> Result<StepReport> {
        let (model, scales) = (self.model.clone(), self.scales);
        let (solver, step) = (&model.solver, model.solver.step.unwrap_or(scales.longest_step(0.0)));
        let mut report = StepReport {
            duration: if limit < step * HAIR { limit } else { step },
            wall_loads: vec![WallLoad::default(); model.walls.len()],
            ..StepReport::default()
        };
        let most_error = solver.step.map_or(ERROR * solver.max_overlap, |_| f64::INFINITY);
        let fitting = |[seconds, error]: [f64; 2]| seconds * (AIM * most_error / error).cbrt();
        let (mut left, mut longest) = (report.duration, f64::INFINITY);
        while left > 0.0 {
            let seconds = match solver.substeps {
                Some(count) => left / f64::from(count - report.substeps),
                None => {
                    let last = self.mechanism.state.last_error().map_or(left, fitting);
                    let (most, travel) =
                        (longest.min(last).min(left), [scales.travel(), scales.target]);
                    let driven = self.walls.limits(&model.movements, most, travel);
                    let Limits { longest, to_corner } =
                        self.mechanism.limits(&self.walls.clocks, driven.longest)?;
                    let corner = to_corner.min(driven.to_corner);
                    let end = if corner < left - 1e-6 { corner } else { left };
                    end / (end / (longest * HAIR)).ceil().max(1.0)
                }
            };
            self.walls.look_ahead(&model.movements, seconds)?;
            let can_shorten = solver.substeps.is_none() && seconds > SHORTEST_STEP;
            match implicit.step(self.mechanism.now(&self.walls.clocks), seconds)? {
                Ok(taken) if taken.error > most_error && can_shorten => {
                    longest = fitting([seconds, taken.error])
                }
                Err(_) if can_shorten => longest = 0.5 * seconds,
                Err(failure) => {
                    let remedy = match solver.substeps {
                        Some(_) => "shorten `solver.step`, or leave out `solver.substeps`",
                        None => "check the joints, and how far the motors drive them",
                    };
                    return Err(failure.error(&model.mechanism, seconds, remedy));
                }
                Ok(taken) => {
                    let advanced = self.mechanism.keep(taken)?;
                    self.walls.tick(seconds);
                    (left, longest) = (left - seconds, 2.0 * longest);
                    report.mechanism.extend(advanced.readings, seconds / (report.duration - left));
                    report.work.walls += advanced.work.walls;
                    report.work.motors += advanced.work.motors;
                    report.warning = advanced.warning.or(report.warning);
                    report.substeps += 1;
                    continue;
                }
            }
            report.retries += 1;
        }
        Ok(StepReport { motion: self.parts_motion(), ..report })
    }
}
