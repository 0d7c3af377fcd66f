//! A scene in motion.

use crate::flow::{Flow, Turn};
use crate::stage::{self, Progress, Verdict};
use crate::{fill, listed, stored};
use scree_core::backend::{Contact, Motion};
use scree_core::geometry::Aabb;
use scree_core::mechanism::{PartState, Readings};
use scree_core::record::{Event, Sample, Totals};
use scree_core::solver::Row;
use scree_core::step::{Dial, Drive, Plan};
use scree_core::{Backend, Comm, Error, Grain, Model, Result, Snapshot, Stepper};
use scree_driver::World;
use scree_driver::{Balance, Subdomain, Traffic};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The part of a checkpoint that is the same on every rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    totals: Totals,
    /// When the present stage began, s.
    stage_start: f64,
    progress: Progress,
    flow: Flow,
    balance: Balance,
    dial: Dial,
    drive: Drive,
    input_overlap: f64,
}

impl State {
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// How many of the model's stages have taken a step. The others may still be changed.
    pub fn stages_begun(&self) -> usize {
        self.totals.stage + usize::from(self.progress.steps > 0)
    }

    /// The stage whose walls are on: that of the last step, or else the first.
    fn walled_stage(&self) -> usize {
        self.stages_begun().saturating_sub(1)
    }
}

/// What one step brought. The same on every rank, but for the seconds that it took.
#[derive(Clone, Debug)]
pub struct Advance {
    pub sample: Sample,
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
    /// Why a stage that has no duration will never end. The state is sound and can be resumed.
    pub stuck: Option<String>,
}

/// A scene in motion. All calls are collective, and an error is the same on every rank.
pub struct Simulation<'w> {
    model: Arc<Model>,
    comm: &'w dyn Comm,
    backend: Box<dyn Backend>,
    halo: Subdomain<'w>,
    stepper: Stepper,
    /// Its dial and drive are stale: the stepper has the real ones.
    state: State,
    /// Those of starting or resuming, which go out with the next step's.
    warnings: Vec<String>,
}

impl<'w> Simulation<'w> {
    /// Reads and places the first bodies, and refuses them if they overlap deeply.
    pub fn start(
        model: Arc<Model>,
        world: &'w World,
        mut backend: Box<dyn Backend>,
    ) -> Result<Self> {
        let comm = world.comm();
        Stepper::check(&model, comm.size())?;
        let mut first = comm.agree(stored::read(&model, comm))?;
        first.bodies.append(&mut comm.agree(listed::read(&model, comm))?);
        fill::fill(&model, comm, &mut first.bodies)?;
        first.held.resize(first.bodies.len(), 0);
        let mut state = State { flow: Flow::new(&model), ..State::default() };
        state.totals.bodies = count(comm, &first.bodies);
        let snapshot = share_out(&model, comm, &mut state, first)?;
        comm.agree(listed::refuse_heaps(&model, &snapshot.bodies))?;
        let mut halo = install(&model, comm, &mut *backend, &state, snapshot)?;
        let mut warnings = Vec::new();
        let (stepper, worst) = stored::start(&model, &mut *backend, &mut halo, &mut warnings)?;
        state.input_overlap = depth(worst);
        if let Some(contact) = worst.filter(|_| state.input_overlap > listed::DEEPEST_OVERLAP) {
            return Err(listed::refuse(&model, &contact));
        }
        warnings.extend(state.flow.load_burnups(&model, comm, &mut *backend)?);
        Ok(Self { model, comm, backend, halo, stepper, state, warnings })
    }

