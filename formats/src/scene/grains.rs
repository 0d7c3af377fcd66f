//! The shape and the sizes of a kind's grains.

use super::fields::{Fields, Item};
use super::solids::{self, Use};
use crate::limits::RADII;
use crate::text::quoted;
use scree_core::model::Sizes;
use scree_core::shape::Shape;
use scree_core::{Model, Result};
use std::f64::consts::PI;
use std::path::Path;
use std::sync::Arc;

const DISTRIBUTIONS: [(&str, &[&str]); 3] = [
    ("uniform", &["distribution", "min", "max"]),
    ("lognormal", &["distribution", "median", "spread", "min", "max"]),
    ("sieve", &["distribution", "passing"]),
];

/// A log-normal is cut off this many standard deviations from its median, unless told.
const TAILS: i32 = 3;

/// The greatest ratio of two sizes in a distribution. The smallest sets the step.
const WIDEST: f64 = 1000.0;

/// As in [`scree_core::model::Kind`].
pub(super) struct Grain {
    pub shape: Option<Arc<Shape>>,
    pub radius: Option<f64>,
    pub sizes: Option<Sizes>,
}

fn is_sphere(fields: &Fields) -> bool {
    fields.get("shape").is_none_or(|shape| shape.as_text() == Some("sphere"))
}

/// Those that say what a table's grains are like.
pub(super) fn keys(fields: &Fields) -> Result<Vec<&'static str>> {
    let own =
        if is_sphere(fields) { &["shape", "radius"] } else { solids::keys(fields, Use::Grain)? };
    Ok([own, &["diameter"]].concat())
}

/// None for spheres.
pub(super) fn shape(fields: &Fields, folder: &Path) -> Result<Option<Arc<Shape>>> {
    match is_sphere(fields) {
        true => Ok(None),
        false => Ok(solids::read(fields, folder, Use::Grain)?.map(Arc::new)),
    }
}

impl Grain {
    pub(super) fn needed_radius(&self, fields: &Fields) -> Result<f64> {
        self.radius.map_or_else(|| fields.need("radius", "0.03")?.positive(), Ok)
    }

    pub(super) fn read(fields: &Fields, folder: &Path) -> Result<Self> {
        let shape = shape(fields, folder)?;
        let radius = match &shape {
            Some(shape) => Some(shape.radius),
            None => fields.optional("radius", |item| item.within(RADII, " m"))?,
        };
        let Some(item) = fields.get("diameter") else {
            return Ok(Self { shape, radius, sizes: None });
        };
        if shape.is_none() {
            fields.forbid(&["radius"], "cannot go with `diameter`; keep one of the two")?;
        }
        // A diameter is that of the sphere of equal volume.
        let scale = shape.as_ref().map_or(0.5, |it| it.radius / (6.0 * it.volume / PI).cbrt());
        let radius = |item: &Item| item.within(RADII, " m").map(|diameter| scale * diameter);
        let Ok(table) = item.any_table() else {
            return Ok(Self { shape, radius: Some(radius(&item)?), sizes: None });
        };
        let sizes = distribution(&table, &radius)?;
        if sizes.largest() > WIDEST * sizes.smallest() {
            return Err(item.error(format!(
                "spans a ratio of {:.3e}, and the smallest grains set the step; cut it down to \
                 {WIDEST} or less",
                sizes.largest() / sizes.smallest()
            )));
        }
        Ok(Self { shape, radius: Some(sizes.largest()), sizes: Some(sizes) })
    }
}

/// `radius` reads a diameter.
fn distribution(fields: &Fields, radius: &dyn Fn(&Item) -> Result<f64>) -> Result<Sizes> {
    let (name, keys) = DISTRIBUTIONS[fields
        .need("distribution", "\"uniform\"")?
        .one_of("distribution", DISTRIBUTIONS.map(|(name, _)| name))?];
    fields.allow(keys)?;
    if name == "sieve" {
        return sieved(&fields.need("passing", "[[0.004, 0], [0.008, 40], [0.016, 100]]")?, radius);
    }
    if name == "uniform" {
        let (min, max) = (fields.need("min", "0.01")?, fields.need("max", "0.02")?);
        return match (radius(&min)?, radius(&max)?) {
            (least, most) if least <= most => Ok(Sizes::uniform(least, most)),
            _ => Err(max.must_be("at least `min`")),
        };
    }
    let median = radius(&fields.need("median", "0.02")?)?;
    let spread = fields
        .need("spread", "1.3")?
        .within(1.001..=10.0, ": the geometric standard deviation, a factor")?;
    let end = |key, side: i32| match fields.optional(key, radius)? {
        None => Ok(median * spread.powi(side * TAILS)),
        // Beyond this the table would be too coarse for the bell, and there are no grains.
        Some(end) if f64::from(side) * (end - median) > 0.0 => {
            Ok(end.clamp(median * spread.powi(-8), median * spread.powi(8)))
        }
        Some(_) => Err(fields.need(key, "")?.must_be(if side < 0 {
            "under the median"
        } else {
            "over the median"
        })),
    };
    Ok(Sizes::lognormal(median, spread, end("min", -1)?, end("max", 1)?))
}

fn sieved(item: &Item, radius: &dyn Fn(&Item) -> Result<f64>) -> Result<Sizes> {
    let mut rows = Vec::new();
    for row in item.list("a list of [opening, percent passing]")? {
        let [opening, percent] =
            row.array("two numbers, [opening, percent]", |it| Ok(it.clone()))?;
        rows.push(([radius(&opening)?, percent.within(0.0..=100.0, " % by mass")?], row));
    }
    // Laboratories list the coarsest sieve first.
    rows.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    let falls =
        |pair: &&[([f64; 2], Item)]| pair[0].0[0] == pair[1].0[0] || pair[0].0[1] > pair[1].0[1];
    if let Some(pair) = rows.windows(2).find(falls) {
        return Err(pair[1].1.error(
            "repeats an opening, or passes less than a finer sieve; give each sieve once, with \
             the percentage that passes it, not that which it retains",
        ));
    }
    let passing: Vec<[f64; 2]> = rows.iter().map(|(row, _)| *row).collect();
    let first = passing.iter().rposition(|row| row[1] == 0.0);
    match first.zip(passing.iter().position(|row| row[1] == 100.0)) {
        Some((first, last)) => Ok(Sizes::sieved(&passing[first..=last])),
        None => Err(item.error(
            "must run from 0 to 100 %; add the openings that no grain and every grain passes",
        )),
    }
}

/// Refuses grains that would meet a wall that their shape cannot.
pub(super) fn check(model: &Model) -> Result<()> {
    for kind in &model.kinds {
        for wall in model.walls.iter().filter(|wall| wall.filter.meets(&kind.filter)) {
            if let Some(what) = kind.shape.as_ref().and_then(|it| it.cannot_meet(&wall.shape)) {
                let [kind_name, wall] = [&kind.name, &wall.name].map(|name| quoted(name));
                return Err(kind.origin.error(format!("{kind_name} would meet {wall}, {what}")));
            }
        }
    }
    Ok(())
}
