//! A scene in motion.

mod changes;
mod fast_forward;

pub use changes::Aim;

use crate::arrays::{self, Change};
use crate::flow::{Flow, Router, StepContext};
use crate::replay::Replays;
use crate::stage::{self, Progress, Status};
use crate::triangles::Triangles;
use crate::{fill, histories, listed, peak_load, scales, stored};
use scree_core::backend::{Contact, Motion, Place, Quantity};
use scree_core::geometry::Aabb;
use scree_core::mechanism::{PartState, Readings};
use scree_core::model::Columns;
use scree_core::record::{Event, Sample, Totals};
use scree_core::solver::Row;
use scree_core::state::{Entry, QueuedGrain};
use scree_core::step::{Dial, Drive, Plan};
use scree_core::{Backend, Comm, Error, Grain, Model, Result, Snapshot, Stepper};
use scree_driver::World;
use scree_driver::{Balance, Subdomain, Traffic};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The part of a checkpoint that is the same on every rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    #[serde(flatten)]
    own: Own,
    /// These two are the stepper's.
    dial: Dial,
    drive: Drive,
}

/// What of that the simulation itself keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Own {
    totals: Totals,
    /// When the present stage began, s.
    stage_start: f64,
    progress: Progress,
    flow: Flow,
    balance: Balance,
    input_overlap: f64,
    /// Whether the grains have [`Columns::FORCE`].
    #[serde(default)]
    forced: bool,
    #[serde(default)]
    replays: Replays,
    #[serde(default, skip_serializing_if = "Triangles::is_empty")]
    triangles: Triangles,
}

impl Own {
    fn stages_begun(&self) -> usize {
        self.totals.stage + usize::from(self.progress.steps > 0)
    }

    fn columns(&self, model: &Model) -> Columns {
        model.columns.clone().and(if self.forced { &Columns::FORCE } else { &[] })
    }
}

impl State {
    pub fn totals(&self) -> Totals {
        self.own.totals
    }

    /// How many of the model's stages have taken a step. The others may still be changed.
    pub fn stages_begun(&self) -> usize {
        self.own.stages_begun()
    }

    /// The digest of the file of burnups that was loaded last.
    pub fn burnups(&self) -> Option<u64> {
        self.own.flow.burnups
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
    /// Why a program's router has left bodies without a route. The state is sound then too.
    pub unrouted: Option<Error>,
}

/// A scene in motion. All calls are collective, and an error is the same on every rank.
pub struct Simulation {
    model: Arc<Model>,
    world: World,
    backend: Box<dyn Backend>,
    halo: Subdomain,
    stepper: Stepper,
    state: Own,
    /// Those of starting or resuming, which go out with the next step's.
    warnings: Vec<String>,
    /// These two are a program's.
    aim: Aim,
    router: Option<Router>,
    /// Of the steps since the last stage ended. No result depends on it.
    sequel: Progress,
}

impl Simulation {
    /// Reads and places the first bodies, and refuses them if they overlap deeply.
    pub fn start(model: Arc<Model>, world: &World, mut backend: Box<dyn Backend>) -> Result<Self> {
        let comm = world.comm();
        changes::check(&model, comm.size())?;
        let mut warnings = Vec::new();
        let mut first = comm.agree(stored::read(&model, comm, &mut warnings))?;
        let mut placed = [first.bodies.clone(), comm.agree(listed::read(&model, comm))?].concat();
        fill::fill(&model, comm, &mut placed)?;
        let firsts = model.columns.firsts();
        first.extend(
            placed.into_iter().skip(first.bodies.len()).map(|body| Entry::new(body, &firsts)),
        );
        histories::give(&model, comm, &mut first)?;
        let mut state = Own { flow: Flow::new(&model), ..Own::default() };
        state.totals = state.flow.first_totals(count(comm, &first.bodies));
        for values in first.columns.chunks_mut(firsts.len()) {
            Columns::age(values, 0.0, -state.totals.day);
        }
        let snapshot = distribute(&model, comm, &mut state, first)?;
        comm.agree(listed::refuse_heaps(&model, &snapshot.bodies))?;
        let mut halo = install(&model, world, &mut *backend, &state, snapshot)?;
        let (stepper, worst) = stored::start(&model, &mut *backend, &mut halo, &mut warnings)?;
        state.input_overlap = depth(worst);
        if let Some(contact) = worst.filter(|_| state.input_overlap > listed::DEEPEST_OVERLAP) {
            return Err(listed::refuse(&model, &contact));
        }
        Self::of(model, world, (backend, halo), stepper, state, warnings)
    }

