//! A substep of the mechanism and the grains together, as one problem for the [solvers](crate::solver).
//!
//! The joints have no rows, since the rig's speeds satisfy them. The Delassus operator takes the
//! grains' loads on the parts through those speeds, with no sharing of masses.

use super::{Rig, Six};
use crate::Result;
use crate::model::FrictionLaw;
use crate::pass::Trial;
use crate::solver::{self, Cone, ConeProblem, Order, Report, Task, Triple};

/// The grains' contacts, some of which are with parts.
pub trait Bed: ConeProblem {
    /// What these impulses of all ranks do to each of so many parts, about its centre.
    fn loads(&mut self, x: &Self::Vector, parts: usize) -> Vec<[f64; 6]>;
    /// From now on [`ConeProblem::velocity`] has each part this much faster than it was at first.
    fn move_parts(&mut self, changes: &[Six]);
    /// The two sums of [`ConeProblem::residual`]: see [`Cone::misfit`].
    fn misfit(&mut self, x: &Self::Vector, u: &Self::Vector) -> [f64; 2];
}

/// That of a scene without grains.
pub struct NoBed;

/// One of the rig's points or bounds, scaled as [`ConeProblem`] says.
pub(super) struct Own {
    /// Its rows, from the first.
    pub row: usize,
    count: usize,
    /// The normal and the tangential entry of its block.
    block: [f64; 2],
    cone: Cone,
    /// Of a bound's scaled impulse.
    range: [f64; 2],
    /// Not scaled.
    pub bias: f64,
    pub softness: f64,
}

struct Whole<'a, B> {
    rig: &'a Rig,
    bed: &'a mut B,
    own: Vec<Own>,
    law: FrictionLaw,
    /// The rig's, under the last impulses whose velocities were asked for.
    speeds: Vec<f64>,
}

impl Own {
    fn scale(&self, axis: usize) -> f64 {
        self.block[axis.min(1)].sqrt()
    }

    fn clamped(&self, [normal, s, t]: Triple) -> Triple {
        [normal.max(self.range[0]).min(self.range[1]), s, t]
    }
}

impl Rig {
    pub(super) fn own_cones(&self) -> Vec<Own> {
        let points = self.points.iter().map(|point| {
            let rows = &self.rows[point.rows()];
            let ([bias, give], block) =
                (point.state(rows, [0.0; 3]).bias(&self.law), [rows[0].mobility, rows[1].mobility]);
            let cone = Cone::with_friction(point.friction * (block[1] / block[0]).sqrt());
            let (row, range) = (point.row as usize, [f64::NEG_INFINITY, f64::INFINITY]);
            Own { row, count: 3, block, cone, range, bias, softness: give * block[0] }
        });
        let bounds = self.bounds.iter().map(|bound| {
            let (row, softness) = (bound.row as usize, bound.softness);
            let entry = self.rows[row].mobility + softness;
            let range = [bound.least, bound.most].map(|impulse| impulse * entry.sqrt());
            Own {
                row,
                count: 1,
                block: [entry; 2],
                cone: Cone::BILATERAL,
                range,
                bias: bound.bias(),
                softness,
            }
        });
        points.chain(bounds).collect()
    }

    /// Solves a substep that a sweep has begun. `x` has the bed's impulses, and gets the new ones.
    pub fn solve<B: Bed>(
        &mut self,
        bed: &mut B,
        x: &mut B::Vector,
        task: &Task,
        law: FrictionLaw,
    ) -> Result<Report> {
        let own = self.own_cones();
        let impulses = own.iter().map(|own| {
            [0, 1, 2].map(|at| {
                if at < own.count { self.rows[own.row + at].impulse * own.scale(at) } else { 0.0 }
            })
        });
        let mut both = (std::mem::replace(x, bed.zeros()), impulses.collect());
        let mut whole = Whole { rig: self, bed, own, law, speeds: Vec::new() };
        let report = solver::iterate(&mut whole, &mut both, task)?;
        let loads = whole.push(&both);
        let Whole { own, speeds, .. } = whole;
        self.speeds = speeds;
        self.parts.iter_mut().zip(loads).for_each(|(part, load)| part.pushed = load.into());
        for (own, x) in own.iter().zip(&both.1) {
            (0..own.count).for_each(|at| self.rows[own.row + at].impulse = x[at] / own.scale(at));
        }
        *x = both.0;
        Ok(report)
    }
}

type Both<B> = (<B as ConeProblem>::Vector, Vec<Triple>);

