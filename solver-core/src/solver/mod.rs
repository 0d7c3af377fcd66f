//! The contact solvers of the papers, above one interface and with one residual.
//!
//! Each solves a cone complementarity problem: with `u = N x + r`, find impulses `x` in their
//! cones such that `u + a` is in the dual cones and at right angles to `x`. For Coulomb's law
//! `a` is the anti-relaxation term `(friction |u_t|, 0, 0)`. For the convex relaxation it is 0,
//! and the problem is to minimise `x·N x / 2 + r·x`.
//!
//! The first-order methods see only a [`ConeProblem`], which a back end implements without a
//! matrix. The direct methods need a [`Problem`], which has one. `docs/solvers.md` compares them.

mod apgd;
mod assembled;
mod blocks;
mod cone;
mod direct;
mod monitor;
mod operator;
mod problem;
mod reduction;
mod rows;
mod spg;
mod splitting;

pub use assembled::Criterion;
pub use cone::{Cone, Triple};
pub use monitor::{Limits, Mark, Monitor, Report, Status};
pub use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
pub use operator::{ConeProblem, Order};
pub use problem::{Problem, Solution};
pub use reduction::{Irreducible, reduce};
pub use rows::{Row, WALL};

use crate::model::{FrictionLaw, Method};
use crate::{Error, Result, Vec3};
use assembled::Assembled;
use monitor::Best;

/// How to solve a problem, and when to stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    /// Unset, methods are tried in turn, which needs a [`Problem`].
    pub method: Option<Method>,
    /// The factor on the steps of Jacobi and Gauss-Seidel, between 0 and 2.
    pub relaxation: f64,
    /// Whether an interior-point method iterates on its Newton systems instead of factorising.
    pub krylov: bool,
    pub limits: Limits,
}

/// Improves `x` by a first-order method. Collective, if the problem's operations are.
pub fn iterate<P: ConeProblem>(problem: &mut P, x: &mut P::Vector, task: &Task) -> Result<Report> {
    let mut best = Best::starting_at(problem, x, task.limits);
    let status = match best.monitor.status() {
        Some(status) => status,
        None => first_order(problem, &mut best, task)?,
    };
    Ok(best.finish(status, x))
}

impl Problem {
    /// By any method, from the impulses `start`, or from none if that is empty.
    pub fn solve(
        &self,
        start: &[Vec3],
        (law, criterion): (FrictionLaw, Criterion),
        task: &Task,
    ) -> Result<Solution> {
        let problem = &mut Assembled::new(self, law, criterion);
        let mut x = problem.zeros();
        x.iter_mut()
            .zip(start)
            .zip(&problem.scales)
            .for_each(|((x, p), s)| *x = p.component_mul(s));
        let (mut best, mut methods) = (Best::starting_at(problem, &x, task.limits), Vec::new());
        let status = match (best.monitor.status(), task.method) {
            (Some(status), _) => status,
            (None, None) => direct::combined(problem, &mut best, &mut methods)?,
            (None, Some(method)) => {
                methods.push(method);
                match method.is_direct() {
                    true => direct::solve(problem, &mut best, method, task.krylov)?,
                    false => first_order(problem, &mut best, task)?,
                }
            }
        };
        let mut report = best.finish(status, &mut x);
        let u = problem.velocity_of(&x);
        report.residual = problem.residual(&x, &u);
        Ok(Solution {
            impulses: x.iter().zip(&problem.scales).map(|(x, s)| x.component_div(s)).collect(),
            velocities: u.iter().zip(&problem.scales).map(|(u, s)| u.component_mul(s)).collect(),
            report,
            methods,
        })
    }
}

fn first_order<P: ConeProblem>(
    problem: &mut P,
    best: &mut Best<P::Vector>,
    task: &Task,
) -> Result<Status> {
    let (forward, both) = ([Order::Forward], [Order::Forward, Order::Backward]);
    Ok(match task.method {
        Some(Method::Pgs) => splitting::gauss_seidel(problem, best, task.relaxation, &forward),
        Some(Method::Ssor) => splitting::gauss_seidel(problem, best, task.relaxation, &both),
        Some(Method::Jacobi) => splitting::jacobi(problem, best, task.relaxation),
        Some(Method::Apgd) => apgd::solve(problem, best),
        Some(Method::Spg) => spg::solve(problem, best),
        Some(Method::Pdip | Method::Scip | Method::Admm) | None => {
            return Err(task.refusal("without a matrix"));
        }
    })
}

impl Task {
    /// Says that the method does not run `place`, and which do.
    pub fn refusal(&self, place: &str) -> Error {
        let name = self.method.map_or("auto", Method::name);
        Error::BadInput(format!(
            "solver.method = \"{name}\" does not run {place}: it factorises a matrix in one \
             process on the CPU; run it so, or use \"pgs\", \"ssor\", \"jacobi\", \"apgd\" or \"spg\""
        ))
    }
}
