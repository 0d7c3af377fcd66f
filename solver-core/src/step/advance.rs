//! The stages of a step, and the rules for taking it again.

use super::coupled::{Coupled, Limits, Response, SHORTEST_STEP};
use super::dial::{Dial, Scales, Stir, SubstepLimits};
use super::passes::Passes;
use super::reduce::{self, not_finite};
use super::report::StepReport;
use super::walls::Walls;
use crate::backend::{Backend, Committed, Contacts, Plan, Search, Substeps, Survey, Trial};
use crate::mechanism::PartState;
use crate::plates::{Plates, Surroundings};
use crate::touch::Touches;
use crate::{Halo, Model, Result};
use std::time::Instant;

/// A step is taken again if it ends with this many times the target overlap.
const WORST_OVERLAP: f64 = 1.7;

/// Or if a body outruns its reach by this share of the target: it may have missed a contact.
const WORST_OVERSHOOT: f64 = 0.5;

/// A step can take a spring from this overlap to a half, where it lets its partner through.
const DEEPEST_INDENTATION: f64 = 0.2;

/// A step that just misses the target is taken again with substeps this many times shorter.
const FINER: f64 = 1.4;

/// After this many tries at one step, nothing that is tried will help.
const MOST_TRIES: u32 = 40;

/// The overlap that a step may end with, from that of its start. Both are over the target. One that
/// is high already cannot be undone at once, but a load that goes on rising must not take it past 2.
fn tolerable(start: f64) -> f64 {
    let growth = if start < 2.0 { ((2.0 - start) / 4.0).clamp(0.01, 0.2) } else { 0.2 };
    WORST_OVERLAP.max(start + growth)
}

/// All that a step works on, but for the back end.
pub(super) struct Step<'a> {
    pub model: &'a Model,
    pub scales: Scales,
    pub dial: &'a mut Dial,
    pub walls: &'a mut Walls,
    pub coupled: Option<&'a mut dyn Coupled>,
    pub plates: Option<&'a mut Plates>,
    /// As the step begins, for plates that are tied to them.
    pub parts: Vec<PartState>,
    pub halo: &'a mut dyn Halo,
}

/// What the tries at a step so far have taught.
struct Tries {
    count: u32,
    /// Seconds.
    longest: f64,
    /// The substeps are shorter by this factor.
    finer: f64,
    /// The overlap that they are shorter for.
    missed: f64,
    /// Whether a body outran its reach in the last.
    outran: bool,
}

/// What one try has come to, over all ranks.
struct Try {
    plan: Plan,
    survey: Survey,
    trial: Trial,
    response: Response,
}

