//! The contacts of one step, and the velocities that they act on.

mod extras;
mod general;
mod law;
mod materials;
mod operator;
mod rig;
mod sweep;

pub(crate) use law::{Law, Real};
pub(crate) use operator::Operator;

use crate::device::{Array, Device, Grid, arguments};
use crate::search::{Found, Searcher};
use crate::store::Store;
use extras::{Coolant, FluxSums};
use general::GeneralConstraints;
use materials::Materials;
use rig::Coupling;
use scree_core::backend::{Release, SubstepLaw, Survey, Trial, WallLoad};
use scree_core::contact::follow::MovingWall;
use scree_core::mechanism::Rig;
use scree_core::model::Columns;
use scree_core::{Halo, Model, Vec3};
use std::sync::Arc;
use sweep::{SeamBuffers, Staging, state_size};

/// The blocks that sum all the walls' loads, unless there are more walls.
const LOAD_BLOCKS: usize = 512;

/// For each grain, and then for each copy of one of this rank's bodies.
#[derive(Default)]
#[repr(C)]
struct Records<T> {
    /// Velocity, inverse mass, surface spin (spin times radius) and radius.
    now: Array<[T; 8]>, // as Record
    /// At the end of the substep before.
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
    /// Empty in a scene without restitution.
    bounces: Array<[T; 8]>, // as Bounce
    /// For wall contacts only, the sum of the impulses before the current substep.
    earlier: Array<[T; 4]>,
    /// For wall contacts in a scene with movements.
    wall_motions: Array<MovingWall<T>>,
    /// What is left of an overlap that came with the input, m.
    inherited: Array<f32>,
}

