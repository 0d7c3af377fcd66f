//! When a stage ends, and when it is plain that it never will.

mod packing;
mod status;
#[cfg(test)]
mod tests;
mod walls;

pub use status::Status;
pub use walls::ease_out;

use crate::flow::{Outcome, StepContext, has_come, removals_until};
use crate::scales::grain_time;
use scree_core::backend::Motion;
use scree_core::geometry::{Aabb, Region, WallShape};
use scree_core::model::{Placement, Stage, Until};
use scree_core::step::StepReport;
use scree_core::{Model, Result};
use serde::{Deserialize, Serialize};

/// A bed is at rest under this rms speed, in units of `sqrt(g d)`.
const STILL: f64 = 0.002;

/// Nor may any one body be faster than this many times that, which a large bed's rms would hide.
const FASTEST: f64 = 100.0;

/// In grain times: how long a bed must be at rest to have settled. Anything that starts at rest
/// in the air has fallen a diameter by then.
const SETTLING: f64 = 1.5;

/// How long a bed must be at rest, with its outlets empty, to be jammed.
const JAMMING: f64 = 20.0;

/// How long a moving bed is watched before it is judged to be getting nowhere.
const WATCH: f64 = 300.0;

/// How far the present stage has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub steps: u64,
    /// Seconds since the stage began.
    pub elapsed: f64,
    removed: u64,
    /// The reactor day on which the stage began.
    #[serde(default)]
    first_day: f64,
    /// For how long nothing has moved, come, gone or been about to come, s.
    calm: f64,
    /// The fewest and the most bodies that there have been.
    population: (u64, u64),
    watch: Watch,
    jam_reported: bool,
    packing: packing::Packing,
}

/// A stretch of time in which nothing has brought the stage nearer to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Watch {
    /// s.
    elapsed: f64,
    /// The highest rms speed in it, m/s.
    peak: f64,
    /// That of the stretch before, if it led straight into this one.
    last_peak: Option<f64>,
}

impl Progress {
    /// The longest step that does not pass the stage's end, s.
    pub fn time_left(&self, stage: &Stage) -> f64 {
        stage.duration.map_or(f64::INFINITY, |duration| duration - self.elapsed)
    }

    /// The reactor day on which the stage ends, if it goes by days.
    pub fn last_day(&self, stage: &Stage, today: f64) -> Option<f64> {
        stage.until?.last_day(if self.steps == 0 { today } else { self.first_day })
    }

    /// How many more bodies may leave in this stage.
    pub fn allowance(&self, stage: &Stage, model: &Model, today: f64) -> u64 {
        match (stage.until, self.last_day(stage, today)) {
            (Some(Until::Removed { count }), _) => count.saturating_sub(self.removed),
            (_, Some(day)) => removals_until(day, &model.fuel, today).unwrap_or(u64::MAX),
            _ => u64::MAX,
        }
    }

    /// The day after the step of `seconds` that was just counted, in a stage that goes by days and has
    /// no outlet on. The days pass evenly over its duration, or else all in one step.
    pub fn day_at_rest(&self, stage: &Stage, seconds: f64, today: f64) -> Option<f64> {
        let last = self.last_day(stage, today).filter(|_| !stage.drains())?.max(today);
        let left = stage.duration.map_or(0.0, |_| self.time_left(stage));
        Some(if left > 0.0 { today + (last - today) * seconds / (seconds + left) } else { last })
    }

    /// From 0 to 1, where that can be known.
    pub fn share(&self, stage: &Stage, today: f64) -> Option<f64> {
        let by_time = stage.duration.map(|duration| self.elapsed / duration);
        let by_count = match stage.until {
            Some(Until::Removed { count }) => Some(self.removed as f64 / count.max(1) as f64),
            _ => (self
                .last_day(stage, today)
                .filter(|&last| self.steps > 0 && last > self.first_day))
            .map(|last| ((today - self.first_day) / (last - self.first_day)).min(1.0)),
        };
        by_time.into_iter().chain(by_count).reduce(f64::max)
    }

    /// Counts a step of `duration` seconds, which began on the day `today`.
    pub fn tick(&mut self, stage: &Stage, duration: f64, today: f64) {
        if self.steps == 0 {
            self.first_day = today;
        }
        self.steps += 1;
        self.elapsed += duration;
        // What rounding leaves of the stage is not worth a step.
        if self.time_left(stage) < 1e-6 * duration {
            self.elapsed = stage.duration.unwrap_or(self.elapsed);
        }
    }

