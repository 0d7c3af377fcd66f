//! `[plates.NAME]`.

use super::fields::{Fields, Item};
use super::groups::{self, Groups};
use super::{materials, signals, solids};
use crate::text::quoted;
use scree_core::geometry::Aabb;
use scree_core::model::Materials;
use scree_core::plates::{Edge, Mesh, NamedPlate, Plate, Section, Support, Tie};
use scree_core::{Model, Result};
use std::collections::BTreeSet;
use std::sync::Arc;

const KEYS: [&str; 12] = [
    "material",
    "size",
    "profile",
    "thickness",
    "elements",
    "position",
    "orientation",
    "velocity",
    "ties",
    "damping",
    "pressure",
    "loads",
];

/// In a scene. They are solved together, in every substep.
const MOST_TIES: usize = 32;

const SUPPORTS: [&str; 3] = ["clamped", "pinned", "pins"];

/// In one plate.
const MOST_ELEMENTS: usize = 10_000;

const EDGES: [(&str, Edge); 4] = [
    ("x-", Edge { across: 0, far: false }),
    ("x+", Edge { across: 0, far: true }),
    ("y-", Edge { across: 1, far: false }),
    ("y+", Edge { across: 1, far: true }),
];

pub(super) fn read(root: &Fields, materials: &Materials) -> Result<Vec<NamedPlate>> {
    let (groups, mut tied) = (Groups::read(root)?, 0);
    let plate = |(name, fields): (&str, Fields)| {
        fields.allow(&[&KEYS[..], &SUPPORTS, &groups::KEYS].concat())?;
        let (material, mesh) = (materials::of(&fields, materials)?, mesh(&fields)?);
        let table = &root.named("materials")?[material].1;
        let section = Section {
            thickness: fields.need("thickness", "0.01 (in m)")?.within(1e-9..=1e6, " m")?,
            density: table.need("density", "7800 (in kg/m³), for its plates")?.number()?,
            young: table.need("young", "2e11 (in Pa), for its plates")?.number()?,
            poisson: table.need("poisson", "0.3, for its plates")?.number()?,
            damping: fields.or("damping", 0.0, |item| item.not_negative())?,
        };
        let mut forces = Vec::new();
        for load in fields.listed("loads", &["at", "force"])? {
            let place = mesh.place(shares(&load.need("at", "[1, 0.5]")?)?);
            let parts = signals::vector(&load.need("force", "[0, 0, -100]")?)?;
            forces.extend(parts.into_iter().map(|(signal, force)| (place, signal, force)));
        }
        let mut supports = supports(&fields, &mesh)?;
        let ties = ties(root, &fields, &mesh, &mut supports)?;
        tied += ties.len();
        fields.item.at_most(MOST_TIES, tied, "ties in the scene")?;
        let plate = Plate::new(mesh, section, &supports)
            .map_err(|fault| fields.item.error(format!("cannot be made: {fault}")))?;
        Ok(NamedPlate {
            name: name.into(),
            origin: fields.item.origin(),
            material,
            filter: groups.of(&fields)?,
            plate: Arc::new(plate),
            ties,
            velocity: fields.or("velocity", vec![0.0; 3], |item| item.vector())?,
            pressure: fields.optional("pressure", signals::read)?,
            forces,
        })
    };
    root.named("plates")?.into_iter().map(plate).collect()
}

fn shares(item: &Item) -> Result<[f64; 2]> {
    item.array("two shares of the way along x and y, as in [1, 0.5]", |it| {
        it.within(0.0..=1.0, ", a share of a side")
    })
}

fn mesh(fields: &Fields) -> Result<Mesh> {
    let counts = fields.need("elements", "[16, 2]")?;
    let elements @ [along, across] = counts
        .array("the elements along x and y, as in [16, 2]", |it| {
            Ok(it.whole(1..=1_000_000)? as usize)
        })?;
    counts.at_most(MOST_ELEMENTS, along * across, "elements")?;
    let mesh = if let Some(profile) = fields.get("profile") {
        fields.forbid(&["size"], "cannot go with `profile`; keep one of the two")?;
        const WANTED: &str = "two or more points [radius, y], each unlike the one before";
        let points = profile.list(WANTED)?;
        let points: Vec<[f64; 2]> =
            points.iter().map(|it| it.array(WANTED, Item::number)).collect::<Result<_>>()?;
        if points.len() < 2 || points.windows(2).any(|two| two[0] == two[1]) {
            return Err(profile.must_be(WANTED));
        } else if points.iter().any(|point| point[0] <= 0.0) {
            return Err(profile.error("reaches its axis, where the elements would be degenerate; keep every radius over 0"));
        } else if along < 4 {
            return Err(counts.error("needs at least 4 elements round a `profile`"));
        }
        Mesh::revolved(&scree_core::plates::profile_nodes(&points, across), along)
    } else {
        let size = fields.need("size", "[1, 0.1] (in m); or give a `profile`")?;
        Mesh::flat(size.array("two lengths, [x, y]", |it| it.within(1e-9..=1e6, " m"))?, elements)
    };
    let orientation = fields.optional("orientation", solids::orientation)?.unwrap_or_default();
    Ok(mesh.placed(&orientation, &fields.or("position", vec![0.0; 3], |item| item.vector())?))
}

