//! The calls of a step. The host waits twice: for the search, and for the outcome of the sweeps.

use crate::device::Device;
use crate::grains::Grains;
use crate::search::Searcher;
use crate::solver::{Law, Operator, Real, Solver, Sweeping};
use crate::store::Outcome;
use scree_core::backend::{
    Committed, Contact, Contacts, Environment, Place, Search, SubstepLaw, Substeps, Survey, Trial,
};
use scree_core::contact::Anchors;
use scree_core::geometry::Aabb;
use scree_core::mechanism::Rig;
use scree_core::model::FrictionLaw;
use scree_core::solver::{Report, Row, Task};
use scree_core::{Backend, Error, Grain, Halo, Model, Result, Storage};
use std::sync::Arc;

pub(crate) struct Cuda<T> {
    searcher: Searcher,
    solver: Solver<T>,
    /// Last, so that its device is dropped after all arrays.
    grains: Grains,
}

// SAFETY: the driver's handles are of a context, not of a thread, and `Device` makes that context
// current before each call. Nothing in here is shared with another back end.
unsafe impl<T: Real> Send for Cuda<T> {}

impl<T: Real> Cuda<T> {
    pub fn new(model: Arc<Model>, device: Device) -> Result<Self> {
        let backend = Self {
            searcher: Searcher::new(&device, &model),
            solver: Solver::new(&device, &model),
            grains: Grains::new(model, device),
        };
        backend.grains.checked(()).map(|()| backend)
    }
}

impl<T> Drop for Cuda<T> {
    fn drop(&mut self) {
        self.grains.device.wait();
    }
}

impl<T: Real> Backend for Cuda<T> {
    fn name(&self) -> String {
        if self.grains.device.gpu.is_stand_in() { "cuda-stand-in" } else { "cuda" }.into()
    }

    fn description(&self) -> String {
        let gpu = &self.grains.device.gpu;
        format!("GPU {}, {}, {}", gpu.ordinal, gpu.name, T::NAME)
    }

    fn storage(&self) -> &dyn Storage {
        &self.grains
    }

    fn storage_mut(&mut self) -> &mut dyn Storage {
        &mut self.grains
    }

    fn find_contacts(
        &mut self,
        environment: &Environment,
        search: &Search,
        halo: &mut dyn Halo,
    ) -> Result<Box<dyn Contacts + '_>> {
        let (Self { searcher, solver, grains }, horizon) = (self, search.horizon);
        let (Environment { walls_on, trajectories, tools, .. }, model) =
            (environment, &*grains.model.clone());
        let anchors = Anchors { model, walls_on, trajectories, tools, horizon };
        solver.prepare(&grains.device, environment, &grains.names);
        searcher.search(grains, &anchors, search, halo, |device, store, searcher| {
            solver.set_up(device, store, searcher);
        });
        solver.fit(&grains.device, &grains.store, &searcher.found);
        grains.checked(())?;
        Ok(Box::new(Step { searcher, solver, grains, law: SubstepLaw::default(), foreseen: None }))
    }
}

/// One try at a step.
struct Step<'a, T> {
    searcher: &'a mut Searcher,
    solver: &'a mut Solver<T>,
    grains: &'a mut Grains,
    /// Once the substeps have begun.
    law: SubstepLaw,
    /// What a commit of the substeps so far would leave, if that is known.
    foreseen: Option<Outcome>,
}

impl<T: Real> Step<'_, T> {
    fn with_solver<V>(
        &mut self,
        work: impl FnOnce(&mut Solver<T>, Sweeping<T>, &Grains) -> V,
    ) -> V {
        let (Grains { model, device, store, .. }, found) = (&*self.grains, &self.searcher.found);
        let (law, substep) = (&Law::new(&self.law, model), self.law.substep);
        work(self.solver, Sweeping { device, store, found, law, substep }, self.grains)
    }

    fn outcome(&mut self, foresees: bool, halo: &mut dyn Halo) -> Outcome {
        let release = self.law.release;
        self.with_solver(|solver, on, grains| {
            solver.measure(on, &release, &mut grains.watcher.borrow_mut(), foresees, halo)
        })
    }
}

