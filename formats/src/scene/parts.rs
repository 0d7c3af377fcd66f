//! `[bodies.NAME]` and `[loads.NAME]`.

use super::fields::{Fields, Item};
use super::groups::{self, Groups};
use super::solids::{self, Use};
use super::{materials, signals};
use crate::text::quoted;
use nalgebra::{Matrix3, UnitQuaternion};
use scree_core::geometry::Aabb;
use scree_core::mechanism::{Load, Mechanism, Part, PartState, Role};
use scree_core::model::Materials;
use scree_core::shape::Shape;
use scree_core::{Model, Result, Vec3};
use std::path::Path;
use std::sync::Arc;

const KEYS: [&str; 9] = [
    "material",
    "mass",
    "inertia",
    "position",
    "orientation",
    "velocity",
    "spin",
    "fixed",
    "motion",
];

/// The least principal moment, over the greatest.
const SLENDEREST: f64 = 1e-9;

pub(super) fn read(root: &Fields, materials: &Materials, folder: &Path) -> Result<Vec<Part>> {
    let (groups, motions) = (Groups::read(root)?, root.named("motions")?);
    let part = |(name, fields): (&str, Fields)| {
        fields.allow(&[&KEYS[..], &groups::KEYS, solids::keys(&fields, Use::Part)?].concat())?;
        let shape = solids::read(&fields, folder, Use::Part)?.map(Arc::new);
        if shape.is_none() {
            fields.forbid(
                &["material", "groups", "ignores"],
                "needs a `shape`; without one a body touches nothing",
            )?;
        }
        let material = if shape.is_some() { materials::of(&fields, materials)? } else { 0 };
        let motion = fields
            .optional("motion", |it| it.one_of("motion", motions.iter().map(|(name, _)| *name)))?;
        let role = match (fields.or("fixed", false, |item| item.flag())?, motion) {
            (true, Some(_)) => {
                return Err(fields
                    .need("motion", "")?
                    .error("cannot move a body that is `fixed`; keep one of the two"));
            }
            (true, None) => Role::Fixed,
            (false, motion) => motion.map_or(Role::Free, Role::Driven),
        };
        let (mut mass, mut inertia) = (0.0, Matrix3::zeros());
        let orientation = fields.optional("orientation", solids::orientation)?.unwrap_or_default();
        let center = shape.as_ref().map_or(Vec3::zeros(), |shape| orientation * shape.center);
        let position = fields.or("position", vec![0.0; 3], |item| item.vector())? + center;
        let mut start = PartState { position, orientation, ..PartState::default() };
        if role == Role::Free {
            (mass, inertia) = mass_properties(&fields, shape.as_deref(), (materials, material))?;
            start.velocity = fields.or("velocity", vec![0.0; 3], |item| rate(item, " m/s"))?;
            start.spin = fields.or("spin", vec![0.0; 3], |item| rate(item, " rad/s"))?;
        } else {
            // These do nothing here, but let `--set` fix a body that was free.
            fields.optional("mass", Item::positive)?;
            fields.optional("inertia", self::inertia)?;
            fields.forbid(
                &["velocity", "spin"],
                "is for a free body; give a driven one's in its [motions.NAME]",
            )?;
        }
        let (origin, filter) = (fields.item.origin(), groups.of(&fields)?);
        Ok(Part {
            name: name.into(),
            origin,
            shape,
            material,
            filter,
            mass,
            inertia,
            role,
            start,
            is_rotor: false,
        })
    };
    root.named("bodies")?.into_iter().map(part).collect()
}

fn rate(item: &Item, unit: &str) -> Result<Vec3> {
    item.array("three numbers, [x, y, z]", |it| it.within(-1e6..=1e6, unit)).map(Vec3::from)
}

/// The mass and inertia of a free body.
fn mass_properties(
    fields: &Fields,
    shape: Option<&Shape>,
    (materials, material): (&Materials, usize),
) -> Result<(f64, Matrix3<f64>)> {
    let by_density =
        shape.and_then(|shape| Some(shape.volume * materials.list()[material].density?));
    let mass = match (fields.get("mass"), by_density) {
        (None, Some(mass)) if mass > 0.0 => mass,
        (None, None) if shape.is_some() => {
            return Err(fields
                .item
                .error("has no mass; give it a `mass`, or its material a `density`"));
        }
        _ => fields.need("mass", "2.5 (in kg)")?.within(1e-18..=1e18, " kg")?,
    };
    match (fields.get("inertia"), shape) {
        (None, Some(shape)) => Ok((mass, shape.inertia * mass)),
        _ => Ok((mass, inertia(&fields.need("inertia", "[0.01, 0.02, 0.02] (in kg m²)")?)?)),
    }
}

fn inertia(item: &Item) -> Result<Matrix3<f64>> {
    const WANTED: &str = "three moments, [Ixx, Iyy, Izz], or a tensor as three rows of three";
    let rows: [Item; 3] = item.array(WANTED, |row| Ok(row.clone()))?;
    let tensor = match rows[0].list(WANTED) {
        Ok(_) => Matrix3::from_columns(&item.array::<_, 3>(WANTED, Item::vector)?),
        Err(_) => Matrix3::from_diagonal(&item.vector()?),
    };
    // Numbers copied from a drawing are rounded.
    let rounding = 1e-3 * tensor.amax();
    if (tensor - tensor.transpose()).amax() > rounding {
        return Err(
            item.error("is not symmetric, so no body has it; check the products of inertia")
        );
    }
    let tensor = 0.5 * (tensor + tensor.transpose());
    let mut moments: [f64; 3] = tensor.symmetric_eigenvalues().into();
    moments.sort_by(f64::total_cmp);
    let [least, middle, most] = moments;
    let flaw = if least <= (SLENDEREST * most).max(1e-40) {
        "each must be positive, and at least a billionth of the greatest"
    } else if most > least + middle + rounding.min(least) {
        "none may exceed the sum of the other two"
    } else {
        return Ok(tensor);
    };
    Err(item.error(format!(
        "is impossible: its principal moments are {least:.4e}, {middle:.4e} and {most:.4e} kg m², and {flaw}"
    )))
}

