//! The calls of a step, each a few launches and at most a few small reads.

use crate::device::Device;
use crate::grains::Grains;
use crate::search::Searcher;
use crate::solver::{Law, Operator, Real, Solver};
use scree_core::backend::{
    Committed, Contact, Contacts, Environment, Search, SubstepLaw, Substeps, Survey, Trial,
};
use scree_core::contact::Anchors;
use scree_core::mechanism::Rig;
use scree_core::model::FrictionLaw;
use scree_core::solver::{Report, Row, Task};
use scree_core::{Backend, Error, Halo, Model, Result, Storage};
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

    fn normals_follow(&self) -> bool {
        false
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
        let (summary, Self { searcher, solver, grains }) = (self.grains.whole(), self);
        let Grains { model, device, store, picker, names, .. } = grains;
        let Environment { walls_on, trajectories, tools, .. } = environment;
        let anchors = Anchors { model, walls_on, trajectories, tools, horizon: search.horizon };
        searcher.search(device, (store, &summary, picker.get_mut()), &anchors, search, halo);
        solver.prepare(environment.friction_scale, names);
        let survey = solver.set_up(device, store, searcher, search.horizon);
        grains.checked(())?;
        Ok(Box::new(Step { searcher, solver, grains, survey, law: SubstepLaw::default() }))
    }
}

/// One try at a step.
struct Step<'a, T> {
    searcher: &'a mut Searcher,
    solver: &'a mut Solver<T>,
    grains: &'a mut Grains,
    survey: Survey,
    /// Once the substeps have begun.
    law: SubstepLaw,
}

impl<T: Real> Contacts for Step<'_, T> {
    fn survey(&self) -> Survey {
        self.survey
    }

    fn count_on_parts(&self, counts: &mut [u64]) {
        counts.iter_mut().zip(&self.solver.coupling.counts).for_each(|(sum, mine)| *sum += mine);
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
        let Grains { model, device, store, .. } = &*self.grains;
        let step = (&self.searcher.found, &Law::new(&self.law, model));
        self.solver.sweep(device, store, step, count, sweeps, halo);
    }

    fn solve(&mut self, task: &Task, halo: &mut dyn Halo) -> Result<Report> {
        let Grains { model, device, store, .. } = &*self.grains;
        let step = (&self.searcher.found, &Law::new(&self.law, model));
        let convex = model.solver.friction_law == FrictionLaw::Convex;
        let operator = Operator::new((self.solver, device), step, convex, halo);
        self.grains.checked(operator.solve(store, task, self.law.substep)?)
    }

    fn measure(&mut self, halo: &mut dyn Halo) -> Result<Trial> {
        let (Grains { model, device, store, .. }, law) = (&*self.grains, &self.law);
        let (trial, speed) = self.solver.measure(
            device,
            (store, &self.searcher.found),
            (&Law::new(law, model), law.substep),
            halo,
        );
        self.searcher.top_speed = self.searcher.top_speed.max(speed);
        self.grains.checked(trial)
    }

    fn is_deferred(&self) -> bool {
        true
    }

    fn rig(&mut self) -> Result<&Rig> {
        self.grains.checked(self.solver.rig(&self.grains.device))
    }

    fn commit(self: Box<Self>, halo: &mut dyn Halo) -> Result<Committed> {
        let Self { searcher, solver, grains, law, .. } = *self;
        let (model, found) = (grains.model.clone(), &searcher.found);
        let (device, store, _) = grains.change();
        for flux in &model.fluxes {
            solver.sum_flux(device, store, found, flux, law.substep, halo);
        }
        let wall_loads = solver.commit(device, store, found, &law);
        grains.migrate(halo)?;
        grains.checked(Committed { motion: grains.whole().motion, wall_loads })
    }
}
