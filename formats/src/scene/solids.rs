//! The keys of a solid, for grains and parts alike.

use super::fields::{Fields, Item};
use super::listed;
use super::shapes::Shapes;
use crate::limits::{MOST_HULL_POINTS, MOST_PIECES};
use crate::mesh::{self, Triangle};
use crate::particles::{Column, LARGEST_LIKELY_RADIUS, Options, ParticleFile, UNITS};
use nalgebra::{Quaternion, Unit, UnitQuaternion};
use scree_core::geometry::flatten;
use scree_core::model::BodyList;
use scree_core::shape::{Flaw, Shape, wind_alike};
use scree_core::{Result, Vec3};
use std::ops::RangeInclusive;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_128;

/// m.
const LENGTHS: RangeInclusive<f64> = 1e-9..=1e6;

/// What a solid is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Grain,
    Part,
    /// Of a compound.
    Piece,
}

const SHAPES: &Shapes = &[
    ("sphere", &["shape", "radius"]),
    ("box", &["shape", "size"]),
    ("capsule", &["shape", "radius", "length", "axis"]),
    ("cylinder", &["shape", "radius", "length", "axis"]),
    ("ellipsoid", &["shape", "radii"]),
    ("hull", &["shape", "vertices"]),
    ("clump", &["shape", "spheres"]),
    ("compound", &["shape", "pieces"]),
    ("mesh", &["shape", "file", "scale"]),
];

/// The name and the keys of the table's `shape`.
fn chosen(fields: &Fields, usage: Use) -> Result<Option<(&'static str, &'static [&'static str])>> {
    fields.optional("shape", |item| {
        match (SHAPES[item.one_of("shape", SHAPES.iter().map(|(name, _)| *name))?], usage) {
            (("mesh", _), Use::Grain) => Err(item.error(
                "cannot be \"mesh\" for grains; use a \"hull\", a \"clump\" or a \"compound\"",
            )),
            ((name @ ("mesh" | "compound"), _), Use::Piece) => {
                Err(item.error(format!("cannot be \"{name}\" in a compound; list convex pieces")))
            }
            (shape, _) => Ok(shape),
        }
    })
}

/// The keys that the table's solid takes, to be allowed beside the table's own.
pub(super) fn keys(fields: &Fields, usage: Use) -> Result<&'static [&'static str]> {
    Ok(chosen(fields, usage)?.map_or(&["shape"], |(_, keys)| keys))
}

/// The table's solid, if it has a `shape`.
pub(super) fn read(fields: &Fields, folder: &Path, usage: Use) -> Result<Option<Shape>> {
    let Some((name, keys)) = chosen(fields, usage)? else { return Ok(None) };
    let radius = || length(&fields.need("radius", "0.03")?);
    let three = |key| {
        let item = fields.need(key, "[0.03, 0.02, 0.01]")?;
        item.array("three lengths, [x, y, z]", length).map(Vec3::from)
    };
    let shape = match name {
        "sphere" => Ok(Shape::ball(radius()?)),
        "box" => Shape::cuboid(three("size")?),
        "ellipsoid" => Shape::ellipsoid(three("radii")?),
        "capsule" | "cylinder" => {
            let make = if name == "capsule" { Shape::capsule } else { Shape::cylinder };
            let upright = make(radius()?, length(&fields.need("length", "0.1")?)?);
            let axis = fields.or("axis", vec![0.0, 0.0, 1.0], |item| item.direction())?;
            // Both ends are alike, so an axis straight down needs no turn either.
            let turn =
                UnitQuaternion::rotation_between_axis(&Vec3::z_axis(), &Unit::new_unchecked(axis));
            upright.and_then(|it| Shape::compound(&[(it, Vec3::zeros(), turn.unwrap_or_default())]))
        }
        "hull" => Shape::hull(&vertices(fields, folder)?),
        "clump" => Shape::clump(&spheres(fields, folder)?),
        "compound" => Shape::compound(&pieces(fields, folder)?),
        _ => Shape::mesh(&surface(fields, folder)?),
    };
    shape.map(Some).map_err(|flaw| {
        let blamed = fields.get(if flaw == Flaw::ShortCapsule { "length" } else { keys[1] });
        blamed.as_ref().unwrap_or(&fields.item).error(flaw)
    })
}

