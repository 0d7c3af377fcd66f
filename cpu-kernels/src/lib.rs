//! The CPU back end: collision and contact solvers on SIMD lanes and threads.
//! It runs on the rayon pool that it is called from.

mod collision;
mod commit;
mod migration;
mod simd;
mod solver;
mod store;
mod tiling;
mod wear;

use collision::{Collision, End, NarrowPhase};
use rayon::prelude::*;
use scree_core::backend::{Contact, Motion, Search, SubstepLaw, Survey, Trial, WallLoad};
use scree_core::geometry::Aabb;
use scree_core::grain::Builds;
use scree_core::mechanism::{Rig, Tool};
use scree_core::model::{Filter, Precision, Stride};
use scree_core::solver::{Report, Row, Task};
use scree_core::{Backend, Error, Grain, Halo, History, Model, Result, Snapshot};
use simd::{Real, Simd};
use solver::{Law, Operator, Solver};
use std::sync::Arc;
use store::Store;
use tiling::TILE;

/// The peak memory that a run needs for each body, output included, bytes.
pub fn bytes_per_body(model: &Model) -> u64 {
    let bouncy = u64::from(model.materials.liveliest() > 0.0);
    // Shapes have about three times the points that spheres have.
    let shaped = model.kinds.iter().any(|kind| kind.shape.is_some());
    let general =
        if shaped { 6000 } else { 2000 * u64::from(!model.materials.all_laws().is_empty()) };
    model.solver.method_bytes_per_body()
        + general
        + match model.solver.precision {
            Precision::F32 => 1000 + 80 * bouncy,
            Precision::F64 => 1250 + 160 * bouncy,
        }
}

/// An empty CPU back end of the model's precision.
pub fn backend(model: Arc<Model>) -> Result<Box<dyn Backend>> {
    Ok(with_instructions(model, Simd::widest()))
}

/// One for each instruction set that this processor has, to compare them.
pub fn backends(model: &Arc<Model>) -> Vec<Box<dyn Backend>> {
    Simd::available().into_iter().map(|simd| with_instructions(model.clone(), simd)).collect()
}

fn with_instructions(model: Arc<Model>, simd: Simd) -> Box<dyn Backend> {
    match model.solver.precision {
        Precision::F32 => Box::new(Cpu::<f32>::new(model, simd)),
        Precision::F64 => Box::new(Cpu::<f64>::new(model, simd)),
    }
}

struct Cpu<T> {
    model: Arc<Model>,
    simd: Simd,
    walls_on: Vec<bool>,
    /// For each movement.
    strides: Vec<Stride>,
    tools: Vec<Tool>,
    friction_scale: f64,
    store: Store,
    collision: Collision,
    solver: Solver<T>,
    /// The last search, while the bodies are as it found them.
    searched: Option<Search>,
}

impl<T: Real> Cpu<T> {
    fn new(model: Arc<Model>, simd: Simd) -> Self {
        Self {
            simd,
            walls_on: vec![true; model.walls.len()],
            strides: model.movements.iter().map(|movement| movement.stride(0.0, 0.0)).collect(),
            tools: Vec::new(),
            friction_scale: 1.0,
            store: Store::new(model.gravity, Builds::of(&model)),
            collision: Collision::default(),
            solver: Solver::default(),
            searched: None,
            model,
        }
    }

    fn search(&self) -> Result<Search> {
        self.searched
            .ok_or_else(|| Error::Failed("contacts were used before they were found".into()))
    }

