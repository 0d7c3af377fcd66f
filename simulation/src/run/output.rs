//! What a run stores in its folder, and when.

use super::checkpoints::{self, Content};
use super::recorder::Recorder;
use super::schedule::{Schedule, frame_is_due};
use super::statistics::Statistics;
use crate::{Advance, Simulation};
use scree_core::record::Totals;
use scree_core::{Model, Result};
use scree_driver::World;
use scree_formats::results::Catalog;
use scree_formats::scene::{Override, Scene};
use scree_formats::{Folder, Lock};

pub(super) struct Output {
    pub folder: Folder,
    pub recorder: Recorder,
    pub schedule: Schedule,
    /// These two are of the scene.
    fingerprint: String,
    overrides: Vec<Override>,
    /// How things stood before a program last saved a frame.
    before_frame: Option<BeforeFrame>,
    /// Whether the present state is to be a frame. It is stored just before the next step or
    /// checkpoint, so that it has what a program writes until then.
    frame_due: bool,
    checkpoint_step: Option<u64>,
    /// Whether a program has changed the state since that checkpoint.
    pub edited: bool,
    /// On rank 0. Last, so that it outlives the recorder's files.
    _lock: Option<Lock>,
}

struct BeforeFrame {
    step: u64,
    catalog: Catalog,
    frame_due: bool,
}

impl Output {
    /// For an empty folder.
    pub fn new(folder: Folder, lock: Option<Lock>, scene: &Scene, world: &World) -> Result<Self> {
        Self::after(Catalog::default(), folder, lock, scene, world)
    }

    /// Goes on from a checkpoint, in place of whatever was stored after it.
    pub fn resume(
        folder: Folder,
        lock: Option<Lock>,
        scene: &Scene,
        checkpoint: &Content,
        world: &World,
    ) -> Result<Self> {
        let output = Self::after(checkpoint.catalog.clone(), folder, lock, scene, world)?;
        let Totals { steps, stage, .. } = checkpoint.state.totals();
        // The frame of a mere stop is dropped, but that of a finished run is a result.
        let frame_due = stage >= Scene::stages_in(&checkpoint.fingerprint)?;
        let edited = checkpoint.overrides.as_deref().unwrap_or_default() != scene.overrides;
        Ok(Self { frame_due, checkpoint_step: Some(steps), edited, ..output })
    }

    fn after(
        catalog: Catalog,
        folder: Folder,
        lock: Option<Lock>,
        scene: &Scene,
        world: &World,
    ) -> Result<Self> {
        Ok(Self {
            recorder: Recorder::open(&folder, catalog, scene, world)?,
            schedule: Schedule::new(scene.model.output.checkpoint_seconds),
            fingerprint: scene.fingerprint.clone(),
            overrides: scene.overrides.clone(),
            before_frame: None,
            frame_due: true,
            checkpoint_step: None,
            edited: false,
            folder,
            _lock: lock,
        })
    }

    pub fn checkpoint_step(&self) -> Option<u64> {
        self.checkpoint_step
    }

    pub fn change_scene(&mut self, scene: &Scene) {
        (self.fingerprint, self.overrides) = (scene.fingerprint.clone(), scene.overrides.clone());
        self.schedule.checkpoint_seconds = scene.model.output.checkpoint_seconds;
        self.recorder.change_scene(scene);
    }

    /// Comes before a program saves. If it has saved at this step already, and changed the state
    /// since, that frame gives way to a new one, as on a resume.
    pub fn renew_frame(&mut self, simulation: &Simulation, scene: &Scene) -> Result<()> {
        let step = simulation.totals().steps;
        match self.before_frame.as_ref().filter(|before| before.step == step) {
            Some(BeforeFrame { catalog, frame_due, .. }) if self.edited => {
                self.recorder =
                    Recorder::open(&self.folder, catalog.clone(), scene, simulation.world())?;
                self.frame_due = *frame_due;
            }
            None if !self.recorder.has_frame_of(step) => {
                let (catalog, frame_due) = (self.recorder.seal()?, self.frame_due);
                self.before_frame = Some(BeforeFrame { step, catalog, frame_due });
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes in the step that followed `before`. One after the last stage counts as that stage's.
    pub fn add_step(&mut self, before: &Totals, advance: &Advance, model: &Model) {
        let settings = &model.output;
        self.recorder.add_step(advance, before.stage.min(model.stages.len() - 1));
        let (after, every) = (&advance.sample.totals, settings.series_every);
        if every.is_none()
            || after.stage != before.stage
            || frame_is_due(every, before.time, after.time)
        {
            self.recorder.add_record();
        }
        self.frame_due = frame_is_due(settings.every, before.time, after.time);
    }

    pub fn add_due_frame(&mut self, simulation: &Simulation) -> Result<()> {
        self.recorder.catch_up()?;
        if std::mem::take(&mut self.frame_due) {
            self.recorder.add_frame(simulation)
        } else {
            Ok(())
        }
    }

    pub fn checkpoint(&mut self, simulation: &Simulation, statistics: &Statistics) -> Result<()> {
        let step = simulation.totals().steps;
        if self.checkpoint_step == Some(step) && !self.edited {
            return Ok(());
        }
        let content = Content {
            state: simulation.state(),
            statistics: statistics.clone(),
            catalog: self.recorder.seal()?,
            fingerprint: self.fingerprint.clone(),
            overrides: Some(self.overrides.clone()),
        };
        let (comm, previous) = (simulation.world().comm(), self.checkpoint_step);
        checkpoints::write(&self.folder, comm, content, simulation.backend(), previous)?;
        (self.checkpoint_step, self.edited) = (Some(step), false);
        Ok(())
    }
}