    fn of(
        model: Arc<Model>,
        world: &World,
        (backend, halo): (Box<dyn Backend>, Subdomain),
        stepper: Stepper,
        state: Own,
        warnings: Vec<String>,
    ) -> Result<Self> {
        let (world, (aim, router, sequel)) = (world.clone(), Default::default());
        let mut this =
            Self { model, world, backend, halo, stepper, state, warnings, aim, router, sequel };
        this.check_records(&this.model)?;
        this.load_burnups().map(|()| this)
    }

    fn load_burnups(&mut self) -> Result<()> {
        let (flow, storage) = (&mut self.state.flow, self.backend.storage_mut());
        self.warnings.extend(arrays::load_burnups(flow, &self.model, self.world.comm(), storage)?);
        Ok(())
    }

    /// Goes on from a checkpoint, whose bodies `read` gives in `parts` parts.
    ///
    /// On as many ranks as saved it, part `r` is what rank `r` saved, and the run goes on bit for
    /// bit. On any other number, the parts may divide the bodies in any way. Each is read once.
    pub fn resume(
        model: Arc<Model>,
        world: &World,
        mut backend: Box<dyn Backend>,
        state: State,
        parts: usize,
        read: &mut dyn FnMut(usize) -> Result<Snapshot>,
    ) -> Result<Self> {
        let comm = world.comm();
        changes::check(&model, comm.size())?;
        let (begun, State { own: mut state, dial, drive }) = (state.stages_begun(), state);
        let mut mine = (comm.rank()..parts).step_by(comm.size()).map(read);
        let first = mine.next().unwrap_or_else(|| Ok(Snapshot::default()));
        let mut snapshot = comm.agree(first.and_then(|mut all| {
            mine.try_for_each(|part| part.map(|part| all.append(part))).map(|()| all)
        }))?;
        state.columns(&model).impose_on(&mut snapshot);
        let mut misfits =
            [u64::from(!snapshot.bodies.iter().all(|it| scales::allows(&model, it.radius)))];
        comm.union(&mut misfits);
        if misfits != [0] {
            return Err(Error::BadInput(
                "the checkpoint has particles that are larger or smaller than any that this scene \
                 places or feeds; keep their kind in a `mix`, as an earlier entry of a list"
                    .into(),
            ));
        }
        if count(comm, &snapshot.bodies) != state.totals.bodies
            || !state.flow.suits(&model)
            || begun > model.stages.len()
        {
            return Err(Error::BadInput(
                "the checkpoint's particles, inlets, outlets or stages are not this scene's".into(),
            ));
        }
        let saved = &state.balance.partition;
        let regridded = model.parallel.grid.as_ref().is_some_and(|(grid, _)| *grid != saved.grid());
        if parts != comm.size()
            || saved.ranks() != comm.size()
            || regridded
            || saved.narrowest() < model.ghost_width()
        {
            snapshot = distribute(&model, comm, &mut state, snapshot)?;
        }
        let halo = install(&model, world, &mut *backend, &state, snapshot)?;
        let stepper = changes::stepper(&model, dial, drive, begun);
        Self::of(model, world, (backend, halo), stepper, state, Vec::new())
    }

    /// With each rank's bodies from [`Self::backend`], all that a resume needs.
    pub fn state(&self) -> State {
        State {
            dial: self.stepper.dial().clone(),
            drive: self.stepper.drive(),
            own: self.state.clone(),
        }
    }

