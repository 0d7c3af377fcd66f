//! The contacts of one step, and the velocities that they act on.

mod exchange;
mod extras;
mod general;
mod host;
mod law;
mod materials;
mod operator;
mod rig;
mod sweep;
mod touches;

pub(crate) use law::{Law, Real};
pub(crate) use materials::Fields;
pub(crate) use operator::Operator;
pub(crate) use sweep::Sweeping;

use crate::device::{Array, Device, Grid, arguments};
use crate::search::{Found, Searcher};
use crate::store::{Loads, Measure, Outcome, Store, Watcher};
use exchange::Exchange;
use extras::{Coolant, FluxSums};
use general::GeneralConstraints;
use materials::Materials;
use rig::Coupling;
use scree_core::backend::{Environment, Release};
use scree_core::contact::follow::MovingWall;
use scree_core::model::{Columns, Wall};
use scree_core::{Halo, Model, Vec3};
use std::sync::Arc;
use touches::TouchList;

/// For each grain and each ghost.
#[derive(Default)]
#[repr(C)]
struct Records<T> {
    /// Velocity, inverse mass, surface spin (spin times radius) and radius.
    now: Array<[T; 8]>, // as Record
    /// At the end of the substep before. Ghosts have none.
    before: Array<[T; 8]>, // as Record
    /// How far a centre has moved in this step before the current substep.
    shifts: Array<[T; 4]>,
    /// The same of the surface spin. Empty without general contacts.
    turns: Array<[T; 4]>,
}

/// For each constraint: the pairs group by group, and then the wall contacts.
#[derive(Default)]
#[repr(C)]
struct Contacts<T> {
    /// The records of the holder and the partner; all ones for a wall.
    ends: Array<[u32; 2]>, // as Ends
    /// The normal, and the gap at the start of the step.
    planes: Array<[T; 4]>,
    /// The impulse on the partner over the effective mass, in world axes, and the friction
    /// coefficient. Until the warm start, the force takes the impulse's place.
    impulses: Array<[T; 4]>,
    /// For each pair, from the holder's centre to the partner's at the start of the step, and the sum
    /// of their reaches while it is on standby. Empty if contact is rigid.
    separations: Array<[T; 4]>,
    /// Empty in a scene without restitution.
    bounces: Array<[T; 8]>, // as Bounce
    /// For wall contacts only, the sum of the impulses before the current substep.
    earlier: Array<[T; 4]>,
    /// For wall contacts in a scene with movements or belts.
    wall_motions: Array<MovingWall<T>>,
    /// What is left of an overlap that came with the input, m.
    inherited: Array<f32>,
}

/// The substep, the step, and the numbers of a [`Release`].
#[repr(C)]
struct Ending {
    substep: f64,
    seconds: f64,
    release_rate: f64,
    release_floor: f64,
    fastest_release: f64,
}

arguments!(Records<T>, Contacts<T>, Ending);

pub(crate) struct Solver<T> {
    pub coupling: Coupling,
    model: Arc<Model>,
    /// See [`crate::is_general`].
    is_general: bool,
    materials: Materials,
    coolant: Option<Coolant>,
    /// The first of [`Columns::FORCE`], if the grains have them.
    forces: Option<u32>,
    flux: FluxSums,
    /// For each wall, its [`Wall::belt_velocity`]. Empty without belts.
    belts: Array<Vec3>,
    touches: Option<TouchList>,
    bouncy: bool,
    records: Records<T>,
    contacts: Contacts<T>,
    general: GeneralConstraints<T>,
    exchange: Exchange<T>,
    /// One for each block of the kernels that measure.
    measures: Array<Measure>,
    loads: Loads,
    shared: host::Shared,
    /// Swept since the contacts were set up.
    substeps: u32,
}

impl<T: Real> Solver<T> {
    pub fn new(device: &Device, model: &Arc<Model>) -> Self {
        Self {
            coupling: Coupling::default(),
            model: model.clone(),
            is_general: crate::is_general(model),
            materials: Materials::of(device, model),
            coolant: Coolant::of(device, model),
            forces: None,
            flux: FluxSums::default(),
            belts: Array::default(),
            touches: TouchList::of(device, model),
            bouncy: model.materials.liveliest() > 0.0,
            records: Records::default(),
            contacts: Contacts::default(),
            general: GeneralConstraints::default(),
            exchange: Exchange::new(device, model),
            measures: Array::default(),
            loads: Loads::default(),
            shared: host::Shared::default(),
            substeps: 0,
        }
    }

    /// Takes the next step's friction and belts, and the names of the grains' columns.
    pub fn prepare(&mut self, device: &Device, environment: &Environment, columns: &[String]) {
        self.materials.friction_scale = environment.friction_scale;
        self.materials.is_cold = environment.is_cold.into();
        if self.model.has_belts() {
            let velocity = |wall: &Wall| wall.belt_velocity(&environment.trajectories);
            self.belts.assign(device, &Vec::from_iter(self.model.walls.iter().map(velocity)));
        }
        self.forces = columns.iter().position(|name| name == Columns::FORCE[0]).map(|at| at as u32);
    }

    pub fn is_rigid(&self) -> bool {
        self.model.solver.tolerance.is_some()
    }