    /// Counts a replayed step between two `days`, and tells whether it has ended the stage.
    pub fn count_replayed(
        &mut self,
        stage: &Stage,
        duration: f64,
        removed: u64,
        days: [f64; 2],
    ) -> bool {
        self.tick(stage, duration, days[0]);
        self.removed += removed;
        matches!(stage.until, Some(Until::Removed { count }) if self.removed >= count)
            || self.last_day(stage, days[1]).is_some_and(|last| has_come(last, days[1]))
            || self.time_left(stage) <= 0.0
    }

    /// What friction is multiplied by.
    pub fn friction_scale(&self) -> f64 {
        self.packing.friction_scale()
    }

    /// Takes in what the step that was just counted has brought, and adds to its warnings.
    /// Collective.
    pub fn assess(
        &mut self,
        context: &StepContext,
        step: &StepReport,
        flow: &mut Outcome,
        today: f64,
    ) -> Result<Status> {
        let StepContext { model, stage, .. } = context;
        if self.last_day(stage, today).is_some_and(|last| has_come(last, today)) {
            return Ok(Status::Ended);
        }
        let (speed, out_of_time) = (step.motion.rms_speed(), self.time_left(stage) <= 0.0);
        Ok(match self.packing.assess(context, speed, out_of_time, &mut flow.warnings)? {
            Status::Running => self.assess_motion(model, stage, step, flow),
            Status::Ended => Status::Ended,
            Status::Stuck(reason) => Status::Stuck(self.describe(stage, &reason)),
        })
    }

    fn assess_motion(
        &mut self,
        model: &Model,
        stage: &Stage,
        step: &StepReport,
        flow: &mut Outcome,
    ) -> Status {
        let (duration, motion) = (step.duration, &step.motion);
        // Overlaps that the bed was given are let out too slowly to show in its speed.
        let easing = step.inherited_overlap > 0.0;
        let (gravity, rms) = (model.reference_gravity(), motion.rms_speed());
        let (limit, still) = match stage.until {
            Some(Until::Settled { speed: Some(speed) }) => (speed, rms < speed),
            _ => {
                let speed = STILL * (gravity * 2.0 * model.smallest_radius).sqrt();
                (speed, rms < speed && motion.top_speed < FASTEST * speed)
            }
        };
        let quiet = still && flow.events.is_empty() && !flow.feeding && !easing;
        self.calm = if quiet { self.calm + duration } else { 0.0 };
        self.removed += flow.removed;
        let settled = matches!(stage.until, Some(Until::Settled { .. }))
            && self.calm >= (SETTLING * grain_time(model)).max(2.0 * limit / gravity);
        let counted =
            matches!(stage.until, Some(Until::Removed { count }) if self.removed >= count);
        if settled || counted || self.time_left(stage) <= 0.0 {
            return Status::Ended;
        }

        let (fewest, most) = self.population;
        let new_extreme = self.steps == 1 || !(fewest..=most).contains(&motion.bodies);
        self.population = match self.steps {
            1 => (motion.bodies, motion.bodies),
            _ => (fewest.min(motion.bodies), most.max(motion.bodies)),
        };
        let counting = awaits_removals(stage);
        if new_extreme || easing || (counting && flow.draining) {
            self.watch = Watch::default();
        }
        self.watch.elapsed += duration;
        self.watch.peak = self.watch.peak.max(rms);

        let jammed =
            !flow.draining && self.calm.min(self.watch.elapsed) >= JAMMING * grain_time(model);
        if stage.duration.is_some() {
            let news = jammed && !self.jam_reported && motion.bodies > 0;
            if news && (counting || self.removed > 0) {
                self.jam_reported = true;
                flow.warnings.push(self.describe(stage, &jam(model, stage, motion)));
            }
            return Status::Running;
        }
        let reason = if counting && quiet && motion.bodies == 0 {
            Some("no particle is left, and no inlet brings more; lower the count".into())
        } else if counting && jammed {
            Some(jam(model, stage, motion))
        } else {
            self.endless_motion(model, stage, limit)
        };
        reason.map_or(Status::Running, |reason| {
            // A resumed run gets the same patience again.
            self.watch = Watch::default();
            Status::Stuck(self.describe(stage, &reason))
        })
    }

