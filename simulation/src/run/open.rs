//! Starts a simulation afresh or from a checkpoint, and claims its folder.

use super::checkpoints::{self, Found};
use super::hardware::{BackendChoice, MemoryNeed};
use super::options::{Earlier, Options};
use super::output::Output;
use super::statistics::Statistics;
use super::{problem, progress};
use crate::Simulation;
use scree_core::{Backend, Comm, Error, Result};
use scree_driver::World;
use scree_formats::scene::{Scene, Source, Start};
use scree_formats::{Folder, Lock, checkpoint};

/// A simulation ready to step, and a folder that holds no checkpoint later than it.
pub(super) struct Opened {
    pub simulation: Simulation,
    pub statistics: Statistics,
    pub output: Option<Output>,
    pub warnings: Vec<String>,
}

/// What a folder holds when the run first looks.
struct Held {
    is_used: bool,
    /// On rank 0, if it is used.
    lock: Option<Lock>,
    /// What a resume goes on from.
    checkpoint: Option<Found>,
}

/// Bad input is refused before anything in the folder is touched.
pub(super) fn open(options: &Options, world: &World) -> Result<(Scene, Opened)> {
    let comm = world.comm();
    let source = comm.agree(match &options.text {
        Some(text) => Ok(Source::text(text, &options.scene)),
        None => Source::file(&options.scene),
    })?;
    let folder = comm.agree(options.out.as_deref().map(Folder::new).transpose())?;
    // A resume needs the checkpoint's overrides to read the scene.
    let resumed = folder.as_ref().filter(|_| options.earlier == Earlier::Resume);
    let held = resumed.map(|folder| look_in(folder, Earlier::Resume, comm)).transpose()?;
    let purpose = match held.as_ref().and_then(|held| held.checkpoint.as_ref()) {
        Some(Found { content, .. }) => Start::Resume {
            overrides: content.overrides.as_deref(),
            stages_begun: content.state.stages_begun(),
        },
        None if options.for_program => Start::Program,
        None => Start::Command,
    };
    let scene = comm.agree(Scene::read(source, &options.overrides, purpose))?;
    if let (Some(path), Some(out)) = (&options.save_fclib, &options.out) {
        problem::check(path, out, &scene.model, comm)?;
    }
    let real = |path: &std::path::Path| path.canonicalize().ok();
    if let (Some(bed), Some(folder)) = (&scene.model.bed, &folder)
        && real(bed.folder()) == real(folder.path())
    {
        return Err(Error::BadInput(format!(
            "{} holds the bed that this scene starts from; choose another --out",
            folder.path().display()
        )));
    }
    let choice = options.backend.narrowed(&scene.model, options.save_fclib.is_some())?;
    let backend = choice.create(&scene.model, world)?;
    let description = format!("{} ({})", backend.name(), backend.description());
    let opened = match folder {
        Some(folder) => {
            let held = held.map_or_else(|| look_in(&folder, options.earlier, comm), Ok)?;
            open_in((folder, held), options, &scene, world, backend)?
        }
        None if options.earlier == Earlier::Resume => {
            return Err(Error::BadInput("cannot resume without a result folder".into()));
        }
        None => start(&scene, world, backend)?,
    };
    progress::log_start(&opened.simulation, &description, options.backend == BackendChoice::Auto);
    if let Some(step) = opened.output.as_ref().and_then(Output::checkpoint_step) {
        tracing::info!("resuming from step {step}, at {:.3} s", opened.simulation.totals().time);
    }
    Ok((scene, opened))
}

fn start(scene: &Scene, world: &World, backend: Box<dyn Backend>) -> Result<Opened> {
    MemoryNeed::at_start(&scene.model, world)?;
    Opened::at_start(Simulation::start(scene.model.clone(), world, backend)?)
}

impl Opened {
    pub fn at_start(simulation: Simulation) -> Result<Self> {
        let statistics = Statistics::at_start(&simulation)?;
        Ok(Self { simulation, statistics, output: None, warnings: Vec::new() })
    }
}