    fn narrow_phase(&self) -> Result<NarrowPhase<'_>> {
        let (store, ghosts) = (&self.store, &self.collision.ghosts);
        Ok(NarrowPhase {
            model: &self.model,
            store,
            ghosts,
            labels: &self.collision.labels,
            reach: &self.collision.reach,
            turnings: &self.collision.turnings,
            horizon: self.search()?.horizon,
            again: self.search()?.again,
            strides: &self.strides,
            tools: &self.tools,
            walls_on: &self.walls_on,
            friction_scale: self.friction_scale,
        })
    }

    fn each_contact(&self) -> Result<impl Iterator<Item = Contact>> {
        let narrow = self.narrow_phase()?;
        Ok(self.collision.found.iter().enumerate().flat_map(move |(tile, found)| {
            let slot = move |pair: &collision::Pair| tile * TILE + usize::from(pair.holder);
            let plain =
                found.pairs.iter().map(move |pair| narrow.contact(slot(pair), pair, &found.walls));
            plain.chain(narrow.points(tile, &found.manifolds))
        }))
    }

    fn law(&self, law: &SubstepLaw) -> Result<Law<T>> {
        self.search()?;
        Ok(Law::new(law, self.model.solver.friction_law, &self.model.gravity))
    }

    fn operator<'a>(
        &'a mut self,
        law: &SubstepLaw,
        halo: &'a mut dyn Halo,
    ) -> Result<Operator<'a, T>> {
        if self.narrow_phase()?.is_general() {
            return Err(Error::BadInput(
                "only contacts of plain spheres can be saved as a problem or solved by this method; \
                 the scene has shapes, parts or contact laws beyond friction".into(),
            ));
        }
        let law = self.law(law)?;
        Ok(Operator::open(&mut self.solver, law, self.simd, halo))
    }

    fn select_where(
        &self,
        likely: impl Fn(&Aabb) -> bool,
        wanted: impl Fn(&Grain) -> bool,
    ) -> Vec<Grain> {
        self.store.find(likely, wanted).map(|slot| self.store.bodies[slot]).collect()
    }
}

impl<T: Real> Backend for Cpu<T> {
    fn name(&self) -> String {
        "cpu".into()
    }

    fn is_host(&self) -> bool {
        true
    }

    fn normals_follow(&self) -> bool {
        true
    }

    fn description(&self) -> String {
        format!("{}, {}", self.simd.name(), T::NAME)
    }

    fn load(&mut self, snapshot: Snapshot) -> Result<()> {
        (self.collision, self.solver, self.searched) = Default::default();
        self.store.load(snapshot)
    }

    fn save(&self) -> Result<Snapshot> {
        Ok(self.store.save(0..self.store.rows.len()))
    }

    fn save_in_pieces(&self, each: &mut dyn FnMut(&Snapshot) -> Result<()>) -> Result<()> {
        const PIECE: usize = 32;
        let tiles = self.store.rows.len();
        let piece = |first: usize| each(&self.store.save(first..tiles.min(first + PIECE)));
        (0..tiles.max(1)).step_by(PIECE).try_for_each(piece)
    }

    fn select(&self, bounds: &Aabb) -> Result<Vec<Grain>> {
        Ok(self.select_where(|tile| tile.meets(bounds), |body| bounds.contains(&body.position)))
    }

    fn select_outside(&self, bounds: &Aabb) -> Result<Vec<Grain>> {
        let sticks_out = |tile: &Aabb| !bounds.contains(&tile.min) || !bounds.contains(&tile.max);
        Ok(self.select_where(sticks_out, |body| !bounds.contains(&body.position)))
    }

    fn insert(&mut self, bodies: &[Grain]) -> Result<()> {
        self.searched = None;
        self.store.append(&Snapshot::of_bodies(bodies.to_vec()))?;
        self.store.sort_if_due();
        Ok(())
    }

    fn remove(&mut self, bodies: &[Grain]) -> Result<()> {
        self.searched = None;
        self.store.remove(bodies);
        Ok(())
    }

    fn revise(&mut self, revised: &(dyn Fn(&Grain) -> History + Sync)) -> Result<()> {
        let bodies = self.store.bodies.par_iter_mut().with_min_len(TILE);
        bodies.filter(|body| store::is_present(body)).for_each(|body| body.history = revised(body));
        Ok(())
    }

    fn switch_walls(&mut self, on: &[bool]) {
        self.walls_on.copy_from_slice(on);
    }

    fn move_walls(&mut self, strides: &[Stride]) -> Result<()> {
        self.strides.copy_from_slice(strides);
        Ok(())
    }