    /// Goes on from a checkpoint, whose bodies `read` gives in `parts` parts.
    ///
    /// On as many ranks as saved it, part `r` is what rank `r` saved, and the run goes on bit for
    /// bit. On any other number, the parts may divide the bodies in any way. Each is read once.
    pub fn resume(
        model: Arc<Model>,
        world: &'w World,
        mut backend: Box<dyn Backend>,
        mut state: State,
        parts: usize,
        read: &mut dyn FnMut(usize) -> Result<Snapshot>,
    ) -> Result<Self> {
        let comm = world.comm();
        Stepper::check(&model, comm.size())?;
        let mut mine = (comm.rank()..parts).step_by(comm.size()).map(read);
        let first = mine.next().unwrap_or_else(|| Ok(Snapshot::default()));
        let mut snapshot = comm.agree(first.and_then(|first| {
            mine.try_fold(first, |mut all, part| {
                part?.iter().for_each(|(body, memories)| all.push(*body, memories));
                Ok(all)
            })
        }))?;
        if count(comm, &snapshot.bodies) != state.totals.bodies
            || !state.flow.suits(&model)
            || state.stages_begun() > model.stages.len()
        {
            return Err(Error::BadInput(
                "the checkpoint's particles, inlets, outlets or stages are not this scene's".into(),
            ));
        }
        let saved = &state.balance.partition;
        let regridded = model.parallel.grid.as_ref().is_some_and(|(grid, _)| *grid != saved.grid());
        if parts != comm.size() || saved.ranks() != comm.size() || regridded {
            snapshot = share_out(&model, comm, &mut state, snapshot)?;
        }
        let halo = install(&model, comm, &mut *backend, &state, snapshot)?;
        let stepper =
            Stepper::resume(model.clone(), state.dial.clone()).with_drive(state.drive.clone());
        let warnings = Vec::from_iter(state.flow.load_burnups(&model, comm, &mut *backend)?);
        Ok(Self { model, comm, backend, halo, stepper, state, warnings })
    }

    /// With each rank's bodies from [`Self::backend`], all that a resume needs.
    pub fn state(&self) -> State {
        State {
            dial: self.stepper.dial().clone(),
            drive: self.stepper.drive().clone(),
            ..self.state.clone()
        }
    }

    /// Both at once, at the cost of a copy of the bodies.
    pub fn save(&self) -> Result<(State, Snapshot)> {
        Ok((self.state(), self.comm.agree(self.backend.save())?))
    }

    pub fn parts(&self) -> &[PartState] {
        self.stepper.drive().parts()
    }