impl Step<'_> {
    /// Advances on one search by at most `left` seconds, adds that to `report`, and returns it.
    pub fn advance(
        &mut self,
        backend: &mut dyn Backend,
        left: f64,
        report: &mut StepReport,
    ) -> Result<f64> {
        let Limits { longest, to_corner } = self.limits(report.motion.top_speed)?;
        // A corner just before the end is passed over, since it would leave a sliver of a step.
        let left = if to_corner < left - 1e-6 { to_corner } else { left };
        let (scales, mut tries) =
            (self.scales, Tries { count: 0, longest, finer: 1.0, missed: 0.0, outran: false });
        loop {
            // Search, as far ahead as the step can be long.
            let ahead = self.dial.plan(&scales, tries.longest, left, SubstepLimits::NONE);
            let (search, began) = (scales.search(&ahead, tries.count > 0), Instant::now());
            let (contacts, survey) = self.search(backend, &search, tries.outran)?;
            let survey = survey.and(self.search_plates(&*contacts, &search)?);
            report.search_seconds += began.elapsed().as_secs_f64();

            // Plan the substeps for the contacts that were found.
            scales.resolves(survey.springiness)?;
            tries.longest = ahead
                .step
                .min(scales.step_for_turning(&survey))
                .min(scales.step_for_impacts(&survey));
            let mut limits = SubstepLimits::of(&survey, tries.finer);
            if let Some(plates) = &mut self.plates {
                limits.longest =
                    plates.longest_substep(tries.longest, scales.substep_for_plates())?;
            }
            if let Some(coupled) = &self.coupled {
                limits.longest = limits.longest.min(coupled.longest_substep());
            }
            let plan = self.dial.plan(&scales, tries.longest, left, limits);

            // Sweep them, with what is coupled to the bed.
            let missed_tolerance = (report.unconverged, report.stalled);
            let mut substeps = self.begin(contacts, &plan)?;
            let (trial, response) = self.sweep(&mut *substeps, &plan, report)?;

            // Commit the result, or try again.
            let done = Try { plan, survey, trial, response };
            if self.accepts(&done, &mut tries)? {
                self.commit(substeps, &done, report)?;
                self.dial.follow(&scales, &plan, trial.overlap.max(tries.missed), &report.motion);
                let (rms_speed, spin) = (report.motion.rms_speed(), self.walls.fastest_spin());
                self.dial.feel(
                    &scales,
                    &plan,
                    &Stir {
                        impact_rate: survey.impact_rate,
                        rms_speed,
                        spin,
                        springiness: survey.springiness,
                    },
                );
                return Ok(plan.step);
            }
            (report.unconverged, report.stalled) = missed_tolerance;
            report.retries += 1;
        }
    }

    pub fn limits(&self, top_speed: f64) -> Result<Limits> {
        let Self { model, scales, walls, .. } = self;
        let longest = scales.longest_step(top_speed);
        let limits = walls.limits(&model.movements, longest, [scales.travel(), scales.target]);
        let Some(coupled) = &self.coupled else { return Ok(limits) };
        let Limits { longest, to_corner } = coupled.limits(&walls.clocks, limits.longest)?;
        Ok(Limits { longest, to_corner: to_corner.min(limits.to_corner) })
    }

    /// Finds the contacts of the grains and of what is coupled to them, and surveys them all.
    pub fn search<'b>(
        &mut self,
        backend: &'b mut dyn Backend,
        search: &Search,
        outran: bool,
    ) -> Result<(Box<dyn Contacts + 'b>, Survey)> {
        self.walls.look_ahead(&self.model.movements, search.horizon)?;
        self.walls.environment.is_cold = self.dial.is_cold();
        let mut others = Survey::default();
        if let Some(coupled) = &mut self.coupled {
            let surface = coupled.surface(&self.walls.clocks, search, outran);
            (self.walls.environment.tools, others) = (surface.tools, surface.survey);
        }
        let found = backend.find_contacts(&self.walls.environment, search, self.halo);
        let mine = found.as_ref().map(|contacts| contacts.survey()).map_err(Clone::clone);
        let grains = reduce::survey(mine, self.halo.comm())?;
        // The ranks' counts are summed at the commit, and every rank holds all the others.
        let contacts = if self.halo.comm().rank() == 0 { others.contacts } else { 0 };
        Ok((found?, grains.and(Survey { contacts, ..others })))
    }

    /// The same for the plates, once the others have been searched.
    pub fn search_plates(&mut self, grains: &dyn Contacts, search: &Search) -> Result<Survey> {
        let (Some(plates), comm) = (&mut self.plates, self.halo.comm()) else {
            return Ok(Survey::default());
        };
        let around =
            Surroundings { environment: &self.walls.environment, parts: &self.parts, grains, comm };
        let survey = plates.search(around, search)?;
        Ok(Survey { contacts: if comm.rank() == 0 { survey.contacts } else { 0 }, ..survey })
    }

    fn begin<'b>(
        &mut self,
        contacts: Box<dyn Contacts + 'b>,
        plan: &Plan,
    ) -> Result<Box<dyn Substeps + 'b>> {
        let law = self.dial.law(&self.scales, plan.substep());
        let mut rig = None;
        if let Some(coupled) = &mut self.coupled {
            let mut sharers = vec![0; self.model.mechanism.parts.len()];
            contacts.count_on_parts(&mut sharers);
            self.halo.comm().sum_counts(&mut sharers);
            self.plates.iter().for_each(|plates| plates.count_on_parts(&mut sharers));
            rig = Some(coupled.mobility(&self.walls.clocks, &sharers, plan, &law)?);
        }
        if let Some(plates) = &mut self.plates {
            plates.begin(plan, &law, rig.as_ref(), &self.walls.environment.trajectories)?;
        }
        Ok(contacts.begin(&law, rig))
    }

    fn sweep(
        &mut self,
        substeps: &mut dyn Substeps,
        plan: &Plan,
        report: &mut StepReport,
    ) -> Result<(Trial, Response)> {
        let (halo, has_rig) = (&mut *self.halo, self.coupled.is_some());
        let plates = self.plates.as_deref_mut();
        let mut passes = Passes { substeps, halo, has_rig, plates, own_spared: 0, report };
        let trial = passes.run(plan.substeps, &self.model.solver, self.dial.is_cold())?;
        let mut response = match &mut self.coupled {
            Some(coupled) => coupled.respond(&self.walls.clocks, substeps.rig()?),
            None => Response::default(),
        };
        match self.plates.as_mut().map(|plates| plates.respond(plan)).transpose()? {
            Some(Ok(overshoot)) => response.overshoot = response.overshoot.max(overshoot),
            Some(Err(fault)) => response.fault = Some(fault),
            None => {}
        }
        Ok((Trial { overshoot: trial.overshoot.max(response.overshoot), ..trial }, response))
    }

    /// Whether a try is good enough. If not, the next one is made to do better.
    fn accepts(&mut self, done: &Try, tries: &mut Tries) -> Result<bool> {
        let (Try { plan, survey, trial, response }, scales) = (done, &self.scales);
        let tolerable = tolerable(survey.overlap / scales.target) * scales.target;
        let just_missed = survey.overlap <= scales.target && trial.overlap > scales.target;
        (tries.count, tries.outran) = (tries.count + 1, false);
        if let Some(fault) = &response.fault {
            tries.longest = 0.5 * plan.step;
            if tries.longest < SHORTEST_STEP {
                return Err(fault.clone());
            }
        } else if trial.overshoot > WORST_OVERSHOOT * scales.least_allowance() {
            if tries.count >= MOST_TRIES || trial.overshoot == f64::INFINITY {
                return Err(not_finite());
            }
            // The first time, it is enough that the search now knows who will be fast.
            tries.longest = if tries.count > 1 { 0.5 * plan.step } else { plan.step };
            tries.outran = true;
        } else if scales.adapts() && just_missed && tries.finer == 1.0 {
            // In a steady flow that is a rare hard knock, and a finer try at this step is cheaper
            // than a bed stiff enough for all.
            (tries.finer, tries.missed) = (FINER, trial.overlap);
        } else {
            // Even a transient may not have more overlap than is tolerable.
            return Ok(!(scales.adapts()
                && trial.overlap > tolerable
                && self.dial.stiffen_now(scales)));
        }
        Ok(false)
    }

    fn commit(
        &mut self,
        substeps: Box<dyn Substeps + '_>,
        done: &Try,
        report: &mut StepReport,
    ) -> Result<()> {
        let (Try { plan, survey, trial, .. }, mine) = (done, substeps.commit(self.halo));
        let (Committed { mut motion, mut wall_loads, mut touches }, contacts) =
            reduce::committed(mine, survey.contacts, self.halo.comm())?;
        self.walls.tick(plan.step);
        report.duration += plan.step;
        let share = plan.step / report.duration;
        let advanced = self.coupled.as_mut().map(|coupled| coupled.advance()).transpose()?;
        let (mut advanced, mut substeps) = (advanced.unwrap_or_default(), plan.substeps);
        if let Some(plates) = &mut self.plates {
            let alone =
                plates.advance(&mut wall_loads, &mut advanced.readings, &mut advanced.touches);
            substeps =
                alone.filter(|_| motion.bodies == 0 && self.coupled.is_none()).unwrap_or(substeps);
            motion = motion.and(plates.motion());
        }
        if self.halo.comm().rank() == 0 {
            touches.extend(advanced.touches);
        }
        if let Some(coupled) = &self.coupled {
            motion = motion.and(coupled.motion());
            wall_loads.iter_mut().zip(advanced.wall_loads).for_each(|(load, more)| *load += more);
            report.mechanism.extend(advanced.readings, share);
            report.work.walls += advanced.work.walls;
            report.work.motors += advanced.work.motors;
            report.warning = advanced.warning.or(report.warning.take());
        }
        report.work.walls += self.walls.work(&self.model.walls, &wall_loads, plan.step);
        let (model, trajectories) = (self.model, &self.walls.environment.trajectories[..]);
        let touches = Touches { model, trajectories, seconds: plan.step, list: &touches };
        report.work.walls += touches.belt_work(self.halo.comm());
        report.triangle_loads.extend(touches.triangle_loads(self.halo.comm()));
        for (mean, load) in report.wall_loads.iter_mut().zip(wall_loads) {
            mean.force += (load.force - mean.force) * share;
            mean.torque += (load.torque - mean.torque) * share;
        }
        if survey.indentation > DEEPEST_INDENTATION {
            report.warning = Some(format!(
                "a contact that is a spring overlaps by over {:.0} % of a diameter, so bodies may \
                 pass through walls and each other; raise `young`, which is in Pa, or `stiffness`",
                100.0 * DEEPEST_INDENTATION
            ));
        }
        report.substeps += substeps;
        report.overlap = report.overlap.max(survey.overlap.max(trial.overlap));
        (report.inherited_overlap, report.own_contacts) =
            (survey.inherited_overlap, survey.contacts);
        (report.contacts, report.residual, report.motion) = (contacts, trial.residual(), motion);
        Ok(())
    }
}
