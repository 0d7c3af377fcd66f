//! Scene files: from a user's TOML to a validated [`Model`].

mod bed;
mod columns;
mod coolant;
mod document;
mod domain;
mod extremes;
mod fields;
mod fingerprint;
mod flow;
mod formula;
mod fuel;
mod funnels;
mod grains;
mod grids;
mod groups;
mod ids;
mod joints;
mod jolts;
mod kinds;
mod laws;
mod listed;
mod materials;
mod motions;
mod overrides;
mod parts;
mod periodic;
mod plots;
mod posed;
mod regions;
mod settings;
mod shapes;
mod signals;
mod solids;
mod stages;
mod surroundings;
#[cfg(test)]
mod tests;
mod walls;

pub use document::NamedTable;
pub use formula::{Formula, Term};
pub use plots::{Curves, Plot, Subject};
pub use posed::wall_triangles;
pub use surroundings::Surroundings;

use crate::limits::SCENE;
use crate::results::Names;
use crate::text;
use bed::Bed;
use document::{Files, Node};
use fields::{Fields, Item};
use kinds::Kinds;
use regions::Regions;
use scree_core::geometry::Aabb;
use scree_core::model::{Domain, Flux};
use scree_core::{Model, Result};
use std::path::Path;
use std::sync::Arc;

/// The version of the scene format that this program reads.
const FORMAT: u64 = 1;

/// A scene that has been read and found valid.
#[derive(Clone, Debug)]
pub struct Scene {
    pub model: Arc<Model>,
    /// The scene as TOML, with overrides applied, defaults spelled out and paths in full.
    pub resolved: String,
    /// What a checkpoint stores for [`Self::check_resume`].
    pub fingerprint: String,
}

impl Scene {
    /// Reads a scene file. `overrides` are the texts of `--set` options.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self> {
        Self::parse(&text::read(path, SCENE)?, path, overrides)
    }

    /// Reads a scene as if `text` were in the file at `path`.
    pub fn parse(text: &str, path: &Path, overrides: &[String]) -> Result<Self> {
        let mut document = Node::parse(text, &path.display().to_string())?;
        let model = read(&mut document, overrides, path.parent().unwrap_or(Path::new("")))?;
        let root = Item::root(&document).any_table()?;
        Ok(Self {
            model: Arc::new(model),
            resolved: root.table.to_toml(Files::ByPath).to_string(),
            fingerprint: fingerprint::of(&root.table.to_toml(Files::ByContents))?,
        })
    }

    /// Whether this scene may continue a run that has begun `stages_begun` stages.
    pub fn check_resume(&self, stored_fingerprint: &str, stages_begun: usize) -> Result<()> {
        fingerprint::check(stored_fingerprint, &self.fingerprint, stages_begun)
    }

    /// How many stages the scene with this fingerprint has.
    pub fn stages_in(fingerprint: &str) -> Result<usize> {
        Ok(fingerprint::parse(fingerprint)?.stages.len())
    }
}

/// The model of tables that a program has made. It has one stage, which does not end.
pub fn model_of(tables: &[NamedTable], overrides: &[String]) -> Result<Model> {
    let mut start = toml::toml! { stages = [{ duration = 1e12 }] };
    start.insert("format".into(), (FORMAT as i64).into());
    read(&mut Node::of_tables(start, tables)?, overrides, Path::new(""))
}

fn read(document: &mut Node, overrides: &[String], folder: &Path) -> Result<Model> {
    // Their defaults are spelled out even if the user wrote none of their keys.
    for key in ["solver", "domain", "output"] {
        document.table_at(key, &document.place.clone());
    }
    overrides.iter().try_for_each(|option| overrides::apply(document, option))?;
    let root = Item::root(document).any_table()?;
    let model = read_model(&root, folder)?;
    plots::check(&root, &Names::of(&model))?;
    Ok(model)
}

fn read_model(root: &Fields, folder: &Path) -> Result<Model> {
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
        "joints",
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
    ])?;
    let gravity = root.or("gravity", vec![0.0, 0.0, -9.81], |item| item.vector())?;
    let seed = root.or("seed", 1, |item| item.whole(0..=i64::MAX as u64))?;
    let (solver, output) = (settings::solver(root)?, settings::output(root)?);
    root.need("format", &format!("{FORMAT} on the first line"))?;
    let materials = materials::read(root, folder)?;
    let regions = Regions::read(root)?;
    let walls = walls::read(root, &materials, folder)?;
    let bed = Bed::read(root, folder)?;
    let mut kinds = Kinds::read(root, &materials, &regions, bed.as_ref(), folder)?;
    let fuel = fuel::read(root, folder)?;
    let inlets = flow::inlets(root, &regions, &mut kinds, &fuel)?;
    let outlets = flow::outlets(root, &regions, &mut kinds, &inlets, &fuel)?;
    flow::check_sources(root, &kinds, &inlets, &outlets, bed.is_some())?;
    let mechanism = joints::read(root, parts::read(root, &materials, folder)?)?;
    kinds.extremes.include_width(parts::thickness(&mechanism, kinds.extremes.largest_radius > 0.0));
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
    };
    laws::read(root, &mut model)?;
    model.domain = domain::read(root, &model, kinds.extremes.fastest)?;
    model.stages = stages::read(root, &model, &regions)?;
    walls::check(root, &model)?;
    periodic::check(&model)?;
    walls::join_parts(&mut model);
    jolts::warn(root, &model)?;
    grains::check(&model)?;
    parts::check(&model)?;
    materials::refuse_stray_overrides(root, &model)?;
    scree_core::mechanism::assemble(&mut model)?;
    Ok(model)
}
