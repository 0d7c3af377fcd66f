//! One invocation's steps, with their output.

use super::begin::Beginning;
use super::checkpoints::{self, Content};
use super::progress::{Progress, in_words};
use super::recorder::Recorder;
use super::schedule::{Duty, Schedule, frame_is_due};
use super::tally::Tally;
use super::{BackendChoice, Options, gather, hardware, on_root, problem};
use crate::Simulation;
use scree_core::mechanism::Readings;
use scree_core::record::Sample;
use scree_core::{Comm, Error, Result};
use scree_formats::results::{FORMAT, JointRow, PartRow, VERSION};
use scree_formats::scene::Scene;
use scree_formats::summary::{Reason, Summary};
use scree_formats::{Folder, Lock};
use serde_json::json;
use std::time::Instant;

pub(super) struct Session<'a> {
    scene: &'a Scene,
    comm: &'a dyn Comm,
    simulation: Simulation<'a>,
    folder: Folder,
    recorder: Recorder<'a>,
    tally: Tally,
    schedule: Schedule,
    progress: Progress,
    checkpoint_step: Option<u64>,
    /// The wall time until then is in the tally.
    clocked: Instant,
    /// Last, so that it outlives the recorder's files.
    _lock: Option<Lock>,
}

/// Why a summary is written, and the message that goes with a failure.
type Ending = (Reason, Option<String>);

impl<'a> Session<'a> {
    pub fn open(
        scene: &'a Scene,
        options: &Options,
        comm: &'a dyn Comm,
        beginning: Beginning<'a>,
    ) -> Result<Self> {
        greet(&beginning, options);
        let Beginning { simulation, folder, lock, catalog, tally, checkpoint_step, .. } = beginning;
        Ok(Self {
            recorder: Recorder::open(&folder, catalog, scene, comm)?,
            schedule: Schedule::new(options, scene.model.output.checkpoint_seconds),
            progress: Progress::new(options.progress_bar && comm.rank() == 0),
            clocked: options.launched,
            scene,
            comm,
            simulation,
            folder,
            tally,
            checkpoint_step,
            _lock: lock,
        })
    }

    pub fn run(mut self, options: &Options) -> Result<Summary> {
        let ending = self.step_until_stopped();
        self.progress.finish();
        let summary = match ending.and_then(|ending| self.wind_up(ending)) {
            Ok(summary) => summary,
            Err(error) => return Err(self.fail(error)),
        };
        for warning in self.tally.closing_warnings() {
            tracing::warn!("{warning}");
        }
        if let Some(path) = &options.save_fclib {
            problem::save(&mut self.simulation, path, self.comm)?;
        }
        if let Some(stuck) = summary.error {
            return Err(Error::Failed(stuck));
        }
        self.take_leave(&summary);
        Ok(summary)
    }

    fn step_until_stopped(&mut self) -> Result<Ending> {
        if self.checkpoint_step.is_none() {
            self.recorder.add_frame(&self.simulation)?;
        }
        self.publish()?;
        while !self.simulation.finished() {
            match self.schedule.next(self.recorder.bytes_held(), self.comm) {
                Some(Duty::Stop(reason)) => return Ok((reason, None)),
                Some(Duty::Checkpoint) => {
                    let began = Instant::now();
                    self.checkpoint()?;
                    self.publish()?;
                    self.schedule.checkpointed(began.elapsed());
                }
                Some(Duty::Publish) => self.publish()?,
                None => {}
            }
            if let Some(stuck) = self.step()? {
                return Ok((Reason::Stuck, Some(stuck)));
            }
        }
        Ok((Reason::LastStageEnded, None))
    }

    /// Returns why the stage will never end, if so.
    fn step(&mut self) -> Result<Option<String>> {
        let model = &*self.scene.model;
        let before = self.simulation.totals();
        self.progress.enter(before.stage, before.time, model);

        let began = Instant::now();
        let advance = self.simulation.advance()?;
        self.tally.timing.stepping_seconds += began.elapsed().as_secs_f64();
        require_finite(&advance.sample)?;

        for warning in self.tally.add(&advance, model) {
            self.progress.aside(|| self.tally.warn(warning));
        }
        self.recorder.add_step(&advance, before.stage);
        let after = advance.sample.totals;
        let every = model.output.series_every;
        if every.is_none()
            || after.stage != before.stage
            || frame_is_due(every, before.time, after.time)
        {
            self.recorder.add_record();
        }
        if frame_is_due(model.output.every, before.time, after.time) {
            self.recorder.add_frame(&self.simulation)?;
        }
        if after.stage == before.stage {
            self.progress.show(&advance.sample, self.simulation.stage_progress());
        }
        self.schedule.stepped(began.elapsed());
        Ok(advance.stuck)
    }

    fn checkpoint(&mut self) -> Result<()> {
        let step = self.simulation.totals().steps;
        if self.checkpoint_step == Some(step) {
            return Ok(());
        }
        let catalog = self.recorder.seal()?;
        self.read_clock();
        let (state, bodies) = (self.simulation.state(), self.simulation.backend());
        let (tally, fingerprint) = (self.tally.clone(), self.scene.fingerprint.clone());
        let content = Content { state, tally, catalog, fingerprint };
        checkpoints::write(&self.folder, self.comm, content, bodies, self.checkpoint_step)?;
        self.checkpoint_step = Some(step);
        Ok(())
    }

