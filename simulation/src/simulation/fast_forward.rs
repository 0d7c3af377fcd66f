//! Recording a stage's flow, and the steps of a stage that replays it.

use super::{Advance, Simulation};
use crate::flow::{Outcome, Turnstile};
use crate::replay::{Census, Conditions, Limits, Played, Recording};
use crate::stage::Progress;
use scree_core::backend::{Quantity, WallLoad};
use scree_core::model::{Columns, Stage};
use scree_core::record::{Sample, Totals};
use scree_core::step::StepReport;
use scree_core::{Error, Model, Result};

impl Simulation {
    /// How many of the exits so far were replayed.
    pub fn replayed(&self) -> u64 {
        self.state.replays.removed
    }

    /// The stage of the next step if that is a replay, and the index of the one that it replays.
    pub(super) fn next_replay(&self) -> Option<(Stage, usize)> {
        let (stages, totals) = (&self.model.stages, &self.state.totals);
        let recorded = stages.get(totals.stage).or(stages.last())?.fast_forward?;
        let stage = stages.get(totals.stage).cloned();
        Some((stage.or_else(|| self.aim.sequel(&self.model, totals))?, recorded))
    }

    fn conditions(&self) -> Conditions {
        Conditions::of(&self.model, &self.stepper.poses())
    }

    /// Refuses the next step if it is a replay that cannot begin.
    pub fn check_replay(&self) -> Result<()> {
        let replays = &self.state.replays;
        let Some((stage, recorded)) = self.next_replay().filter(|it| !replays.is_playing(it.1))
        else {
            return Ok(());
        };
        let refusal = replays.record_of(recorded).map_or(Some(UNRECORDED.into()), |record| {
            record.refusal(self.state.totals.bodies, self.conditions())
        });
        refusal.map_or(Ok(()), |why| Err(refuse(&self.model, &stage, recorded, &why)))
    }

    /// Refuses a model with a stage to come that replays one which has ended without a record.
    pub(super) fn check_records(&self, model: &Model) -> Result<()> {
        let (now, replays) = (self.state.totals.stage, &self.state.replays);
        if !replays.is_readable() {
            let why = "the checkpoint's record of the flow is of a later Scree; resume with that";
            return Err(Error::BadInput(why.into()));
        }
        for stage in model.stages.iter().skip(now) {
            if let Some(recorded) = stage.fast_forward
                && recorded < now
                && replays.record_of(recorded).is_none()
            {
                return Err(refuse(model, stage, recorded, UNRECORDED));
            }
        }
        Ok(())
    }

    fn census(&self) -> Result<Census> {
        let (comm, storage) = (self.world.comm(), self.backend.storage());
        let wear = comm.agree(storage.read(&Quantity::column(Columns::WEAR)))?;
        let Totals { time, removed, .. } = self.state.totals;
        let earlier = self.model.bed.as_ref().map_or(0, |bed| bed.drawn());
        Ok(Census {
            time,
            drawn: earlier + removed - self.replayed(),
            conditions: self.conditions(),
            grains: comm.all_gather(&self.bodies()?),
            wear: comm.all_gather(&wear),
        })
    }

    /// Takes a step of the solver, and records it if a later stage will replay this one.
    pub(super) fn simulate_and_record(&mut self, limit: f64) -> Result<Advance> {
        let stage = self.state.totals.stage;
        let replayer = self.model.stages.iter().position(|it| it.fast_forward == Some(stage));
        self.state.replays.stop_playing();
        let recording = self.state.replays.recording.take();
        let Some(replayer) = replayer else { return self.simulate(limit) };
        let mut recording = match recording.filter(|it| it.stage() == stage && !it.is_outgrown()) {
            Some(recording) => recording,
            None => {
                let new = Recording::new(&self.model, stage, self.census()?);
                let refusal = |why| refuse(&self.model, &self.model.stages[replayer], stage, why);
                self.warnings.extend(new.fault().map(|why| refusal(why).to_string()));
                new
            }
        };
        let advance = self.simulate(limit)?;
        let Sample { totals, step } = &advance.sample;
        recording.add_events(&advance.events, step.duration);
        if totals.stage > stage || recording.wants_sample() {
            recording.add_sample(&self.model, &self.census()?);
        }
        if totals.stage > stage {
            let loads = step.wall_loads.iter().map(|on| [on.force, on.torque].map(Into::into));
            self.state.replays.records.push(recording.finish(loads.collect()));
        } else {
            self.state.replays.recording = Some(recording);
        }
        Ok(advance)
    }

