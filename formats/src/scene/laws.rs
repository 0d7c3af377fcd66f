//! The contact laws of `[materials.NAME]` and `[[material_pairs]]`.

use super::fields::{Fields, Item};
use super::materials;
use scree_core::model::{Hertz, Laws};
use scree_core::{Model, Result};

/// The default range of cohesion and the longest, over [`Model::smallest_radius`].
const RANGE: f64 = 0.02;
const LONGEST_RANGE: f64 = 0.25;

/// Gives the laws to the materials of a model whose bodies' sizes are known.
pub(super) fn read(root: &Fields, model: &mut Model) -> Result<()> {
    let plain = Laws { cohesion_range: RANGE * model.smallest_radius, ..Laws::NONE };
    let tables = root.named("materials")?;
    let hertzian = tables.iter().map(|(_, fields)| says_hertz(fields));
    let hertzian: Vec<Option<bool>> = hertzian.collect::<Result<_>>()?;
    let own = tables.iter().map(|(_, fields)| of(fields, plain, model));
    let own: Vec<Laws> = own.collect::<Result<_>>()?;
    let listed = materials::pairs(root, &model.materials)?;
    for (a, b) in (0..own.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        let table = listed.iter().find(|(_, pair)| [[a, b], [b, a]].contains(pair));
        let (mut laws, mut said) = (weaker(&own[a], &own[b]), None);
        if let Some((fields, _)) = table {
            (said, laws) = (says_hertz(fields)?, of(fields, laws, model)?);
        }
        let asking = [a, b].into_iter().find(|&it| hertzian[it] == Some(true));
        let asking = match said {
            Some(wanted) => table.filter(|_| wanted).map(|(fields, _)| fields),
            None => asking.filter(|_| laws.stiffness.is_infinite()).map(|it| &tables[it].1),
        };
        if let Some(asking) = asking {
            let restitution = model.materials.pair(a, b).restitution;
            laws = made_hertzian(laws, asking, [&tables[a], &tables[b]], restitution)?;
        }
        let cohesion_range = if laws.cohesion > 0.0 { laws.cohesion_range } else { 0.0 };
        model.materials.set_laws(a, b, Laws { cohesion_range, ..laws });
    }
    Ok(())
}

/// Whether a table's `contact` is Hertz's, if it has one.
fn says_hertz(fields: &Fields) -> Result<Option<bool>> {
    let choices = [("complementarity", false), ("hertz", true)];
    let said = fields.optional("contact", |item| item.choice("contact", &choices))?;
    if said == Some(true) {
        fields.forbid(
            &["stiffness", "tangential_stiffness", "damping"],
            "is of a linear spring, and `contact = \"hertz\"` takes its own from `young`, \
             `poisson` and `restitution`; leave out one of the two",
        )?;
    }
    Ok(said)
}

/// The laws of two materials, whose contact the table `asking` says is Hertz's.
fn made_hertzian(
    laws: Laws,
    asking: &Fields,
    materials: [&(&str, Fields); 2],
    restitution: f64,
) -> Result<Laws> {
    let (contact, [(a, _), (b, _)]) = (asking.need("contact", "")?, materials);
    let mut elastic = Vec::new();
    for (_, fields) in materials {
        if fields.get("young").is_some() || says_hertz(fields)? == Some(true) {
            let (young, poisson) = (fields.need("young", "7e10")?, fields.need("poisson", "0.3")?);
            elastic.push([young.number()?, poisson.number()?]);
        }
    }
    if elastic.is_empty() {
        return Err(contact.error(format!("needs `young` and `poisson` in `{a}` or `{b}`")));
    } else if laws.crushing.is_finite() {
        return Err(contact.error(format!(
            "cannot be \"hertz\" between `{a}` and `{b}`, which have `crushing`. A linear spring \
             can yield: give the pair a `stiffness` instead"
        )));
    }
    let Laws { stiffness, tangential_stiffness, damping, .. } = Laws::NONE;
    let hertz = Some(Hertz::new(&elastic, restitution));
    Ok(Laws { stiffness, tangential_stiffness, damping, hertz, ..laws })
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
        tangential_stiffness: a.tangential_stiffness.min(b.tangential_stiffness),
        damping: softer.damping,
        crushing: a.crushing.min(b.crushing),
        hertz: None,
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
    let stiffness = |item: &Item| item.within(1e-9..=1e15, " N/m");
    let laws = Laws {
        rolling: value("rolling_resistance", unsaid.rolling, &arm)?,
        spinning: value("spinning_resistance", unsaid.spinning, &arm)?,
        cohesion: value("cohesion", unsaid.cohesion, &|item| item.within(0.0..=1e12, " N"))?,
        cohesion_range: value("cohesion_range", unsaid.cohesion_range, &range)?,
        stiffness: value("stiffness", unsaid.stiffness, &stiffness)?,
        tangential_stiffness: value(
            "tangential_stiffness",
            unsaid.tangential_stiffness,
            &stiffness,
        )?,
        damping: value("damping", unsaid.damping, &|item| {
            item.within(0.0..=10.0, " s: the dashpot over the stiffness")
        })?,
        crushing: value("crushing", unsaid.crushing, &|item| item.within(1e-15..=1e15, " N"))?,
        hertz: None,
    };
    if laws.stiffness.is_infinite() {
        fields.forbid(&["tangential_stiffness"], "needs a `stiffness` along the normal, in N/m")?;
    }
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
