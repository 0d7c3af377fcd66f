//! `[tyres.NAME]`.

use super::fields::{Fields, Item};
use super::joints;
use crate::text::quoted;
use scree_core::mechanism::{Joint, JointKind, Part};
use scree_core::model::Wall;
use scree_core::model::driveline::Element;
use scree_core::model::tyre::{Grip, Lugre, Pacejka, Tyre};
use scree_core::{Model, Result};

const KEYS: [&str; 9] = [
    "model",
    "body",
    "at",
    "axis",
    "ground",
    "radius",
    "stiffness",
    "damping",
    "rolling_resistance",
];

const MODELS: [(&str, &[&str]); 2] = [
    ("pacejka", &["longitudinal", "lateral", "low_speed"]),
    (
        "lugre",
        &[
            "friction",
            "static_friction",
            "stribeck_speed",
            "bristle_stiffness",
            "bristle_damping",
            "viscosity",
            "renewal",
        ],
    ),
];

/// Each is a joint of the mechanism.
pub(super) fn read(root: &Fields, parts: &[Part], walls: &[Wall]) -> Result<Vec<Joint>> {
    let tyre = |(name, fields): (&str, Fields)| {
        let chosen = fields.need("model", "\"pacejka\"")?.one_of("model", MODELS.map(|it| it.0))?;
        fields.allow(&[&KEYS, MODELS[chosen].1].concat())?;
        let ([_, hub], _) = joints::mounts(&fields, JointKind::Revolute, parts)?;
        let wheel = hub.part.unwrap_or_default();
        let tyre = Tyre {
            hub,
            ground: ground(&fields.need("ground", "[\"road\"]")?, &parts[wheel], walls)?,
            radius: fields.need("radius", "0.45")?.within(1e-6..=1e6, " m")?,
            stiffness: fields.need("stiffness", "3e5 (in N/m)")?.positive()?,
            damping: fields.or("damping", 0.0, |it| it.not_negative())?,
            rolling_resistance: fields.or("rolling_resistance", 0.0, |it| it.not_negative())?,
            grip: if chosen == 0 {
                Grip::Pacejka(pacejka(&fields)?)
            } else {
                Grip::Lugre(lugre(&fields)?)
            },
        };
        let element = Some(Element::Tyre(tyre));
        Ok(Joint { element, ..joints::bare(name, &fields, JointKind::Tyre { wheel }) })
    };
    root.named("tyres")?.into_iter().map(tyre).collect()
}

fn ground(item: &Item, wheel: &Part, walls: &[Wall]) -> Result<Vec<usize>> {
    const WANTED: &str = "a wall's name, or a list of such";
    let names = if item.as_text().is_some() { vec![item.clone()] } else { item.list(WANTED)? };
    let mut ground = Vec::new();
    for name in &names {
        let index = name.one_of("wall", walls.iter().map(|wall| wall.name.as_str()))?;
        if walls[index].movement.is_some() || walls[index].is_belt() {
            return Err(name.error("is a wall that moves or runs; a tyre's ground must be still"));
        }
        if wheel.shape.is_some() && wheel.filter.meets(&walls[index].filter) {
            return Err(name.error(format!(
                "is a wall that the shape of {} touches too; keep them apart with `groups` and \
                 `ignores`, so that the tyre bears the load",
                quoted(&wheel.name)
            )));
        }
        if !ground.contains(&index) {
            ground.push(index);
        }
    }
    if ground.is_empty() { Err(item.must_be(WANTED)) } else { Ok(ground) }
}

fn pacejka(fields: &Fields) -> Result<Pacejka> {
    let factors = |key| -> Result<[f64; 4]> {
        let item = fields.need(key, "[10, 1.9, 1, 0.97]")?;
        let [b, c, d, e] = item.array("four numbers, [B, C, D, E]", |it| Ok(it.clone()))?;
        // Beyond these the force would turn to go with the slip.
        let (c, e) = (c.within(0.01..=2.0, "")?, e.within(-100.0..=1.0, "")?);
        Ok([b.within(0.01..=1e4, "")?, c, d.within(1e-6..=100.0, "")?, e])
    };
    Ok(Pacejka {
        factors: [factors("longitudinal")?, factors("lateral")?],
        low_speed: fields.or("low_speed", 0.1, |it| it.within(1e-6..=1e3, " m/s"))?,
    })
}

fn lugre(fields: &Fields) -> Result<Lugre> {
    let friction = fields.need("friction", "0.8")?.within(1e-6..=100.0, "")?;
    let amount = |key| fields.or(key, 0.0, |it| it.not_negative());
    Ok(Lugre {
        friction,
        static_friction: fields.or("static_friction", friction, |it| {
            it.within(friction..=100.0, ": at least the `friction` in sliding")
        })?,
        stribeck_speed: fields.or("stribeck_speed", 1.0, |it| it.positive())?,
        stiffness: fields.need("bristle_stiffness", "180 (in 1/m)")?.positive()?,
        damping: amount("bristle_damping")?,
        viscosity: amount("viscosity")?,
        renewal: amount("renewal")?,
    })
}

/// Refuses ground that repeats, since a tyre knows only the wall itself.
pub(super) fn check(model: &Model) -> Result<()> {
    for joint in &model.mechanism.joints {
        let Some(Element::Tyre(tyre)) = &joint.element else { continue };
        let mut walls = tyre.ground.iter().map(|&wall| &model.walls[wall]);
        let bounded =
            walls.find(|it| !matches!(it.shape, scree_core::geometry::WallShape::Plane { .. }));
        if let Some(wall) = bounded.filter(|_| model.domain.periodic.contains(&true)) {
            return Err(joint.origin.error(format!(
                "tyre {} cannot run on {} in a periodic domain; there its ground must be planes",
                quoted(&joint.name),
                quoted(&wall.name)
            )));
        }
    }
    Ok(())
}
