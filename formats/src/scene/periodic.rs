//! Whether the walls and the parts can repeat across the periodic faces.

use super::shapes::AXES;
use crate::text::quoted;
use scree_core::geometry::{Images, WallShape};
use scree_core::model::{Pose, Wall};
use scree_core::{Model, Origin, Result, Vec3};

/// The most images of one wall or part that may lie over each other.
const MOST_IMAGES: f64 = 256.0;

pub(super) fn check(model: &Model) -> Result<()> {
    let period = model.domain.period();
    for wall in &model.walls {
        for axis in (0..3).filter(|&axis| period[axis] > 0.0) {
            if let Some(fault) = fault(model, wall, axis) {
                let (name, axis) = (quoted(&wall.name), AXES[axis]);
                return Err(wall.origin.error(format!(
                    "wall {name} cannot repeat along the periodic axis {axis}, since {fault}"
                )));
            }
        }
        let pose = Pose::identity();
        let moved = wall.movement.map(|at| (&model.movements[at], &pose));
        fits(&model.domain.wall_images(&wall.shape, moved), &wall.name, &wall.origin)?;
    }
    for part in &model.mechanism.parts {
        let Some(placed) = part.placed(&part.start) else { continue };
        fits(&model.part_images(part.role, &placed), &part.name, &part.origin)?;
        if part.is_free() && period.iter().any(|&it| it > 0.0 && it < 2.0 * placed.shape.radius) {
            let (origin, name) = (&part.origin, quoted(&part.name));
            tracing::warn!(
                "{origin}: body {name} can reach across the period, and passes through its own images"
            );
        }
    }
    Ok(())
}

fn fault(model: &Model, wall: &Wall, axis: usize) -> Option<&'static str> {
    let (along, bounds) = (Vec3::ith(axis, 1.0), &model.domain.bounds);
    let movement = wall.movement.map(|at| &model.movements[at]);
    // Two planes that face each other across the domain keep everything from its faces.
    let closes = |sign: f64| {
        model.walls.iter().any(|it| {
            matches!(it.shape, WallShape::Plane { point, normal }
                if normal == along * sign && (bounds.min[axis]..=bounds.max[axis]).contains(&point[axis]))
        })
    };
    match &wall.shape {
        WallShape::Plane { .. } if closes(1.0) && closes(-1.0) => None,
        WallShape::Plane { normal, .. } if normal[axis].abs() > 1e-9 => {
            Some("it is a plane that crosses it; use a box, or tilt `gravity` instead of the plane")
        }
        WallShape::Plane { normal, .. }
            if movement.is_some_and(|it| it.turns_away(normal) && it.turns_away(&along)) =>
        {
            Some("its motion tilts the plane across it; use a box, or turn it about that axis")
        }
        WallShape::Dimpled(profile, _)
            if profile.bounds().size()[axis] > bounds.size()[axis] * (1.0 + 1e-9) =>
        {
            Some("its dimples would lie over each other; make it no longer than the period")
        }
        _ => None,
    }
}

fn fits(images: &Images, name: &str, origin: &Origin) -> Result<()> {
    if images.depth() <= MOST_IMAGES {
        return Ok(());
    }
    Err(origin.error(format!(
        "{} can turn, and is so much larger than the periodic domain that over {MOST_IMAGES} of its \
         images would overlap; make it smaller",
        quoted(name)
    )))
}
