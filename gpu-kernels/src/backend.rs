//! The back end's calls, each a few launches and at most a few small reads.

use crate::device::Device;
use crate::migration::migrate;
use crate::search::{Found, Searcher};
use crate::solver::{Law, Operator, Real, Solver};
use crate::store::{BATCH, Picker, Store, Summary};
use scree_core::backend::{Contact, Motion, Search, SubstepLaw, Survey, Trial, WallLoad};
use scree_core::geometry::Aabb;
use scree_core::mechanism::{Rig, Tool};
use scree_core::model::{FrictionLaw, Stride};
use scree_core::solver::{Report, Task};
use scree_core::{Backend, Error, Grain, Halo, Model, Result, Snapshot};
use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Cuda<T> {
    model: Arc<Model>,
    store: Store,
    /// Of the bodies as they are, once it has been asked for.
    summary: OnceCell<Summary>,
    picker: RefCell<Picker>,
    searcher: Searcher,
    /// Whether the bodies are as the last search found them.
    searched: bool,
    solver: Solver<T>,
    /// Last, so that it is dropped after its arrays.
    device: Device,
}

impl<T: Real> Cuda<T> {
    pub fn new(model: Arc<Model>, device: Device) -> Result<Self> {
        let backend = Self {
            store: Store::new(&device, &model),
            summary: OnceCell::new(),
            picker: RefCell::default(),
            searcher: Searcher::new(&device, &model),
            searched: false,
            solver: Solver::new(&device, &model),
            model,
            device,
        };
        backend.device.status().map(|()| backend)
    }

    /// `value`, unless the device has failed.
    fn checked<V>(&self, value: V) -> Result<V> {
        self.device.status().map(|()| value)
    }

    fn summary(&self) -> Summary {
        *self.summary.get_or_init(|| self.store.summarise(&self.device, &self.model.gravity))
    }

    fn note_change(&mut self) {
        (self.summary, self.searched) = (OnceCell::new(), false);
    }

    fn found(&self) -> Result<&Found> {
        match self.searched {
            true => Ok(&self.searcher.found),
            false => Err(Error::Failed("contacts were used before they were found".into())),
        }
    }

    fn save_slots(&self, slots: Range<usize>) -> Result<Snapshot> {
        let slots: Vec<u32> = slots.map(|slot| slot as u32).collect();
        self.checked(self.picker.borrow_mut().fetch(&self.device, &self.store, &slots, true))
    }

    fn select_by_place(&self, bounds: &Aabb, inside: bool) -> Result<Vec<Grain>> {
        let all = self.summary().bounds;
        let all_inside = bounds.contains(&all.min) && bounds.contains(&all.max);
        if (inside && !all.meets(bounds)) || (!inside && all_inside) {
            return self.checked(Vec::new());
        }
        let mut picker = self.picker.borrow_mut();
        let slots = picker.by_place(&self.device, &self.store, bounds, inside);
        self.checked(picker.fetch(&self.device, &self.store, &slots, false).bodies)
    }
}

impl<T> Drop for Cuda<T> {
    fn drop(&mut self) {
        self.device.wait();
    }
}

impl<T: Real> Backend for Cuda<T> {
    fn name(&self) -> String {
        if self.device.gpu.is_stand_in() { "cuda-stand-in" } else { "cuda" }.into()
    }

    fn description(&self) -> String {
        format!("GPU {}, {}, {}", self.device.gpu.ordinal, self.device.gpu.name, T::NAME)
    }

    fn load(&mut self, snapshot: Snapshot) -> Result<()> {
        let held: usize = snapshot.held.iter().map(|&held| held as usize).sum();
        let kinds_exist =
            snapshot.bodies.iter().all(|body| (body.kind as usize) < self.model.kinds.len());
        if snapshot.held.len() != snapshot.bodies.len()
            || held != snapshot.memories.len()
            || !kinds_exist
        {
            return Err(Error::Failed("the stored bodies and contacts do not match".into()));
        }
        self.note_change();
        self.store.clear(&self.device);
        self.store.add(&self.device, &snapshot);
        self.checked(())
    }

    fn save(&self) -> Result<Snapshot> {
        self.save_slots(0..self.store.owned())
    }

    fn save_in_pieces(&self, each: &mut dyn FnMut(&Snapshot) -> Result<()>) -> Result<()> {
        let owned = self.store.owned();
        (0..owned.max(1))
            .step_by(BATCH)
            .try_for_each(|first| each(&self.save_slots(first..owned.min(first + BATCH))?))
    }

    fn select(&self, bounds: &Aabb) -> Result<Vec<Grain>> {
        self.select_by_place(bounds, true)
    }

    fn select_outside(&self, bounds: &Aabb) -> Result<Vec<Grain>> {
        self.select_by_place(bounds, false)
    }

