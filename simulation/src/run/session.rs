//! A simulation with its statistics and its result folder.

use super::hardware::{self, BackendChoice};
use super::open::{Opened, open};
use super::options::Options;
use super::output::Output;
use super::schedule::Due;
use super::statistics::Statistics;
use super::{gather, problem};
use crate::{Advance, Aim, Router, Simulation};
use scree_core::mechanism::Readings;
use scree_core::record::Sample;
use scree_core::{Error, Result};
use scree_driver::World;
use scree_formats::results::{FORMAT, JointRow, PartRow, VERSION};
use scree_formats::scene::Scene;
use scree_formats::summary::{Reason, Summary};
use serde_json::json;
use std::path::Path;
use std::time::Instant;

/// What the command line and the public API both drive. It works on the rayon pool that it is
/// called from.
pub struct Session {
    scene: Scene,
    simulation: Simulation,
    statistics: Statistics,
    output: Option<Output>,
    /// Those that have not been taken yet.
    warnings: Vec<String>,
    /// What left the state or the folder in doubt. Nothing is stepped or stored after it.
    failure: Option<Error>,
    /// The wall time until then is in the statistics.
    clocked: Instant,
}

impl Session {
    /// Loads a scene, and starts it or resumes it.
    pub fn open(options: &Options, world: &World) -> Result<Self> {
        let (scene, opened) = open(options, world)?;
        Ok(Self::new(scene, opened, options.launched))
    }

    /// Starts a scene on this process's CPU, without a folder.
    pub fn of_scene(scene: Scene) -> Result<Self> {
        let (launched, world, model) = (Instant::now(), World::alone(), scene.model.clone());
        let backend = BackendChoice::Cpu.create(&model, &world)?;
        Ok(Self::new(
            scene,
            Opened::at_start(Simulation::start(model, &world, backend)?)?,
            launched,
        ))
    }

