//! Newton's method for the accelerations and the multipliers at the end of a step.
//!
//! The scheme is that of [`scree_flexible::Integrator`], with each part turned about its own axes,
//! and with the joints closed at the end: the equations are of index 3.

use super::forces::{Forces, Moment, Tangent, twist};
use super::{Failure, Implicit, Memory};
use crate::mechanism::flight::turned;
use crate::mechanism::joint::{Six, halves, six};
use crate::mechanism::machine::Now;
use crate::mechanism::{Part, PartState};
use crate::plates::{LinearSolver, Method};
use crate::{Result, Vec3};
use nalgebra::{Matrix3, Matrix6};

const MOST_ITERATIONS: u32 = 30;

/// It has converged once no correction is over this, in radians or in units of an island's size.
const TOLERANCE: f64 = 1e-9;

/// A part's mass, in its own axes.
pub(super) fn mass_of(part: &Part) -> Matrix6<f64> {
    let mut mass = Matrix6::identity() * part.mass;
    mass.fixed_view_mut::<3, 3>(3, 3).copy_from(&part.inertia);
    mass
}

/// From a change of a part's step to the change of its place: the derivative of the exponential.
fn movement(step: &Six) -> Matrix6<f64> {
    let [_, turn] = halves(step);
    let (angle, cross) = (turn.norm().max(1e-4), turn.cross_matrix());
    let turning = Matrix3::identity() - cross * ((1.0 - angle.cos()) / angle.powi(2))
        + cross * cross * ((angle - angle.sin()) / angle.powi(3));
    let mut whole = Matrix6::identity();
    whole.fixed_view_mut::<3, 3>(3, 3).copy_from(&turning);
    whole
}

/// The end of a step.
pub(super) struct Solved<'a> {
    pub end: Moment<'a>,
    pub forces: Forces,
    pub memory: Memory,
    /// Each part's shift, and its turn about its own axes.
    pub steps: Vec<Six>,
}

