//! Where an inlet's bodies are placed: its `region`, or the room behind its `face`.

use super::fields::{Fields, Item};
use super::regions::Regions;
use super::solids;
use crate::limits::MOST_PROFILE_POINTS;
use scree_core::contact::scalar::tangents;
use scree_core::geometry::{Aabb, Prism, Region};
use scree_core::{Result, Vec3};
use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::path::Path;

/// A disc has this many sides.
const SIDES: u32 = 96;

/// A corner may be off the face's plane by this share of the face's size.
const FLAT: f64 = 1e-3;

/// The least cosine between an inlet's velocity and the normal of its face.
const GRAZING: f64 = 0.05;

/// The edges of a face, and its normal times its area.
type Outline = (Vec<[Vec3; 2]>, Vec3);

pub(super) fn velocity(inlet: &Fields) -> Result<Vec3> {
    inlet.or("velocity", vec![0.0; 3], |item| item.vector())
}

pub(super) fn region(inlet: &Fields, regions: &Regions, folder: &Path) -> Result<Region> {
    let Some(item) = inlet.get("face") else { return regions.of(inlet) };
    inlet.forbid(&["region"], "cannot go with `face`; keep one of the two")?;
    let face = item.any_table()?;
    let (edges, across) = if face.get("file").is_some() {
        face.allow(&["file", "scale", "position", "orientation", "depth"])?;
        of_triangles(&solids::placed_triangles(&face, folder)?)
    } else if let Some(corners) = face.get("corners") {
        face.allow(&["corners", "depth"])?;
        let corners = corners.list("a list of [x, y, z], in order around the face")?;
        of_polygon(&corners.iter().map(Item::vector).collect::<Result<Vec<_>>>()?)
    } else {
        face.allow(&["center", "normal", "radius", "depth", "corners", "file"])?;
        of_polygon(&disc(&face)?)
    };
    item.at_most(MOST_PROFILE_POINTS, edges.len(), "edges around it")?;
    let size = Aabb::around(edges.as_flattened().iter().copied()).size().norm();
    if edges.is_empty() || across.norm() <= 1e-9 * size * size {
        return Err(item.error(
            "has no rim, or encloses nothing; give an open, flat surface, or three or more corners \
             in order around it",
        ));
    }
    let (normal, velocity) = (across.normalize(), velocity(inlet)?);
    let off = edges.as_flattened().iter().map(|at| normal.dot(&(at - edges[0][0])).abs());
    if let Some(off) = off.reduce(f64::max).filter(|&off| off > FLAT * size) {
        return Err(item.error(format!("is not flat: a corner is {off:.3e} m off its plane")));
    }
    if normal.dot(&velocity).abs() <= GRAZING * velocity.norm() {
        let [x, y, z] = normal.into();
        return Err(item.error(format!(
            "needs a `velocity` of the inlet that carries bodies through it; its normal is \
             [{x:.3}, {y:.3}, {z:.3}], either way round"
        )));
    }
    let depth = face.need("depth", "0.1 (the room behind it, at least a diameter)")?.positive()?;
    Ok(Region::Prism(Box::new(Prism::new(&edges, &across, &velocity, depth))))
}

fn disc(face: &Fields) -> Result<Vec<Vec3>> {
    let center = face.need("center", "[0, 0, 1], or give `corners` or a `file`")?.vector()?;
    let normal = face.need("normal", "[1, 0, -1]")?.direction()?;
    let (radius, [u, v]) =
        (face.need("radius", "0.2")?.positive()?, tangents(normal.into()).map(Vec3::from));
    let turns = (0..SIDES).map(|side| (TAU * f64::from(side) / f64::from(SIDES)).sin_cos());
    Ok(turns.map(|(sine, cosine)| center + (u * cosine + v * sine) * radius).collect())
}

fn sides(corners: &[Vec3]) -> impl Iterator<Item = [Vec3; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

fn of_polygon(corners: &[Vec3]) -> Outline {
    let swept = |[from, to]: [Vec3; 2]| 0.5 * (from - corners[0]).cross(&(to - corners[0]));
    (sides(corners).collect(), sides(corners).map(swept).sum())
}

/// The rim is of the edges that no second triangle has. The triangles may face either way.
fn of_triangles(triangles: &[[Vec3; 3]]) -> Outline {
    let (mut rim, mut across) = (BTreeMap::new(), Vec3::zeros());
    for corners in triangles {
        let (edges, own) = of_polygon(corners);
        across += own * own.dot(&across).signum();
        for edge in edges {
            // Adding zero makes the two zeros one.
            let mut key = edge.map(|at| <[f64; 3]>::from(at).map(|it| (it + 0.0).to_bits()));
            key.sort_unstable();
            if rim.remove(&key).is_none() {
                rim.insert(key, edge);
            }
        }
    }
    (rim.into_values().collect(), across)
}
