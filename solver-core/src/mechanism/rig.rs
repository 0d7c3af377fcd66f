//! The mechanism through the substeps of one step: plain arrays, and the passes over them.
//!
//! Its unknowns are `speeds`, in coordinates that satisfy the joints and in which every mass is 1.
//! Those of a dissection overlap, and [`Windows`] keeps them in agreement.

use super::AddedMass;
use super::joint::{Six, halves};
use super::rows::{Bound, RigPoint, Row, Span};
use super::wide::{flushed, widely};
use super::windows::Windows;
use crate::Vec3;
use crate::contact::law::Substep;
use crate::pass::{Pass, Trial};
use bytemuck::{Pod, Zeroable};
use nalgebra::Matrix6;

/// In an impact that rebounds, the points are swept this many more times. One sweep leaves a face
/// that lands flat with a spin.
const MOST_REPEATS: usize = 6;

/// The bounds are swept at most this often in a pass, before conjugate gradients take over.
pub(super) const MOST_ROUNDS: usize = 24;

/// Or until the energy of their changes is under this share of that of their impulses.
pub(super) const SETTLED: f64 = 1e-20;

/// In world axes, about the centre of mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PartMotion {
    /// With the impulses of the current substep as they stand, m/s.
    pub velocity: Vec3,
    /// Likewise, rad/s.
    pub spin: Vec3,
    /// In this step, before the current substep, m.
    pub shift: Vec3,
    /// Likewise, rad.
    pub turn: Vec3,
}

/// In substep `k` a part's velocity and spin are `base + k ramp`, plus each speed of its span
/// times its column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RigPart {
    pub base: Six,
    pub ramp: Six,
    /// The grains' impulse on it in the current substep, and its moment.
    pub pushed: Six,
    /// The sum of those of the substeps before.
    pub pushed_before: Six,
    /// How many grains' contacts share the mass of its island.
    pub sharers: f64,
    /// Empty unless it is free.
    pub span: Span,
    /// Its first column in [`Rig::columns`], and how far it is to each next one.
    pub column: u32,
    pub stride: u32,
}

/// One reduced coordinate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Coordinate {
    /// Its speed at the end of the substep before.
    pub before: f64,
    /// The sum of its speeds in all the substeps before.
    pub travel: f64,
    /// What gravity, loads and motors of a set force add to it in the first substep.
    pub gain: f64,
    /// And how much more in each that follows.
    pub ramp: f64,
}

/// For each pass, a back end calls [`Self::open`], sweeps the grains against the parts as
/// [`Self::motion`] then has them, hands over their impulses, and calls [`Self::sweep`].
///
/// Through the passes only these change: `substep`, `speeds`, `coordinates`, `rows`, `points`,
/// `bounds`, and what `parts` have been pushed by.
#[derive(Clone, Debug, Default)]
pub struct Rig {
    pub law: Substep<f64>,
    /// The number of the current one, from 0.
    pub substep: u32,
    /// Whether any grain on any rank is near any part.
    pub near_grains: bool,
    pub parts: Vec<RigPart>,
    pub columns: Vec<Six>,
    pub speeds: Vec<f64>,
    /// One for each speed.
    pub coordinates: Vec<Coordinate>,
    pub rows: Vec<Row>,
    /// Those of the windows and of the rows.
    pub weights: Vec<f64>,
    pub points: Vec<RigPoint>,
    pub bounds: Vec<Bound>,
    pub windows: Windows,
}

impl Rig {
    pub fn parts(&self) -> usize {
        self.parts.len()
    }

    /// Each of a part's columns, with the number of its speed.
    #[inline]
    pub(super) fn columns_of(&self, part: usize) -> impl Iterator<Item = (usize, &Six)> {
        let RigPart { span, column, stride, .. } = self.parts[part];
        let at = move |nth: u32| &self.columns[(column + nth * stride) as usize];
        (0..span.count).map(move |nth| ((span.first + nth) as usize, at(nth)))
    }

