//! The result writer as all ranks see it.

use super::gather;
use crate::{Advance, Simulation};
use scree_core::{Grain, Result};
use scree_driver::World;
use scree_formats::Folder;
use scree_formats::results::{Catalog, Names, Writer};
use scree_formats::scene::Scene;

/// Rank 0 gets about this many bodies of a frame at a time.
const BATCH: usize = 1 << 14;

/// A frame of twice this many bodies is written by all ranks, in shares of about this size.
const SHARE: usize = 1 << 16;

pub(super) struct Recorder {
    world: World,
    folder: Folder,
    names: Names,
    /// On rank 0.
    writer: Option<Writer>,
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
        Ok(Self { world: world.clone(), folder: folder.clone(), names, writer, last_frame_step })
    }

    pub fn change_scene(&mut self, scene: &Scene) {
        if let Some(writer) = &mut self.writer {
            writer.change_scene(Names::of(&scene.model), &scene.resolved);
        }
    }

    pub fn has_frame_of(&self, step: u64) -> bool {
        self.last_frame_step == Some(step)
    }

    pub fn add_step(&mut self, advance: &Advance, stage: usize) {
        if let Some(writer) = &mut self.writer {
            writer.add_step(&advance.sample, stage, &advance.events);
        }
    }

    /// Gives the steps since the last record theirs.
    pub fn add_record(&mut self) {
        self.writer.iter_mut().for_each(Writer::add_record);
    }

    /// Stores the present state, unless it is the last frame already.
    pub fn add_frame(&mut self, simulation: &Simulation) -> Result<()> {
        let totals = simulation.totals();
        if self.last_frame_step.replace(totals.steps) == Some(totals.steps) {
            return Ok(());
        }
        let (bodies, columns) = (simulation.bodies()?, simulation.columns()?);
        let added = if self.world.comm().size() > 1 && totals.bodies >= 2 * SHARE as u64 {
            self.add_shared_frame(simulation, (&bodies, &columns))
        } else {
            self.add_gathered_frame(simulation, (&bodies, &columns))
        };
        added.inspect_err(|_| self.writer.iter_mut().for_each(Writer::discard))
    }

    /// Rank 0 writes it.
    fn add_gathered_frame(
        &mut self,
        simulation: &Simulation,
        grains: (&[Grain], &[f64]),
    ) -> Result<()> {
        let (totals, width) = (simulation.totals(), self.names.fields.len());
        self.writer
            .iter_mut()
            .for_each(|writer| writer.add_frame(totals.time, totals.steps, simulation.parts()));
        gather::in_batches(grains, self.world.comm(), [BATCH, 1], |_, points, fields| {
            let writer = self.writer.as_mut().expect("only rank 0 takes batches");
            let mut all = points.iter().enumerate();
            all.try_for_each(|(at, point)| writer.add_point(point, &fields[at * width..][..width]))
        })
    }

    /// Every rank writes some of it.
    fn add_shared_frame(
        &mut self,
        simulation: &Simulation,
        grains: (&[Grain], &[f64]),
    ) -> Result<()> {
        let (comm, totals, mut mine) = (self.world.comm(), simulation.totals(), Vec::new());
        let begin = |writer: &mut Writer| {
            writer.begin_shared_frame(totals.time, totals.steps, simulation.parts())
        };
        let frame = comm.broadcast(|| self.writer.iter_mut().map(begin).collect())?[0];
        gather::in_batches(grains, comm, [SHARE, comm.size()], |index, points, fields| {
            mine.push(frame.write(&self.folder, &self.names, index as u64, points, fields)?);
            Ok(())
        })?;
        let shares = comm.all_gather(&mine);
        comm.agree(self.writer.as_mut().map_or(Ok(()), |writer| writer.end_shared_frame(shares)))
    }

    /// On rank 0, what waits in memory for the next seal.
    pub fn bytes_held(&self) -> usize {
        self.writer.as_ref().map_or(0, Writer::bytes_held)
    }

    /// Puts all that was added on the disk. On rank 0, returns all that is there.
    pub fn seal(&mut self) -> Result<Catalog> {
        let sealed =
            self.writer.as_mut().map(|writer| writer.seal().map(|()| writer.catalog().clone()));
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
        let published = self.writer.as_mut().map_or(Ok(()), |writer| {
            writer.seal()?;
            if wanted(writer) { writer.publish() } else { Ok(()) }
        });
        self.world.comm().agree(published)
    }

    /// How many frames are sealed.
    pub fn frames(&self) -> u64 {
        let mut count =
            [self.writer.as_ref().map_or(0, |writer| writer.catalog().frames().len() as u64)];
        self.world.comm().sum_counts(&mut count);
        count[0]
    }
}
