//! Taking the plates through a step, in substeps that suit their integrator.

use super::{Integration, NamedPlate, SurfacePoint, surface};
use crate::pass::Motion;
use crate::{Error, Model, Result, Vec3};
use scree_flexible::{Fault, Integrator, Method, State};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The error that a substep may make in any position, over `max_overlap` times the thickness.
const ACCURACY: f64 = 0.02;

/// That of Newton's method, likewise.
const CONVERGENCE: f64 = 1e-5;

/// A substep is not cut to less than this share of its step.
const SHORTEST: f64 = 1e-7;

/// A plate's part of a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlateState {
    /// The coordinates, their rates and their accelerations. Empty before the first step.
    motion: Vec<Vec<[f64; 3]>>,
    /// Seconds.
    time: f64,
    /// The length that the next substep will try, s.
    substep: f64,
}

/// Where a plate stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlateReading {
    /// In the order (x-, y-), (x+, y-), (x+, y+), (x-, y+), m.
    pub corners: [[f64; 3]; 4],
    /// The sum of its supports' forces on it, N.
    pub reaction: [f64; 3],
    pub kinetic_energy: f64,
    pub elastic_energy: f64,
}

/// One plate on its way.
struct Moving {
    state: State,
    time: f64,
    substep: f64,
    /// Once it has been needed.
    integrator: Option<Integrator>,
}

pub struct Plates {
    model: Arc<Model>,
    all: Vec<Moving>,
}

impl Plates {
    /// Those that have no state yet are as they start.
    pub(crate) fn new(model: Arc<Model>, states: Vec<PlateState>) -> Self {
        let mut states = states.into_iter();
        let moving = |named: &NamedPlate| {
            let (PlateState { motion, time, substep }, rest) =
                (states.next().unwrap_or_default(), &named.plate.mesh.rest);
            let mut parts =
                motion.into_iter().map(|part| part.into_iter().map(Vec3::from).collect());
            let thrown = || {
                let mut rates = vec![Vec3::zeros(); rest.len()];
                rates.iter_mut().step_by(3).for_each(|rate| *rate = named.velocity);
                named.plate.project(&mut rates);
                rates
            };
            let state = State {
                coordinates: parts.next().unwrap_or_else(|| rest.clone()),
                rates: parts.next().unwrap_or_else(thrown),
                accelerations: parts.next().unwrap_or_else(|| vec![Vec3::zeros(); rest.len()]),
            };
            Moving { state, time, substep, integrator: None }
        };
        Self { all: model.plates.iter().map(moving).collect(), model }
    }

    pub fn states(&self) -> Vec<PlateState> {
        let stored = |Moving { state, time, substep, .. }: &Moving| {
            let parts = [&state.coordinates, &state.rates, &state.accelerations];
            let motion = parts.map(|part| part.iter().map(|&it| it.into()).collect()).into();
            PlateState { motion, time: *time, substep: *substep }
        };
        self.all.iter().map(stored).collect()
    }

    fn each(&self) -> impl Iterator<Item = (&NamedPlate, &Moving)> {
        self.model.plates.iter().zip(&self.all)
    }

    /// Every coordinate and rate of them all.
    pub fn numbers(&self) -> Vec<f64> {
        self.all.iter().flat_map(|it| it.state.both()).flatten().flatten().copied().collect()
    }

    /// Each one's points in turn.
    pub fn surfaces(&self) -> Vec<SurfacePoint> {
        self.each().flat_map(|(named, it)| surface::points(&named.plate, &it.state)).collect()
    }

    pub fn readings(&self) -> Vec<PlateReading> {
        let reading = |(named, Moving { state, time, .. }): (&NamedPlate, &Moving)| {
            let (plate, gravity) = (&named.plate, self.model.gravity);
            let [kinetic_energy, elastic_energy, _] = plate.energies(state.both(), &gravity);
            let corner = |shares| plate.mesh.place(shares).of(&state.coordinates).into();
            PlateReading {
                corners: [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner),
                reaction: plate
                    .reaction(state.both(), &state.accelerations, &named.loads(gravity, *time))
                    .into(),
                kinetic_energy,
                elastic_energy,
            }
        };
        self.each().map(reading).collect()
    }

    /// A plate is not counted as a body. Its elastic energy is part of the potential one.
    pub fn motion(&self) -> Motion {
        let motion = |(named, Moving { state, .. }): (&NamedPlate, &Moving)| {
            let [kinetic, elastic, weight] =
                named.plate.energies(state.both(), &self.model.gravity);
            let top_speed = state.rates.iter().step_by(3).map(Vec3::norm).fold(0.0, f64::max);
            Motion {
                translational_energy: kinetic,
                potential_energy: elastic + weight,
                speed_squared: 2.0 * kinetic / named.plate.mass(),
                top_speed,
                ..Motion::default()
            }
        };
        self.each().map(motion).fold(Motion::default(), Motion::and)
    }

