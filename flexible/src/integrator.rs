//! Steps in time.
//!
//! All implicit methods are one scheme with other weights. It seeks the new accelerations `a'` with
//! `q' = q + h v + h² (lag a + beta a')`, `v' = v + h ((1 - gamma) a + gamma a')` and
//! `M a' = (1 + alpha) f' - alpha f`.

use crate::linear::{LinearSolver, Prepared};
use crate::matrix::{Matrix, dot, plus};
use crate::plate::{Loads, Plate, Weights};
use crate::{Fault, Vec3};
use scree_factorise::Pattern;
use std::sync::Arc;

const MOST_ITERATIONS: u32 = 30;

/// Newton's matrix is kept while each correction is at most this share of the one before.
const CONTRACTION: f64 = 0.4;

/// Of the power method, for the highest frequency.
const POWER_ITERATIONS: usize = 40;

/// The half-implicit step is this share of its limit, which the power method overrates a little.
const SAFETY: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Forces are explicit, and positions move at the new velocities. See [`Integrator::stable_step`].
    HalfImplicit,
    ImplicitEuler,
    /// The same with one solve, linearised at the start of the step.
    LinearisedEuler,
    Trapezoidal,
    /// Of first order and damped if `gamma` is over a half.
    Newmark {
        gamma: f64,
    },
    /// Hilber, Hughes and Taylor's, with `alpha` from -1/3 to 0.
    Hht {
        alpha: f64,
    },
}

impl Method {
    /// About the greatest error in a node's position that a step between two states has made, m.
    pub fn error(self, [from, to]: [&State; 2], step: f64) -> f64 {
        let [_, beta, _, lag] = self.weights();
        let error = |(old, new): (&Vec3, &Vec3)| {
            ((new - old) * (beta - 1.0 / 6.0) + old * (lag + beta - 0.5)).norm()
        };
        step * step
            * from
                .accelerations
                .iter()
                .zip(&to.accelerations)
                .step_by(3)
                .map(error)
                .fold(0.0, f64::max)
    }

    /// Alpha, beta, gamma and lag.
    pub fn weights(self) -> [f64; 4] {
        let (alpha, gamma) = match self {
            Self::HalfImplicit | Self::ImplicitEuler | Self::LinearisedEuler => {
                return [0.0, 1.0, 1.0, 0.0];
            }
            Self::Trapezoidal => (0.0, 0.5),
            Self::Newmark { gamma } => (0.0, gamma),
            Self::Hht { alpha } => (alpha, 0.5 - alpha),
        };
        let beta = 0.25 * (gamma + 0.5).powi(2);
        [alpha, beta, gamma, 0.5 - beta]
    }
}

/// A plate's coordinates, with their first and second derivatives in time.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub coordinates: Vec<Vec3>,
    pub rates: Vec<Vec3>,
    pub accelerations: Vec<Vec3>,
    /// The same as the last step's path shows them, for a first guess. It may be empty.
    pub trend: Vec<Vec3>,
}

impl State {
    /// What forces depend on.
    pub fn both(&self) -> [&[Vec3]; 2] {
        [&self.coordinates, &self.rates]
    }
}

/// Steps one plate. What it keeps saves work, and changes no result.
pub struct Integrator {
    pub(crate) plate: Arc<Plate>,
    pub(crate) method: Method,
    solver: LinearSolver,
    /// Newton's method ends when no coordinate moves by more than this, m.
    tolerance: f64,
    pattern: Pattern,
    mass: Prepared,
}

impl Integrator {
    pub fn new(
        plate: Arc<Plate>,
        method: Method,
        solver: LinearSolver,
        tolerance: f64,
    ) -> Result<Self, Fault> {
        let mass = plate.matrix(
            [&plate.mesh.rest; 2],
            &Loads::default(),
            Weights { mass: 1.0, ..Weights::default() },
        );
        let (starts, rows) = mass.pattern();
        let mut pattern = Pattern::of_blocks(starts, rows);
        let mass = LinearSolver::Direct.prepare(mass, &mut pattern)?;
        Ok(Self { plate, method, solver, tolerance, pattern, mass })
    }

    /// With the accelerations that go with them.
    pub fn state(
        &self,
        coordinates: Vec<Vec3>,
        rates: Vec<Vec3>,
        loads: &Loads,
    ) -> Result<State, Fault> {
        let accelerations = self.accelerations(self.plate.forces([&coordinates, &rates], loads))?;
        Ok(State { coordinates, rates, accelerations, trend: Vec::new() })
    }

    /// Also the rates for some momenta.
    pub fn accelerations(&self, mut forces: Vec<Vec3>) -> Result<Vec<Vec3>, Fault> {
        self.plate.project(&mut forces);
        self.mass.solve(&forces, None)
    }