impl<B: Bed> Whole<'_, B> {
    /// Finds the speeds under these impulses, and returns the grains' loads.
    fn push(&mut self, x: &Both<B>) -> Vec<[f64; 6]> {
        let rig = self.rig;
        let loads = if rig.near_grains { self.bed.loads(&x.0, rig.parts()) } else { Vec::new() };
        self.speeds.clone_from(&rig.speeds);
        rig.windows.spread(&rig.weights, &mut self.speeds, |speeds| {
            for (part, load) in loads.iter().enumerate() {
                let change = Six::from(*load) - rig.parts[part].pushed;
                rig.columns_of(part).for_each(|(at, column)| speeds[at] += column.dot(&change));
            }
            for (own, x) in self.own.iter().zip(&x.1) {
                for (at, row) in rig.rows[own.row..][..own.count].iter().enumerate() {
                    row.kick(x[at] / own.scale(at) - row.impulse, &rig.weights, speeds);
                }
            }
        });
        loads
    }
}

impl<B: Bed> ConeProblem for Whole<'_, B> {
    type Vector = Both<B>;

    fn zeros(&mut self) -> Both<B> {
        (self.bed.zeros(), vec![[0.0; 3]; self.own.len()])
    }

    fn combine(&mut self, sum: &mut Both<B>, (a, x): (f64, &Both<B>), (b, y): (f64, &Both<B>)) {
        self.bed.combine(&mut sum.0, (a, &x.0), (b, &y.0));
        let terms = x.1.as_flattened().iter().zip(y.1.as_flattened());
        sum.1
            .as_flattened_mut()
            .iter_mut()
            .zip(terms)
            .for_each(|(sum, (x, y))| *sum = a * x + b * y);
    }

    fn dot(&mut self, x: &Both<B>, y: &Both<B>) -> f64 {
        self.bed.dot(&x.0, &y.0) + super::block::dot(x.1.as_flattened(), y.1.as_flattened())
    }

    fn velocity(&mut self, x: &Both<B>, u: &mut Both<B>) {
        let (rig, felt) = (self.rig, self.push(x).len());
        let change = |part: usize| {
            rig.columns_of(part)
                .map(|(at, column)| column * (self.speeds[at] - rig.speeds[at]))
                .sum()
        };
        self.bed.move_parts(&(0..felt).map(change).collect::<Vec<Six>>());
        self.bed.velocity(&x.0, &mut u.0);
        for ((own, x), u) in self.own.iter().zip(&x.1).zip(&mut u.1) {
            for (at, row) in rig.rows[own.row..][..own.count].iter().enumerate() {
                u[at] = row.speed(rig.substep.into(), &rig.weights, &self.speeds) / own.scale(at);
            }
            u[0] += own.bias / own.scale(0) + own.softness * x[0] / own.block[0];
        }
    }

    fn anti_relaxation(&mut self, u: &Both<B>, a: &mut Both<B>) {
        self.bed.anti_relaxation(&u.0, &mut a.0);
        let share = f64::from(self.law == FrictionLaw::Coulomb);
        for ((own, u), a) in self.own.iter().zip(&u.1).zip(&mut a.1) {
            *a = [share * own.cone.lift(*u), 0.0, 0.0];
        }
    }

    fn project(&mut self, x: &mut Both<B>) {
        self.bed.project(&mut x.0);
        self.own.iter().zip(&mut x.1).for_each(|(own, x)| *x = own.clamped(own.cone.project(*x)));
    }

    fn residual(&mut self, x: &Both<B>, u: &Both<B>) -> f64 {
        let [mut misfit, mut effort] = self.bed.misfit(&x.0, &u.0);
        for ((own, &x), &[normal, s, t]) in self.own.iter().zip(&x.1).zip(&u.1) {
            // A bound at the end of its range is content with any speed that would take it beyond.
            let normal = normal.max(x[0] - own.range[1]).min(x[0] - own.range[0]);
            let terms = own.cone.misfit(x, [normal, s, t], own.block, self.law);
            (misfit, effort) = (misfit + terms[0], effort + terms[1]);
        }
        Trial { misfit, effort, ..Trial::default() }.residual()
    }

    fn sweep(&mut self, _: &mut Both<B>, _: f64, _: &[Order]) {
        unreachable!("a scene with general contacts is refused the methods that sweep")
    }
}

impl ConeProblem for NoBed {
    type Vector = ();

    fn zeros(&mut self) {}
    fn combine(&mut self, _: &mut (), _: (f64, &()), _: (f64, &())) {}
    fn velocity(&mut self, _: &(), _: &mut ()) {}
    fn anti_relaxation(&mut self, _: &(), _: &mut ()) {}
    fn project(&mut self, _: &mut ()) {}
    fn sweep(&mut self, _: &mut (), _: f64, _: &[Order]) {}

    fn dot(&mut self, _: &(), _: &()) -> f64 {
        0.0
    }

    fn residual(&mut self, _: &(), _: &()) -> f64 {
        0.0
    }
}

impl Bed for NoBed {
    fn move_parts(&mut self, _: &[Six]) {}

    fn loads(&mut self, _: &(), parts: usize) -> Vec<[f64; 6]> {
        vec![[0.0; 6]; parts]
    }

    fn misfit(&mut self, _: &(), _: &()) -> [f64; 2] {
        [0.0; 2]
    }
}