impl<T: Real> Contacts for Step<'_, T> {
    fn survey(&self) -> Survey {
        self.searcher.found.tally.survey()
    }

    fn count_on_parts(&self, counts: &mut [u64]) {
        counts.iter_mut().zip(&self.solver.coupling.counts).for_each(|(sum, mine)| *sum += mine);
    }

    fn grains_in(&self, bounds: &Aabb) -> Result<Vec<(u32, Grain)>> {
        self.grains.checked(self.grains.find(Place::Inside(*bounds)))
    }

    fn list(&self) -> Result<Vec<Contact>> {
        self.grains.checked(self.searcher.found.describe(&self.grains.device, &self.grains.store))
    }

    fn deepest(&self) -> Result<Option<Contact>> {
        self.grains.checked(self.searcher.found.deepest(&self.grains.device, &self.grains.store))
    }

    fn inherit_overlaps(self: Box<Self>) -> Result<()> {
        self.searcher.found.inherit_overlaps(&self.grains.device, &mut self.grains.store);
        self.grains.checked(())
    }

    fn rows(self: Box<Self>, _: &SubstepLaw, _: &mut dyn Halo) -> Result<Vec<Row>> {
        Err(Error::BadInput("the cuda back end cannot save a step; use --backend cpu".into()))
    }

    fn begin<'a>(mut self: Box<Self>, law: &SubstepLaw, rig: Option<Rig>) -> Box<dyn Substeps + 'a>
    where
        Self: 'a,
    {
        if let Some(rig) = rig {
            self.solver.coupling.couple(&self.grains.device, rig);
        }
        self.solver.coupling.set_law(law);
        self.law = *law;
        self
    }
}

impl<T: Real> Substeps for Step<'_, T> {
    /// A failure is left for `measure` to report, which the other ranks go on to.
    fn sweep(&mut self, count: u32, sweeps: u32, halo: &mut dyn Halo) {
        self.foreseen = None;
        self.with_solver(|solver, on, _| solver.sweep(on, count, sweeps, halo));
    }

    fn warm_start(&mut self, slots: &[u32], halo: &mut dyn Halo) {
        self.with_solver(|solver, on, _| solver.warm_start(on, slots, halo));
    }

    fn twists(&mut self) -> (Vec<[f64; 6]>, &Rig) {
        (self.solver.twists(&self.grains.device), self.solver.coupling.rig())
    }

    fn kick(&mut self, grains: &[[f64; 6]], parts: &[[f64; 6]], bounds: &[f64]) {
        self.foreseen = None;
        self.solver.kick(&self.grains.device, grains, parts, bounds);
    }

    fn solve(&mut self, task: &Task, halo: &mut dyn Halo) -> Result<Report> {
        self.foreseen = None;
        let convex = self.grains.model.solver.friction_law == FrictionLaw::Convex;
        let report =
            self.with_solver(|solver, on, _| Operator::new(solver, on, convex, halo).solve(task));
        self.grains.checked(report?)
    }

    fn measure(&mut self, halo: &mut dyn Halo) -> Result<Trial> {
        // Rigid contact is measured many times before a commit.
        let foresees = !self.solver.is_rigid();
        let outcome = self.outcome(foresees, halo);
        self.searcher.top_speed = self.searcher.top_speed.max(outcome.measure.top_speed);
        let trial = outcome.measure.trial();
        self.foreseen = foresees.then_some(outcome);
        self.grains.checked(trial)
    }

    fn is_deferred(&self) -> bool {
        true
    }

    fn rig(&mut self) -> Result<&Rig> {
        self.grains.checked(self.solver.coupling.rig())
    }

    fn commit(mut self: Box<Self>, halo: &mut dyn Halo) -> Result<Committed> {
        let Outcome { wall_loads, seen, .. } =
            self.foreseen.take().unwrap_or_else(|| self.outcome(true, halo));
        self.with_solver(|solver, on, grains| {
            grains.model.fluxes.iter().for_each(|flux| solver.sum_flux(on, flux));
        });
        let release = self.law.release;
        let touches = self.with_solver(|solver, on, _| solver.touches(on, &release));
        self.searcher.found.renew_histories(&self.grains.device, &mut self.grains.store);
        let seconds = self.with_solver(|solver, on, _| solver.commit(on, &release));
        let motion = self.grains.end_step(seen, seconds, halo)?.motion;
        Ok(Committed { motion, wall_loads, touches })
    }
}
