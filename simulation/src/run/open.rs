//! Starts a simulation afresh or from a checkpoint, and claims its folder.

use super::checkpoints::{self, Found};
use super::hardware::{BackendChoice, MemoryNeed};
use super::options::{Earlier, Options};
use super::output::Output;
use super::statistics::Statistics;
use super::{problem, progress};
use crate::Simulation;
use scree_core::{Backend, Error, Result};
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_formats::{Folder, checkpoint};

/// A simulation ready to step, and a folder that holds no checkpoint later than it.
pub(super) struct Opened {
    pub simulation: Simulation,
    pub statistics: Statistics,
    pub output: Option<Output>,
    pub warnings: Vec<String>,
}

/// Bad input is refused before anything in the folder is touched.
pub(super) fn open(options: &Options, world: &World) -> Result<Opened> {
    let comm = world.comm();
    let scene = comm.agree(Scene::load(&options.scene, &options.overrides))?;
    if let (Some(path), Some(out)) = (&options.save_fclib, &options.out) {
        problem::check(path, out, &scene.model, comm)?;
    }
    let folder = comm.agree(options.out.as_deref().map(Folder::new).transpose())?;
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
        Some(folder) => open_in(folder, options.earlier, &scene, world, backend)?,
        None if options.earlier == Earlier::Resume => {
            return Err(Error::BadInput("cannot resume without a result folder".into()));
        }
        None => start(&scene, world, backend)?,
    };
    progress::log_start(&opened.simulation, &description, options.backend == BackendChoice::Auto);
    if let Some(step) = opened.output.as_ref().and_then(Output::checkpoint_step) {
        tracing::info!("resuming from step {step}, at {:.3} s", opened.simulation.totals().time);
    }
    Ok(opened)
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
fn open_in(
    folder: Folder,
    earlier: Earlier,
    scene: &Scene,
    world: &World,
    backend: Box<dyn Backend>,
) -> Result<Opened> {
    let comm = world.comm();
    let used = comm.broadcast(|| Ok(vec![u8::from(folder.holds_results()?)]))? == [1];
    if used && earlier == Earlier::Refuse {
        return Err(taken(&folder));
    }
    let lock = if used { comm.on_root(|| folder.lock())? } else { None };
    if used && earlier == Earlier::Resume {
        comm.on_root(|| refuse_lost_checkpoints(&folder))?;
        if let Some(found) = checkpoints::newest_sound(&folder, comm)? {
            let (simulation, warnings) = resume(&found, &folder, scene, world, backend)?;
            let Found { content, .. } = found;
            let output = Output::resume(folder, lock, scene, &content, world)?;
            let statistics = content.statistics;
            return Ok(Opened { simulation, statistics, output: Some(output), warnings });
        }
    }
    let opened = start(scene, world, backend)?;
    let lock = comm.on_root(|| {
        let lock = lock.map_or_else(|| folder.lock(), Ok)?;
        // Another run may have come and gone while this one placed its bodies.
        if !used && earlier != Earlier::Replace && folder.holds_results()? {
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
    comm.agree(scene.check_resume(&content.fingerprint, state.stages_begun()))?;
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
