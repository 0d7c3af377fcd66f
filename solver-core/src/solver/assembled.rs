//! A [`ConeProblem`] whose operator is a matrix.

use super::blocks::{self, Block, Blocks};
use super::{Cone, ConeProblem, Order, Problem};
use crate::Vec3;
use crate::model::FrictionLaw;
use crate::pass::Trial;

/// What a tolerance is a bound on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// The residual of a step, [`Trial::residual`], which does not depend on the units.
    Residual,
    /// FCLIB's error of the natural map, `|x - Π(x - u - a)| / max(|r|, |x|, |u|)`, as Siconos
    /// 4.4 scales it. It adds impulses to velocities, so it does.
    Standard,
}

pub(super) struct Assembled<'a> {
    pub n: Blocks,
    pub r: Vec<Vec3>,
    pub cones: Vec<Cone>,
    pub law: FrictionLaw,
    /// For each contact, what its impulse is multiplied by.
    pub scales: Vec<Vec3>,
    /// For each contact, a bound on the eigenvalues of its block: 1 for spheres.
    stiffest: Vec<f64>,
    unscaled: &'a Problem,
    criterion: Criterion,
}

impl<'a> Assembled<'a> {
    pub fn new(problem: &'a Problem, law: FrictionLaw, criterion: Criterion) -> Self {
        let mut n = Blocks::of(&problem.delassus);
        let own = |n: &Blocks, row: usize| n.values[n.find(row, row)];
        let scales: Vec<Vec3> = (0..n.rows()).map(|row| scale_of(&own(&n, row))).collect();
        n.map(|row, column, block| {
            block.component_div(&(scales[row] * scales[column].transpose()))
        });
        let cones: Vec<Cone> =
            problem.cones.iter().zip(&scales).map(|(cone, s)| cone.widened(s.y / s.x)).collect();
        let stiffest = |row: usize| match cones[row].friction() {
            0.0 => 1.0,
            _ => own(&n, row).abs().column_sum().max().max(1.0),
        };
        Self {
            r: problem.free.iter().zip(&scales).map(|(r, s)| r.component_div(s)).collect(),
            stiffest: (0..n.rows()).map(stiffest).collect(),
            n,
            cones,
            law,
            scales,
            unscaled: problem,
            criterion,
        }
    }

    pub fn lift(&self, cone: Cone, u: &Vec3) -> Vec3 {
        match self.law {
            FrictionLaw::Coulomb => Vec3::new(cone.lift((*u).into()), 0.0, 0.0),
            FrictionLaw::Convex => Vec3::zeros(),
        }
    }

    pub fn velocity_of(&self, x: &[Vec3]) -> Vec<Vec3> {
        let mut u = self.n.product(x);
        blocks::add(&mut u, 1.0, &self.r);
        u
    }

    fn standard_error(&self, x: &[Vec3], u: &[Vec3]) -> f64 {
        let [mut error, mut free, mut impulse, mut velocity] = [0.0; 4];
        for (row, &cone) in self.unscaled.cones.iter().enumerate() {
            let scale = &self.scales[row];
            let (x, u) = (x[row].component_div(scale), u[row].component_mul(scale));
            error +=
                (x - Vec3::from(cone.project((x - u - self.lift(cone, &u)).into()))).norm_squared();
            free += self.unscaled.free[row].norm_squared();
            impulse += x.norm_squared();
            velocity += u.norm_squared();
        }
        let size = free.max(impulse).max(velocity).sqrt();
        if size > f64::EPSILON { error.sqrt() / size } else { error.sqrt() }
    }
}

/// A direction in which nothing can move has no scale of its own.
fn scale_of(block: &Block) -> Vec3 {
    let (normal, tangential) = (block[(0, 0)], 0.5 * (block[(1, 1)] + block[(2, 2)]));
    let largest = Some(normal.max(tangential)).filter(|&entry| entry > 0.0).unwrap_or(1.0);
    let root = |entry: f64| if entry > 1e-12 * largest { entry } else { largest }.sqrt();
    Vec3::new(root(normal), root(tangential), root(tangential))
}

impl ConeProblem for Assembled<'_> {
    type Vector = Vec<Vec3>;

    fn zeros(&mut self) -> Vec<Vec3> {
        vec![Vec3::zeros(); self.r.len()]
    }

    fn combine(
        &mut self,
        sum: &mut Vec<Vec3>,
        (a, x): (f64, &Vec<Vec3>),
        (b, y): (f64, &Vec<Vec3>),
    ) {
        sum.iter_mut().zip(x.iter().zip(y)).for_each(|(sum, (x, y))| *sum = a * x + b * y);
    }

    fn dot(&mut self, x: &Vec<Vec3>, y: &Vec<Vec3>) -> f64 {
        blocks::dot(x, y)
    }

    fn velocity(&mut self, x: &Vec<Vec3>, u: &mut Vec<Vec3>) {
        *u = self.velocity_of(x);
    }

    fn anti_relaxation(&mut self, u: &Vec<Vec3>, a: &mut Vec<Vec3>) {
        a.iter_mut().zip(u).zip(&self.cones).for_each(|((a, u), &cone)| *a = self.lift(cone, u));
    }

    fn project(&mut self, x: &mut Vec<Vec3>) {
        x.iter_mut().zip(&self.cones).for_each(|(x, cone)| *x = cone.project((*x).into()).into());
    }

    fn residual(&mut self, x: &Vec<Vec3>, u: &Vec<Vec3>) -> f64 {
        if self.criterion == Criterion::Standard {
            return self.standard_error(x, u);
        }
        let mut sums = Trial::default();
        for (row, (cone, scale)) in self.cones.iter().zip(&self.scales).enumerate() {
            let block = [scale.x * scale.x, scale.y * scale.y];
            let [misfit, effort] = cone.misfit(x[row].into(), u[row].into(), block, self.law);
            (sums.misfit, sums.effort) = (sums.misfit + misfit, sums.effort + effort);
        }
        sums.residual()
    }

    fn sweep(&mut self, x: &mut Vec<Vec3>, relaxation: f64, orders: &[Order]) {
        let rows = x.len();
        for (order, turn) in
            orders.iter().flat_map(|&order| (0..rows).map(move |turn| (order, turn)))
        {
            let row = if order == Order::Forward { turn } else { rows - 1 - turn };
            let u = self.n.times(self.n.row(row), x) + self.r[row];
            let step = u * (relaxation / self.stiffest[row]);
            x[row] = self.cones[row].alone(x[row].into(), step.into(), self.law).into();
        }
    }
}
