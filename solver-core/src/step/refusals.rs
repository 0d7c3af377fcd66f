//! What the solver settings cannot do with a scene's contacts.

use super::dial::Scales;
use super::passes::rigid_task;
use crate::grain::Inertias;
use crate::model::{FrictionLaw, Method};
use crate::{Error, Model, Result, Vec3};

/// Refuses settings that cannot solve the scene, or not on this many ranks.
pub fn check(model: &Model, ranks: usize) -> Result<()> {
    let solver = &model.solver;
    let setting = if solver.friction_law == FrictionLaw::Convex {
        Some("`friction_law = \"convex\"`")
    } else if solver.method != Method::Pgs {
        Some("a `method` other than \"pgs\"")
    } else {
        (solver.relaxation != 1.0).then_some("`relaxation`")
    };
    let plates = (!model.plates.is_empty()).then_some("`plates`");
    if let Some((setting, feature)) =
        setting.zip(plates.or(model.general_features().first().copied()))
    {
        return Err(Error::BadInput(format!(
            "{setting} works only on the contacts of plain spheres, and the scene has {feature}"
        )));
    }
    Scales::of(model).resolves(wall_springiness(model))?;
    match rigid_task(solver) {
        Some(task) if ranks > 1 && solver.method.is_direct() => {
            Err(task.refusal(&format!("on {ranks} ranks")))
        }
        _ => Ok(()),
    }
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
