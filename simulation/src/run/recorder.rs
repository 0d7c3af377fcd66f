//! The result writer as all ranks see it.

use super::frames::{SharedWriter, Unfinished};
use super::gather;
use crate::{Advance, Simulation, arrays, stress};
use scree_core::{Grain, Result};
use scree_driver::World;
use scree_formats::Folder;
use scree_formats::results::{Catalog, Names, Writer};
use scree_formats::scene::Scene;

/// A frame of twice this many bodies is written by all ranks, in shares of about this size.
const SHARE: usize = 1 << 16;

pub(super) struct Recorder {
    world: World,
    folder: Folder,
    names: Names,
    writer: SharedWriter,
    unfinished: Unfinished,
    last_frame_step: Option<u64>,
}

impl Recorder {
    /// Goes on from `catalog`, in place of whatever was written after it.
    pub fn open(folder: &Folder, catalog: Catalog, scene: &Scene, world: &World) -> Result<Self> {
        let last_frame_step = catalog.frames().last().map(|frame| frame.step);
        let names = Names::of(&scene.model);
        let writer = world
            .comm()
            .on_root(|| Writer::open(folder.clone(), catalog, names.clone(), &scene.resolved))?;
        let (writer, unfinished) = (SharedWriter::new(writer), Unfinished::default());
        Ok(Self {
            world: world.clone(),
            folder: folder.clone(),
            names,
            writer,
            unfinished,
            last_frame_step,
        })
    }

    pub fn change_scene(&mut self, scene: &Scene) {
        if let Some(mut writer) = self.writer.get() {
            writer.change_scene(Names::of(&scene.model), &scene.resolved);
        }
    }

    pub fn has_frame_of(&self, step: u64) -> bool {
        self.last_frame_step == Some(step)
    }

    pub fn add_step(&mut self, advance: &Advance, stage: usize) {
        if let Some(mut writer) = self.writer.get() {
            writer.add_step(&advance.sample, stage, &advance.events);
        }
    }

    /// Gives the steps since the last record theirs.
    pub fn add_record(&mut self) {
        self.writer.get().iter_mut().for_each(|writer| writer.add_record());
    }

    /// Stores the present state, unless it is the last frame already.
    pub fn add_frame(&mut self, simulation: &Simulation) -> Result<()> {
        let totals = simulation.totals();
        if self.last_frame_step.replace(totals.steps) == Some(totals.steps) {
            return Ok(());
        }
        self.finish_frame()?;
        let (comm, width) = (self.world.comm(), simulation.model().columns.0.len());
        let (model, storage) = (simulation.model(), simulation.backend().storage());
        let at_once = || {
            let (bodies, mut columns) = (simulation.bodies()?, simulation.columns()?);
            if model.output.stress {
                let all = columns.chunks(width).zip(stress::of(
                    &bodies,
                    (storage, simulation.plates()),
                    model,
                    comm,
                )?);
                columns = all.flat_map(|(own, stress)| own.iter().copied().chain(stress)).collect();
            }
            Ok((bodies, columns))
        };
        if comm.size() > 1 && totals.bodies >= 2 * SHARE as u64 {
            let (bodies, columns) = at_once()?;
            return self
                .add_shared_frame(simulation, (&bodies, &columns))
                .inspect_err(|_| self.writer.discard());
        }
        let begin = || {
            if let Some(mut writer) = self.writer.get() {
                writer.add_frame(totals.time, totals.steps, simulation.parts());
                add_surfaces(&mut writer, simulation);
            }
        };
        // The stress needs the contacts, which such a copy lacks.
        let copying = if model.output.stress { None } else { comm.agree(storage.start_copy())? };
        let Some(copying) = copying else {
            let mine = at_once()?;
            begin();
            return self.writer.add_grains(Ok(mine), comm);
        };
        begin();
        let aged = move || {
            let (bodies, all) = copying()?;
            let columns = arrays::first_columns(&all, bodies.len(), width, &totals);
            Ok((bodies, columns))
        };
        self.unfinished.start(Box::new(aged), &self.writer, comm)
    }

    /// Comes between two steps.
    pub fn catch_up(&mut self) -> Result<()> {
        self.unfinished.catch_up(&self.writer, self.world.comm())
    }

    fn finish_frame(&mut self) -> Result<()> {
        self.unfinished.finish(&self.writer, self.world.comm())
    }

    /// Every rank writes some of it.
    fn add_shared_frame(&self, simulation: &Simulation, grains: (&[Grain], &[f64])) -> Result<()> {
        let (comm, totals, mut mine) = (self.world.comm(), simulation.totals(), Vec::new());
        let begin = |writer: &mut Writer| {
            let frame = writer.begin_shared_frame(totals.time, totals.steps, simulation.parts())?;
            add_surfaces(writer, simulation);
            Ok(frame)
        };
        let frame = comm
            .broadcast(|| self.writer.get().as_deref_mut().into_iter().map(begin).collect())?[0];
        gather::in_batches(grains, comm, [SHARE, comm.size()], |index, points, fields| {
            mine.push(frame.write(&self.folder, &self.names, index as u64, points, fields)?);
            Ok(())
        })?;
        let shares = comm.all_gather(&mine);
        comm.agree(self.writer.get().map_or(Ok(()), |mut writer| writer.end_shared_frame(shares)))
    }

    /// On rank 0, what waits in memory for the next seal.
    pub fn bytes_held(&self) -> usize {
        self.writer.get().map_or(0, |writer| writer.bytes_held())
    }

    /// Puts all that was added on the disk. On rank 0, returns all that is there.
    pub fn seal(&mut self) -> Result<Catalog> {
        self.finish_frame()?;
        let sealed =
            self.writer.get().map(|mut writer| writer.seal().map(|()| writer.catalog().clone()));
        Ok(self.world.comm().agree(sealed.transpose())?.unwrap_or_default())
    }

    /// Makes the index show all that was added, and nothing that a resume has superseded.
    pub fn publish(&mut self) -> Result<()> {
        self.publish_if(|_| true)
    }

    /// Leaves the index as it is if nothing was added.
    pub fn publish_news(&mut self) -> Result<()> {
        self.publish_if(Writer::has_news)
    }

    fn publish_if(&mut self, wanted: impl Fn(&Writer) -> bool) -> Result<()> {
        self.finish_frame()?;
        let published = self.writer.get().map_or(Ok(()), |mut writer| {
            writer.seal()?;
            if wanted(&writer) { writer.publish() } else { Ok(()) }
        });
        self.world.comm().agree(published)
    }

    /// How many frames are sealed.
    pub fn frames(&self) -> u64 {
        let mut count =
            [self.writer.get().map_or(0, |writer| writer.catalog().frames().len() as u64)];
        self.world.comm().sum_counts(&mut count);
        count[0]
    }
}

/// Gives the frame that has just been begun its plates and triangles.
fn add_surfaces(writer: &mut Writer, simulation: &Simulation) {
    writer.add_plates(&simulation.plates().surfaces());
    writer.add_triangles(&simulation.triangles().rows(simulation.model()));
}