    /// Why a bed that keeps moving will not end the stage, once it has been watched for long enough.
    fn endless_motion(&mut self, model: &Model, stage: &Stage, limit: f64) -> Option<String> {
        let Watch { elapsed, peak, last_peak } = self.watch;
        if elapsed < WATCH * grain_time(model) || elapsed < watch_time(model, stage) {
            return None;
        }
        self.watch = Watch { last_peak: Some(peak), ..Watch::default() };
        // While it is still slowing down, it will come to rest one way or the other.
        (peak >= 0.8 * last_peak?).then(|| match awaits_removals(stage) {
            true => format!(
                "the particles keep moving, but none has reached an outlet for {:.3} s; check \
                 where the outlets are, or give the stage a duration",
                2.0 * elapsed
            ),
            false => format!(
                "the bed is not settling: its rms speed has stopped falling and still reaches \
                 {peak:.2e} m/s, against a limit of {limit:.2e}; nothing stops a sphere that rolls \
                 on a level floor, so raise the limit or give the stage a duration"
            ),
        })
    }

    fn describe(&self, stage: &Stage, reason: &str) -> String {
        let (name, elapsed) = (&stage.name, self.elapsed);
        let removed = match stage.until {
            Some(Until::Removed { count: ENDLESS }) => String::new(),
            Some(Until::Removed { count }) => format!(", with {} of {count} removed", self.removed),
            _ => String::new(),
        };
        format!(
            "{}: stage `{name}` has stalled after {elapsed:.3} s{removed}: {reason}",
            stage.origin
        )
    }
}

/// A count of bodies that is never reached.
const ENDLESS: u64 = u64::MAX;

/// One that has the settings of the last stage, and does not end. If it is `counting` on bodies to
/// leave, it stalls when none does.
pub fn sequel(last: &Stage, counting: bool) -> Stage {
    let until = counting.then_some(Until::Removed { count: ENDLESS });
    let duration = (!counting).then_some(f64::INFINITY);
    Stage { duration, until, gauge: None, operation: None, ..last.clone() }
}

fn awaits_removals(stage: &Stage) -> bool {
    let counts =
        matches!(stage.until, Some(Until::Removed { .. } | Until::Day { .. } | Until::Days { .. }));
    counts && stage.drains()
}

/// Long enough for many falls through the scene, and for the slowest inlet or outlet to act.
fn watch_time(model: &Model, stage: &Stage) -> f64 {
    let fall = (2.0 * span(model) / model.reference_gravity()).sqrt();
    let inlets = model.inlets.iter().map(|inlet| inlet.least_rate(model)).zip(&stage.inlets);
    let outlets = model.outlets.iter().map(|outlet| outlet.rate).zip(&stage.outlets);
    let pauses = inlets.chain(outlets).filter(|(_, on)| **on).filter_map(|(rate, _)| rate);
    pauses.map(|rate| 2.0 / rate).fold(5.0 * fall, f64::max)
}

/// How far apart the things in the scene are, m. The domain may be far larger.
fn span(model: &Model) -> f64 {
    let kinds = model.kinds.iter().map(|kind| match &kind.placement {
        Placement::None => Aabb::EMPTY,
        Placement::Listed { extent, .. } | Placement::Stored { extent, .. } => *extent,
        Placement::Fill { region, .. } => region.bounds(),
    });
    let walls = model.walls.iter().map(|wall| match wall.shape {
        WallShape::Plane { point, .. } => Aabb::around([point]),
        _ => wall.shape.bounds(),
    });
    let inlets = model.inlets.iter().map(|inlet| &inlet.region);
    let regions = inlets.chain(model.outlets.iter().map(|outlet| &outlet.region));
    let corners =
        kinds.chain(walls).chain(regions.map(Region::bounds)).flat_map(|b| [b.min, b.max]);
    let finite = corners.map(|corner| corner.map(|x| if x.is_finite() { x } else { 0.0 }));
    Aabb::around(finite).size().max()
}

fn jam(model: &Model, stage: &Stage, motion: &Motion) -> String {
    let open = model.outlets.iter().zip(&stage.outlets).filter(|(_, on)| **on);
    let names: Vec<String> = open.map(|(outlet, _)| format!("`{}`", outlet.name)).collect();
    format!(
        "outlet {} is jammed or out of reach: {} particles are at rest and none is in it; look \
         for a wall that is still on, or widen the opening to five diameters or more",
        names.join(" or "),
        motion.bodies
    )
}