/// A quaternion `[w, x, y, z]`, or `{ axis, angle }`.
pub(super) fn orientation(item: &Item) -> Result<UnitQuaternion<f64>> {
    const WANTED: &str =
        "a quaternion, [w, x, y, z], or a turn like { axis = [0, 0, 1], angle = 1.57 }";
    if let Ok(fields) = item.any_table() {
        fields.allow(&["axis", "angle"])?;
        let axis = Unit::new_unchecked(fields.need("axis", "[0, 0, 1]")?.direction()?);
        let angle = fields.need("angle", "1.57 (in radians)")?.number()?;
        return Ok(UnitQuaternion::from_axis_angle(&axis, angle));
    }
    let [w, x, y, z] = item.array(WANTED, Item::number)?;
    UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 1e-100)
        .ok_or_else(|| item.error("is all zeros; no turn at all is [1, 0, 0, 0]"))
}

fn length(item: &Item) -> Result<f64> {
    item.within(LENGTHS, " m")
}

fn scale(fields: &Fields) -> Result<f64> {
    fields.or("scale", 1.0, |item| item.within(1e-9..=1e6, ""))
}

/// Those of the table's `file`, at its `scale`, with the rounding taken out of their flat faces.
pub(super) fn triangles(fields: &Fields, folder: &Path) -> Result<Vec<Triangle>> {
    let (mut triangles, error) = as_written(fields, folder)?;
    flatten(&mut triangles, error);
    Ok(triangles)
}

/// The same, turned by the table's `orientation` and then moved by its `position`.
pub(super) fn placed_triangles(fields: &Fields, folder: &Path) -> Result<Vec<Triangle>> {
    let mut triangles = triangles(fields, folder)?;
    if let Some(turn) = fields.optional("orientation", orientation)? {
        triangles.iter_mut().flatten().for_each(|corner| *corner = turn * *corner);
    }
    if let Some(position) = fields.optional("position", Item::vector)? {
        triangles.iter_mut().flatten().for_each(|corner| *corner += position);
    }
    Ok(triangles)
}

/// Those of the table's `file`, at its `scale`, and how far off it may have a coordinate, m.
fn as_written(fields: &Fields, folder: &Path) -> Result<(Vec<Triangle>, Vec3)> {
    let scale = scale(fields)?;
    let path = fields.file(folder, "\"surface.stl\"")?;
    let mut triangles = mesh::read(&path)?;
    if let Some((unit, per_metre)) =
        mesh::stated_unit(&path).filter(|_| fields.get("scale").is_none())
    {
        tracing::warn!(
            "{}: speaks of `{unit}`, but is read in m; set scale = {}, or 1 if that is right",
            path.display(),
            per_metre.recip()
        );
    }
    fields.table.digest.replace(Some(xxh3_128(bytemuck::cast_slice(&triangles))));
    let error = mesh::rounding::error(&triangles) * scale;
    triangles.iter_mut().flatten().for_each(|corner| *corner *= scale);
    Ok((triangles, error))
}

/// Those of a part. If they are open they are a sheet, which has no mass of its own.
fn surface(fields: &Fields, folder: &Path) -> Result<Vec<Triangle>> {
    let mut triangles = triangles(fields, folder)?;
    let is_fixed = fields.optional("fixed", Item::flag)? == Some(true);
    let needs_mass = !is_fixed && fields.get("motion").or(fields.get("mass")).is_none();
    if let (Err(edge), true) = (wind_alike(&mut triangles), needs_mass) {
        let remedy = "so it has no volume; mend it, or give the body the `mass` of a thin sheet";
        fields.forbid(&["file"], &format!("{}, {remedy}", open_at(edge)))?;
    }
    Ok(triangles)
}

fn open_at(edge: [Vec3; 2]) -> String {
    let [from, to] = edge.map(<[f64; 3]>::from);
    format!("is an open surface, as at the edge from {from:?} to {to:?} m")
}

fn vertices(fields: &Fields, folder: &Path) -> Result<Vec<Vec3>> {
    let item = fields.need("vertices", "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]")?;
    let Ok(source) = item.any_table() else {
        let points = item.list("a list of [x, y, z] points, or { file = \"rock.stl\" }")?;
        item.at_most(MOST_HULL_POINTS, points.len(), "points")?;
        return points.iter().map(Item::vector).collect();
    };
    source.allow(&["file", "scale"])?;
    let (mut triangles, _) = as_written(&source, folder)?;
    item.at_most(MOST_HULL_POINTS / 3, triangles.len(), "triangles")?;
    if let Err(edge) = wind_alike(&mut triangles) {
        let fault = format!("{}; mend it, or list the hull's vertices", open_at(edge));
        source.forbid(&["file"], &fault)?;
    }
    Ok(triangles.into_flattened())
}

