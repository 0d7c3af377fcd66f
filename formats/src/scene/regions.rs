//! Regions, written in place or as `[regions.NAME]`.

use super::fields::{Fields, Item};
use super::shapes;
use scree_core::Result;
use scree_core::geometry::{Profile, Region};
use std::f64::consts::PI;

const SHAPES: &shapes::Shapes =
    &[shapes::BOX, ("cylinder", &["radius", "inner_radius", "z", "axis_at"]), shapes::REVOLVED];

/// The scene's named regions.
pub(super) struct Regions<'a>(Vec<(&'a str, Region)>);

impl<'a> Regions<'a> {
    pub(super) fn read(root: &Fields<'a>) -> Result<Self> {
        let named = root.named("regions")?.into_iter();
        named.map(|(name, fields)| Ok((name, region(&fields)?))).collect::<Result<_>>().map(Self)
    }

    /// The `region` of a table: a name, or a table of its own.
    pub(super) fn of(&self, fields: &Fields) -> Result<Region> {
        let item = fields.need("region", "{ shape = \"cylinder\", radius = 0.5, z = [0, 2] }")?;
        if item.as_text().is_none() {
            return region(&item.any_table()?);
        }
        Ok(self.0[item.one_of("region", self.0.iter().map(|(name, _)| *name))?].1.clone())
    }
}

fn region(fields: &Fields) -> Result<Region> {
    match shapes::shape(fields, SHAPES, &[])? {
        "box" => shapes::block(fields).map(Region::Box),
        "cylinder" => cylinder(fields).map(Region::Revolved),
        _ => polygon(fields).map(Region::Revolved),
    }
}

fn cylinder(fields: &Fields) -> Result<Profile> {
    let outer = fields.need("radius", "0.5")?.positive()?;
    let inner = fields.or("inner_radius", 0.0, |item| match item.not_negative()? {
        inner if inner < outer => Ok(inner),
        _ => Err(item.must_be(format!("less than the radius, {outer}"))),
    })?;
    let heights = fields.need("z", "[0, 2]")?;
    let [low, high] = heights.array("two heights, [bottom, top]", Item::number)?;
    if low >= high {
        return Err(heights.error("leaves no room; give the bottom first, then a higher top"));
    }
    let points = vec![[inner, low], [outer, low], [outer, high], [inner, high]];
    Ok(Profile { points, axis_at: shapes::axis_at(fields)? })
}

fn polygon(fields: &Fields) -> Result<Profile> {
    let profile = shapes::profile(fields, 3)?;
    let side = |[a, b]: [[f64; 2]; 2], p: [f64; 2]| {
        (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])
    };
    let straddles = |e, f: [[f64; 2]; 2]| side(e, f[0]) * side(e, f[1]) < 0.0;
    let crossed =
        edges(&profile).any(|e| edges(&profile).any(|f| straddles(e, f) && straddles(f, e)));
    if crossed || swept_volume(&profile) == 0.0 {
        return Err(fields.need("profile", "")?.error(
            "crosses itself or encloses nothing; list the corners in order around the outline",
        ));
    }
    Ok(profile)
}

fn edges(profile: &Profile) -> impl Iterator<Item = [[f64; 2]; 2]> {
    let points = &profile.points;
    points.iter().zip(points.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// The sum of the signed frusta under the edges, m³.
fn swept_volume(profile: &Profile) -> f64 {
    let frustum = |[[r, low], [s, high]]: [[f64; 2]; 2]| (high - low) * (r * r + r * s + s * s);
    PI / 3.0 * edges(profile).map(frustum).sum::<f64>().abs()
}

/// m³.
pub(super) fn volume(region: &Region) -> f64 {
    match region {
        Region::Box(bounds) => bounds.size().product(),
        Region::Revolved(profile) => swept_volume(profile),
        Region::Prism(prism) => prism.volume,
    }
}

/// Refuses the table's region if it is plainly too narrow for a body of this radius.
pub(super) fn check_width(fields: &Fields, region: &Region, radius: f64) -> Result<()> {
    let mut width = region.bounds().size().min();
    if let Region::Revolved(profile) = region {
        let radii = || profile.points.iter().map(|&[r, _]| r);
        let (inner, outer) = (radii().fold(f64::INFINITY, f64::min), radii().fold(0.0, f64::max));
        if inner > 0.0 {
            width = width.min(outer - inner);
        }
    }
    if let Region::Prism(prism) = region {
        width = prism.width();
    }
    if width < 2.0 * radius * (1.0 - 1e-12) {
        let blamed = fields.get("face").map_or_else(|| fields.need("region", ""), Ok)?;
        return Err(blamed.error(format!(
            "is too small: {width:.4} m across, for bodies of diameter {} m that must lie wholly \
             inside; enlarge it",
            2.0 * radius
        )));
    }
    Ok(())
}
