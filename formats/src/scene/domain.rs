//! `[domain]`, its default, and whether the scene lies in it.

use super::fields::{Fields, Item};
use super::shapes::{self, AXES};
use crate::text::{at, quoted};
use scree_core::geometry::{Aabb, WallShape};
use scree_core::mechanism::Part;
use scree_core::model::{BodyList, Domain, Placement};
use scree_core::{Model, Origin, Result, Vec3};

/// Reads the domain of a model that has everything else. `fastest` is of its first bodies, m/s.
pub(super) fn read(root: &Fields, model: &Model, fastest: f64) -> Result<Domain> {
    let fields = root.need("domain", "{}")?.table(&["min", "max", "periodic"])?;
    let periodic = fields.or("periodic", vec![false; 3], |item| {
        item.array("three flags, as in [true, true, false]", Item::flag)
    })?;
    if periodic.contains(&true) && (fields.get("min").is_none() || fields.get("max").is_none()) {
        fields.forbid(&["periodic"], "needs a period; give the domain `min` and `max`")?;
    }
    let default = default_bounds(model, fastest);
    let corner = |key, default: Vec3| {
        let default = default.map(|x| x.clamp(-1e15, 1e15));
        fields.or(key, default.as_slice().to_vec(), |item| item.vector())
    };
    let (min, max) = (corner("min", default.min)?, corner("max", default.max)?);
    let blamed = fields.get("max").unwrap_or_else(|| fields.item.clone());
    let bounds = shapes::ordered(min, max, &blamed)?;
    let shortest = 2.0 * model.ghost_width();
    if let Some(axis) = (0..3).find(|&axis| periodic[axis] && bounds.size()[axis] < shortest) {
        return Err(fields.need("periodic", "")?.error(format!(
            "makes {} a periodic axis of {} m, which is too short for these bodies; lengthen it \
             to at least {shortest} m",
            AXES[axis],
            bounds.size()[axis]
        )));
    }
    let domain = Domain { bounds, periodic };
    check_contents(model, &domain)?;
    Ok(domain)
}

/// Wide enough for whatever flies or rolls. Only where nothing could stop a fall is it tighter,
/// since a body that leaks out sets the step by its speed until it has escaped.
///
/// It does not depend on the stages, which may change when a run is resumed.
fn default_bounds(model: &Model, fastest: f64) -> Aabb {
    let mut scene =
        super::parts::bounds(&model.mechanism).union(&super::plates::bounds(&model.plates));
    let mut has_floor = false;
    for kind in &model.kinds {
        match &kind.placement {
            Placement::None => {}
            Placement::Listed { extent, .. } | Placement::Stored { extent, .. } => {
                scene = scene.union(extent)
            }
            Placement::Fill { region, .. } => scene = scene.union(&region.bounds()),
        }
    }
    let pull = model.pull_in(&scene);
    for wall in &model.walls {
        scene = scene.union(&match wall.shape {
            WallShape::Plane { point, normal } => {
                has_floor |= normal.dot(&pull) < 0.0;
                Aabb::around([point])
            }
            _ => wall.shape.bounds(),
        });
    }
    scene = model.inlets.iter().fold(scene, |all, inlet| all.union(&inlet.region.bounds()));
    for bounds in model.outlets.iter().map(|outlet| outlet.region.bounds()) {
        match [bounds.min.z, bounds.max.z].map(f64::is_finite) {
            [true, true] => scene = scene.union(&bounds),
            [true, false] => scene.max.z = scene.max.z.max(bounds.min.z),
            [false, _] => scene.min.z = scene.min.z.min(bounds.max.z),
        }
    }
    let scene = scene.grown(model.largest_radius);
    let size = scene.size().max();
    let parts = model.mechanism.parts.iter().map(|part| part.start.velocity.norm());
    let fastest = parts.fold(fastest, f64::max);
    let speed = model.inlets.iter().map(|inlet| inlet.velocity.norm()).fold(fastest, f64::max);
    let throw = speed * speed / model.reference_gravity();
    let mut bounds = scene.grown((100.0 * size).max(1000.0) + 1000.0 * speed + throw);
    if !has_floor && pull.norm() > 0.0 {
        let (axis, drop) = (pull.iamax(), (3.0 * size).max(25.0) + throw);
        if pull[axis] < 0.0 {
            bounds.min[axis] = scene.min[axis] - drop;
        } else {
            bounds.max[axis] = scene.max[axis] + drop;
        }
    }
    Aabb { min: bounds.min.map(f64::floor), max: bounds.max.map(f64::ceil) }
}