    fn scale_friction(&mut self, factor: f64) -> Result<()> {
        self.friction_scale = factor;
        Ok(())
    }

    fn place_tools(&mut self, tools: &[Tool]) -> Result<()> {
        self.tools = tools.to_vec();
        Ok(())
    }

    fn count_tool_contacts(&self, counts: &mut [u64]) {
        for manifold in self.collision.found.iter().flat_map(|found| &found.manifolds.list) {
            if let End::Wall(anchor) = manifold.pair.partner()
                && let Some(part) = anchor.checked_sub(self.model.walls.len())
            {
                // A sweep visits a point twice if its batch has later ones.
                counts[part] +=
                    2 * manifold.points.len() as u64 - u64::from(self.store.builds.is_empty());
            }
        }
    }

    fn couple(&mut self, rig: Rig) -> Result<()> {
        self.solver.couple(rig);
        Ok(())
    }

    fn rig(&mut self) -> Result<&Rig> {
        Ok(self.solver.rig())
    }

    fn motion(&self) -> Result<Motion> {
        Ok(self.store.motion())
    }

    fn extent(&self) -> Result<Aabb> {
        Ok(self.store.extent())
    }

    fn find_contacts(&mut self, search: &Search, halo: &mut dyn Halo) -> Result<Survey> {
        let Self { model, store, collision, walls_on, strides, tools, simd, .. } = self;
        collision.search((store, model, walls_on), (strides, tools), search, *simd, halo);
        self.searched = Some(*search);
        let mut found = std::mem::take(&mut self.collision.found);
        let mut solver = std::mem::take(&mut self.solver);
        let (narrow, mut survey) = (self.narrow_phase()?, Survey::default());
        let filters = self.model.kinds.iter().any(|kind| kind.filter != Filter::default());
        if narrow.is_general() || filters {
            let tiles = found.par_iter_mut().with_max_len(1).enumerate();
            let each =
                tiles.map(|(tile, found)| self.collision.find_manifolds(&narrow, tile, found));
            survey = each.reduce(Survey::default, Survey::and);
        } else {
            // The tools may have gone.
            found.iter_mut().for_each(|found| found.manifolds.list.clear());
        }
        survey = survey.and(solver.set_up(&narrow, &mut found, self.simd, halo));
        (self.collision.found, self.solver) = (found, solver);
        Ok(survey)
    }

    fn contacts(&self) -> Result<Vec<Contact>> {
        Ok(self.each_contact()?.collect())
    }

    fn deepest_contact(&self) -> Result<Option<Contact>> {
        Ok(self.each_contact()?.max_by(|a, b| a.overlap().total_cmp(&b.overlap())))
    }

    fn inherit_overlaps(&mut self) -> Result<()> {
        self.keep_overlaps()
    }

    fn sweep(
        &mut self,
        law: &SubstepLaw,
        count: u32,
        sweeps: u32,
        halo: &mut dyn Halo,
    ) -> Result<()> {
        self.solver.sweep(&self.law(law)?, count, sweeps, self.simd, halo);
        Ok(())
    }

    fn solve(&mut self, law: &SubstepLaw, task: &Task, halo: &mut dyn Halo) -> Result<Report> {
        self.operator(law, halo)?.solve(task)
    }

    fn rows(&mut self, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Vec<Row>> {
        Ok(self.operator(law, halo)?.rows())
    }

    fn measure(&mut self, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Trial> {
        let trial =
            self.solver.measure(&self.law(law)?, self.model.smallest_radius, self.simd, halo);
        Ok(Trial { overshoot: self.overshoot(law.substep), ..trial })
    }

    fn commit(&mut self, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Vec<WallLoad>> {
        self.search()?;
        self.solver.dismiss_standby(&mut self.collision.found);
        if self.model.fuel.wear {
            self.add_wear(law.substep, halo)?;
        }
        let loads = self.keep_forces(law)?;
        self.searched = None;
        self.move_bodies(law.substep);
        self.store.note_work(self.collision.work());
        migration::migrate(&mut self.store, halo)?;
        self.store.sort_if_due();
        Ok(loads)
    }
}