    /// Takes a step of at most `limit` seconds through the record of the stage `recorded`.
    pub(super) fn fast_forward(
        &mut self,
        stage: &Stage,
        recorded: usize,
        limit: f64,
    ) -> Result<Advance> {
        self.check_replay()?;
        let (is_sequel, conditions) = (self.finished(), self.conditions());
        let Self { model, world, backend, state, warnings, aim, router, sequel, .. } = self;
        let (before, width, model) = (state.totals, state.columns(model).0.len(), &**model);
        let progress = if is_sequel { sequel } else { &mut state.progress };
        let said = |what: String| {
            format!("stage `{}` replays `{}`, but {what}", stage.name, model.stages[recorded].name)
        };
        let (mut warnings, mut wall_loads) = (std::mem::take(warnings), Vec::new());
        if let Some(record) = state.replays.record_of(recorded) {
            warnings.extend(record.doubts(conditions).into_iter().map(said));
            let load = |&[force, torque]: &[[f64; 3]; 2]| WallLoad {
                force: force.into(),
                torque: torque.into(),
            };
            wall_loads.extend(record.wall_loads.iter().map(load));
        }
        let days = [progress.last_day(stage, before.day), aim.day];
        let limits = Limits {
            seconds: progress
                .time_left(stage)
                .min(limit)
                .min(aim.time.map_or(limit, |it| it - before.time)),
            removed: (progress.allowance(stage, model, before.day))
                .min(aim.removed.map_or(u64::MAX, |count| count.saturating_sub(before.removed))),
            day: days.into_iter().flatten().fold(f64::INFINITY, f64::min),
        };
        let (comm, flow, router) = (world.comm(), &mut state.flow, router.as_mut());
        let mut turnstile = Turnstile {
            model,
            comm,
            flow,
            router,
            width,
            totals: before,
            outcome: Outcome::default(),
        };
        let bed = (backend.storage_mut(), &state.balance.partition);
        let Played { duration, doubt, stuck } =
            state.replays.play(recorded, limits, &mut turnstile, bed)?;
        let Turnstile {
            mut totals, outcome: Outcome { mut events, removed, unrouted, .. }, ..
        } = turnstile;

        let has_ended = progress.count_replayed(stage, duration, removed, [before.day, totals.day]);
        (totals.steps, totals.waiting) = (totals.steps + 1, state.flow.due(totals.day));
        totals.time = state.stage_start + if is_sequel { duration } else { progress.elapsed };
        events.iter_mut().for_each(|event| event.time = event.time.min(totals.time));
        if is_sequel || has_ended {
            state.stage_start = totals.time;
        }
        if has_ended && !is_sequel {
            (totals.stage, *progress) = (totals.stage + 1, Progress::default());
        }
        state.totals = totals;
        warnings.extend(doubt.map(said));
        warnings.retain(|warning| state.replays.is_news(warning));
        let stuck = stuck.map(|why| format!("{}: {}", stage.origin, said(why)));
        let step =
            StepReport { duration, motion: self.motion()?, wall_loads, ..StepReport::default() };
        Ok(Advance { sample: Sample { totals, step }, events, warnings, stuck, unrouted })
    }
}

const UNRECORDED: &str = "that stage ended before any stage was to replay it, so it has no record; \
    add one that refuels for a turnover, and replay that";

fn refuse(model: &Model, stage: &Stage, recorded: usize, why: &str) -> Error {
    let (name, recorded) = (&stage.name, &model.stages[recorded].name);
    stage.origin.error(format!("stage `{name}` cannot replay `{recorded}`: {why}"))
}
