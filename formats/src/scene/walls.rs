//! `[walls.NAME]`.

use super::fields::{Fields, Item};
use super::groups::{self, Groups};
use super::{funnels, materials, shapes, solids};
use crate::limits::MOST_PROFILE_POINTS;
use scree_core::geometry::{Aabb, Dimples, Mesh, Profile, WallShape};
use scree_core::mechanism::{Joint, Part, Role};
use scree_core::model::driveline::Element;
use scree_core::model::{Materials, Wall};
use scree_core::{Model, Result, Vec3};
use std::path::Path;
use std::sync::Arc;

const SHAPES: &shapes::Shapes = &[
    ("plane", &["point", "normal"]),
    shapes::BOX,
    ("revolved", &["profile", "axis_at", "dimples", "copies"]),
    ("mesh", &["file", "scale", "position", "orientation", "triangle_loads"]),
];

/// Also refuses keys that a wall of that shape does not have.
pub(super) fn shape_name(fields: &Fields) -> Result<&'static str> {
    let common = [&["material", "motion", "surface_velocity"][..], &groups::KEYS].concat();
    shapes::shape(fields, SHAPES, &common)
}

pub(super) fn read(root: &Fields, materials: &Materials, folder: &Path) -> Result<Vec<Wall>> {
    let (motions, groups) = (root.named("motions")?, Groups::read(root)?);
    let wall = |(name, fields): (&str, Fields)| {
        let shape = match shape_name(&fields)? {
            "plane" => plane(&fields)?,
            "box" => WallShape::Box(shapes::block(&fields)?),
            "revolved" => revolved(&fields)?,
            _ => WallShape::Mesh(Arc::new(Mesh::new(&solids::placed_triangles(&fields, folder)?))),
        };
        let material = materials::of(&fields, materials)?;
        let movement = fields.optional("motion", |item| {
            item.one_of("motion", motions.iter().map(|(name, _)| *name))
        })?;
        Ok(Wall {
            name: name.into(),
            origin: fields.item.origin(),
            material,
            surface_velocity: surface_velocity(&fields, &shape)?,
            shape,
            movement,
            triangle_loads: fields.optional("triangle_loads", Item::flag)?.unwrap_or(false),
            filter: groups.of(&fields)?,
            joins_parts: false,
        })
    };
    root.named("walls")?.into_iter().map(wall).collect()
}

/// Reads each wall's `surface_velocity` anew.
pub(super) fn read_belts(root: &Fields, model: &mut Model) -> Result<()> {
    for (index, (wall, (_, fields))) in model.walls.iter_mut().zip(root.named("walls")?).enumerate()
    {
        wall.surface_velocity = surface_velocity(&fields, &wall.shape)?;
        let is_on_it = |joint: &Joint| match &joint.element {
            Some(Element::Tyre(tyre)) => tyre.ground.contains(&index),
            _ => false,
        };
        if wall.is_belt() && model.mechanism.joints.iter().any(is_on_it) {
            fields.forbid(
                &["surface_velocity"],
                "would make a tyre's ground run; it must be still",
            )?;
        }
    }
    Ok(())
}

/// Writes those into a resolved scene, whose walls are otherwise as they were first read.
pub(super) fn spell_belts(resolved: &mut toml::Table, walls: &[Wall]) {
    for Wall { name, surface_velocity: velocity, .. } in walls {
        let table = resolved.get_mut("walls").and_then(|all| all.get_mut(name)?.as_table_mut());
        if let Some(table) = table
            && (*velocity != Vec3::zeros() || table.contains_key("surface_velocity"))
        {
            table.insert("surface_velocity".into(), velocity.as_slice().to_vec().into());
        }
    }
}

fn surface_velocity(fields: &Fields, shape: &WallShape) -> Result<Vec3> {
    let Some(item) = fields.get("surface_velocity") else { return Ok(Vec3::zeros()) };
    let velocity = item.vector()?;
    let is_along =
        |normal: &Vec3| velocity.cross(normal).norm() < 0.01 * velocity.norm() * normal.norm();
    let is_idle = match shape {
        WallShape::Plane { normal, .. } => is_along(normal),
        WallShape::Mesh(mesh) => {
            mesh.triangles().iter().all(|[a, b, c]| is_along(&(b - a).cross(&(c - a))))
        }
        _ => false,
    };
    if is_idle {
        return Err(item.error(
            "is along the plane's normal, so nothing would run; give a direction in the \
             plane, or move the wall with a `motion`",
        ));
    }
    Ok(velocity)
}

