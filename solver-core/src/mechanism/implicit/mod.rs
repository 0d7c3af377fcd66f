//! Implicit steps of a mechanism that touches nothing. `docs/mechanisms.md` has the method.

mod forces;
mod jet;
mod newton;
mod refusals;
mod system;

pub use refusals::check_integrator;

use super::build::{Setup, finite};
use super::fault::Fault;
use super::finish::Outcome;
use super::joint::{Six, halves, six};
use super::layout::{Equation, Island, Layout};
use super::machine::Now;
use super::prediction::Prediction;
use super::{Mechanism, Switches};
use crate::pass::Plan;
use crate::plates::Integration;
use crate::{Error, Result};
use forces::{Forces, Moment, twist};
use newton::{Solved, displaced, in_axes, mass_of};
use serde::{Deserialize, Serialize};
use system::System;

/// The joints' rates are differences over this share of a step.
const PROBE: f64 = 1.0 / 16.0;

/// No part that is jointed turns by more than this in a step, or its turns could not be counted, rad.
const MOST_TURN: f64 = 1.5;

/// What an implicit step leaves to the next, besides the parts' states.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Memory {
    /// For each part, with the turning in its own axes.
    #[serde(with = "super::state::words")]
    accelerations: Vec<Six>,
    /// Likewise, all that acts on it.
    #[serde(with = "super::state::words")]
    forces: Vec<Six>,
    /// For each equation.
    multipliers: Vec<f64>,
    /// About the error of the step, in radians or in units of an island's size.
    pub error: f64,
}

/// Why a step needs to be shorter.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// With the part whose last correction was the greatest.
    NotConverged {
        iterations: u32,
        part: usize,
    },
    Singular,
    Fault(Fault),
}

/// The integrator of a mechanism. What it keeps saves work, and changes no result.
pub struct Implicit {
    integration: Integration,
    /// What the rest was made for.
    on: Switches,
    equations: Vec<Equation>,
    system: System,
}

/// A step that may be kept.
pub struct Taken {
    pub setup: Setup,
    pub outcome: Outcome,
    /// See [`Memory::error`].
    pub error: f64,
}

impl Layout {
    /// The equations that may repeat others, island by island and then front by front.
    fn doubtful(&self) -> impl Iterator<Item = Equation> {
        let fronts = self.dissections.iter().flat_map(|it| &it.fronts);
        let islands =
            self.islands.iter().flat_map(|island| island.groups.iter().flatten().copied());
        islands.chain(fronts.flat_map(|front| front.equations()))
    }

    /// Those, and then the trees'.
    fn equations(&self, mechanism: &Mechanism) -> Vec<Equation> {
        let trees = self.islands.iter().flat_map(|island| &island.nodes).filter_map(|it| it.joint);
        let locks = trees.flat_map(|(joint, _)| {
            mechanism.joints[joint]
                .kind
                .locked()
                .map(move |motion| Equation::Lock { joint, motion })
        });
        self.doubtful().chain(locks).collect()
    }
}

impl Implicit {
    pub fn new(integration: Integration) -> Self {
        Self {
            integration,
            on: Switches::default(),
            equations: Vec::new(),
            system: System::default(),
        }
    }

    /// The outer error is one that no shorter step can help.
    pub fn step(&mut self, now: Now, seconds: f64) -> Result<std::result::Result<Taken, Failure>> {
        let (mechanism, layout) = (now.mechanism(), now.layout());
        if self.on != layout.on {
            *self = Self {
                on: layout.on.clone(),
                equations: layout.equations(mechanism),
                ..Self::new(self.integration)
            };
        }
        let mut firsts = (0..).step_by(6);
        let unknowns: Vec<_> =
            layout.nodes.iter().map(|node| node.and_then(|_| firsts.next())).collect();
        let mut start = now.moment(&unknowns, now.state.parts.clone(), 0.0);
        let (forces, memory, kept) = self.begin(&mut start, seconds)?;
        let mut solved = match self.solve(&start, (&memory, &kept), seconds)? {
            Ok(solved) => solved,
            Err(failure) => return Ok(Err(failure)),
        };
        let [_, beta, _, lag] = self.integration.method.weights();
        solved.memory.error = 0.0;
        for part in (0..unknowns.len()).filter(|&part| unknowns[part].is_some()) {
            let (old, new) = (memory.accelerations[part], solved.memory.accelerations[part]);
            let error =
                ((new - old) * (beta - 1.0 / 6.0) + old * (lag + beta - 0.5)) * seconds.powi(2);
            solved.memory.error = solved.memory.error.max(now.size_of(part, &error));
            let angle = halves(&solved.steps[part])[1].norm();
            if angle > MOST_TURN && now.machine.turns_too_far(part, angle) {
                return Ok(Err(Failure::Fault(Fault::Spin(part))));
            }
        }
        let taken = self.finish(&start, &forces, solved);
        Ok(taken.outcome.fault.map_or(Ok(taken), |fault| Err(Failure::Fault(fault))))
    }