    /// The change of a part's velocity and spin for an impulse and its moment, as each grain's
    /// contact sees it: times the number of those that share the mass.
    pub fn split_mobility(&self, part: usize) -> Matrix6<f64> {
        let whole: Matrix6<f64> = self.columns_of(part).map(|(_, it)| it * it.transpose()).sum();
        whole * self.parts[part].sharers.max(1.0)
    }

    pub fn feels_grains(&self) -> bool {
        self.near_grains
    }

    pub fn open(&mut self, pass: Pass) {
        match pass {
            Pass::Warm => {
                self.speeds
                    .iter_mut()
                    .zip(&self.coordinates)
                    .for_each(|(speed, it)| *speed = it.before + it.gain);
                let Self { windows, rows, weights, speeds, .. } = self;
                windows.spread(weights, speeds, |speeds| {
                    rows.iter().for_each(|row| row.kick(row.impulse, weights, speeds));
                });
            }
            Pass::First => {
                self.points
                    .iter_mut()
                    .for_each(|it| it.begin(&self.rows[it.row as usize], &self.law));
            }
            Pass::Next => self.end_substep(),
            Pass::Again => {}
        }
    }

    /// The same impulses then act again, which gives the same change of the speeds.
    fn end_substep(&mut self) {
        let Self { law, rows, weights, speeds, .. } = self;
        let substep = f64::from(self.substep);
        for point in &mut self.points {
            let row = &rows[point.row as usize];
            point.stretch(&rows[point.rows()], |row| row.speed(substep, weights, speeds), law);
            point.end_substep(row, substep, row.speed(substep, weights, speeds), law);
            if point.impact.restitution > 0.0 {
                point.impact.plan(row.mobility.recip(), law);
            }
        }
        for bound in &mut self.bounds {
            bound.value += law.substep * rows[bound.row as usize].speed(substep, weights, speeds);
        }
        rows.iter_mut().for_each(|row| row.before += row.impulse);
        if self.near_grains {
            self.parts.iter_mut().for_each(|part| part.pushed_before += part.pushed);
        }
        for (speed, coordinate) in speeds.iter_mut().zip(&mut self.coordinates) {
            coordinate.travel += *speed;
            (*speed, coordinate.before) =
                (2.0 * *speed - coordinate.before + coordinate.ramp, *speed);
        }
        self.substep += 1;
    }

    pub fn motion(&self, part: usize) -> PartMotion {
        let (RigPart { base, ramp, .. }, substep) = (&self.parts[part], f64::from(self.substep));
        let mut twist = base + ramp * substep;
        let mut travel = (base + ramp * (0.5 * (substep - 1.0))) * substep;
        for (at, column) in self.columns_of(part) {
            twist += column * self.speeds[at];
            travel += column * self.coordinates[at].travel;
        }
        let ([velocity, spin], [shift, turn]) =
            (halves(&twist), halves(&(travel * self.law.substep)));
        PartMotion { velocity, spin, shift, turn }
    }

    /// For each part, how all ranks' grains have changed their impulse on it in this pass, and its
    /// moment about the centre of mass.
    pub fn push(&mut self, changes: &[[f64; 6]]) {
        let Self { windows, weights, speeds, parts, columns, .. } = self;
        windows.spread(weights, speeds, |speeds| {
            for (part, change) in parts.iter_mut().zip(changes) {
                let change = Six::from(*change);
                part.pushed += change;
                for (nth, speed) in speeds[part.span.range()].iter_mut().enumerate() {
                    *speed +=
                        columns[part.column as usize + nth * part.stride as usize].dot(&change);
                }
            }
        });
    }

    /// The contact points in the order of a sweep: there and back. One way only, it would lean to one
    /// side, and a heavy part on a light one would rock and creep.
    pub fn visits(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let count = self.points.len();
        (0..count).chain((0..count).rev().skip(1))
    }

