//! The keys of `[solver]` that choose an integrator.

use super::fields::Fields;
use scree_core::Result;
use scree_core::plates::{Integration, LinearSolver, Method};

pub(super) const KEYS: [&str; 4] = ["integrator", "alpha", "gamma", "linear_solver"];

/// That of the plates, and that of the mechanism if it is implicit. Among plates it never is.
pub(super) fn read(root: &Fields, solver: &Fields) -> Result<(Integration, Option<Integration>)> {
    if !root.named("plates")?.is_empty() {
        return Ok((chosen(solver)?, None));
    } else if root.named("bodies")?.is_empty() && root.named("shafts")?.is_empty() {
        solver.forbid(
            &KEYS,
            "is only for [plates.NAME], [bodies.NAME] or [shafts.NAME], and the scene has none",
        )?;
    }
    if solver.optional("integrator", |it| Ok(it.text()? == "half-implicit"))?.unwrap_or(true) {
        solver.forbid(&KEYS[1..], "needs an implicit `integrator`, such as \"hht\"")?;
        return Ok((Integration::default(), None));
    }
    solver.forbid(
        &["method", "tolerance", "iterations"],
        "is for contacts, and a mechanism with an implicit `integrator` has none",
    )?;
    Ok((Integration::default(), Some(chosen(solver)?)))
}

fn chosen(solver: &Fields) -> Result<Integration> {
    let methods = [
        ("hht", Method::Hht { alpha: 0.0 }),
        ("newmark", Method::Newmark { gamma: 0.0 }),
        ("trapezoidal", Method::Trapezoidal),
        ("implicit-euler", Method::ImplicitEuler),
        ("linearised-euler", Method::LinearisedEuler),
        ("half-implicit", Method::HalfImplicit),
    ];
    let mut method = solver.or("integrator", "hht", |item| item.choice("integrator", &methods))?;
    match &mut method {
        Method::Hht { alpha } => {
            *alpha = solver.or("alpha", Integration::ALPHA, |it| it.within(-1.0 / 3.0..=0.0, ""))?
        }
        _ => solver.forbid(&["alpha"], "is only for the integrator \"hht\"")?,
    }
    match &mut method {
        Method::Newmark { gamma } => {
            *gamma = solver.or("gamma", 0.5, |it| it.within(0.5..=1.0, ""))?
        }
        _ => solver.forbid(&["gamma"], "is only for the integrator \"newmark\"")?,
    }
    let solvers = [("direct", LinearSolver::Direct), ("minres", LinearSolver::Minres)];
    Ok(Integration {
        method,
        solver: solver.or("linear_solver", "direct", |it| it.choice("linear solver", &solvers))?,
    })
}