    /// The longest half-implicit step from this state that is safe, s.
    pub fn stable_step(&self, state: &State, loads: &Loads) -> Result<f64, Fault> {
        let stiffness = self.plate.matrix(
            state.both(),
            loads,
            Weights { mass: 0.0, material: 1.0, geometric: 1.0 },
        );
        // Any start will do that has some of every mode.
        let rough = |at: usize| Vec3::from_fn(|axis, _| ((3 * at + axis) as f64).powi(2).sin());
        let (mut mode, mut squared): (Vec<Vec3>, _) =
            ((0..stiffness.size()).map(rough).collect(), 0.0);
        for _ in 0..POWER_ITERATIONS {
            mode = self.accelerations(stiffness.times(&mode))?;
            squared = dot(&mode, &self.plate.momenta(&mode)).sqrt();
            mode.iter_mut().for_each(|it| *it /= squared);
        }
        let (frequency, ratio) =
            (squared.sqrt(), 0.5 * self.plate.section.damping * squared.sqrt());
        Ok(SAFETY * 2.0 / frequency / (ratio.hypot(1.0) + ratio))
    }

    /// Newton's matrix, with these factors on the material stiffness and the geometric one. First comes
    /// that stiffness alone, without supports.
    pub(crate) fn prepare(
        &mut self,
        state: [&[Vec3]; 2],
        loads: &Loads,
        [material, geometric]: [f64; 2],
    ) -> Result<(Matrix, Prepared), Fault> {
        let mut prepare = |geometric: f64| {
            let stiffness = self.plate.stiffness(state, loads, [material, geometric]);
            let matrix = self.plate.supported(stiffness.clone(), 1.0);
            self.solver.prepare(matrix, &mut self.pattern).map(|prepared| (stiffness, prepared))
        };
        // Compression can make the whole matrix indefinite. The rest still leads downhill.
        prepare(geometric).or_else(|_| prepare(0.0))
    }

    /// The state `step` seconds on, with these loads at the start and at the end.
    pub fn step(&mut self, state: &State, step: f64, loads: [&Loads; 2]) -> Result<State, Fault> {
        if self.method == Method::HalfImplicit {
            let rates = plus(&state.rates, step, &state.accelerations);
            return self.state(plus(&state.coordinates, step, &rates), rates, loads[1]);
        }
        let (plate, [alpha, beta, gamma, lag]) = (self.plate.clone(), self.method.weights());
        let (to_rate, to_position) = (gamma * step, beta * step * step);
        let once = self.method == Method::LinearisedEuler;
        // A stiff plate's accelerations say little of the next, so the first guess follows its path.
        let onward = |at: usize| match state.trend.get(at) {
            _ if once => -state.rates[at] / step,
            trend => {
                (trend.map_or(Vec3::zeros(), |it| 0.5 * it) - state.accelerations[at] * lag) / beta
            }
        };
        let accelerations: Vec<Vec3> = (0..state.rates.len()).map(onward).collect();
        let coasted = plus(&state.coordinates, step, &state.rates);
        let mut next = State {
            coordinates: plus(
                &plus(&coasted, lag * step * step, &state.accelerations),
                to_position,
                &accelerations,
            ),
            rates: plus(
                &plus(&state.rates, step - to_rate, &state.accelerations),
                to_rate,
                &accelerations,
            ),
            accelerations,
            trend: Vec::new(),
        };
        let earlier = (alpha != 0.0).then(|| plate.forces(state.both(), loads[0]));
        let (mut prepared, mut last) = (None, f64::INFINITY);
        for iteration in 0..MOST_ITERATIONS {
            let mut residual = plus(
                &plate.momenta(&next.accelerations),
                -1.0 - alpha,
                &plate.forces(next.both(), loads[1]),
            );
            if let Some(earlier) = &earlier {
                residual = plus(&residual, alpha, earlier);
            }
            plate.project(&mut residual);
            let guess =
                (iteration == 0).then(|| plus(&next.accelerations, -1.0, &state.accelerations));
            let solve = |matrix: &Prepared| {
                let correction = matrix.solve(&residual, guess.as_deref())?;
                Ok((
                    to_position * correction.iter().map(Vec3::norm).fold(0.0, f64::max),
                    correction,
                ))
            };
            let kept = prepared.as_ref().map(solve).transpose()?;
            let (size, correction) = match kept
                .filter(|it| it.0 <= self.tolerance.max(CONTRACTION * last))
            {
                Some(kept) => kept,
                None => {
                    let material = (1.0 + alpha) * (to_position + to_rate * plate.section.damping);
                    let factors = [material, (1.0 + alpha) * to_position];
                    solve(prepared.insert(self.prepare(next.both(), loads[1], factors)?.1))?
                }
            };
            next.accelerations = plus(&next.accelerations, -1.0, &correction);
            next.rates = plus(&next.rates, -to_rate, &correction);
            next.coordinates = plus(&next.coordinates, -to_position, &correction);
            if !dot(&correction, &correction).is_finite() {
                return Err(Fault::NotConverged(iteration + 1));
            } else if once || size <= self.tolerance {
                let trend = |(to, coasted): (&Vec3, &Vec3)| (to - coasted) * (2.0 / (step * step));
                next.trend = next.coordinates.iter().zip(&coasted).map(trend).collect();
                return Ok(next);
            }
            last = size;
        }
        Err(Fault::NotConverged(MOST_ITERATIONS))
    }
}
