//! What an implicit step cannot do: all that is not smooth.

use crate::mechanism::Control;
use crate::{Error, Model, Result};
use std::collections::HashSet;

const REMEDY: &str = "leave out `solver.integrator`, or make it \"half-implicit\"";

/// Refuses an implicit integrator for a mechanism that has contact, limits or friction.
pub fn check_integrator(model: &Model) -> Result<()> {
    let mechanism = &model.mechanism;
    if model.solver.implicit_mechanism.is_none() {
        return Ok(());
    } else if !model.kinds.is_empty() {
        return Err(Error::BadInput(format!(
            "an implicit integrator cannot move bodies among particles; {REMEDY}"
        )));
    }
    let cannot = |what: String| format!("{what}, which an implicit integrator cannot do; {REMEDY}");
    for joint in &mechanism.joints {
        let what = if joint.limits.iter().any(|limit| limit.is_finite()) {
            "has `limits`"
        } else if joint.brake.is_some() {
            "has a `brake`"
        } else if joint.slips() {
            "is a clutch, a converter, a gearbox or a tyre, and slips"
        } else {
            continue;
        };
        return Err(joint.origin.error(cannot(format!("joint `{}` {what}", joint.name))));
    }
    if let Some(motor) =
        mechanism.motors.iter().find(|it| !it.is_rigid() && it.control != Control::Force)
    {
        let what =
            if motor.engine.is_some() { "follows an engine's curve" } else { "has a `max_force`" };
        return Err(motor.origin.error(cannot(format!("motor `{}` {what}", motor.name))));
    }

    let joined = mechanism.joints.iter().enumerate().filter(|(index, joint)| {
        !joint.collide && model.stages.iter().all(|stage| stage.mechanism.joints[*index])
    });
    let apart: HashSet<_> = joined.map(|(_, joint)| joint.mounts.map(|mount| mount.part)).collect();
    let shaped = || mechanism.parts.iter().enumerate().filter(|(_, part)| part.shape.is_some());
    for (index, part) in shaped().filter(|(_, part)| part.is_free()) {
        let walls = model.walls.iter().filter(|wall| wall.filter.meets(&part.filter));
        let others = shaped().filter(|&(at, other)| {
            let is_apart =
                || [[at, index], [index, at]].iter().any(|it| apart.contains(&it.map(Some)));
            at != index && other.filter.meets(&part.filter) && !is_apart()
        });
        let mut met =
            walls.map(|wall| ("wall", &wall.name)).chain(others.map(|it| ("body", &it.1.name)));
        if let Some((kind, name)) = met.next() {
            return Err(part.origin.error(format!(
                "body `{}` could touch {kind} `{name}`, and an implicit integrator has no contact; let \
                 them pass through each other with `groups` and `ignores`, or {REMEDY}",
                part.name
            )));
        }
    }
    Ok(())
}