/// A folder with results is locked at once; any other only when the input has proved good.
fn look_in(folder: &Folder, earlier: Earlier, comm: &dyn Comm) -> Result<Held> {
    let is_used = comm.broadcast(|| Ok(vec![u8::from(folder.holds_results()?)]))? == [1];
    if is_used && earlier == Earlier::Refuse {
        return Err(taken(folder));
    }
    let lock = if is_used { comm.on_root(|| folder.lock())? } else { None };
    let mut checkpoint = None;
    if is_used && earlier == Earlier::Resume {
        comm.on_root(|| refuse_lost_checkpoints(folder))?;
        checkpoint = checkpoints::newest_sound(folder, comm)?;
    }
    Ok(Held { is_used, lock, checkpoint })
}

fn open_in(
    (folder, Held { is_used, lock, checkpoint }): (Folder, Held),
    options: &Options,
    scene: &Scene,
    world: &World,
    backend: Box<dyn Backend>,
) -> Result<Opened> {
    let comm = world.comm();
    if let Some(found) = checkpoint {
        let (state, fingerprint) = (&found.content.state, &found.content.fingerprint);
        let edits = comm.agree(scene.check_resume(fingerprint, state.stages_begun()))?;
        let (simulation, warnings) = resume(&found, &folder, scene, world, backend)?;
        if options.overrides.iter().any(|option| option.starts_with("motors")) {
            simulation.refuse_jumps(&scene.model)?;
        }
        let mut output = Output::resume(folder, lock, scene, &found.content, world)?;
        output.edited |= !edits.is_empty() || simulation.state().burnups() != state.burnups();
        let (mut statistics, changes) =
            (found.content.statistics, [edits, scene.changes.clone()].concat());
        changes.iter().for_each(|change| tracing::info!("changing the operation: {change}"));
        statistics.note(&changes);
        return Ok(Opened { simulation, statistics, output: Some(output), warnings });
    }
    let opened = start(scene, world, backend)?;
    let lock = comm.on_root(|| {
        let lock = lock.map_or_else(|| folder.lock(), Ok)?;
        // Another run may have come and gone while this one placed its bodies.
        if !is_used && options.earlier != Earlier::Replace && folder.holds_results()? {
            return Err(taken(&folder));
        }
        folder.clear(&lock).map(|()| lock)
    })?;
    Ok(Opened { output: Some(Output::new(folder, lock, scene, world)?), ..opened })
}

/// Also returns, on rank 0, warnings of what the folder has lost.
fn resume(
    Found { checkpoint, parts, content, damaged }: &Found,
    folder: &Folder,
    scene: &Scene,
    world: &World,
    backend: Box<dyn Backend>,
) -> Result<(Simulation, Vec<String>)> {
    let (comm, state) = (world.comm(), content.state.clone());
    MemoryNeed::of(state.totals().bodies, &scene.model, world)?;
    let slices = (parts.len() != comm.size()).then(|| checkpoints::slices(parts, comm.size()));
    let count = slices.as_ref().map_or(parts.len(), Vec::len);
    let read = &mut |index: usize| match &slices {
        None => checkpoint.read_part(index),
        Some(slices) => checkpoint.read_slice(slices[index].0, slices[index].1.clone()),
    };
    let simulation = Simulation::resume(scene.model.clone(), world, backend, state, count, read)?;
    let warnings = comm.on_root(|| {
        let taken = checkpoint.step;
        let passed_over = damaged.iter().map(|step| {
            format!("the checkpoint of step {step} was damaged; resumed from that of step {taken}")
        });
        let lost = content.catalog.missing(folder).into_iter().map(|path| {
            format!("{} is missing or damaged; what it held stays lost", path.display())
        });
        checkpoint::retain(folder, |step| step <= taken)?;
        Ok(passed_over.chain(lost).collect())
    })?;
    Ok((simulation, warnings.unwrap_or_default()))
}

fn refuse_lost_checkpoints(folder: &Folder) -> Result<()> {
    if folder.has_lost_checkpoints()? {
        return Err(Error::BadInput(format!(
            "cannot resume {}: its checkpoints are gone; restore checkpoints/, or start again \
             with --force",
            folder.path().display()
        )));
    }
    Ok(())
}

fn taken(folder: &Folder) -> Error {
    Error::BadInput(format!(
        "{} already holds results; go on with --resume, replace them with --force, or choose \
         another --out",
        folder.path().display()
    ))
}
