//! The result writer as all ranks see it.

use super::gather;
use crate::{Advance, Simulation};
use scree_core::Result;
use scree_driver::World;
use scree_formats::Folder;
use scree_formats::results::{Catalog, Names, Writer};
use scree_formats::scene::Scene;

pub(super) struct Recorder {
    world: World,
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
            .on_root(|| Writer::open(folder.clone(), catalog, names, &scene.resolved))?;
        Ok(Self { world: world.clone(), writer, last_frame_step })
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
        let mut writer = self.writer.as_mut();
        if let Some(writer) = &mut writer {
            writer.add_frame(totals.time, totals.steps, simulation.parts());
        }
        let store = |point: &_, fields: &_| {
            writer.as_mut().map_or(Ok(()), |writer| writer.add_point(point, fields))
        };
        gather::in_id_order(&bodies, &columns, self.world.comm(), store)
            .inspect_err(|_| writer.into_iter().for_each(Writer::discard))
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
