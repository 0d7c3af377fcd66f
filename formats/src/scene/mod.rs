//! Scene files: from a user's TOML to a validated [`Model`].

mod bed;
mod bulk;
mod changeable;
mod columns;
mod coolant;
mod document;
mod domain;
mod driveline;
mod extremes;
mod faces;
mod fields;
mod fingerprint;
mod flow;
mod formula;
mod fuel;
mod funnels;
mod grains;
mod grids;
mod groups;
mod histories;
mod ids;
mod includes;
mod integration;
mod joints;
mod jolts;
mod kinds;
mod laws;
mod listed;
mod materials;
mod motions;
mod operation;
mod overrides;
mod parts;
mod periodic;
mod placing;
mod plates;
mod plots;
mod posed;
mod reading;
mod regions;
mod remembered;
mod replays;
mod settings;
mod shapes;
mod signals;
mod solids;
mod source;
mod stages;
mod surroundings;
#[cfg(test)]
mod tests;
mod tyres;
mod walls;

pub use document::NamedTable;
pub use formula::{Formula, Term};
pub use plots::{Curves, Plot, Subject};
pub use posed::wall_triangles;
pub use reading::{Scene, Start};
pub use remembered::Override;
pub use source::Source;
pub use surroundings::Surroundings;

use bed::Bed;
use fields::Fields;
use kinds::Kinds;
use regions::Regions;
use scree_core::geometry::Aabb;
use scree_core::model::{Domain, Flux};
use scree_core::{Model, Result, Vec3};
use std::path::Path;
use std::sync::Arc;

/// The version of the scene format that this program reads.
const FORMAT: u64 = 1;

fn gravity(root: &Fields) -> Result<Vec3> {
    root.or("gravity", vec![0.0, 0.0, -9.81], |item| item.vector())
}

/// The model as the run begins, before any stage's `set`. If its operation `may_change`, inlets and
/// kinds may be there for later.
fn read_model(root: &Fields, folder: &Path, may_change: bool) -> Result<Model> {
    // The version comes first: a newer format's keys are not misspellings.
    if let Some(format) = root.get("format").filter(|item| item.whole(FORMAT..=FORMAT).is_err()) {
        return Err(
            format.must_be(format!("the number {FORMAT}; a later format needs a later Scree"))
        );
    }
    root.allow(&[
        "format",
        "gravity",
        "seed",
        "solver",
        "parallel",
        "domain",
        "materials",
        "material_pairs",
        "regions",
        "coolant",
        "motions",
        "walls",
        "bodies",
        "plates",
        "shafts",
        "joints",
        "tyres",
        "motors",
        "loads",
        "bed",
        "particles",
        "inlets",
        "outlets",
        "fuel",
        "fields",
        "stages",
        "output",
        "plots",
        includes::KEY,
    ])?;
    let gravity = gravity(root)?;
    let seed = root.or("seed", 1, |item| item.whole(0..=i64::MAX as u64))?;
    let (solver, output) = (settings::solver(root)?, settings::output(root)?);
    root.need("format", &format!("{FORMAT} on the first line"))?;
    let materials = materials::read(root, folder)?;
    let plates = plates::read(root, &materials)?;
    let regions = Regions::read(root)?;
    let walls = walls::read(root, &materials, folder)?;
    let bed = Bed::read(root, folder)?;
    let mut kinds = Kinds::read(root, &materials, &regions, bed.as_ref(), folder)?;
    let fuel = fuel::read(root, folder)?;
    let inlets = flow::inlets(root, &regions, &mut kinds, &fuel, folder)?;
    let outlets = flow::outlets(root, &regions, &mut kinds, &inlets, &fuel)?;
    flow::check_kinds(root, &kinds, &inlets, &outlets, may_change)?;
    flow::check_sources(root, &kinds, &inlets, &outlets, may_change || bed.is_some())?;
    let mechanism = joints::read(root, parts::read(root, &materials, folder)?, &walls)?;
    let thinnest_part =
        parts::thickness(&mechanism, kinds.extremes.largest_radius > 0.0 || !plates.is_empty())
            .min(plates::scale(&plates));
    kinds.extremes.include_width(thinnest_part);
    let mut model = Model {
        gravity,
        coolant: coolant::read(root, &gravity, &kinds.list, folder)?,
        seed,
        solver,
        parallel: settings::parallel(root)?,
        domain: Domain { bounds: Aabb::EVERYWHERE, periodic: [false; 3] },
        materials,
        walls,
        movements: motions::read(root, folder)?,
        mechanism,
        plates,
        bed: bed.map(|bed| Arc::new(bed.with_kinds(&kinds.list)) as _),
        kinds: kinds.list,
        inlets,
        outlets,
        columns: columns::read(root)?,
        fluxes: Vec::from_iter(fuel.wear.then(Flux::wear)),
        fuel,
        stages: Vec::new(),
        output,
        smallest_radius: kinds.extremes.smallest_radius,
        largest_radius: kinds.extremes.largest_radius,
        bulk: None,
    };
    laws::read(root, &mut model)?;
    model.domain = domain::read(root, &model, kinds.extremes.fastest)?;
    model.bulk = bulk::of(&model, &kinds.thinnest, 0.5 * thinnest_part);
    model.stages = stages::read(root, &model, &regions)?;
    walls::check(root, &model)?;
    periodic::check(&model)?;
    walls::join_parts(&mut model);
    jolts::warn(root, &model)?;
    grains::check(&model)?;
    parts::check(&model)?;
    plates::check(&model)?;
    tyres::check(&model)?;
    materials::refuse_stray_overrides(root, &model)?;
    scree_core::mechanism::assemble(&mut model)?;
    Ok(model)
}
