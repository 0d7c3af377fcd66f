//! The simulation. Numbers go in as buffers and come out as bytes, and no call holds the GIL.

use crate::errors::{BadInput, Failed, raise};
use crate::route::{self, Raised, Row};
use crate::{log, values, world};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyMapping};
use scree::{Backend, BodyState, Error, JointState, Outcome, Run, Span, Vector, World};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// How many points a plate has, their arrays one after the other, its two forces and its two energies.
type PlateArrays = ([usize; 2], Vec<Vector>, [Vector; 2], [f64; 2]);

/// Stands for the file in messages about a dictionary.
const DICTIONARY: &str = "<dictionary>";

#[pyclass(frozen, weakref, module = "scree._native")]
pub struct Simulation {
    /// Until it is closed.
    open: Mutex<Option<Open>>,
    raised: Raised,
}

struct Open {
    simulation: scree::Simulation,
    world: Arc<World>,
}

impl Simulation {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut scree::Simulation) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            let mut open = world::at_once(&self.open)?;
            let closed = || Failed::new_err("the simulation is closed");
            let Open { simulation, world } = open.as_mut().ok_or_else(closed)?;
            let _turn = world::turn(world)?;
            let outcome = work(simulation);
            let raised = self.raised.slot().take();
            raised.map_or_else(|| outcome.map_err(raise), Err)
        })
    }
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        scene: &Bound<PyAny>,
        out: Option<PathBuf>,
        overrides: Vec<(String, Bound<PyAny>)>,
        resume: bool,
        force: bool,
        threads: Option<NonZeroUsize>,
        backend: &str,
    ) -> PyResult<Self> {
        log::install();
        let at = |path: PathBuf| match &out {
            Some(out) => Run::new(path, out),
            None => Run::in_memory(path),
        };
        let mut run = match scene.is_instance_of::<PyMapping>() {
            true => at(DICTIONARY.into()).text(values::document(scene)?),
            false => at(scene.extract()?),
        };
        run = values::assignments(&overrides)?.into_iter().fold(run, Run::set);
        run = threads.into_iter().fold(run, Run::threads).open_ended().backend(match backend {
            "auto" => Backend::Auto,
            "cpu" => Backend::Cpu,
            "cuda" => Backend::Cuda,
            _ => {
                return Err(BadInput::new_err(format!(
                    "backend `{backend}` is not auto, cpu or cuda"
                )));
            }
        });
        run = match (resume, force) {
            (true, true) => return Err(BadInput::new_err("give `resume` or `force`, not both")),
            (true, _) => run.resume(),
            (_, true) => run.force(),
            _ => run,
        };
        scene.py().detach(|| {
            let world = world::join()?;
            let _turn = world::turn(&world)?;
            let simulation = run.start_on(&world).map_err(raise)?;
            log::warn(simulation.warnings());
            let open = Mutex::new(Some(Open { simulation, world }));
            Ok(Self { open, raised: Raised::default() })
        })
    }

    fn close(&self, py: Python) -> PyResult<()> {
        let open = world::at_once(&self.open)?.take();
        py.detach(|| drop(open));
        Ok(())
    }

    /// `measure` names the span. Python's signal handlers run between steps, and stop it by raising.
    fn advance(&self, py: Python, measure: &str, amount: f64) -> PyResult<()> {
        let span = match measure {
            "steps" => Span::Steps(amount as u64),
            "removed" => Span::Removed(amount as u64),
            "seconds" => Span::Seconds(amount),
            "exactly" => Span::Exactly(amount),
            "days" => Span::Days(amount),
            "stage" => Span::Stage,
            "all" => Span::AllStages,
            _ => return Err(BadInput::new_err(format!("cannot advance by `{measure}`"))),
        };
        let stop = || {
            let handled = Python::attach(|py| py.check_signals());
            handled.map_err(|error| *self.raised.slot() = Some(error)).is_err()
        };
        let reached = self.with(py, |simulation| {
            let steps = simulation.outcome().steps;
            let reached = simulation.advance_unless(span, stop);
            if simulation.outcome().steps > steps {
                log::warn(simulation.warnings());
            }
            reached
        })?;
        reached
            .then_some(())
            .ok_or_else(|| PyKeyboardInterrupt::new_err("another rank was stopped"))
    }

    fn burn(&self, py: Python, days: f64) -> PyResult<()> {
        self.with(py, |simulation| simulation.burn(days))
    }

    /// Whether the last stage has ended; time, day, steps, and the particles removed.
    fn outcome(&self, py: Python) -> PyResult<(bool, f64, f64, u64, u64)> {
        let Outcome { finished, time, day, steps, removed, .. } =
            self.with(py, |it| Ok(it.outcome()))?;
        Ok((finished, time, day, steps, removed))
    }

    fn summary(&self, py: Python) -> PyResult<String> {
        self.with(py, |simulation| simulation.summary())
    }

    fn scene(&self, py: Python) -> PyResult<String> {
        self.with(py, |simulation| Ok(simulation.scene()))
    }

    /// Those of the arrays, and of the kinds.
    fn names(&self, py: Python) -> PyResult<(Vec<String>, Vec<String>)> {
        self.with(py, |simulation| Ok((simulation.arrays(), simulation.kinds())))
    }

    fn ids<'py>(&self, py: Python<'py>, waiting: bool) -> PyResult<Bound<'py, PyByteArray>> {
        let ids = self.with(py, |it| if waiting { Ok(it.waiting_ids()) } else { it.ids() })?;
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&ids)))
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        array: &str,
        ids: PyBuffer<u64>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let ids = ids.to_vec(py)?;
        let values = self.with(py, |simulation| simulation.read(array, &ids))?;
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&values)))
    }

    fn write(
        &self,
        py: Python,
        array: &str,
        ids: PyBuffer<u64>,
        values: PyBuffer<f64>,
    ) -> PyResult<()> {
        let (ids, values) = (ids.to_vec(py)?, values.to_vec(py)?);
        self.with(py, |simulation| simulation.write(array, &ids, &values))
    }

    fn apply_forces(&self, py: Python, ids: PyBuffer<u64>, forces: PyBuffer<f64>) -> PyResult<()> {
        let (ids, forces) = (ids.to_vec(py)?, forces.to_vec(py)?);
        self.with(py, |simulation| simulation.apply_forces(&ids, forces.as_chunks().0))
    }

    fn events(&self, py: Python, columns: Vec<String>) -> PyResult<Vec<Row>> {
        self.with(py, |it| {
            Ok(it.events().iter().map(|event| route::row(event, &columns)).collect())
        })
    }

    fn route(&self, py: Python, choose: Option<Py<PyAny>>, columns: Vec<String>) -> PyResult<()> {
        self.with(py, |simulation| {
            match choose {
                Some(choose) => {
                    simulation.route_with(route::router(choose, columns, self.raised.clone()))
                }
                None => simulation.route_with(|_| Ok(None)),
            }
            Ok(())
        })
    }

    fn set(&self, py: Python, changes: Vec<(String, Bound<PyAny>)>) -> PyResult<()> {
        let assignments = values::assignments(&changes)?;
        self.with(py, |simulation| simulation.set(&assignments))
    }

    fn drive(&self, py: Python, motor: &str, value: f64, seconds: f64) -> PyResult<()> {
        self.with(py, |simulation| simulation.drive(motor, value, seconds))
    }

    fn load_body(&self, py: Python, body: &str, force: Vector, torque: Vector) -> PyResult<()> {
        self.with(py, |simulation| simulation.load_body(body, force, torque))
    }

    fn move_body(
        &self,
        py: Python,
        body: &str,
        turn: [f64; 4],
        vectors: [Vector; 3],
    ) -> PyResult<()> {
        let [position, velocity, spin] = vectors;
        self.with(py, |simulation| simulation.move_body(body, position, turn, velocity, spin))
    }

    /// The orientation, and then the vectors in the order of [`BodyState`].
    fn body(&self, py: Python, name: &str) -> PyResult<([f64; 4], [Vector; 5])> {
        let BodyState { position, orientation, velocity, spin, force, torque, .. } =
            self.with(py, |simulation| simulation.body(name))?;
        Ok((orientation, [position, velocity, spin, force, torque]))
    }

    fn plate(&self, py: Python, name: &str) -> PyResult<PlateArrays> {
        let it = self.with(py, |simulation| simulation.plate(name))?;
        let arrays = [it.position, it.velocity, it.strain, it.curvature].concat();
        Ok((
            it.points,
            arrays,
            [it.reaction, it.contact_force],
            [it.kinetic_energy, it.elastic_energy],
        ))
    }

    fn joint(&self, py: Python, name: &str) -> PyResult<([f64; 4], Vector, Vector)> {
        let JointState { coordinate, speed, motor, passive, force, torque, .. } =
            self.with(py, |simulation| simulation.joint(name))?;
        Ok(([coordinate, speed, motor, passive], force, torque))
    }

    fn save(&self, py: Python) -> PyResult<()> {
        self.with(py, |simulation| {
            let known = simulation.warnings().len();
            simulation.save().map(|()| log::warn(&simulation.warnings()[known..]))
        })
    }

    /// Runs `scree export` or `scree report`.
    fn command(&self, py: Python, words: Vec<OsString>) -> PyResult<()> {
        self.with(py, |simulation| scree::cli::write(words, simulation))
    }
}
