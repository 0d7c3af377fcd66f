//! Starts a simulation afresh or from a checkpoint, and claims its folder.

use super::checkpoints::{self, Found};
use super::tally::Tally;
use super::{Earlier, MemoryNeed, Options, ask_root, on_root};
use crate::Simulation;
use scree_core::{Error, Result};
use scree_driver::World;
use scree_formats::results::Catalog;
use scree_formats::scene::Scene;
use scree_formats::{Folder, Lock, checkpoint};

/// A simulation ready to step, and a folder that holds no checkpoint later than it.
pub(super) struct Beginning<'w> {
    pub simulation: Simulation<'w>,
    /// Its back end, in words.
    pub backend: String,
    pub folder: Folder,
    /// On rank 0.
    pub lock: Option<Lock>,
    pub catalog: Catalog,
    pub tally: Tally,
    pub checkpoint_step: Option<u64>,
}

pub(super) fn begin<'w>(
    scene: &Scene,
    options: &Options,
    world: &'w World,
) -> Result<Beginning<'w>> {
    let comm = world.comm();
    let folder = comm.agree(Folder::new(&options.out))?;
    let real = |path: &std::path::Path| path.canonicalize().ok();
    if scene.model.bed.as_ref().is_some_and(|bed| real(bed.folder()) == real(folder.path())) {
        return Err(Error::BadInput(format!(
            "{} holds the bed that this scene starts from; choose another --out",
            folder.path().display()
        )));
    }
    let choice = options.backend.narrowed(&scene.model, options.save_fclib.is_some())?;
    let backend = choice.create(&scene.model, world)?;
    let description = format!("{} ({})", backend.name(), backend.description());

    // A folder with results is locked at once; any other only when the input has proved good.
    let claim = || {
        let lock = folder.lock()?;
        may_start(&folder, options.earlier).map(|()| lock)
    };
    let used = ask_root(comm, || Ok(vec![u8::from(folder.holds_results()?)]))? == [1];
    if used && options.earlier == Earlier::Refuse {
        return Err(taken(&folder));
    }
    let mut lock = if used { on_root(comm, claim)? } else { None };

    if used
        && options.earlier == Earlier::Resume
        && let Some(found) = checkpoints::newest_sound(&folder, comm)?
    {
        let Found { checkpoint, parts, content, damaged } = found;
        comm.agree(scene.check_resume(&content.fingerprint, content.state.stages_begun()))?;
        MemoryNeed::of(content.state.totals().bodies, &scene.model, world)?;
        let slices = (parts.len() != comm.size()).then(|| checkpoints::slices(&parts, comm.size()));
        let count = slices.as_ref().map_or(parts.len(), Vec::len);
        let read = &mut |index: usize| match &slices {
            None => checkpoint.read_part(index),
            Some(slices) => checkpoint.read_slice(slices[index].0, slices[index].1.clone()),
        };
        let simulation =
            Simulation::resume(scene.model.clone(), world, backend, content.state, count, read)?;

        let mut tally = content.tally;
        on_root(comm, || {
            for step in damaged {
                let taken = checkpoint.step;
                tally.warn(format!(
                    "the checkpoint of step {step} was damaged; resumed from that of step {taken}"
                ));
            }
            for path in content.catalog.missing(&folder) {
                let path = path.display();
                tally.warn(format!("{path} is missing or damaged; what it held stays lost"));
            }
            checkpoint::retain(&folder, |step| step <= checkpoint.step)
        })?;
        let (catalog, checkpoint_step) = (content.catalog, Some(checkpoint.step));
        return Ok(Beginning {
            simulation,
            backend: description,
            folder,
            lock,
            catalog,
            tally,
            checkpoint_step,
        });
    }

    MemoryNeed::at_start(&scene.model, world)?;
    let simulation = Simulation::start(scene.model.clone(), world, backend)?;
    let tally = Tally::at_start(&simulation, &scene.model)?;
    lock = on_root(comm, || {
        let lock = match lock {
            Some(lock) => lock,
            None => {
                let lock = folder.lock()?;
                // Another run may have come and gone while this one placed its bodies.
                if options.earlier != Earlier::Replace && folder.holds_results()? {
                    return Err(taken(&folder));
                }
                lock
            }
        };
        folder.clear(&lock).map(|()| lock)
    })?;
    let catalog = Catalog::default();
    Ok(Beginning {
        simulation,
        backend: description,
        folder,
        lock,
        catalog,
        tally,
        checkpoint_step: None,
    })
}

fn may_start(folder: &Folder, earlier: Earlier) -> Result<()> {
    if earlier == Earlier::Resume && folder.has_lost_checkpoints()? {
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