/// Marks the walls of each movement, and those of none, if one comes up to a part that goes with them.
pub(super) fn join_parts(model: &mut Model) {
    let comes_up_to = |wall: &Wall, part: &Part| {
        let Some(placed) = part.placed(&part.start) else { return false };
        let (center, range) = (placed.position, 1.01 * placed.shape.radius);
        let images = model.domain.wall_images(&wall.shape, None);
        images.any(&Aabb::around([center]).grown(range), |shift| {
            wall.shape.is_within(&(center - shift), range)
        })
    };
    let joins = |wall: &&Wall| {
        let mut parts = model.mechanism.parts.iter();
        parts.any(|part| part.role == Role::of(wall.movement) && comes_up_to(wall, part))
    };
    let joined: Vec<_> = model.walls.iter().filter(joins).map(|wall| wall.movement).collect();
    model.walls.iter_mut().for_each(|wall| wall.joins_parts = joined.contains(&wall.movement));
}

/// Refuses what does not suit the rest of the model.
pub(super) fn check(root: &Fields, model: &Model) -> Result<()> {
    for (index, (_, fields)) in root.named("motions")?.iter().enumerate() {
        let drives = model.mechanism.parts.iter().any(|part| part.role == Role::Driven(index));
        if !drives && model.walls.iter().all(|wall| wall.movement != Some(index)) {
            return Err(fields
                .item
                .error("moves no wall; name it in a wall's or a body's `motion`"));
        }
    }
    for (wall, (_, fields)) in model.walls.iter().zip(root.named("walls")?) {
        let WallShape::Dimpled(_, dimples) = &wall.shape else { continue };
        let (deepest, tightest) = (0.9 * model.smallest_radius, 2.0 * model.largest_radius);
        if dimples.depth > deepest || dimples.bowl_radius() < tightest {
            return Err(fields.need("dimples", "")?.error(format!(
                "are too deep for these bodies: the depth may be {deepest:.4} m, and the radius of \
                 the cap's sphere, now {:.4} m, must be {tightest:.4} m or more; make them \
                 shallower or wider",
                dimples.bowl_radius()
            )));
        }
    }
    Ok(())
}

fn revolved(fields: &Fields) -> Result<WallShape> {
    let profile = shapes::profile(fields, 2)?;
    let copies = fields.or("copies", 1, |item| item.whole(1..=64))?;
    if copies == 1 {
        return Ok(match fields.optional("dimples", |item| dimples(item, &profile))? {
            Some(dimples) => WallShape::Dimpled(profile, dimples),
            None => WallShape::Revolved(profile),
        });
    }
    fields.forbid(&["dimples"], "cannot go with `copies`; put them on a wall of their own")?;
    if profile.axis_at == [0.0; 2] {
        fields.forbid(&["copies"], "would all coincide; give the first one's `axis_at`")?;
    }
    let points = profile.points.len() * copies as usize;
    fields.need("profile", "")?.at_most(MOST_PROFILE_POINTS, points, "points in all its copies")?;
    Ok(WallShape::Mesh(Arc::new(Mesh::new(&funnels::triangles(&profile, copies)))))
}

fn dimples(item: &Item, profile: &Profile) -> Result<Dimples> {
    let fields = item.table(&["diameter", "depth", "spacing", "z", "side"])?;
    let length = |key, example| fields.need(key, example)?.positive();
    let heights = fields.need("z", "[0.5, 2]")?;
    let sides = [("inner", true), ("outer", false)];
    let dimples = Dimples {
        radius: 0.0,
        turn: 0.0,
        z: heights.array("two heights, [bottom, top]", Item::number)?,
        inside: fields.or("side", "inner", |item| item.choice("side", &sides))?,
        diameter: length("diameter", "0.17")?,
        depth: length("depth", "0.025")?,
        spacing: length("spacing", "0.25")?,
    };
    let within = |ends: &[[f64; 2]]| {
        Some(Dimples { radius: ends[0][0], ..dimples }).filter(|d| d.lie_in([ends[0], ends[1]]))
    };
    let [dimples] = profile.points.windows(2).filter_map(within).collect::<Vec<_>>()[..] else {
        return Err(heights.must_be("within just one upright segment of the profile"));
    };
    let room = (dimples.z[1] - dimples.z[0] + 1e-9).min(dimples.radius);
    fields.need("spacing", "")?.within(
        dimples.diameter..=room,
        " m: from the diameter up to the height and radius of the wall",
    )?;
    Ok(dimples)
}

fn plane(fields: &Fields) -> Result<WallShape> {
    let point = fields.need("point", "[0, 0, 0]")?.vector()?;
    let item = fields.need("normal", "[0, 0, 1]")?;
    let normal = item.vector()?.try_normalize(1e-100).ok_or_else(|| {
        item.error("has no direction; point it towards the free side, as in [0, 0, 1]")
    })?;
    Ok(WallShape::Plane { point, normal })
}