    /// Of the parts and joints as they stand, without any forces.
    pub fn readings(&self) -> Readings {
        self.stepper.readings()
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub fn finished(&self) -> bool {
        self.state.totals.stage >= self.model.stages.len()
    }

    /// Takes one step, lets bodies leave and enter, and moves on to the next stage when it is due.
    pub fn advance(&mut self) -> Result<Advance> {
        self.advance_within(f64::INFINITY)
    }

    /// The same with a step of at most `limit` seconds.
    pub fn advance_within(&mut self, limit: f64) -> Result<Advance> {
        let Self { model, comm, backend, halo, stepper, state, warnings } = self;
        let (model, comm, backend) = (&**model, *comm, &mut **backend);
        let State { totals, stage_start, progress, flow, balance, .. } = state;
        let Some(stage) = model.stages.get(totals.stage) else {
            return Err(Error::Failed("the last stage has ended".into()));
        };
        let mut warnings = std::mem::take(warnings);
        stepper.switch(stage)?;
        if progress.steps == 0 && totals.stage > 0 {
            warnings.extend(stage::switch_walls(model, totals.stage, stepper, backend, halo)?);
        }
        if model.stages.iter().any(|stage| stage.gauge.is_some()) {
            backend.scale_friction(progress.friction_scale())?;
        }
        let step = stepper.step(backend, halo, progress.time_left(stage).min(limit))?;
        if step.motion.bodies != totals.bodies {
            return Err(Error::Failed(format!(
                "step {} began with {} particles and ended with {}, which is a fault in scree",
                totals.steps + 1,
                totals.bodies,
                step.motion.bodies
            )));
        }
        progress.tick(stage, step.duration);
        totals.steps += 1;
        totals.time = *stage_start + progress.elapsed;

        let (duration, allowance) = (step.duration, progress.allowance(stage));
        let (partition, poses) = (&balance.partition, &stepper.drive().poses(&model.movements));
        let parts = stepper.drive().parts();
        let mut turn =
            Turn { model, stage, comm, partition, backend, poses, parts, duration, allowance };
        let mut outcome = flow.pass(&mut turn, totals)?;
        warnings.append(&mut outcome.warnings);
        let mut stuck = None;
        let packed =
            progress.judge_packing((model, stage), (duration, &step.motion), backend, comm)?;
        let (verdict, warning) =
            packed.unwrap_or_else(|| (progress.judge(model, stage, &step, &outcome), None));
        warnings.extend(warning);
        match verdict {
            Verdict::Running => {}
            Verdict::Warning(text) => warnings.push(text),
            Verdict::Stuck(reason) => stuck = Some(reason),
            Verdict::Ended => {
                totals.stage += 1;
                *stage_start = totals.time;
                *progress = Progress::default();
            }
        }
        if balance.review(model, comm, backend, totals.steps, totals.bodies)? {
            halo.move_to(&model.domain, &balance.partition);
        }
        let sample = Sample { totals: *totals, step };
        Ok(Advance { sample, events: outcome.events, warnings, stuck })
    }

    pub fn totals(&self) -> Totals {
        self.state.totals
    }

    /// This rank's bodies, in no useful order, with their true residence.
    pub fn bodies(&self) -> Result<Vec<Grain>> {
        let Totals { time, day, .. } = self.state.totals;
        let bodies = self.comm.agree(self.backend.select(&Aabb::EVERYWHERE))?;
        Ok(bodies.into_iter().map(|body| body.aged(time, day)).collect())
    }

    /// The contacts that this rank owns as the bodies stand, narrow gaps included.
    pub fn contacts(&mut self) -> Result<Vec<Contact>> {
        self.overlap_now()?;
        self.comm.agree(self.backend.contacts())
    }

    /// See [`Stepper::next_rows`].
    pub fn next_rows(&mut self) -> Result<(Vec<Row>, f64)> {
        self.stepper.next_rows(&mut *self.backend, &mut self.halo)
    }

    /// Over all ranks.
    pub fn motion(&self) -> Result<Motion> {
        let mine = self.comm.agree(self.backend.motion())?;
        let Motion { translational_energy: t, rotational_energy: r, potential_energy: p, .. } =
            mine;
        let (mut sums, mut top) = ([t, r, p, mine.speed_squared], [mine.top_speed]);
        self.comm.sum(&mut sums);
        self.comm.max(&mut top);
        let [translational_energy, rotational_energy, potential_energy, speed_squared] = sums;
        Ok(Motion {
            bodies: self.state.totals.bodies,
            translational_energy,
            rotational_energy,
            potential_energy,
            speed_squared,
            top_speed: top[0],
        }
        .and(self.stepper.parts_motion()))
    }

    pub fn plan(&self) -> Plan {
        self.stepper.plan()
    }

    /// The worst overlap that the input had, over the smaller diameter.
    pub fn input_overlap(&self) -> f64 {
        self.state.input_overlap
    }

    /// The worst overlap as the bodies stand, over the smaller diameter.
    pub fn overlap_now(&mut self) -> Result<f64> {
        let grains = self.stepper.deepest_overlap(&mut *self.backend, &mut self.halo)?;
        Ok(depth(grains).max(self.stepper.parts_overlap()))
    }

    /// How much of the present stage is done, from 0 to 1, where that can be known.
    pub fn stage_progress(&self) -> Option<f64> {
        self.state.progress.share(self.model.stages.get(self.state.totals.stage)?)
    }

    pub fn backend_name(&self) -> String {
        self.backend.name()
    }

    /// Ranks along each axis.
    pub fn grid(&self) -> [usize; 3] {
        self.state.balance.partition.grid()
    }

    /// The box whose bodies this rank owns.
    pub fn home(&self) -> Aabb {
        self.state.balance.partition.home(&self.model.domain, self.comm.rank())
    }

    pub fn traffic(&self) -> Traffic {
        self.halo.traffic()
    }
}

fn count(comm: &dyn Comm, bodies: &[Grain]) -> u64 {
    let mut count = [bodies.len() as u64];
    comm.sum_counts(&mut count);
    count[0]
}

fn depth(contact: Option<Contact>) -> f64 {
    contact.map_or(0.0, |contact| contact.overlap().max(0.0))
}

/// Cuts space to suit the bodies that the ranks hold, and returns those in this rank's box.
fn share_out(
    model: &Model,
    comm: &dyn Comm,
    state: &mut State,
    held: Snapshot,
) -> Result<Snapshot> {
    state.balance = Balance::new(scree_driver::choose(model, comm, &held.bodies, None)?);
    Ok(scree_driver::deal(comm, &state.balance.partition, held))
}

fn install<'w>(
    model: &Model,
    comm: &'w dyn Comm,
    backend: &mut dyn Backend,
    state: &State,
    snapshot: Snapshot,
) -> Result<Subdomain<'w>> {
    if let Some(stage) = model.stages.get(state.walled_stage()) {
        backend.switch_walls(&stage.walls);
    }
    comm.agree(backend.load(snapshot))?;
    Ok(Subdomain::new(comm, &model.domain, &state.balance.partition))
}