fn check_contents(model: &Model, domain: &Domain) -> Result<()> {
    let bounds = &domain.bounds;
    let outside = |origin: &Origin, what: String| {
        let [min, max] = [bounds.min, bounds.max].map(<[f64; 3]>::from);
        Err(origin.error(format!(
            "{what} outside the domain, {min:?} to {max:?}; move it, check its units, or enlarge \
             [domain]"
        )))
    };
    let holds =
        |space: &Aabb, inner: Aabb| space.contains(&inner.min) && space.contains(&inner.max);
    for kind in &model.kinds {
        match &kind.placement {
            Placement::Listed { extent, list, .. } if !holds(bounds, *extent) => {
                if let Some((line, position)) = first_outside(list.as_ref(), domain)? {
                    return outside(
                        &at(list.source(), line),
                        format!("the body at {position:?} is"),
                    );
                }
            }
            Placement::Stored { extent, .. } if !extent.is_empty() && !holds(bounds, *extent) => {
                return outside(
                    &kind.origin,
                    format!("the stored bed of {} reaches", quoted(&kind.name)),
                );
            }
            Placement::Fill { region, .. } => {
                let centers = region.bounds().grown(-kind.radius.unwrap_or_default());
                if !holds(bounds, centers) {
                    return outside(
                        &kind.origin,
                        format!("the region of {} reaches", quoted(&kind.name)),
                    );
                }
            }
            _ => {}
        }
    }
    let is_lost = |part: &&Part| part.is_free() && has_escaped(domain, &part.start.position);
    if let Some(part) = model.mechanism.parts.iter().find(is_lost) {
        return outside(&part.origin, format!("body {} is", quoted(&part.name)));
    }
    // An inlet may lie across a periodic face.
    let mut wrapped = *bounds;
    for axis in (0..3).filter(|&axis| domain.periodic[axis]) {
        wrapped.min[axis] -= bounds.size()[axis];
        wrapped.max[axis] += bounds.size()[axis];
    }
    for inlet in &model.inlets {
        if !holds(&wrapped, inlet.region.bounds().grown(-model.smallest_radius)) {
            return outside(&inlet.origin, format!("inlet {} reaches", quoted(&inlet.name)));
        }
    }
    match model.outlets.iter().find(|outlet| !outlet.region.bounds().meets(bounds)) {
        Some(outlet) => outside(&outlet.origin, format!("outlet {} is", quoted(&outlet.name))),
        None => Ok(()),
    }
}

/// Beyond a periodic face, a position is only another name for one inside.
fn has_escaped(Domain { bounds, periodic }: &Domain, position: &Vec3) -> bool {
    (0..3).any(|at| !periodic[at] && !(bounds.min[at]..=bounds.max[at]).contains(&position[at]))
}

/// The first body that has escaped. If there is none, it says how many the run will wrap.
fn first_outside(list: &dyn BodyList, domain: &Domain) -> Result<Option<(u64, [f64; 3])>> {
    let (mut first, mut wrapped) = (None, 0_u64);
    list.visit(&mut |body| {
        wrapped += u64::from(!domain.bounds.contains(&body.position));
        if has_escaped(domain, &body.position) {
            first.get_or_insert((body.line, body.position.into()));
        }
    })?;
    if first.is_none() {
        let source = list.source();
        tracing::info!(
            "{source}: {wrapped} bodies beyond a periodic face are wrapped into the domain"
        );
    }
    Ok(first)
}