fn members<'a>(item: &Item<'a>, wanted: &str) -> Result<Vec<Item<'a>>> {
    let list = item.list(wanted)?;
    item.at_most(MOST_PIECES, list.len(), "pieces")?;
    Ok(list)
}

fn spheres(fields: &Fields, folder: &Path) -> Result<Vec<(Vec3, f64)>> {
    const SPHERE: &str = "four numbers, [x, y, z, radius]";
    let item = fields.need("spheres", "[[0, 0, 0, 0.02], [0.02, 0, 0, 0.02]]")?;
    if let Ok(source) = item.any_table() {
        return spheres_in_file(&source, folder);
    }
    let sphere = |item: &Item| {
        let [x, y, z, _] = item.array(SPHERE, Item::number)?;
        Ok((Vec3::new(x, y, z), length(&item.list(SPHERE)?[3])?))
    };
    let wanted = "a list of [x, y, z, radius], or { file = \"stone.multisphere\" }";
    members(&item, wanted)?.iter().map(sphere).collect()
}

fn spheres_in_file(source: &Fields, folder: &Path) -> Result<Vec<(Vec3, f64)>> {
    source.allow(&["file", "scale", "units", "columns"])?;
    let scale = scale(source)?;
    let options = Options {
        columns: source.optional("columns", |item| listed::columns(item, &[]))?,
        per_metre: source.optional("units", |item| item.choice("unit", &UNITS))?,
        clump: true,
        ..Options::default()
    };
    let file = ParticleFile::open(&source.file(folder, "\"stone.multisphere\"")?, options)?;
    let (named, mut spheres, mut count) = (source.need("file", "")?, Vec::new(), 0);
    if !file.has(Column::Radius) && !file.has(Column::Diameter) {
        return Err(named.error("gives no radii; each row needs x, y, z and a radius"));
    }
    file.visit(&mut |body| {
        count += 1;
        spheres
            .extend((count <= MOST_PIECES).then(|| (body.position * scale, body.radius * scale)));
    })?;
    source.table.digest.replace(file.digest());
    named.at_most(MOST_PIECES, count, "spheres")?;
    let largest = spheres.iter().fold(0.0, |most, (_, radius)| radius.max(most));
    let is_stated = ["scale", "units"].iter().any(|key| source.get(key).is_some());
    if largest >= LARGEST_LIKELY_RADIUS && !is_stated && !file.states_units() {
        tracing::warn!(
            "{}: the units look wrong: its radii read as up to {largest} m; give `scale` or `units`",
            file.source()
        );
    }
    match spheres.iter().find(|(_, radius)| !LENGTHS.contains(radius)) {
        None if count == 0 => Err(named.error("has no sphere with a radius above 0; add some")),
        None => Ok(spheres),
        Some((_, radius)) => Err(named.error(format!(
            "has a radius of {radius:e} m at this `scale`; each must be from {:e} to {:e} m",
            LENGTHS.start(),
            LENGTHS.end()
        ))),
    }
}

fn pieces(fields: &Fields, folder: &Path) -> Result<Vec<(Shape, Vec3, UnitQuaternion<f64>)>> {
    let item = fields.need("pieces", "[{ shape = \"box\", size = [1, 1, 1] }]")?;
    let mut pieces: Vec<(Shape, _, _)> = Vec::new();
    for member in members(&item, "a list of tables, each with a `shape`")? {
        let fields = member.any_table()?;
        fields.need("shape", "\"box\"")?;
        fields.allow(&[keys(&fields, Use::Piece)?, &["position", "orientation"]].concat())?;
        let position = fields.or("position", vec![0.0; 3], |item| item.vector())?;
        let turn = fields.optional("orientation", orientation)?.unwrap_or_default();
        pieces.extend(read(&fields, folder, Use::Piece)?.map(|shape| (shape, position, turn)));
        let count = pieces.iter().map(|(shape, ..)| shape.pieces.len()).sum();
        item.at_most(MOST_PIECES, count, "pieces or more, with the spheres of its clumps")?;
    }
    Ok(pieces)
}
