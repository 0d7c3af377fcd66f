//! A plate that nothing can touch in a step, which takes substeps that suit its integrator.

use super::NamedPlate;
use super::state::{Constraints, Moving};
use crate::{Model, Result};
use scree_flexible::{Fault, Integrator, Method};

/// The error that a substep may make in any position, over `max_overlap` times the thickness.
const ACCURACY: f64 = 0.02;

/// A substep is not cut to less than this share of its step.
pub(super) const SHORTEST: f64 = 1e-7;

/// In one step, unless the scene or the half-implicit limit asks for more.
const MOST_SUBSTEPS: u32 = 20_000;

impl Moving {
    /// The longest substep that is stable in a step of `seconds`. It is an error if the scene's is longer.
    pub fn stable_substep(
        &self,
        named: &NamedPlate,
        model: &Model,
        integrator: &Integrator,
        seconds: f64,
    ) -> Result<f64> {
        let solver = &model.solver;
        if solver.integration.method != Method::HalfImplicit {
            return Ok(f64::INFINITY);
        }
        let stable =
            integrator.stable_step(&self.state, &named.finite_loads(model.gravity, self.time)?);
        let stable = stable.map_err(|fault| named.failure(self.time, fault, ""))?;
        let (least, advice) = match solver.substeps {
            Some(count) => (
                solver.step.unwrap_or(seconds) / f64::from(count),
                "shorten them, or leave `solver.substeps` out",
            ),
            None => (SHORTEST * seconds, "lower its `damping`, or take an implicit one"),
        };
        if stable >= least {
            return Ok(stable);
        }
        Err(named.origin.error(format!(
            "at {:.6} s, plate `{}` is stable under the half-implicit integrator only with substeps of \
             at most {stable:.3e} s; {advice}",
            self.time, named.name
        )))
    }

    /// Moves it on by `seconds`, but for its time. It gives up once it has gone `farthest`, in metres.
    /// Returns the seconds that it has done, and in how many substeps.
    pub fn fly(
        &mut self,
        named: &NamedPlate,
        model: &Model,
        integrator: &mut Integrator,
        [seconds, farthest]: [f64; 2],
    ) -> Result<(f64, u32)> {
        let (solver, method, time) = (&model.solver, model.solver.integration.method, self.time);
        let failed = |fault, advice: &str| named.failure(time, fault, advice);
        let loads_at = |elapsed: f64| named.finite_loads(model.gravity, time + elapsed);
        let (unit, mut loads) =
            (solver.max_overlap * named.plate.section.thickness, loads_at(0.0)?);
        if self.substep == 0.0 {
            let rates = self
                .carried
                .take()
                .map_or(Ok(self.state.rates.clone()), |it| integrator.accelerations(it.momenta));
            let state = rates
                .and_then(|rates| integrator.state(self.state.coordinates.clone(), rates, &loads));
            (self.state, self.constraints) =
                (state.map_err(|fault| failed(fault, ""))?, Constraints::default());
        }

        let given = solver.step.unwrap_or(seconds) / f64::from(solver.substeps.unwrap_or(1));
        let (is_fixed, is_given) =
            (solver.substeps.is_some(), solver.substeps.is_some() || solver.step.is_some());
        let longest = given.min(self.stable_substep(named, model, integrator, seconds)?);
        let mut wanted = if self.substep > 0.0 && !is_fixed { self.substep } else { longest };
        let (mut left, mut count) = (seconds, 0);
        let start = self.state.coordinates.clone();
        while left > 0.0 && self.distance_from(&start) < farthest {
            if count > MOST_SUBSTEPS && wanted < longest {
                let advice = "; check its thickness and its loads, or raise `solver.max_overlap`";
                return Err(failed(Fault::TooFine(wanted), advice));
            }
            let now = time + (seconds - left);
            let smooth = named.signals().fold(wanted, |step, signal| signal.smooth_for(now, step));
            let substep = left
                / (left / longest.min(if is_given { wanted } else { smooth }) * (1.0 - 1e-6))
                    .ceil();
            let later = loads_at(seconds - left + substep)?;
            let next = match integrator.step(&self.state, substep, [&loads, &later]) {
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
                method.error([&self.state, &next], substep) / (ACCURACY * unit)
            };
            wanted = substep * (0.9 / error.cbrt()).clamp(0.25, 2.0);
            if error <= 2.0 || substep < SHORTEST * seconds {
                (self.state, loads, left, count) = (next, later, left - substep, count + 1);
            }
        }
        self.substep = wanted;
        Ok((seconds - left, count))
    }
}