    /// The bounds come last, so that a substep ends with them met.
    pub fn sweep(&mut self, pass: Pass) {
        if pass != Pass::Warm {
            flushed(!self.windows.is_empty(), || {
                let is_settled = widely(
                    #[inline(always)]
                    || self.sweep_rows(true, MOST_ROUNDS),
                );
                if !is_settled {
                    self.settle_bounds(&AddedMass::default());
                }
            });
        }
    }

    /// Returns whether the bounds have settled within so many `rounds`.
    #[inline(always)]
    pub(super) fn sweep_rows(&mut self, with_points: bool, rounds: usize) -> bool {
        let (substep, visits) = (f64::from(self.substep), self.visits());
        let Self { law, rows, weights, speeds, points, bounds, windows, .. } = self;
        let mut focus = windows.focus(weights);
        for _ in 0..if with_points { 1 + MOST_REPEATS } else { 0 } {
            for point in visits.clone().map(|at| &points[at]) {
                focus.open(&rows[point.row as usize], speeds);
                point.solve(&mut rows[point.rows()], substep, law, weights, speeds);
                focus.close(speeds);
            }
            let is_struck = |RigPoint { impact, row, .. }: &RigPoint| {
                impact.restitution > 0.0 && impact.is_open(rows[*row as usize].impulse)
            };
            if !points.iter().any(is_struck) {
                break;
            }
        }
        let mut is_settled = false;
        for _ in 0..rounds {
            let (mut change, mut size) = (0.0, 0.0);
            for bound in &*bounds {
                let row = &mut rows[bound.row as usize];
                focus.open(row, speeds);
                let impulse = bound.answer(row, row.speed(substep, weights, speeds));
                change += (impulse - row.impulse).powi(2) * row.mobility;
                size += impulse * impulse * row.mobility;
                row.set(impulse, weights, speeds);
                focus.close(speeds);
            }
            is_settled = change <= SETTLED * size;
            if is_settled {
                break;
            }
        }
        focus.end(speeds);
        is_settled
    }

    /// What [`crate::backend::Substeps::sweep`] does, where there is no grain. `opening` is the pass
    /// that the next substep begins with.
    pub fn run(&mut self, opening: &mut Pass, count: u32, sweeps: u32) {
        for nth in 0..count.max(1) * sweeps {
            let opens = count > 0 && nth % sweeps == 0;
            let mut pass = if opens { std::mem::replace(opening, Pass::Next) } else { Pass::Again };
            if pass == Pass::Warm {
                self.open(std::mem::replace(&mut pass, Pass::First));
            }
            self.open(pass);
            self.sweep(pass);
        }
    }

    /// How good its own contacts and bounds are after the substeps so far.
    pub fn trial(&self) -> Trial {
        widely(
            #[inline(always)]
            || self.measure(),
        )
    }

    #[inline(always)]
    fn measure(&self) -> Trial {
        let (substep, mut trial) = (f64::from(self.substep), Trial::default());
        let (mut speeds, mut rows) = (self.speeds.clone(), Vec::new());
        let mut count = |row: &Row, impulse: f64| {
            trial.misfit += ((impulse - row.impulse) * row.mobility).powi(2);
            trial.effort += (row.impulse * row.mobility).powi(2);
        };
        let mut overlap = 0.0f64;
        for point in &self.points {
            let old = &self.rows[point.rows()];
            let velocity = Row::speeds(old, substep, &self.weights, &speeds);
            old.clone_into(&mut rows);
            let push = point.solve(&mut rows, substep, &self.law, &self.weights, &mut speeds);
            let depth = point.state(old, velocity).overlap(
                push,
                point.first_gap + point.set,
                &point.laws,
                &self.law,
            );
            overlap = overlap.max(depth / point.diameter);
            old.iter().zip(&rows).for_each(|(old, new)| count(old, new.impulse));
            for span in old[0].spans {
                speeds[span.range()].copy_from_slice(&self.speeds[span.range()]);
            }
        }
        for bound in &self.bounds {
            let row = &self.rows[bound.row as usize];
            count(row, bound.answer(row, row.speed(substep, &self.weights, &speeds)));
        }
        Trial { overlap, ..trial }
    }
}
