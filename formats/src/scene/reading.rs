//! The three times that a scene is read: at the start, on a resume, and when a program changes it.

use super::changeable::{OPERATION, Role, role};
use super::document::{Files, Node};
use super::fields::Item;
use super::regions::Regions;
use super::remembered::{Override, Overrides};
use super::source::Source;
use super::{fingerprint, operation, plots, read_model, settings, stages, walls};
use crate::results::Names;
use crate::text::quoted;
use scree_core::{Error, Model, Result};
use std::path::Path;
use std::sync::Arc;

/// A scene that has been read and found valid.
#[derive(Clone, Debug)]
pub struct Scene {
    /// With the operation that holds now.
    pub model: Arc<Model>,
    /// The scene as TOML, with overrides applied, defaults spelled out and paths in full.
    pub resolved: String,
    /// What a checkpoint stores for [`Self::check_resume`].
    pub fingerprint: String,
    /// What it stores for [`Start::Resume`].
    pub overrides: Vec<Override>,
    /// The overrides by which this reading has changed the operation of a run under way.
    pub changes: Vec<String>,
    source: Source,
}

/// What a scene is read for.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    Command,
    /// A program may send particles to inlets that nothing in the scene supplies.
    Program,
    /// An earlier version's checkpoint has no overrides.
    Resume {
        overrides: Option<&'a [Override]>,
        stages_begun: usize,
    },
}

impl Scene {
    /// Reads a scene file. `options` are the texts of `--set` options.
    pub fn load(path: &Path, options: &[String]) -> Result<Self> {
        Self::read(Source::file(path)?, options, Start::Command)
    }

    /// Reads a scene as if `text` were in the file at `path`.
    pub fn parse(text: &str, path: &Path, options: &[String]) -> Result<Self> {
        Self::read(Source::text(text, path), options, Start::Command)
    }

    pub fn read(source: Source, options: &[String], start: Start) -> Result<Self> {
        let (stored, stages_begun) = match start {
            Start::Resume { overrides, stages_begun } => (overrides, Some(stages_begun)),
            _ => (None, None),
        };
        let (mut document, folder) =
            (source.document(stored.unwrap_or_default(), options)?, &source.folder);
        let mut overrides = Overrides::kept(&document, stored.unwrap_or_default())?;
        overrides.drop_cut_stages(&document, stages_begun.unwrap_or(0));
        overrides.drop_options_of_method(options);
        overrides.add_unless_repeated(&document, options, stored.and(stages_begun))?;
        overrides.log_kept(options);
        overrides.apply_early(&mut document)?;

        let may_change = !matches!(start, Start::Command) || operation::is_staged(&document);
        let root = Item::root(&document).any_table()?;
        let mut model = read_model(&root, folder, may_change)?;
        let fingerprint = fingerprint::of(&root.table.to_toml(Files::ByContents))?;
        if overrides.late().next().is_some() {
            read_late(&mut document, &overrides, &mut model, folder)?;
        }
        plots::check(&Item::root(&document).any_table()?, &Names::of(&model))?;
        let resolved = resolve(&document, folder)?.to_string();
        let model = Arc::new(operation::plan(document, model, stages_begun, folder)?);
        let (changes, overrides) = (overrides.changes(), overrides.stored());
        Ok(Self { model, resolved, fingerprint, overrides, changes, source: source.anchored() })
    }

    /// This scene with more overrides, for a run that has begun so many stages. It is what a resume
    /// with them would read, but no file of particles or meshes is read again.
    pub fn changed(&self, options: &[String], stages_begun: usize) -> Result<Self> {
        let (mut document, folder) =
            (self.source.document(&self.overrides, &[])?, &self.source.folder);
        let mut overrides = Overrides::kept(&document, &self.overrides)?;
        overrides.drop_options_of_method(options);
        for option in options {
            overrides.add(&document, option, Some(stages_begun))?;
        }
        if let Some(change) = overrides.added().find(|it| role(&it.keys) == Role::Fixed) {
            return Err(Error::BadInput(format!(
                "{} cannot change once a run has started; {OPERATION} may, and so may the signals \
                 of motors, loads, brakes, clutches and gearboxes, [solver], [output], [[plots]], \
                 `fuel.burnup` and stages that have not begun",
                quoted(&change.keys.join("."))
            )));
        }
        overrides.apply_early(&mut document)?;

        let (root, mut model) = (Item::root(&document).any_table()?, Model::clone(&self.model));
        (model.solver, model.output) = (settings::solver(&root)?, settings::output(&root)?);
        model.stages = stages::read(&root, &model, &Regions::read(&root)?)?;
        let stages = root.need("stages", "")?.node.to_toml(Files::ByContents);
        let fingerprint = fingerprint::with_stages(&self.fingerprint, &stages, stages_begun)?;
        read_late(&mut document, &overrides, &mut model, folder)?;
        if overrides.added().any(|it| ["plots", "stages"].contains(&it.keys[0].as_str())) {
            plots::check(&Item::root(&document).any_table()?, &Names::of(&model))?;
        }

        let mut resolved: toml::Table =
            self.resolved.parse().map_err(|error| Error::Failed(format!("{error}")))?;
        let is_read = |key: &str| operation::SECTIONS.contains(&key) || role(&[key]) != Role::Fixed;
        resolved.extend(resolve(&document, folder)?.into_iter().filter(|(key, _)| is_read(key)));
        walls::spell_belts(&mut resolved, &model.walls);
        Ok(Self {
            model: Arc::new(operation::plan(document, model, Some(stages_begun), folder)?),
            resolved: resolved.to_string(),
            fingerprint,
            changes: overrides.changes(),
            overrides: overrides.stored(),
            source: self.source.clone(),
        })
    }

    /// Whether this scene may continue a run that has begun `stages_begun` stages. Returns the
    /// changes of operation that its file brings.
    pub fn check_resume(
        &self,
        stored_fingerprint: &str,
        stages_begun: usize,
    ) -> Result<Vec<String>> {
        fingerprint::check(stored_fingerprint, &self.fingerprint, stages_begun)
    }

    /// How many stages the scene with this fingerprint has.
    pub fn stages_in(fingerprint: &str) -> Result<usize> {
        Ok(fingerprint::parse(fingerprint)?.stages.len())
    }
}

fn read_late(
    document: &mut Node,
    overrides: &Overrides,
    model: &mut Model,
    folder: &Path,
) -> Result<()> {
    for (change, stages_begun) in overrides.late() {
        operation::apply_late(document, change, stages_begun)?;
    }
    operation::read(&Item::root(document).any_table()?, model, folder)
}

fn resolve(document: &Node, folder: &Path) -> Result<toml::Table> {
    let root = Item::root(document).any_table()?;
    operation::spell_files(&root, folder)?;
    Ok(root.table.to_toml(Files::ByPath))
}
