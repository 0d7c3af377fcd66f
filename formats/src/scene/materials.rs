//! `[materials.NAME]` and `[[material_pairs]]`.

use super::fields::{Fields, Item};
use super::grids;
use crate::units::Quantity::Ratio;
use scree_core::model::{Material, Materials, Surface};
use scree_core::{Model, Origin, Result};
use std::path::Path;
use std::sync::Arc;

/// The keys of the contact laws, which are read once the bodies' sizes are known.
const LAWS: [&str; 9] = [
    "contact",
    "rolling_resistance",
    "spinning_resistance",
    "cohesion",
    "cohesion_range",
    "stiffness",
    "tangential_stiffness",
    "damping",
    "crushing",
];

pub(super) fn read(root: &Fields, folder: &Path) -> Result<Materials> {
    let friction = |item: &Item| grids::read(item, Ratio, 0.0..=1000.0, folder).map(Arc::new);
    let (mut list, mut frictions) = (Vec::new(), Vec::new());
    for (name, fields) in root.named("materials")? {
        fields.allow(
            &[&["density", "friction", "restitution", "young", "poisson"], &LAWS[..]].concat(),
        )?;
        fields.optional("young", |item| item.within(1e-3..=1e16, " Pa"))?;
        fields.optional("poisson", |item| {
            item.within(-0.999..=0.5, ", as it is for any stable material")
        })?;
        let table = friction(&fields.need("friction", "0.3")?)?;
        let restitution = fields.or("restitution", 0.0, restitution)?;
        let surface = Surface { friction: table.values[0], restitution };
        let density = fields.optional("density", |item| item.within(1e-6..=1e12, " kg/m³"))?;
        list.push(Material { name: name.into(), density, surface });
        frictions.push(table);
    }
    let mut materials = Materials::new(list);
    let mut listed: Vec<([usize; 2], Origin)> = Vec::new();
    let mut own_frictions = Vec::new();
    for (fields, [a, b]) in pairs(root, &materials)? {
        let between = fields.need("between", "")?;
        if let Some((_, first)) = listed.iter().find(|(pair, _)| [[a, b], [b, a]].contains(pair)) {
            return Err(between.error(format!("repeats the pair at {first}; keep one of the two")));
        }
        listed.push(([a, b], between.origin()));
        let (unlisted, own) = (materials.pair(a, b), fields.optional("friction", friction)?);
        let surface = Surface {
            friction: own.as_ref().map_or(unlisted.friction, |table| table.values[0]),
            restitution: fields.or("restitution", unlisted.restitution, restitution)?,
        };
        materials.set_pair(a, b, surface);
        own_frictions.extend(own.map(|table| ([a.max(b), a.min(b)], table)));
    }
    for (a, b) in (0..frictions.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        let tables = match own_frictions.iter().find(|(pair, _)| *pair == [a, b]) {
            Some((_, own)) => vec![own.clone()],
            None if a == b => vec![frictions[a].clone()],
            None => vec![frictions[a].clone(), frictions[b].clone()],
        };
        if tables.iter().any(|table| table.values.len() > 1) {
            materials.vary_friction(a, b, tables);
        }
    }
    Ok(materials)
}

/// Each `[[material_pairs]]` table, with its two materials.
pub(super) fn pairs<'a>(
    root: &Fields<'a>,
    materials: &Materials,
) -> Result<Vec<(Fields<'a>, [usize; 2])>> {
    let keys = [&["between", "friction", "restitution"], &LAWS[..]].concat();
    let pair = |fields: Fields<'a>| {
        let between = fields.need("between", "[\"graphite\", \"steel\"]")?;
        Ok((fields, between.array("two materials' names", |item| index(item, materials))?))
    };
    root.listed("material_pairs", &keys)?.into_iter().map(pair).collect()
}

fn restitution(item: &Item) -> Result<f64> {
    item.within(0.0..=1.0, "")
}

fn index(item: &Item, materials: &Materials) -> Result<usize> {
    item.one_of("material", materials.list().iter().map(|material| material.name.as_str()))
}

/// The material of a wall's or a kind's table.
pub(super) fn of(fields: &Fields, materials: &Materials) -> Result<usize> {
    index(&fields.need("material", "\"graphite\"")?, materials)
}

/// A misspelt name in `--set` makes a new material, and a whole sweep would run unchanged.
pub(super) fn refuse_stray_overrides(root: &Fields, model: &Model) -> Result<()> {
    let tables = root.named("materials")?;
    let walls = model.walls.iter().map(|wall| wall.material);
    let parts = model.mechanism.parts.iter().filter(|it| it.shape.is_some()).map(|it| it.material);
    let used: Vec<_> = walls
        .chain(parts)
        .chain(model.plates.iter().map(|plate| plate.material))
        .chain(model.kinds.iter().map(|kind| kind.material))
        .collect();
    for (index, (name, fields)) in tables.iter().enumerate() {
        if fields.item.origin().line.is_none() && !used.contains(&index) {
            let others = tables.iter().map(|(name, _)| *name).filter(|other| other != name);
            fields.item.look_up(name, "material", others)?;
        }
    }
    Ok(())
}