    /// Makes the least change to the velocities and accelerations that keeps the joints together.
    /// Without it they would swing about those from step to step, after any change of the step.
    /// Also says which equations repeat no others.
    fn begin(&self, start: &mut Moment, seconds: f64) -> Result<(Forces, Memory, Vec<bool>)> {
        let (now, probe) = (start.now, PROBE * seconds);
        let (mechanism, layout, state) = (now.mechanism(), now.layout(), now.state);
        for (index, motor) in mechanism.motors.iter().enumerate().filter(|it| state.on.motors[it.0])
        {
            let clock = state.motors[index].clock;
            let values = [probe, seconds].map(|time| motor.signal.at(clock + time));
            finite(values, (&motor.origin, &motor.name), clock)?;
        }
        let known = state.implicit.as_ref().filter(|_| !state.fresh);
        let mut memory = match known {
            Some(memory) => memory.clone(),
            None => {
                let total = start.forces(None)?.total;
                let each = mechanism.parts.iter().zip(&total);
                let accelerations = each.map(|(part, force)| {
                    mass_of(part).cholesky().map_or(Six::zeros(), |mass| mass.solve(force))
                });
                let multipliers = vec![0.0; self.equations.len()];
                Memory {
                    accelerations: accelerations.collect(),
                    forces: total,
                    multipliers,
                    error: 0.0,
                }
            }
        };

        let [near, far] = [probe, 2.0 * probe].map(|time| {
            let coast = |(part, from)| match start.unknowns[part] {
                Some(_) => displaced(from, &(twist(from) * time), &Six::zeros()),
                None => now.fly(part, from, [0.0, time]),
            };
            now.moment(start.unknowns, start.parts.iter().enumerate().map(coast).collect(), time)
                .sample
        });
        let screws = now.screws(&start.parts, &now.ends(&start.parts));
        let configuration = now.configuration(&start.parts, &screws);
        let rates = |equation| {
            let [a, b, c] = [&start.sample, &near, &far].map(|it| it.error(mechanism, equation));
            let gains = configuration.loads(equation, 1.0).map(|(part, wrench)| {
                wrench.dot(&in_axes(&start.parts[part], &memory.accelerations[part], false))
            });
            let gain = gains.sum::<f64>() / configuration.terms(equation, 1.0).1;
            [(3.0 * a - 4.0 * b + c) / (2.0 * probe), (2.0 * b - a - c) / (probe * probe) - gain]
        };
        let blur = |islands: &[Island]| start.sample.blur(now.model, islands);
        let (reductions, factors) = configuration.reduce_all(blur, rates);

        let mut kept = Vec::with_capacity(self.equations.len());
        for (island, reduction) in layout.islands.iter().zip(&reductions) {
            let (first, count) = (kept.len(), island.nodes.len());
            kept.extend(island.groups.iter().flatten().map(|_| true));
            reduction.echelon.repeats().for_each(|line| kept[first + line] = false);
            let (speeds, gains) = reduction.columns[reduction.freedom() * count..].split_at(count);
            for ((node, speed), gain) in island.nodes.iter().zip(speeds).zip(gains) {
                let ([velocity, spin], part) = (halves(speed), &mut start.parts[node.part]);
                (part.velocity, part.spin) = (part.velocity + velocity, part.spin + spin);
                memory.accelerations[node.part] += in_axes(part, gain, true);
                if known.is_none() {
                    memory.forces[node.part] =
                        mass_of(&mechanism.parts[node.part]) * memory.accelerations[node.part];
                }
            }
        }
        let fronts = layout.dissections.iter().flat_map(|it| &it.fronts);
        for (front, factor) in fronts.zip(factors.iter().flatten()) {
            kept.extend((0..front.equations().count()).map(|row| factor.pivots.contains(&row)));
        }
        kept.resize(self.equations.len(), true);
        Ok((start.forces(None)?, memory, kept))
    }