fn supports(fields: &Fields, mesh: &Mesh) -> Result<Vec<Support>> {
    let listed =
        |key, wanted| fields.optional(key, |item| item.list(wanted)).map(Option::unwrap_or_default);
    let mut supports = Vec::new();
    for (key, support) in [("clamped", Support::Clamped as fn(_) -> _), ("pinned", Support::Pinned)]
    {
        for item in listed(key, "edges, as in [\"x-\", \"y+\"]")? {
            supports.push(support(item.choice("edge", &EDGES[if mesh.closed { 2 } else { 0 }..])?));
        }
    }
    for item in listed("pins", "places, as in [[0, 0], [1, 0.5]]")? {
        let shares = shares(&item)?;
        let node = [0, 1].map(|axis| shares[axis] * mesh.elements[axis] as f64);
        if node.iter().any(|at| (at - at.round()).abs() > 0.01) {
            return Err(item
                .error("is not at a node; move it, or choose `elements` that have a node there"));
        }
        supports.push(Support::Node(node.map(|at| at.round() as usize)));
    }
    Ok(supports)
}

/// Adds their coordinates to the plate's `supports`.
fn ties(root: &Fields, plate: &Fields, mesh: &Mesh, all: &mut Vec<Support>) -> Result<Vec<Tie>> {
    let (bodies, mut ties) = (root.named("bodies")?, Vec::new());
    for fields in plate.listed("ties", &["body", "clamped", "pinned", "pins"])? {
        plate.forbid(
            &["velocity"],
            "cannot go with `ties`; a tied plate starts with the motion of its body",
        )?;
        let part =
            fields.need("body", "\"hub\"")?.one_of("body", bodies.iter().map(|(name, _)| *name))?;
        let held = |supports: &[Support]| -> BTreeSet<usize> {
            supports.iter().flat_map(|support| support.coordinates(mesh)).collect()
        };
        let coordinates = held(&supports(&fields, mesh)?);
        if coordinates.is_empty() {
            return Err(fields
                .item
                .error("holds nothing; give it edges that are `clamped` or `pinned`, or `pins`"));
        } else if !coordinates.is_disjoint(&held(all)) {
            return Err(fields
                .item
                .error("has a node that a support or another tie holds already; free it of one"));
        }
        all.extend(coordinates.iter().copied().map(Support::Driven));
        ties.push(Tie { part, coordinates: coordinates.into_iter().collect() });
    }
    Ok(ties)
}

/// Around their nodes.
pub(super) fn bounds(plates: &[NamedPlate]) -> Aabb {
    plates.iter().fold(Aabb::EMPTY, |all, named| all.union(&named.bounds()))
}

/// What steps are scaled to, m.
pub(super) fn scale(plates: &[NamedPlate]) -> f64 {
    plates.iter().map(NamedPlate::scale).fold(f64::INFINITY, f64::min)
}

/// Refuses what plates cannot do in a model that is otherwise whole.
pub(super) fn check(model: &Model) -> Result<()> {
    let Model { walls, kinds, plates, mechanism, materials, .. } = model;
    let parts = mechanism.parts.iter().filter(|part| part.shape.is_some());
    let others: Vec<_> = (walls.iter().map(|it| (&it.name, it.material, it.filter)))
        .chain(kinds.iter().map(|it| (&it.name, it.material, it.filter)))
        .chain(parts.map(|it| (&it.name, it.material, it.filter)))
        .chain(plates.iter().map(|it| (&it.name, it.material, it.filter)))
        .collect();
    for named in plates {
        let refuse =
            |why: String| Err(named.origin.error(format!("plate {} {why}", quoted(&named.name))));
        if model.domain.periodic.contains(&true) {
            return refuse("cannot be in a `periodic` domain; close it with walls".into());
        } else if model.fuel.wear {
            return refuse(
                "cannot go with `fuel.wear`, which leaves out the contacts of plates".into(),
            );
        }
        for (name, material, _) in others.iter().filter(|other| other.2.meets(&named.filter)) {
            let laws = materials.laws(named.material, *material);
            if laws.rolling > 0.0 || laws.spinning > 0.0 {
                return refuse(format!(
                    "cannot meet {} with `rolling_resistance` or `spinning_resistance`; set them to 0 \
                     for that pair of materials",
                    quoted(name)
                ));
            } else if laws.stretches() {
                return refuse(format!(
                    "cannot meet {} with `contact = \"hertz\"` or `tangential_stiffness`; give that \
                     pair of materials `contact = \"complementarity\"`, or a `stiffness` alone",
                    quoted(name)
                ));
            }
        }
        for (stage, tie) in
            model.stages.iter().flat_map(|it| named.ties.iter().map(move |tie| (it, tie)))
        {
            if !stage.mechanism.parts[tie.part] {
                let [body, stage] =
                    [&mechanism.parts[tie.part].name, &stage.name].map(|it| quoted(it));
                return refuse(format!(
                    "is tied to {body}, which is off in stage {stage}; keep it on"
                ));
            }
        }
    }
    Ok(())
}
