//! What the solver settings cannot do with a scene's contacts.

use super::dial::Scales;
use super::passes::rigid_task;
use crate::grain::Inertias;
use crate::mechanism::check_integrator;
use crate::model::{FrictionLaw, Method};
use crate::{Error, Model, Result, Vec3};

/// Refuses settings that cannot solve the scene, or not on this many ranks.
pub fn check(model: &Model, ranks: usize) -> Result<()> {
    let solver = &model.solver;
    check_integrator(model)?;
    check_method(model)?;
    Scales::of(model).resolves(wall_springiness(model))?;
    match rigid_task(solver) {
        Some(task) if ranks > 1 && solver.method.is_direct() => {
            Err(task.refusal(&format!("on {ranks} ranks")))
        }
        _ => Ok(()),
    }
}

/// The default sweep takes every contact, and the gradient methods all that have only friction.
fn check_method(model: &Model) -> Result<()> {
    let solver = &model.solver;
    let setting = if solver.method != Method::Pgs {
        format!("`method = \"{}\"`", solver.method.name())
    } else if solver.friction_law == FrictionLaw::Convex {
        "`friction_law = \"convex\"`".into()
    } else if solver.relaxation != 1.0 {
        "`relaxation`".into()
    } else {
        return Ok(());
    };
    let (feature, remedy) = if !model.plates.is_empty() {
        ("`plates`", "leave it out")
    } else if !model.materials.all_laws().is_empty() {
        ("contact laws beyond friction", "leave it out")
    } else if let (Some(feature), false) =
        (model.general_features().first(), solver.method.is_gradient())
    {
        (*feature, "leave it out, or take the `method` \"apgd\", \"jacobi\" or \"spg\"")
    } else {
        return Ok(());
    };
    Err(Error::BadInput(format!(
        "{setting} does not work with {feature}, which the scene has; {remedy}"
    )))
}

/// The greatest [`crate::backend::Survey::springiness`] that is sure to come if a grain touches
/// a wall. Pairs of grains may never meet, so they are judged when they do.
fn wall_springiness(model: &Model) -> f64 {
    let (inertias, mut greatest) = (Inertias::of(model), 0.0f64);
    for (index, kind) in (0..).zip(&model.kinds) {
        let Some(radius) = kind.radius else { continue };
        let mobility = inertias.mobility(&kind.body(0, index, Vec3::zeros(), radius));
        let stiffnesses = model
            .walls
            .iter()
            .map(|wall| model.materials.laws(kind.material, wall.material).stiffest());
        greatest = stiffnesses.fold(greatest, |all, k| all.max(k * mobility));
    }
    greatest
}