    /// Sets up what a search is finding as contacts, with the forces that they last had.
    pub fn set_up(&mut self, device: &Device, store: &Store, searcher: &Searcher) {
        let found @ Found { reaches, plain, wall_contacts, walls, tallies, horizon, .. } =
            &searcher.found;
        let pairs = &plain.pairs;
        (self.substeps, self.shared.is_warm) = (0, false);
        self.size_contacts(device, found, pairs.ends.len(), wall_contacts.list.len());
        self.records.now.resize(device, store.slots());
        self.records.shifts.resize(device, store.slots());
        self.records.before.resize(device, store.owned());
        let Self { materials, contacts, records, .. } = &*self;
        device.run_on(
            "set_up",
            Grid::reducing(pairs.ends.len().max(store.slots())),
            &[
                store,
                reaches,
                pairs,
                wall_contacts,
                walls,
                materials,
                contacts,
                records,
                horizon,
                tallies,
                &self.belts,
            ],
        );
        if let Some(collider) = &searcher.collider {
            self.set_up_general(device, store, found, &collider.solids);
        }
    }

    /// Cuts the arrays to what the search has found.
    pub fn fit(&mut self, device: &Device, store: &Store, found: &Found) {
        let tally = &found.tally;
        self.size_contacts(device, found, tally.pairs as usize, tally.wall_contacts as usize);
        self.exchange.make_room(device, found, store.slots() - store.owned());
        if self.is_general {
            self.size_general(
                device,
                [tally.touching, tally.anchored, tally.points].map(|it| it as usize),
            );
            self.coupling.sort_general(device, &self.model, (found, &self.general));
        }
    }

    /// For so many pairs and wall contacts.
    fn size_contacts(&mut self, device: &Device, found: &Found, pairs: usize, on_walls: usize) {
        let (tracked, all) = (if self.is_rigid() { 0 } else { pairs }, pairs + on_walls);
        let contacts = &mut self.contacts;
        contacts.ends.open(device, all);
        contacts.planes.open(device, all);
        contacts.impulses.open(device, all);
        contacts.inherited.open(device, all);
        contacts.separations.open(device, tracked);
        contacts.bounces.open(device, if self.bouncy { all } else { 0 });
        contacts.earlier.open(device, on_walls);
        let moves = found.walls.any_moves() || self.belts.len() > 0;
        contacts.wall_motions.open(device, if moves { on_walls } else { 0 });
    }

    fn ending(&self, substep: f64, &Release { rate, floor, fastest }: &Release) -> Ending {
        let seconds = substep * f64::from(self.substeps);
        Ending {
            substep,
            seconds,
            release_rate: rate,
            release_floor: floor,
            fastest_release: fastest,
        }
    }

    /// Waits for the substeps so far. Unless it `foresees` their commit, only the measure is known.
    pub fn measure(
        &mut self,
        on: Sweeping<T>,
        release: &Release,
        watcher: &mut Watcher,
        foresees: bool,
        halo: &mut dyn Halo,
    ) -> Outcome {
        let (Sweeping { device, store, found, law, .. }, ending) =
            (on, self.ending(on.substep, release));
        let Found { reaches, wall_contacts, seam, plain, tally, .. } = found;
        // The copies are as the seam's part of the last sweep left them. That will do for the
        // overlap, but not where the last speeds are carried on.
        if law.is_rigid() || self.bouncy || !self.model.fluxes.is_empty() {
            self.refresh_copies(on, halo);
        }
        let grid = Grid::reducing(tally.contacts().max(store.owned()));
        let if_foreseen = |count: usize| if foresees { count } else { 0 };
        let loaded = if_foreseen(tally.wall_contacts as usize + tally.anchored as usize);
        self.loads.of_contact.resize(device, loaded);
        self.loads.walls.resize(device, loaded);
        self.loads.of_wall.resize(device, if_foreseen(self.model.walls.len()));
        self.measures.resize(device, grid.blocks + self.general_grid().blocks);

        let watch = watcher.prepare(device, store, if_foreseen(grid.blocks), None);
        let (Self { contacts, records, loads, measures, .. }, colours) = (&*self, &plain.colours);
        device.run_on(
            "measure",
            grid,
            &[
                store,
                reaches,
                wall_contacts,
                seam,
                colours,
                contacts,
                records,
                law,
                &ending,
                loads,
                watch,
                measures,
            ],
        );
        if self.is_general {
            self.measure_general(on, foresees.then_some(&ending));
        }
        let finish = || watcher.finish(device, &self.measures, &self.loads);
        self.coupling.read_back(device, self.substeps, finish)
    }

    /// Moves the bodies and keeps their contacts, once the store has room for those. Returns the
    /// length of the step, s.
    pub fn commit(&self, on: Sweeping<T>, release: &Release) -> f64 {
        let (Sweeping { device, store, found, law, .. }, ending) =
            (on, self.ending(on.substep, release));
        let Found { plain, wall_contacts, manifolds, seam, .. } = found;
        let (Self { contacts, records, .. }, points) = (self, &manifolds.points_of_grain);
        device.run(
            "commit",
            store.owned(),
            &[store, &plain.pairs, wall_contacts, points, seam, contacts, records, law, &ending],
        );
        if self.is_general {
            self.commit_general(on, &ending);
        }
        ending.seconds
    }
}