    /// The reactions come from the balance of momentum halfway, as in any step.
    fn finish(&self, start: &Moment, first: &Forces, solved: Solved) -> Taken {
        let (now, Solved { end, forces: last, memory, steps }) = (start.now, solved);
        let (parts, seconds) = (&now.mechanism().parts, end.seconds);
        let halfway = |(part, from)| match start.unknowns[part] {
            Some(_) => displaced(from, &(0.5 * steps[part]), &Six::zeros()),
            None => now.fly(part, from, [0.0, 0.5 * seconds]),
        };
        let halfway = start.parts.iter().enumerate().map(halfway).collect();
        let Moment { parts: middle, sample, .. } =
            now.moment(start.unknowns, halfway, 0.5 * seconds);
        let screws = now.screws(&middle, &now.ends(&middle));
        let blur = |islands: &[Island]| sample.blur(now.model, islands);
        let (reductions, factors) =
            now.configuration(&middle, &screws).reduce_all(blur, |_| [0.0; 2]);

        let [alpha, _, gamma, _] = self.integration.method.weights();
        let (late, mut outcome) = (gamma + alpha, now.blank_outcome(seconds, seconds));
        let mut changes = vec![Six::zeros(); parts.len()];
        for (part, (from, to)) in now.state.parts.iter().zip(&end.parts).enumerate() {
            (outcome.state.parts[part], outcome.readings.parts[part].state) = (*to, *to);
            let Some(inverse) = parts[part].inertia.try_inverse() else { continue };
            let [before, after] =
                [from, to].map(|it| it.orientation * (parts[part].inertia * halves(&twist(it))[1]));
            let axes = middle[part].orientation;
            changes[part] = six(
                to.velocity - from.velocity,
                axes * (inverse * (axes.inverse() * (after - before))),
            );
        }
        for (reading, (first, last)) in
            outcome.readings.joints.iter_mut().zip(first.along.iter().zip(&last.along))
        {
            [reading.motor, reading.passive] =
                [0, 1].map(|at| first[at] + late * (last[at] - first[at]));
        }
        let applied = first.applied.iter().zip(&last.applied).map(|(a, b)| a + (b - a) * late);
        let (plan, samples) =
            (Plan { step: seconds, substeps: 1 }, [start.sample.clone(), sample, end.sample]);
        let mut setup = Setup::new(
            Prediction { plan, middle, samples, screws, reductions, factors },
            Default::default(),
        );
        setup.applied = applied.collect();
        now.conclude(&setup, &changes, &mut outcome);
        let error = memory.error;
        (outcome.state.implicit, outcome.state.tautness) = (Some(memory), 0.0);
        Taken { setup, outcome, error }
    }
}

impl Failure {
    /// `remedy` ends the message.
    pub fn error(self, mechanism: &Mechanism, seconds: f64, remedy: &str) -> Error {
        let cause = match self {
            Self::Fault(Fault::Spin(part)) => {
                let part = &mechanism.parts[part];
                return part.origin.error(format!(
                    "body `{}` would turn too far in a substep of {seconds:.3e} s; {remedy}",
                    part.name
                ));
            }
            Self::Fault(fault) => {
                return fault.error(mechanism, &format!(" after a substep of {seconds:.3e} s"));
            }
            Self::Singular => {
                "the linear solver finds no solution of its system, as when a linkage \
                               is driven past the end of its travel"
                    .into()
            }
            Self::NotConverged { iterations, part } => {
                format!(
                    "after {iterations} iterations it still moves body `{}`",
                    mechanism.parts[part].name
                )
            }
        };
        Error::Failed(format!(
            "Newton's method has not converged in a substep of {seconds:.3e} s: {cause}; {remedy}"
        ))
    }
}