pub(super) fn index(item: &Item, parts: &[Part]) -> Result<usize> {
    item.one_of("body", parts.iter().map(|part| part.name.as_str()))
}

/// A point and axes of the world, in those of a part as it is first placed.
pub(super) fn local(
    part: &Part,
    point: &Vec3,
    axes: &UnitQuaternion<f64>,
) -> (Vec3, UnitQuaternion<f64>) {
    let back = part.start.orientation.inverse();
    (back * (point - part.start.position), back * axes)
}

pub(super) fn loads(root: &Fields, parts: &[Part]) -> Result<Vec<Load>> {
    let load = |(name, fields): (&str, Fields)| {
        fields.allow(&["body", "force", "torque", "at", "pressure", "area", "direction"])?;
        let body = fields.need("body", "\"plate\"")?;
        let part = index(&body, parts)?;
        if !parts[part].is_free() {
            return Err(body.error("names a body that is fixed or driven, which no load can move"));
        }
        let vector = |key| fields.optional(key, signals::vector).map(Option::unwrap_or_default);
        let (mut forces, torques) = (vector("force")?, vector("torque")?);
        if let Some(pressure) = fields.optional("pressure", signals::read)? {
            let area = fields.need("area", "0.0144 (in m²)")?.positive()?;
            let direction =
                fields.or("direction", vec![0.0, 0.0, -1.0], |item| item.direction())?;
            forces.push((pressure, direction * area));
        } else {
            fields.forbid(&["area", "direction"], "needs a `pressure`, in Pa")?;
            if fields.get("torque").is_none() {
                fields.need("force", "[0, 0, -100]; or give a `torque` or a `pressure`")?;
            }
        }
        let at = fields.optional("at", Item::vector)?.unwrap_or(parts[part].start.position);
        let (point, _) = local(&parts[part], &at, &UnitQuaternion::identity());
        Ok(Load { name: name.into(), origin: fields.item.origin(), part, point, forces, torques })
    };
    root.named("loads")?.into_iter().map(load).collect()
}

/// The box around the parts and the points of their joints.
pub(super) fn bounds(mechanism: &Mechanism) -> Aabb {
    let Mechanism { parts, joints, .. } = mechanism;
    let mounts =
        joints.iter().flat_map(|joint| joint.mounts).map(|mount| mechanism.first_point(&mount));
    parts.iter().fold(Aabb::around(mounts), |all, part| {
        let radius = part.shape.as_ref().map_or(0.0, |shape| shape.radius);
        all.union(&Aabb::around([part.start.position]).grown(radius))
    })
}

/// What overlaps and steps are scaled to, m: the least thickness of any part. Where none has a
/// shape and the scene has no grains or plates, it is a tenth of the mechanism's size, or of a
/// metre for shafts alone.
pub(super) fn thickness(mechanism: &Mechanism, has_others: bool) -> f64 {
    let shapes = mechanism.parts.iter().filter_map(|part| part.shape.as_ref());
    let least = shapes.map(|shape| shape.thickness).fold(f64::INFINITY, f64::min);
    if least.is_finite() || has_others || mechanism.is_empty() {
        return least;
    }
    if mechanism.parts.iter().all(|part| part.is_rotor) {
        return 0.1;
    }
    let free = mechanism.parts.iter().filter(|part| part.is_free() && !part.is_rotor);
    let gyration = free.map(|part| 2.0 * (part.inertia.trace() / part.mass).sqrt());
    0.1 * gyration.fold(bounds(mechanism).size().max(), f64::max).max(1e-6)
}

/// Refuses parts that would meet something that their shapes cannot.
pub(super) fn check(model: &Model) -> Result<()> {
    let parts = &model.mechanism.parts;
    for (index, part) in parts.iter().enumerate() {
        let Some(shape) = &part.shape else { continue };
        let walls =
            model.walls.iter().filter(|wall| part.is_free() && wall.filter.meets(&part.filter));
        let walls = walls.map(|wall| (&wall.name, shape.cannot_meet(&wall.shape)));
        let meets = |&(at, other): &(usize, &Part)| {
            let mut joints = model.mechanism.joints.iter().filter(|joint| !joint.collide);
            let pairs = [[Some(at), Some(index)], [Some(index), Some(at)]];
            (part.is_free() || other.is_free())
                && other.filter.meets(&part.filter)
                && !joints.any(|joint| pairs.contains(&joint.mounts.map(|mount| mount.part)))
        };
        let others = parts[..index].iter().enumerate().filter(|_| shape.is_mesh()).filter(meets);
        let others = others.map(|(_, it)| {
            (&it.name, it.shape.as_ref().and_then(|it| shape.cannot_meet_shape(it)))
        });
        if let Some((other, Some(what))) = walls.chain(others).find(|(_, what)| what.is_some()) {
            let [name, other] = [&part.name, other].map(|name| quoted(name));
            return Err(part.origin.error(format!(
                "{name} would meet {other}, {what}; give it another `shape`, or keep them apart \
                 with `groups` and `ignores`"
            )));
        }
    }
    Ok(())
}
