//! The CPU back end: collision and contact solvers on SIMD lanes and threads.
//! It runs on the rayon pool that it is called from.

mod collision;
mod commit;
mod flux;
mod histories;
mod no_grains;
mod simd;
mod solver;
mod step;
mod storage;
mod store;
mod tiling;
mod touches;

use collision::Collision;
use no_grains::NoGrains;
use scree_core::backend::{Contacts, Environment, Search};
use scree_core::grain::Inertias;
use scree_core::model::Precision;
use scree_core::{Backend, Halo, Model, Result, Storage};
use simd::{Real, Simd};
use solver::Solver;
use std::sync::Arc;
use step::Step;
use store::Store;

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
    store: Store,
    collision: Collision,
    solver: Solver<T>,
}

impl<T: Real> Cpu<T> {
    fn new(model: Arc<Model>, simd: Simd) -> Self {
        let store = Store::new(model.gravity, Inertias::of(&model));
        Self { model, simd, store, collision: Collision::default(), solver: Solver::default() }
    }
}

impl<T: Real> Backend for Cpu<T> {
    fn name(&self) -> String {
        "cpu".into()
    }

    fn description(&self) -> String {
        format!("{}, {}", self.simd.name(), T::NAME)
    }

    fn storage(&self) -> &dyn Storage {
        self
    }

    fn storage_mut(&mut self) -> &mut dyn Storage {
        self
    }

    fn find_contacts(
        &mut self,
        environment: &Environment,
        search: &Search,
        halo: &mut dyn Halo,
    ) -> Result<Box<dyn Contacts + '_>> {
        if self.model.kinds.is_empty() {
            return Ok(Box::new(NoGrains::among(
                self.model.walls.len(),
                self.model.solver.friction_law,
            )));
        }
        let Self { model, simd, store, collision, solver } = self;
        let (simd, environment, search) = (*simd, environment.clone(), *search);
        let (survey, law) = Default::default();
        let mut step =
            Step { model, simd, store, collision, solver, environment, search, survey, law };
        step.find(halo);
        Ok(Box::new(step))
    }
}