    /// Advances them all by `seconds`, or after an error none. Returns the most substeps that any took.
    pub(crate) fn step(&mut self, seconds: f64) -> Result<u32> {
        let each = self
            .model
            .plates
            .iter()
            .zip(&mut self.all)
            .map(|(named, it)| it.ahead(named, &self.model, seconds));
        let mut most = 0;
        for ((state, substep, count), moving) in
            each.collect::<Result<Vec<_>>>()?.into_iter().zip(&mut self.all)
        {
            (moving.state, moving.substep, most) = (state, substep, most.max(count));
            moving.time += seconds;
        }
        Ok(most)
    }
}

impl Moving {
    /// The state `seconds` on, the substep to go on with, and how many it took.
    fn ahead(
        &mut self,
        named: &NamedPlate,
        model: &Model,
        seconds: f64,
    ) -> Result<(State, f64, u32)> {
        let (solver, Integration { method, solver: linear }) =
            (&model.solver, model.solver.integration);
        let failed = |fault: Fault, advice: &str| {
            Error::Failed(format!(
                "{}: plate `{}` cannot go on at {:.6} s: {fault}{advice}",
                named.origin, named.name, self.time
            ))
        };
        let loads_at = |elapsed: f64| {
            let time = self.time + elapsed;
            match named.signals().all(|signal| signal.at(time).is_finite()) {
                true => Ok(named.loads(model.gravity, time)),
                false => Err(named.origin.error(format!(
                    "a load on plate `{}` has no finite value at t = {time:.6}",
                    named.name
                ))),
            }
        };
        let unit = solver.max_overlap * named.plate.section.thickness;
        let integrator = match self.integrator.take() {
            Some(integrator) => Ok(integrator),
            None => Integrator::new(named.plate.clone(), method, linear, CONVERGENCE * unit),
        };
        let integrator = self.integrator.insert(integrator.map_err(|fault| failed(fault, ""))?);
        let (mut state, mut loads) = (self.state.clone(), loads_at(0.0)?);
        if self.substep == 0.0 {
            state = integrator
                .state(state.coordinates, state.rates, &loads)
                .map_err(|fault| failed(fault, ""))?;
        }

        let given = solver.step.unwrap_or(seconds) / f64::from(solver.substeps.unwrap_or(1));
        let (is_fixed, is_given) =
            (solver.substeps.is_some(), solver.substeps.is_some() || solver.step.is_some());
        let mut longest = given;
        if method == Method::HalfImplicit {
            let stable =
                integrator.stable_step(&state, &loads).map_err(|fault| failed(fault, ""))?;
            if stable < if is_fixed { given } else { SHORTEST * seconds } {
                return Err(named.origin.error(format!(
                    "at {:.6} s, plate `{}` is stable under the half-implicit integrator only with substeps of \
                     at most {stable:.3e} s; {}",
                    self.time,
                    named.name,
                    if is_fixed { "shorten them, or leave `solver.substeps` out" } else { "lower its `damping`, or take an implicit one" }
                )));
            }
            longest = longest.min(stable);
        }
        let mut wanted = if self.substep > 0.0 && !is_fixed { self.substep } else { longest };
        let (mut left, mut count) = (seconds, 0);
        while left > 0.0 {
            let now = self.time + (seconds - left);
            let smooth = named.signals().fold(wanted, |step, signal| signal.smooth_for(now, step));
            let substep = left
                / (left / longest.min(if is_given { wanted } else { smooth }) * (1.0 - 1e-6))
                    .ceil();
            let later = loads_at(seconds - left + substep)?;
            let next = match integrator.step(&state, substep, [&loads, &later]) {
                Ok(next) => next,
                Err(fault) if is_fixed => {
                    return Err(failed(
                        fault,
                        "; shorten the substeps, or leave `solver.substeps` out",
                    ));
                }
                Err(fault) if substep < SHORTEST * seconds => {
                    return Err(failed(fault, ", however short the substep; check its loads"));
                }
                Err(_) => {
                    wanted = 0.25 * substep;
                    continue;
                }
            };
            let error = if is_given {
                0.0
            } else {
                method.error([&state, &next], substep) / (ACCURACY * unit)
            };
            wanted = substep * (0.9 / error.cbrt()).clamp(0.25, 2.0);
            if error <= 2.0 || substep < SHORTEST * seconds {
                (state, loads, left, count) = (next, later, left - substep, count + 1);
            }
        }
        Ok((state, wanted, count))
    }
}