impl Implicit {
    /// From `start`, whose equations that repeat others are not `kept`. The outer error is one that
    /// no shorter step can help.
    pub(super) fn solve<'a>(
        &mut self,
        start: &Moment<'a>,
        (old, kept): (&Memory, &[bool]),
        seconds: f64,
    ) -> Result<std::result::Result<Solved<'a>, Failure>> {
        let (now, [alpha, beta, gamma, lag]) = (start.now, self.integration.method.weights());
        let (to_place, to_speed) = (beta * seconds * seconds, gamma * seconds);
        let parts = &now.mechanism().parts;
        let free = || (0..parts.len()).filter_map(|part| Some((part, start.unknowns[part]?)));
        let masses: Vec<f64> = free()
            .flat_map(|(part, _)| <[f64; 6]>::from(mass_of(&parts[part]).diagonal()))
            .collect();
        let reach = |accelerations: &[Six]| {
            let (mut moved, mut steps) = (Vec::new(), Vec::new());
            for (part, from) in start.parts.iter().enumerate() {
                let (before, after) = (old.accelerations[part], accelerations[part]);
                let step = (twist(from) + before * (lag * seconds)) * seconds + after * to_place;
                let speeds = twist(from) + before * (seconds - to_speed) + after * to_speed;
                steps.push(step);
                moved.push(match start.unknowns[part] {
                    Some(_) => displaced(from, &step, &speeds),
                    None => now.fly(part, from, [0.0, seconds]),
                });
            }
            (now.moment(start.unknowns, moved, seconds), steps)
        };

        // The first guess coasts, since the accelerations of stiff springs say little of the next.
        let mut new = old.clone();
        new.accelerations.iter_mut().for_each(|it| *it *= -lag / beta);
        let mut guess = vec![0.0; masses.len() + kept.len()];
        for (part, first) in free() {
            guess[first..][..6]
                .copy_from_slice((old.accelerations[part] - new.accelerations[part]).as_slice());
        }
        let mut worst = (0.0, 0);
        for _ in 0..MOST_ITERATIONS {
            let (end, steps) = reach(&new.accelerations);
            let is_exact = self.integration.solver == LinearSolver::Direct;
            let moves: Option<Vec<_>> = is_exact.then(|| steps.iter().map(movement).collect());
            self.system.begin(guess.len());
            let weights = [to_place, to_speed].map(|weight| (1.0 + alpha) * weight);
            let mut tangent =
                Tangent { system: &mut self.system, weights, moves: moves.as_deref() };
            let mut total = end.forces(Some(&mut tangent))?.total;
            for (nth, (&equation, &kept)) in self.equations.iter().zip(kept).enumerate() {
                let (row, multiplier) = (masses.len() + nth, kept.then_some(new.multipliers[nth]));
                end.constrain((equation, row), multiplier, &mut total, &mut tangent);
                if kept {
                    tangent.system.side[row] =
                        end.sample.error(now.mechanism(), equation) / to_place;
                }
            }
            for (part, first) in free() {
                let mass = mass_of(&parts[part]);
                let unmet = (1.0 + alpha) * total[part]
                    - alpha * old.forces[part]
                    - mass * new.accelerations[part];
                self.system.add_block(first, first, &mass);
                self.system.side[first..][..6].copy_from_slice(unmet.as_slice());
            }
            let Some(change) = self.system.solve(self.integration.solver, &masses, &guess) else {
                return Ok(Err(Failure::Singular));
            };
            guess.fill(0.0);
            worst = (0.0, 0);
            for (part, first) in free() {
                let change = Six::from_column_slice(&change[first..][..6]);
                new.accelerations[part] += change;
                let size = now.size_of(part, &change) * to_place;
                worst = if size > worst.0 { (size, part) } else { worst };
            }
            let changes = new.multipliers.iter_mut().zip(&change[masses.len()..]).zip(kept);
            changes.for_each(|((it, change), &kept)| {
                *it = if kept { *it + change / (1.0 + alpha) } else { 0.0 }
            });
            if worst.0 <= TOLERANCE || self.integration.method == Method::LinearisedEuler {
                for (part, _) in free() {
                    let gained = mass_of(&parts[part]) * new.accelerations[part];
                    new.forces[part] = (gained + alpha * old.forces[part]) / (1.0 + alpha);
                }
                let (end, steps) = reach(&new.accelerations);
                return Ok(Ok(Solved { forces: end.forces(None)?, end, memory: new, steps }));
            }
        }
        Ok(Err(Failure::NotConverged { iterations: MOST_ITERATIONS, part: worst.1 }))
    }
}

/// After a `step`, and with these `speeds`.
pub(super) fn displaced(from: &PartState, step: &Six, speeds: &Six) -> PartState {
    let ([shift, turn], [velocity, spin]) = (halves(step), halves(speeds));
    let orientation = turned(&from.orientation, &(from.orientation * turn));
    PartState { position: from.position + shift, orientation, velocity, spin: orientation * spin }
}

impl<'a> Now<'a> {
    pub(super) fn moment(
        self,
        unknowns: &'a [Option<usize>],
        parts: Vec<PartState>,
        seconds: f64,
    ) -> Moment<'a> {
        Moment {
            now: self,
            unknowns,
            seconds,
            sample: self.sample(&self.ends(&parts), seconds, true),
            parts,
        }
    }

    /// Of a free part's motion, in radians or in units of its island's size.
    pub(super) fn size_of(&self, part: usize, motion: &Six) -> f64 {
        let size =
            self.layout().nodes[part].map_or(1.0, |[island, _]| self.layout().islands[island].size);
        let [shift, turn] = halves(motion);
        turn.norm().max(shift.norm() / size)
    }
}

/// With its second half in the axes of a part, or back in those of the world.
pub(super) fn in_axes(part: &PartState, of: &Six, own: bool) -> Six {
    let [first, second]: [Vec3; 2] = halves(of);
    six(first, if own { part.orientation.inverse() } else { part.orientation } * second)
}
