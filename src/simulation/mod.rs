//! A scene in motion, which a program advances, reads and changes.

mod arrays;
mod changes;
mod event;
mod outcome;
mod plate;
mod readings;
mod route;
mod span;
mod steps;

pub use event::{Event, Passage};
pub use outcome::Outcome;
pub use plate::PlateState;
pub use readings::{BodyState, JointState};
pub use route::Route;
pub use span::Span;

use crate::Error;
use rayon::ThreadPool;
use scree_core::backend::Quantity;
use scree_core::mechanism::Readings;
use scree_simulation::run::Session;
use std::sync::{Arc, Mutex, MutexGuard};

/// A scene in motion, from [`crate::Run::start`] or [`crate::Mechanism::start`].
///
/// It owns all that it needs, and is `Send` and `Sync`. A call that is refused for its arguments
/// changes nothing. On several ranks, each makes the same calls with the same arguments.
pub struct Simulation {
    /// A back end may be moved between threads, but not shared by them.
    session: Mutex<Session>,
    /// Without one, the caller's is used.
    pool: Option<ThreadPool>,
    /// See [`crate::Run::open_ended`].
    open_ended: bool,
    latest: Latest,
}

/// What the last call that took steps has brought.
struct Latest {
    readings: Readings,
    events: Vec<Event>,
    /// The names of their values.
    columns: Arc<[String]>,
    warnings: Vec<String>,
}

const POISONED: &str = "an earlier call on this simulation panicked";

impl Simulation {
    pub(crate) fn new(mut session: Session, pool: Option<ThreadPool>, open_ended: bool) -> Self {
        let (readings, warnings) = (session.simulation().readings(), session.take_warnings());
        let columns = session.simulation().model().columns.names().into();
        let latest = Latest { readings, events: Vec::new(), columns, warnings };
        Self { session: Mutex::new(session), pool, open_ended, latest }
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().expect(POISONED)
    }

    /// Does `work` on the simulation's threads.
    pub(crate) fn with<T: Send>(
        &self,
        work: impl FnOnce(&mut Session) -> scree_core::Result<T> + Send,
    ) -> Result<T, Error> {
        let session = &mut *self.session();
        install(&self.pool, || work(session)).map_err(Error::of)
    }

    /// The entries and exits during the last call that advanced, in their order.
    pub fn events(&self) -> &[Event] {
        &self.latest.events
    }

    /// Those of the last call that advanced, or before it those of resuming, and of any
    /// [`Self::save`] since.
    pub fn warnings(&self) -> &[String] {
        &self.latest.warnings
    }

    /// Simulated seconds.
    pub fn time(&self) -> f64 {
        self.outcome().time
    }

    /// Where it stands.
    pub fn outcome(&self) -> Outcome {
        let session = self.session();
        Outcome::new(session.simulation().finished(), session.simulation().totals())
    }

    /// The `backend` of `summary.json`: what it really runs on.
    pub fn backend(&self) -> String {
        self.session().simulation().backend_name()
    }

    /// The `state_hash` of `summary.json`, which covers every bit of every particle and body.
    pub fn state_hash(&self) -> Result<String, Error> {
        self.with(|session| session.state_hash())
    }

    /// Those of the particles that are present, rising.
    pub fn ids(&self) -> Result<Vec<u64>, Error> {
        self.with(|session| Ok(session.simulation().read(&Quantity::Id)?.0))
    }

    /// Those of the particles that have left through an outlet, and wait to come back. They have
    /// every array but `position`, `velocity`, `spin` and `orientation`.
    pub fn waiting_ids(&self) -> Vec<u64> {
        self.session().simulation().waiting().map(|(id, _)| id).collect()
    }

    /// The scene as it runs now, as `resolved-scene.toml` has it.
    pub fn scene(&self) -> String {
        self.session().resolved_scene().into()
    }

    /// What `summary.json` would hold now. Nothing is stored.
    pub fn summary(&self) -> Result<String, Error> {
        self.with(|session| Ok(serde_json::json!(session.summary_for_program()?).to_string()))
    }

    /// The names that [`Self::read`] knows: `position`, `velocity`, `spin`, `orientation`,
    /// `radius`, `mass`, `kind` and `passes`; the histories `residence`, `exposure`, `wear`,
    /// `days` and `burnup`; and the scene's `[fields]`.
    pub fn arrays(&self) -> Vec<String> {
        arrays::names(self.session().simulation().model())
    }

    /// The names of the kinds, in the order in which the array `kind` numbers them.
    pub fn kinds(&self) -> Vec<String> {
        self.session().simulation().model().kinds.iter().map(|kind| kind.name.clone()).collect()
    }

    /// For each of `ids` in turn, its numbers in an array: three of a vector, four of an
    /// orientation, and otherwise one.
    pub fn read(&self, array: &str, ids: &[u64]) -> Result<Vec<f64>, Error> {
        self.with(|session| arrays::read(session.simulation(), array, ids))
    }

    /// Sets `velocity`, `spin`, a history or a field, from numbers laid out as [`Self::read`]'s.
    pub fn write(&mut self, array: &str, ids: &[u64], values: &[f64]) -> Result<(), Error> {
        self.with(|session| {
            session.edit(|simulation| arrays::write(simulation, array, ids, values))
        })
    }

    /// Sets the forces on these particles' centres, N, in world axes. Each acts until it is set
    /// again, also after a resume.
    pub fn apply_forces(&mut self, ids: &[u64], forces: &[[f64; 3]]) -> Result<(), Error> {
        if ids.len() != forces.len() {
            let (ids, forces) = (ids.len(), forces.len());
            return Err(Error::BadInput(format!("{ids} ids take as many forces, not {forces}")));
        }
        self.with(|session| {
            session.edit(|simulation| simulation.apply_forces(ids, forces.as_flattened()))
        })
    }

    /// The body of this name, now.
    pub fn body(&self, name: &str) -> Result<BodyState, Error> {
        readings::body(self.session().simulation().model(), &self.latest.readings, name)
    }

    /// The plate of this name, now.
    pub fn plate(&self, name: &str) -> Result<PlateState, Error> {
        plate::state(self.session().simulation(), name)
    }

    /// The joint of this name, now.
    pub fn joint(&self, name: &str) -> Result<JointState, Error> {
        readings::joint(self.session().simulation().model(), &self.latest.readings, name)
    }

    /// Stores a checkpoint, the present state as a frame, and the summary. It can go on afterwards.
    /// Dropping it stores nothing.
    pub fn save(&mut self) -> Result<(), Error> {
        let warnings = self.with(|session| {
            if !session.has_folder() {
                let why = "cannot save without a result folder; start with `Run::new`";
                return Err(scree_core::Error::BadInput(why.into()));
            }
            session.save_for_program()?;
            Ok(session.take_warnings())
        })?;
        self.latest.warnings.extend(warnings);
        Ok(())
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Simulation").field("time", &self.time()).finish_non_exhaustive()
    }
}

fn install<T: Send>(pool: &Option<ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