/// For each wall contact, and then each anchored constraint.
#[derive(Default)]
#[repr(C)]
struct Loads {
    of_contact: Array<[Vec3; 2]>, // as Load
    walls: Array<u32>,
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

arguments!(Records<T>, Contacts<T>, Loads, Ending);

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
    bouncy: bool,
    records: Records<T>,
    contacts: Contacts<T>,
    general: GeneralConstraints<T>,
    buffers: SeamBuffers<T>,
    staging: Staging,
    loads: Loads,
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
            bouncy: model.materials.liveliest() > 0.0,
            records: Records::default(),
            contacts: Contacts::default(),
            general: GeneralConstraints::default(),
            buffers: SeamBuffers::default(),
            staging: Staging::default(),
            loads: Loads::default(),
            substeps: 0,
        }
    }

    /// Takes the next step's factor on all friction, and the names of the grains' columns.
    pub fn prepare(&mut self, friction_scale: f64, columns: &[String]) {
        self.materials.friction_scale = friction_scale;
        self.forces = columns.iter().position(|name| name == Columns::FORCE[0]).map(|at| at as u32);
    }

    /// Sets up what was found as contacts, with the forces that they last had.
    pub fn set_up(
        &mut self,
        device: &Device,
        store: &Store,
        searcher: &Searcher,
        horizon: f64,
    ) -> Survey {
        let found = &searcher.found;
        self.substeps = 0;
        self.make_room(device, found);
        let Found { sorted, plain, wall_contacts, walls, seam, .. } = found;
        let parts = device.reduce(
            "set_up",
            found.contacts().max(sorted.len()),
            &[
                store,
                sorted,
                &plain.pairs,
                wall_contacts,
                walls,
                seam,
                &self.materials,
                &self.contacts,
                &self.records,
                &horizon,
            ],
        );
        let survey = |[overlap, inherited_overlap, impact_rate, centripetal]: [f64; 4]| Survey {
            overlap,
            inherited_overlap,
            impact_rate,
            centripetal,
            ..Survey::default()
        };
        let counted = Survey { contacts: found.contacts() as u64, ..Survey::default() };
        let plain = parts.into_iter().map(survey).fold(counted, Survey::and);
        let Some(collider) = &searcher.collider else { return plain };
        plain.and(self.set_up_general(device, store, found, &collider.solids, horizon))
    }

    /// See [`scree_core::backend::Substeps::rig`].
    pub fn rig(&mut self, device: &Device) -> &Rig {
        self.coupling.read_back(device, self.substeps)
    }

    fn make_room(&mut self, device: &Device, found: &Found) {
        let Self { records, contacts, buffers, .. } = self;
        let (constraints, sorted) = (found.contacts(), found.sorted.len());
        records.now.resize(device, sorted + found.seam.shared.len());
        records.shifts.resize(device, records.now.len());
        records.before.resize(device, sorted);
        contacts.ends.resize(device, constraints);
        contacts.planes.resize(device, constraints);
        contacts.impulses.resize(device, constraints);
        contacts.inherited.resize(device, constraints);
        contacts.bounces.resize(device, if self.bouncy { constraints } else { 0 });
        contacts.earlier.resize(device, found.wall_contact_count);
        contacts
            .wall_motions
            .resize(device, if found.walls.any_moves() { found.wall_contact_count } else { 0 });
        buffers.states.resize(device, found.routes.entries * state_size(self.is_general));
        buffers.changes.resize(device, found.routes.entries);
        let if_seam = |count| if found.seam.is_empty() { 0 } else { count };
        buffers.mobilities.reset(device, if_seam(found.plain.pairs.ends.len()), 0);
        buffers.loaded.resize(device, if_seam(records.now.len()));
    }

    /// Also returns the greatest speed that it has raised one of the store's to, m/s.
    pub fn measure(
        &mut self,
        device: &Device,
        (store, found): (&Store, &Found),
        (law, substep): (&Law<T>, f64),
        halo: &mut dyn Halo,
    ) -> (Trial, f64) {
        self.refresh_copies(device, (found, law), halo);
        let seconds = substep * f64::from(self.substeps);
        let parts: Vec<[f64; 5]> = device.reduce(
            "measure",
            found.contacts().max(found.sorted.len()),
            &[store, &found.sorted, &self.contacts, &self.records, law, &substep, &seconds],
        );
        let general =
            if self.is_general { self.measure_general(device, law) } else { Trial::default() };
        parts.into_iter().fold(
            (general, 0.0),
            |(all, top), [overlap, overshoot, misfit, effort, speed]| {
                (all.and(Trial { overlap, overshoot, misfit, effort, spared: 0 }), top.max(speed))
            },
        )
    }

    /// Moves the bodies, keeps the contacts that carry a force, and returns the walls' mean loads.
    pub fn commit(
        &mut self,
        device: &Device,
        store: &mut Store,
        found: &Found,
        law: &SubstepLaw,
    ) -> Vec<WallLoad> {
        let Found { sorted, plain, wall_contacts, manifolds, .. } = found;
        let (loaded, wall_count) =
            (found.wall_contact_count + found.anchored, self.model.walls.len());
        let Release { rate: release_rate, floor: release_floor, fastest } = law.release;
        let (substep, seconds) = (law.substep, law.substep * f64::from(self.substeps));
        let ending =
            Ending { substep, seconds, release_rate, release_floor, fastest_release: fastest };
        let law = Law::new(law, &self.model);
        store.renew_histories(device, found.contacts(), found.points);
        self.loads.of_contact.resize(device, loaded);
        self.loads.walls.resize(device, loaded);
        device.run(
            "commit",
            sorted.len(),
            &[
                &*store,
                sorted,
                &plain.pairs,
                wall_contacts,
                &manifolds.points_of_grain,
                &self.contacts,
                &self.records,
                &law,
                &ending,
                &self.loads,
            ],
        );
        if self.is_general {
            self.commit_general(device, store, found, &law, &ending);
        }
        store.drop_ghosts(device);

        let grid = Grid::over(loaded);
        let each = grid.blocks.min(LOAD_BLOCKS.div_ceil(wall_count.max(1)));
        let grid = Grid { blocks: each * wall_count, ..grid };
        let parts: Vec<[Vec3; 2]> =
            device.reduce_on("sum_loads", grid, &[&self.loads, &(each as u32)]);
        let mut loads = vec![WallLoad::default(); wall_count];
        for (block, [force, torque]) in parts.into_iter().enumerate() {
            loads[block / each] += WallLoad { force, torque };
        }
        loads
    }
}