    fn new(
        scene: Scene,
        Opened { simulation, mut statistics, output, warnings }: Opened,
        clocked: Instant,
    ) -> Self {
        statistics.keep(&warnings);
        // A resume may bring other settings.
        statistics.energy.interrupt();
        Self { scene, simulation, statistics, output, warnings, failure: None, clocked }
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    pub fn has_folder(&self) -> bool {
        self.output.is_some()
    }

    /// Changes the state between two steps. If `change` refuses its input, it must change nothing.
    pub fn edit(&mut self, change: impl FnOnce(&mut Simulation) -> Result<()>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        match change(&mut self.simulation) {
            Err(error @ Error::Failed(_)) => return Err(self.fail(error)),
            other => other?,
        }
        self.statistics.totals = self.simulation.totals();
        self.statistics.energy.interrupt();
        self.output.iter_mut().for_each(|output| output.edited = true);
        Ok(())
    }

    /// Changes keys of the scene, as a resume with these `--set` options would. Bad input changes nothing.
    pub fn set(&mut self, options: &[String]) -> Result<()> {
        let scene = self.scene.changed(options, self.simulation.stages_begun());
        let scene = self.simulation.world().comm().agree(scene)?;
        self.edit(|simulation| simulation.change(scene.model.clone()))?;
        self.statistics.note(&scene.changes);
        self.output.iter_mut().for_each(|output| output.change_scene(&scene));
        self.scene = scene;
        Ok(())
    }

    /// The scene as it runs now, as TOML.
    pub fn resolved_scene(&self) -> &str {
        &self.scene.resolved
    }

    /// See [`Simulation::aim`].
    pub fn aim(&mut self, aim: Aim) {
        self.simulation.aim(aim);
    }

    /// See [`Simulation::route_with`].
    pub fn route_with(&mut self, router: Option<Router>) {
        self.simulation.route_with(router);
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Stores what is due, and takes a step of at most `limit` seconds.
    pub fn step(&mut self, limit: f64) -> Result<Advance> {
        if !self.simulation.can_step() {
            return Err(Error::Failed("the last stage has ended".into()));
        }
        self.simulation.check_replay()?;
        self.unless_failed(|this| {
            this.store_what_is_due()?;
            let (before, began) = (this.simulation.totals(), Instant::now());
            let advance = this.simulation.advance_within(limit)?;
            this.statistics.timing.stepping_seconds += began.elapsed().as_secs_f64();
            require_finite(&advance.sample)?;
            let model = this.simulation.model();
            this.warnings.append(&mut this.statistics.add(&advance, &this.simulation));
            if let Some(output) = &mut this.output {
                output.add_step(&before, &advance, model);
            }
            Ok(advance)
        })
    }

    /// Stores a checkpoint, the present state as a frame, and a summary that gives `reason` and
    /// `error`. More steps may follow.
    pub fn save(&mut self, reason: Reason, error: Option<String>) -> Result<Summary> {
        self.unless_failed(|this| {
            this.read_clock();
            if let Some(output) = &mut this.output {
                // A frame that was not due comes after the checkpoint, so that a run that is
                // stopped and resumed has the frames of an unbroken one.
                output.add_due_frame(&this.simulation)?;
                output.checkpoint(&this.simulation, &this.statistics)?;
                output.recorder.add_frame(&this.simulation)?;
                output.recorder.publish()?;
                output.schedule.saved();
            }
            let final_overlap = Some(this.simulation.overlap_now()?);
            let summary = Summary { error, final_overlap, ..this.summary(reason)? };
            this.warnings.extend(this.statistics.closing_warnings());
            this.write(&summary).map(|()| summary)
        })
    }

    /// The same for a program, which may save again before the next step.
    pub fn save_for_program(&mut self) -> Result<()> {
        self.unless_failed(|Self { output, simulation, scene, .. }| {
            output.as_mut().map_or(Ok(()), |output| output.renew_frame(simulation, scene))
        })?;
        self.save(self.reason_for_program(), None).map(drop)
    }

    /// The summary that saving would store, but for the counts of frames and checkpoints.
    pub fn summary_for_program(&mut self) -> Result<Summary> {
        if let Some(error) = self.failure.as_ref().map(Error::to_string) {
            return Ok(Summary { error: Some(error), ..self.summary(Reason::Error)? });
        }
        let final_overlap = Some(self.simulation.overlap_now()?);
        Ok(Summary { final_overlap, ..self.summary(self.reason_for_program())? })
    }

    fn reason_for_program(&self) -> Reason {
        if self.simulation.finished() { Reason::LastStageEnded } else { Reason::Saved }
    }

    /// Writes the contact problem of the next step as an FCLIB file.
    pub(super) fn save_problem(&mut self, path: &Path) -> Result<()> {
        problem::save(&mut self.simulation, path)
    }

    /// Of every bit of every particle and part.
    pub fn state_hash(&self) -> Result<String> {
        let simulation = &self.simulation;
        let (bodies, columns) = (simulation.bodies()?, simulation.columns()?);
        let others =
            [bytemuck::cast_slice(simulation.parts()), &simulation.plates().numbers()[..]].concat();
        Ok(gather::state_hash(&bodies, &columns, &others, simulation.world().comm()))
    }

    fn store_what_is_due(&mut self) -> Result<()> {
        self.read_clock();
        let Some(output) = &mut self.output else { return Ok(()) };
        output.add_due_frame(&self.simulation)?;
        let comm = self.simulation.world().comm();
        let Some(due) = output.schedule.due(output.recorder.bytes_held(), comm) else {
            return Ok(());
        };
        if due == Due::Checkpoint {
            output.checkpoint(&self.simulation, &self.statistics)?;
        }
        output.recorder.publish_news()?;
        output.schedule.done(due);
        let summary = self.summary(Reason::InProgress)?;
        self.write(&summary)
    }

    fn unless_failed<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.failure.clone().map_or(Ok(()), Err)?;
        work(self).map_err(|error| self.fail(error))
    }

    /// Keeps what can be kept of the steps before `error`.
    fn fail(&mut self, mut error: Error) -> Error {
        if let Some(output) = &mut self.output {
            // These fail too when the disk is full. The first error is the one to report.
            output.recorder.add_record();
            let _ = output.recorder.publish_news();
            let (kept, text) = (output.checkpoint_step(), Some(error.to_string()));
            let summary = self.summary(Reason::Error);
            let _ = summary.and_then(|summary| self.write(&Summary { error: text, ..summary }));
            if let Some(step) = kept {
                error = Error::Failed(format!(
                    "{error}\nThe checkpoint of step {step} is kept, and --resume goes on from it."
                ));
            }
        }
        self.failure.insert(error).clone()
    }

    fn read_clock(&mut self) {
        let earlier = std::mem::replace(&mut self.clocked, Instant::now());
        self.statistics.timing.wall_seconds += (self.clocked - earlier).as_secs_f64();
    }

    fn write(&self, summary: &Summary) -> Result<()> {
        let Some(output) = &self.output else { return Ok(()) };
        self.simulation.world().comm().on_root(|| summary.write(&output.folder)).map(drop)
    }

    fn summary(&mut self, reason: Reason) -> Result<Summary> {
        self.read_clock();
        let Self { simulation, statistics, output, .. } = &*self;
        let (model, comm) = (simulation.model(), simulation.world().comm());
        // The hash would fetch every grain from a device.
        let is_away = reason == Reason::InProgress && simulation.backend_name() != "cpu";
        let state_hash =
            (reason != Reason::Error && !is_away).then(|| self.state_hash()).transpose()?;
        let by_wall = |which: usize| {
            let loads = model.walls.iter().zip(&statistics.wall_loads);
            loads.map(|(wall, load)| (wall.name.clone(), json!(load[which]))).collect()
        };
        let parts = model.mechanism.parts.iter().zip(&statistics.parts);
        let joints = model.mechanism.joints.iter().zip(&statistics.joints);
        let plates = model.plates.iter().zip(simulation.plates().readings());
        let traffic = comm.all_gather_bytes(json!(simulation.traffic()).to_string().as_bytes());
        let totals = statistics.totals;
        Ok(Summary {
            format: FORMAT,
            version: VERSION.into(),
            status: reason.status(),
            reason,
            error: None,
            time: totals.time,
            day: totals.day,
            steps: totals.steps,
            stage: model.stages.get(totals.stage).map(|stage| stage.name.clone()),
            bodies: totals.bodies,
            inserted: totals.inserted,
            removed: totals.removed,
            replayed: simulation.replayed(),
            discarded: totals.discarded,
            escaped: totals.escaped,
            waiting: totals.waiting,
            held: simulation.held(),
            max_overlap: statistics.max_overlap,
            final_overlap: None,
            input_overlap: simulation.input_overlap(),
            unconverged_substeps: statistics.unconverged,
            stalled_substeps: statistics.stalled,
            retried_steps: statistics.retried,
            kinetic_energy: statistics.kinetic_energy,
            rms_speed: statistics.rms_speed,
            wall_forces: by_wall(0),
            wall_torques: by_wall(1),
            parts: parts.map(|(part, row)| (part.name.clone(), json!(row))).collect(),
            joints: joints.map(|(joint, row)| (joint.name.clone(), json!(row))).collect(),
            plates: plates.map(|(plate, reading)| (plate.name.clone(), json!(reading))).collect(),
            state_hash,
            frames: output.as_ref().map_or(0, |output| output.recorder.frames()),
            checkpoint_step: output.as_ref().and_then(Output::checkpoint_step),
            warnings: [statistics.warnings.clone(), statistics.closing_warnings()].concat(),
            changes: statistics.changes.clone(),
            draws: statistics.pace.draws(model),
            backend: simulation.backend_name(),
            ranks: comm.size(),
            threads: rayon::current_num_threads(),
            grid: simulation.grid(),
            timing: statistics.timing,
            peak_memory_bytes: comm.all_gather(&[hardware::peak_memory()]),
            traffic: traffic.iter().flat_map(|json| serde_json::from_slice(json)).collect(),
        })
    }
}

/// Keeps a state that has gone bad out of frames and checkpoints.
fn require_finite(Sample { totals, step }: &Sample) -> Result<()> {
    let loads: f64 = step.wall_loads.iter().map(|load| load.force.sum() + load.torque.sum()).sum();
    let sum = |numbers: &[f64]| numbers.iter().sum::<f64>();
    let Readings { parts, joints } = &step.mechanism;
    let parts = parts.iter().map(|part| sum(bytemuck::cast_slice(&[PartRow::from(part)])));
    let joints = joints.iter().map(|joint| sum(bytemuck::cast_slice(&[JointRow::from(joint)])));
    let loads = loads + parts.chain(joints).sum::<f64>();
    if (step.motion.kinetic_energy() + step.motion.speed_squared + step.overlap + loads).is_finite()
    {
        return Ok(());
    }
    Err(Error::Failed(format!(
        "the state is not finite after step {}, at {} s; check the scene's units and speeds",
        totals.steps, totals.time
    )))
}
