//! The contact laws of `[materials.NAME]` and `[[material_pairs]]`.

use super::fields::{Fields, Item};
use super::materials;
use scree_core::model::Laws;
use scree_core::{Model, Result};

/// The default range of cohesion and the longest, over [`Model::smallest_radius`].
const RANGE: f64 = 0.02;
const LONGEST_RANGE: f64 = 0.25;

/// Gives the laws to the materials of a model whose bodies' sizes are known.
pub(super) fn read(root: &Fields, model: &mut Model) -> Result<()> {
    let plain = Laws { cohesion_range: RANGE * model.smallest_radius, ..Laws::NONE };
    let tables = root.named("materials")?;
    let own = tables.iter().map(|(_, fields)| of(fields, plain, model));
    let own: Vec<Laws> = own.collect::<Result<_>>()?;
    let mut pairs: Vec<_> = (0..own.len())
        .flat_map(|a| (0..=a).map(move |b| [a, b]))
        .map(|[a, b]| ([a, b], weaker(&own[a], &own[b])))
        .collect();
    for (fields, [a, b]) in materials::pairs(root, &model.materials)? {
        pairs.push(([a, b], of(&fields, weaker(&own[a], &own[b]), model)?));
    }
    for ([a, b], laws) in pairs {
        let cohesion_range = if laws.cohesion > 0.0 { laws.cohesion_range } else { 0.0 };
        model.materials.set_laws(a, b, Laws { cohesion_range, ..laws });
    }
    Ok(())
}

/// The smaller of each value, but the damping that belongs to the softer spring.
fn weaker(a: &Laws, b: &Laws) -> Laws {
    let softer = if (a.stiffness, a.damping) <= (b.stiffness, b.damping) { a } else { b };
    Laws {
        rolling: a.rolling.min(b.rolling),
        spinning: a.spinning.min(b.spinning),
        cohesion: a.cohesion.min(b.cohesion),
        cohesion_range: a.cohesion_range.min(b.cohesion_range),
        stiffness: softer.stiffness,
        damping: softer.damping,
        crushing: a.crushing.min(b.crushing),
    }
}

/// What a table says, in place of `unsaid`.
fn of(fields: &Fields, unsaid: Laws, model: &Model) -> Result<Laws> {
    let value = |key, unsaid: f64, read: &dyn Fn(&Item) -> Result<f64>| {
        fields.optional(key, read).map(|value| value.unwrap_or(unsaid))
    };
    let arm = |item: &Item| {
        item.within(0.0..=1e6, " m: the greatest torque over the normal force, a length")
    };
    let range = |item: &Item| match (item.positive()?, LONGEST_RANGE * model.smallest_radius) {
        (range, longest) if range <= longest => Ok(range),
        (_, longest) => Err(item
            .must_be(format!("at most {longest:.3e} m, an eighth of the thinnest body's width"))),
    };
    let laws = Laws {
        rolling: value("rolling_resistance", unsaid.rolling, &arm)?,
        spinning: value("spinning_resistance", unsaid.spinning, &arm)?,
        cohesion: value("cohesion", unsaid.cohesion, &|item| item.within(0.0..=1e12, " N"))?,
        cohesion_range: value("cohesion_range", unsaid.cohesion_range, &range)?,
        stiffness: value("stiffness", unsaid.stiffness, &|item| item.within(1e-9..=1e15, " N/m"))?,
        damping: value("damping", unsaid.damping, &|item| {
            item.within(0.0..=10.0, " s: the dashpot over the stiffness")
        })?,
        crushing: value("crushing", unsaid.crushing, &|item| item.within(1e-15..=1e15, " N"))?,
    };
    if laws.damping > 0.0 && laws.stiffness.is_infinite() {
        fields.forbid(&["damping"], "is a dashpot beside a spring; give a `stiffness`, in N/m")?;
    }
    if laws.crushing <= laws.cohesion {
        let (crushing, cohesion) = (laws.crushing, laws.cohesion);
        fields.forbid(
            &["crushing", "cohesion"],
            &format!(
                "lets a cohesion of {cohesion} N crush a contact that yields at {crushing} N; \
                 `crushing` must exceed `cohesion`"
            ),
        )?;
    }
    Ok(laws)
}