    /// Both at once, at the cost of a copy of the bodies.
    pub fn save(&self) -> Result<(State, Snapshot)> {
        Ok((self.state(), self.world.comm().agree(self.backend.storage().save())?))
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn plates(&self) -> &scree_core::plates::Plates {
        self.stepper.plates()
    }

    pub(crate) fn triangles(&self) -> &Triangles {
        &self.state.triangles
    }

    pub fn parts(&self) -> &[PartState] {
        self.stepper.parts()
    }

    /// Of the parts and joints as they stand, without any forces.
    pub fn readings(&self) -> Readings {
        self.stepper.readings()
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Whether a program has put forces on the grains.
    pub fn is_forced(&self) -> bool {
        self.state.forced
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
        self.take_up_operation()?;
        match self.next_replay() {
            Some((stage, recorded)) => self.fast_forward(&stage, recorded, limit),
            None => self.simulate_and_record(limit),
        }
    }

    fn simulate(&mut self, limit: f64) -> Result<Advance> {
        let Self { model, world, backend, halo, stepper, state, warnings, aim, router, sequel } =
            self;
        let (model, comm, backend) = (&**model, world.comm(), &mut **backend);
        let columns = &state.columns(model);
        let Own { totals, stage_start, progress, flow, balance, triangles, .. } = state;
        let (is_sequel, endless) = (totals.stage >= model.stages.len(), aim.sequel(model, totals));
        let (stage, progress) = match (model.stages.get(totals.stage), &endless) {
            (Some(stage), _) => (stage, progress),
            (None, Some(stage)) => (stage, sequel),
            (None, None) => return Err(Error::Failed("the last stage has ended".into())),
        };
        let mut warnings = std::mem::take(warnings);
        stepper.switch(stage)?;
        if progress.steps == 0 && totals.stage > 0 && !is_sequel {
            warnings.extend(stage::ease_out(model, totals.stage, stepper, backend, halo)?);
        }
        if model.stages.iter().any(|stage| stage.gauge.is_some()) {
            stepper.scale_friction(progress.friction_scale());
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
        triangles.add(&step.triangle_loads, step.duration);
        if model.fuel.peak_load {
            peak_load::note(backend.storage_mut(), model.columns.0.len() - 1, comm)?;
        }
        progress.tick(stage, step.duration, totals.day);
        totals.steps += 1;
        if is_sequel {
            // A stage that is added later begins here.
            *stage_start += step.duration;
        }
        totals.time = *stage_start + if is_sequel { 0.0 } else { progress.elapsed };

        let (duration, allowance) = (step.duration, progress.allowance(stage, model, totals.day));
        let day =
            aim.day_at_rest(stage, progress.day_at_rest(stage, duration, totals.day), is_sequel);
        let (partition, poses) = (&balance.partition, &stepper.poses());
        let (parts, storage) = (stepper.parts(), backend.storage_mut());
        let mut context = StepContext {
            model,
            stage,
            comm,
            partition,
            storage,
            columns,
            poses,
            parts,
            plates: stepper.plates(),
            duration,
            allowance,
            day,
            router: router.as_mut(),
        };
        let mut outcome = flow.pass(&mut context, totals)?;
        let status = progress.assess(&context, &step, &mut outcome, totals.day)?;
        warnings.append(&mut outcome.warnings);
        let mut stuck = None;
        match status {
            Status::Running => {}
            Status::Stuck(reason) => stuck = Some(reason),
            Status::Ended => {
                totals.stage += 1;
                *stage_start = totals.time;
                *progress = Progress::default();
            }
        }
        if balance.review(model, comm, storage, totals.steps, &step)? {
            halo.move_to(&model.domain, &balance.partition);
        }
        let sample = Sample { totals: *totals, step };
        Ok(Advance { sample, events: outcome.events, warnings, stuck, unrouted: outcome.unrouted })
    }

    pub fn totals(&self) -> Totals {
        self.state.totals
    }

    /// This rank's grains, in the storage's order.
    pub fn bodies(&self) -> Result<Vec<Grain>> {
        self.world.comm().agree(self.backend.storage().select(Place::Inside(Aabb::EVERYWHERE)))
    }

    /// For each of those in turn, its values in the model's columns.
    pub fn columns(&self) -> Result<Vec<f64>> {
        let all = Quantity::Columns(0..self.model.columns.0.len());
        self.world.comm().agree(arrays::read_mine(self.backend.storage(), &all, &self.state.totals))
    }

    /// The ids of all ranks' grains, rising, and for each in turn its numbers.
    pub fn read(&self, quantity: &Quantity) -> Result<(Vec<u64>, Vec<f64>)> {
        arrays::read(self.backend.storage(), quantity, &self.state.totals, self.world.comm())
    }

    /// Each grain that has left through an outlet and may come back, with its id.
    pub fn waiting(&self) -> impl Iterator<Item = (u64, &QueuedGrain)> {
        self.state.flow.waiting()
    }

    /// How many of those are not due at an inlet yet.
    pub fn held(&self) -> u64 {
        self.state.flow.held(self.state.totals.day)
    }

    /// Gives these grains new numbers. Every rank passes the same. Bad input changes nothing.
    pub fn write(&mut self, quantity: Quantity, ids: &[u64], values: &[f64]) -> Result<()> {
        let change = self.checked(quantity, ids, values)?;
        self.world.comm().agree(change.apply(
            self.backend.storage_mut(),
            &mut self.state.flow,
            &self.state.totals,
        ))
    }

    /// Likewise for the forces on their centres, N, which act until they are set again.
    pub fn apply_forces(&mut self, ids: &[u64], forces: &[f64]) -> Result<()> {
        let first = self.model.columns.0.len();
        let change =
            self.checked(Quantity::Columns(first..first + Columns::FORCE.len()), ids, forces)?;
        let storage = self.backend.storage_mut();
        if !std::mem::replace(&mut self.state.forced, true) {
            let mut all = self.world.comm().agree(storage.save())?;
            self.state.columns(&self.model).impose_on(&mut all);
            self.world.comm().agree(storage.load(all))?;
        }
        self.world.comm().agree(change.apply(storage, &mut self.state.flow, &self.state.totals))
    }

    fn checked<'a>(
        &self,
        quantity: Quantity,
        ids: &[u64],
        values: &'a [f64],
    ) -> Result<Change<'a>> {
        let change = Change::new(quantity, ids, values)?;
        match change
            .unknown_ids(self.backend.storage(), &self.state.flow, self.world.comm())?
            .first()
        {
            Some(&id) => Err(self.unknown(id)),
            None => Ok(change),
        }
    }

    /// Why a grain could not be read or written.
    pub fn unknown(&self, id: u64) -> Error {
        Error::BadInput(match self.waiting().any(|(waiting, _)| waiting == id) {
            true => format!("particle {id} is waiting outside, and has no place or motion"),
            false => format!("there is no particle with the id {id} now"),
        })
    }

    /// The contacts that this rank owns as the bodies stand, narrow gaps included.
    pub fn contacts(&mut self) -> Result<Vec<Contact>> {
        self.world.comm().agree(self.stepper.contacts(&mut *self.backend, &mut self.halo)?.list())
    }

    /// See [`Stepper::next_rows`].
    pub fn next_rows(&mut self) -> Result<(Vec<Row>, scree_core::mechanism::Rig, f64)> {
        self.stepper.next_rows(&mut *self.backend, &mut self.halo)
    }

    /// Over all ranks.
    pub fn motion(&self) -> Result<Motion> {
        let mine = self.world.comm().agree(self.backend.storage().summary())?.motion;
        let Motion { translational_energy: t, rotational_energy: r, potential_energy: p, .. } =
            mine;
        let (mut sums, mut top) = ([t, r, p, mine.speed_squared], [mine.top_speed]);
        self.world.comm().sum(&mut sums);
        self.world.comm().max(&mut top);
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
        let plates = self.stepper.plates_overlap(&mut *self.backend, &mut self.halo)?;
        Ok(depth(grains).max(self.stepper.parts_overlap()).max(plates))
    }

    /// How much of the present stage is done, from 0 to 1, where that can be known.
    pub fn stage_progress(&self) -> Option<f64> {
        let Totals { stage, day, .. } = self.state.totals;
        self.state.progress.share(self.model.stages.get(stage)?, day)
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
        self.state.balance.partition.home(&self.model.domain, self.world.comm().rank())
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
fn distribute(model: &Model, comm: &dyn Comm, state: &mut Own, held: Snapshot) -> Result<Snapshot> {
    let work = scree_driver::work_of(&held, None);
    state.balance = Balance::new(scree_driver::choose(model, comm, (&held.bodies, &work), None)?);
    Ok(scree_driver::deal(comm, &state.balance.partition, held))
}

fn install(
    model: &Model,
    world: &World,
    backend: &mut dyn Backend,
    state: &Own,
    snapshot: Snapshot,
) -> Result<Subdomain> {
    world.comm().agree(backend.storage_mut().load(snapshot))?;
    Ok(Subdomain::new(world, &model.domain, &state.balance.partition))
}