    fn publish(&mut self) -> Result<()> {
        self.recorder.publish_news()?;
        self.write_summary((Reason::InProgress, None), None)?;
        self.schedule.published();
        Ok(())
    }

    fn wind_up(&mut self, ending: Ending) -> Result<Summary> {
        // A last frame that was not due comes after the checkpoint. A resumed run therefore
        // drops it, and has the frames of an unbroken one.
        self.checkpoint()?;
        self.recorder.add_frame(&self.simulation)?;
        self.recorder.publish()?;
        let final_overlap = self.simulation.overlap_now()?;
        self.write_summary(ending, Some(final_overlap))
    }

    /// Keeps what can be kept of the steps before `error`.
    fn fail(&mut self, error: Error) -> Error {
        // These fail too when the disk is full. The first error is the one to report.
        self.recorder.add_record();
        let _ = self.recorder.publish_news();
        let _ = self.write_summary((Reason::Error, Some(error.to_string())), None);
        match self.checkpoint_step {
            Some(step) => Error::Failed(format!(
                "{error}\nThe checkpoint of step {step} is kept, and --resume goes on from it."
            )),
            None => error,
        }
    }

    fn read_clock(&mut self) {
        let earlier = std::mem::replace(&mut self.clocked, Instant::now());
        self.tally.timing.wall_seconds += (self.clocked - earlier).as_secs_f64();
    }

    fn write_summary(
        &mut self,
        (reason, error): Ending,
        final_overlap: Option<f64>,
    ) -> Result<Summary> {
        self.read_clock();
        let Self { comm, simulation, tally, .. } = &*self;
        let state_hash = match reason {
            Reason::Error => None,
            _ => Some(gather::state_hash(
                &simulation.bodies()?,
                &simulation.columns()?,
                simulation.parts(),
                *comm,
            )),
        };
        let model = &self.scene.model;
        let by_wall = |which: usize| {
            let loads = model.walls.iter().zip(&tally.wall_loads);
            loads.map(|(wall, load)| (wall.name.clone(), json!(load[which]))).collect()
        };
        let parts = model.mechanism.parts.iter().zip(&tally.parts);
        let joints = model.mechanism.joints.iter().zip(&tally.joints);
        let traffic = comm.all_gather_bytes(json!(simulation.traffic()).to_string().as_bytes());
        let totals = tally.totals;
        let summary = Summary {
            format: FORMAT,
            version: VERSION.into(),
            status: reason.status(),
            reason,
            error,
            time: totals.time,
            day: totals.day,
            steps: totals.steps,
            stage: model.stages.get(totals.stage).map(|stage| stage.name.clone()),
            bodies: totals.bodies,
            inserted: totals.inserted,
            removed: totals.removed,
            discarded: totals.discarded,
            escaped: totals.escaped,
            waiting: totals.waiting,
            max_overlap: tally.max_overlap,
            final_overlap,
            input_overlap: simulation.input_overlap(),
            unconverged_substeps: tally.unconverged,
            stalled_substeps: tally.stalled,
            retried_steps: tally.retried,
            kinetic_energy: tally.kinetic_energy,
            rms_speed: tally.rms_speed,
            wall_forces: by_wall(0),
            wall_torques: by_wall(1),
            parts: parts.map(|(part, row)| (part.name.clone(), json!(row))).collect(),
            joints: joints.map(|(joint, row)| (joint.name.clone(), json!(row))).collect(),
            state_hash,
            frames: self.recorder.frames(),
            checkpoint_step: self.checkpoint_step,
            warnings: [tally.warnings.clone(), tally.closing_warnings()].concat(),
            backend: simulation.backend_name(),
            ranks: comm.size(),
            threads: rayon::current_num_threads(),
            grid: simulation.grid(),
            timing: tally.timing,
            peak_memory_bytes: comm.all_gather(&[hardware::peak_memory()]),
            traffic: traffic.iter().flat_map(|json| serde_json::from_slice(json)).collect(),
        };
        on_root(*comm, || summary.write(&self.folder))?;
        Ok(summary)
    }

    fn take_leave(&self, summary: &Summary) {
        let Summary { time, steps, max_overlap, .. } = summary;
        let (how, next) = match summary.reason {
            Reason::MaxSteps => ("stopped by --max-steps", "; go on with --resume"),
            Reason::Walltime => ("stopped by --walltime", "; go on with --resume"),
            Reason::Signal => ("stopped by a signal", "; go on with --resume"),
            _ => ("finished", ""),
        };
        tracing::info!(
            "{how} at {time:.3} s after {steps} steps in {}, with a worst overlap of \
             {max_overlap:.1e}\nresults are in {}{next}",
            in_words(summary.timing.wall_seconds),
            self.folder.path().display()
        );
    }
}

fn greet(beginning: &Beginning, options: &Options) {
    let Beginning { simulation, backend, checkpoint_step, .. } = beginning;
    let (totals, [x, y, z]) = (simulation.totals(), simulation.grid());
    let (bodies, threads) = (totals.bodies, rayon::current_num_threads());
    tracing::info!("scree {VERSION}: {bodies} bodies, ranks {x} x {y} x {z}, threads {threads}");
    match options.backend {
        BackendChoice::Auto => tracing::info!("--backend auto chose {backend}"),
        _ => tracing::info!("back end {backend}"),
    }
    if let Some(step) = checkpoint_step {
        tracing::info!("resuming from step {step}, at {:.3} s", totals.time);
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