    fn insert(&mut self, bodies: &[Grain]) -> Result<()> {
        self.note_change();
        self.store.add(&self.device, &Snapshot::of_bodies(bodies.to_vec()));
        self.checked(())
    }

    fn remove(&mut self, bodies: &[Grain]) -> Result<()> {
        if !bodies.is_empty() {
            self.note_change();
            let Self { device, store, picker, .. } = self;
            let slots =
                picker.get_mut().by_id(device, store, bodies.iter().map(|body| body.id).collect());
            picker.get_mut().remove(device, store, &slots);
        }
        self.checked(())
    }

    fn switch_walls(&mut self, on: &[bool]) {
        self.searcher.switch_walls(&self.device, on);
    }

    fn move_walls(&mut self, strides: &[Stride]) -> Result<()> {
        // A failure is left for the search to report, which the other ranks go on to.
        self.searcher.move_walls(&self.device, strides);
        Ok(())
    }

    fn scale_friction(&mut self, factor: f64) -> Result<()> {
        self.solver.scale_friction(factor);
        Ok(())
    }

    fn place_tools(&mut self, tools: &[Tool]) -> Result<()> {
        self.searcher.place_tools(&self.device, tools, self.model.walls.len());
        Ok(())
    }

    fn count_tool_contacts(&self, counts: &mut [u64]) {
        counts.iter_mut().zip(&self.solver.coupling.counts).for_each(|(sum, mine)| *sum += mine);
    }

    fn couple(&mut self, rig: Rig) -> Result<()> {
        self.solver.coupling.couple(&self.device, rig);
        Ok(())
    }

    fn rig(&mut self) -> Result<&Rig> {
        let rig = self.solver.rig(&self.device);
        self.device.status().map(|()| rig)
    }

    fn motion(&self) -> Result<Motion> {
        self.checked(self.summary().motion)
    }

    fn extent(&self) -> Result<Aabb> {
        self.checked(self.summary().bounds)
    }

    fn find_contacts(&mut self, search: &Search, halo: &mut dyn Halo) -> Result<Survey> {
        let summary = self.summary();
        let Self { device, store, picker, searcher, solver, .. } = self;
        searcher.search(device, (store, &summary, picker.get_mut()), search, halo);
        let survey = solver.set_up(device, store, &searcher.found, search.horizon);
        self.searched = true;
        self.checked(survey)
    }

    fn contacts(&self) -> Result<Vec<Contact>> {
        self.checked(self.found()?.describe(&self.device, &self.store))
    }

    fn deepest_contact(&self) -> Result<Option<Contact>> {
        self.checked(self.found()?.deepest(&self.device, &self.store))
    }

    fn inherit_overlaps(&mut self) -> Result<()> {
        self.found()?;
        self.searcher.found.inherit_overlaps(&self.device, &mut self.store);
        self.checked(())
    }

    /// A failure is left for `measure` to report, which the other ranks go on to.
    fn sweep(
        &mut self,
        law: &SubstepLaw,
        count: u32,
        sweeps: u32,
        halo: &mut dyn Halo,
    ) -> Result<()> {
        self.found()?;
        let step = (&self.searcher.found, &Law::new(law, &self.model));
        self.solver.coupling.set_law(law);
        self.solver.sweep(&self.device, &self.store, step, count, sweeps, halo);
        Ok(())
    }

    fn solve(&mut self, law: &SubstepLaw, task: &Task, halo: &mut dyn Halo) -> Result<Report> {
        self.found()?;
        let step = (&self.searcher.found, &Law::new(law, &self.model));
        let convex = self.model.solver.friction_law == FrictionLaw::Convex;
        let operator = Operator::new((&mut self.solver, &self.device), step, convex, halo);
        let report = operator.solve(&self.store, task, law.substep)?;
        self.checked(report)
    }

    fn measure(&mut self, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Trial> {
        self.found()?;
        let Self { model, device, store, searcher, solver, .. } = self;
        let (trial, speed) = solver.measure(
            device,
            (store, &searcher.found),
            (&Law::new(law, model), law.substep),
            halo,
        );
        searcher.top_speed = searcher.top_speed.max(speed);
        self.checked(trial)
    }

    fn commit(&mut self, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Vec<WallLoad>> {
        self.found()?;
        self.note_change();
        let Self { model, device, store, picker, searcher, solver, .. } = self;
        if model.fuel.wear {
            solver.add_wear(device, (store, &searcher.found), law.substep, halo);
        }
        let loads = solver.commit(device, store, &searcher.found, law);
        if !halo.links().is_empty() {
            migrate(device, store, picker.get_mut(), halo)?;
        }
        self.checked(loads)
    }
}
