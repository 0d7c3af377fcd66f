//! `[[stages]]`, and whether each can end.

use super::fields::{Fields, Item};
use super::regions::{self, Regions};
use super::replays;
use crate::limits::MOST_BODIES;
use crate::text::quoted;
use scree_core::mechanism::{Mechanism, Switches};
use scree_core::model::{Gauge, Kind, Outlet, Stage, Until};
use scree_core::{Model, Result};

const KEYS: [&str; 6] = ["name", "duration", "until", "without", "set", "fast_forward"];

/// Reads the stages of a model that has everything else. Their `set` is left to [`super::operation`].
pub(super) fn read(root: &Fields, model: &Model, regions: &Regions) -> Result<Vec<Stage>> {
    let tables = root.listed("stages", &KEYS)?;
    if tables.is_empty() {
        return Err(root.item.error("has no stages; add [[stages]] with a `duration` in seconds"));
    }
    let mut stages: Vec<Stage> = Vec::new();
    for (index, fields) in tables.iter().enumerate() {
        let recorded =
            fields.optional("fast_forward", |it| replays::recorded(it, &stages, model))?;
        let without = recorded.map_or(Ok(Vec::new()), |at| replays::without(&tables[at]))?;
        let stage =
            Stage { fast_forward: recorded, ..stage(fields, index, without, model, regions)? };
        recorded.map_or(Ok(()), |at| replays::check(fields, &stage, &stages[at]))?;
        super::joints::check_motors(&model.mechanism, &stage.mechanism, &stage.name)?;
        stages.push(stage);
    }
    Ok(stages)
}

/// Goes through the stages in order, and refuses one that plainly cannot end.
pub(super) struct Ends {
    supply: Supply,
    stages_begun: usize,
}

impl Ends {
    /// `stages_begun` is for a run under way, whose bodies the scene no longer tells.
    pub(super) fn new(model: &Model, stages_begun: Option<usize>) -> Self {
        let mut supply = Supply::new(model);
        supply.kept = stages_begun.map_or(supply.kept, |_| f64::INFINITY);
        Self { supply, stages_begun: stages_begun.unwrap_or(0) }
    }

    /// The model has the operation of stage `index`.
    pub(super) fn check(&mut self, root: &Fields, index: usize, model: &Model) -> Result<()> {
        let stage = &model.stages[index];
        let until = || Ok(root.listed("stages", &KEYS)?[index].get("until"));
        let by_days = stage.until.and_then(|until| until.last_day(0.0)).is_some();
        if by_days && stage.drains() && model.fuel.pebbles_per_day.is_none() {
            return until()?.map_or(Ok(()), |item| Err(item.error(super::fuel::NO_CALENDAR)));
        }
        self.supply.enter(stage, model);
        let reason = endless(stage, model, &self.supply).filter(|_| index >= self.stages_begun);
        if let Some(reason) = reason {
            let name = quoted(&stage.name);
            let origin = until()?.map_or(stage.origin.clone(), |until| until.origin());
            return Err(origin.error(format!("stage {name} can never end: {reason}")));
        }
        self.supply.leave(stage, model);
        Ok(())
    }
}

/// `without` is the default for that key.
fn stage(
    fields: &Fields,
    index: usize,
    without: Vec<String>,
    model: &Model,
    regions: &Regions,
) -> Result<Stage> {
    let walls = model.walls.iter().map(|wall| wall.name.as_str());
    let inlets = model.inlets.iter().map(|inlet| inlet.name.as_str());
    let outlets = model.outlets.iter().map(|outlet| outlet.name.as_str());
    let movements = model.movements.iter().map(|movement| movement.name.as_str());
    let mut names: Vec<_> = walls.chain(inlets).chain(outlets).chain(movements).collect();
    let Mechanism { parts, joints, motors, loads } = &model.mechanism;
    names.extend(parts.iter().map(|part| part.name.as_str()));
    names.extend(joints.iter().map(|joint| joint.name.as_str()));
    names.extend(motors.iter().map(|motor| motor.name.as_str()));
    names.extend(loads.iter().map(|load| load.name.as_str()));
    let things = match parts.is_empty() {
        true => "wall, inlet, outlet or motion",
        false => "wall, inlet, outlet, motion, body, joint, motor or load",
    };
    let mut on = vec![true; names.len()];
    fields.or("without", without, |list| {
        for item in list.list("a list of names, as in [\"plug\"]")? {
            let text = item.text()?;
            if let Some(start) = text.strip_suffix('*').filter(|_| !names.contains(&text)) {
                if !names.iter().any(|name| name.starts_with(start)) {
                    let start = quoted(start);
                    return Err(
                        item.error(format!("matches nothing: no {things} begins with {start}"))
                    );
                }
                on.iter_mut().zip(&names).for_each(|(on, name)| *on &= !name.starts_with(start));
                continue;
            }
            let found = item.one_of(things, names.iter().copied())?;
            if names[found + 1..].contains(&names[found]) {
                let name = quoted(names[found]);
                return Err(
                    item.error(format!("is ambiguous: two things are named {name}; rename one"))
                );
            }
            on[found] = false;
        }
        Ok(())
    })?;
    let [loads, motors, joints, parts, movements] =
        [loads.len(), motors.len(), joints.len(), parts.len(), model.movements.len()]
            .map(|count| on.split_off(on.len() - count));
    let outlets = on.split_off(model.walls.len() + model.inlets.len());
    let inlets = on.split_off(model.walls.len());
    let label = |item: &Item| item.label(item.text()?).map(String::from);
    let until = fields.optional("until", until)?;
    let mut gauge = None;
    if let Some(Until::Packed { .. }) = until {
        let region = regions.of(&fields.need("until", "")?.any_table()?)?;
        gauge = Some(Gauge { volume: regions::volume(&region), region });
    }
    Ok(Stage {
        name: fields.or("name", format!("stage{index}"), label)?,
        origin: fields.item.origin(),
        duration: fields.optional("duration", Item::positive)?,
        until,
        walls: on,
        inlets,
        outlets,
        movements,
        mechanism: model.mechanism.completed(Switches { parts, joints, motors, loads }),
        gauge,
        operation: None,
        fast_forward: None,
    })
}

fn until(item: &Item) -> Result<Until> {
    let wrong = || {
        item.must_be("\"settled\", { settled = SPEED }, { removed = COUNT }, { day = DAY }, { days = DAYS } or { packing = FRACTION, region = REGION }")
    };
    if item.as_text() == Some("settled") {
        return Ok(Until::Settled { speed: None });
    }
    let fields = item.any_table().map_err(|_| wrong())?;
    if let Some(fraction) = fields.get("packing") {
        fields.allow(&["packing", "region"])?;
        return Ok(Until::Packed { fraction: fraction.within(0.1..=0.9, "")? });
    }
    fields.allow(&["settled", "removed", "day", "days", "packing"])?;
    match &fields.entries().collect::<Vec<_>>()[..] {
        [("settled", speed)] => Ok(Until::Settled { speed: Some(speed.positive()?) }),
        [("removed", count)] => Ok(Until::Removed { count: count.whole(1..=MOST_BODIES)? }),
        [("day", day)] => Ok(Until::Day { day: day.positive()? }),
        [("days", days)] => Ok(Until::Days { days: days.positive()? }),
        _ => Err(wrong()),
    }
}

/// Those of `things` that are on.
fn active<'a, T>(things: &'a [T], on: &'a [bool]) -> impl Iterator<Item = &'a T> {
    things.iter().zip(on).filter(|(_, on)| **on).map(|(thing, _)| thing)
}

/// Why a stage cannot end, with the remedy, if that shows without running it.
fn endless(stage: &Stage, model: &Model, supply: &Supply) -> Option<String> {
    if stage.duration.is_some() {
        return None;
    }
    let outlets = || active(&model.outlets, &stage.outlets);
    match stage.until {
        None => Some("it has neither `duration` nor `until`; give it one".into()),
        Some(Until::Removed { .. }) if outlets().next().is_none() => Some(
            "it waits for bodies to leave, but no outlet is on; add one, or take it out of `without`"
                .into(),
        ),
        Some(Until::Removed { count }) => {
            let circulates = outlets().flat_map(Outlet::destinations).any(|to| stage.inlets[to]);
            let most = supply.most();
            (count as f64 > most && !(circulates && most > 0.0)).then(|| {
                format!(
                    "it waits for {count} bodies to leave, but at most {most} can; lower the \
                     number, or send them back with the outlet's `to`"
                )
            })
        }
        Some(Until::Day { .. } | Until::Days { .. }) => None,
        Some(Until::Settled { .. } | Until::Packed { .. }) => {
            let mut inlets = active(&model.inlets, &stage.inlets);
            if let Some(inlet) = inlets.find(|i| i.feed.as_ref().is_some_and(|f| f.count.is_none())) {
                return Some(format!(
                    "inlet {} never stops, so the bed cannot settle; give the inlet a `count`, \
                     list it in `without`, or give the stage a `duration`",
                    quoted(&inlet.name)
                ));
            }
            let is_bare = !stage.walls.contains(&true) && !stage.mechanism.parts.contains(&true)
                && !model.plates.iter().any(|named| named.plate.is_held());
            (model.gravity.norm() > 0.0 && is_bare).then(|| {
                "no wall is on for the bodies to settle against; add one, or give a `duration`".into()
            })
        }
    }
}

/// An upper bound on how many bodies there are, as the stages go by.
struct Supply {
    /// Those at the start, less those that are surely gone for good.
    kept: f64,
    /// The most that each inlet can have fed.
    fed: Vec<f64>,
}

impl Supply {
    fn new(model: &Model) -> Self {
        let kept = model.kinds.iter().map(Kind::count).sum::<u64>() as f64;
        Self { kept, fed: vec![0.0; model.inlets.len()] }
    }

    fn most(&self) -> f64 {
        self.kept + self.fed.iter().sum::<f64>()
    }

    fn enter(&mut self, stage: &Stage, model: &Model) {
        for ((inlet, fed), &on) in model.inlets.iter().zip(&mut self.fed).zip(&stage.inlets) {
            let Some(feed) = inlet.feed.as_ref().filter(|_| on) else { continue };
            let metered = inlet.rate.zip(stage.duration).map(|(rate, time)| (rate * time).ceil());
            let all = feed.count.map_or(f64::INFINITY, |count| count as f64);
            *fed = all.min(*fed + metered.unwrap_or(f64::INFINITY) + 1.0);
        }
    }

    fn leave(&mut self, stage: &Stage, model: &Model) {
        if let (None, Some(Until::Removed { count })) = (stage.duration, stage.until)
            && active(&model.outlets, &stage.outlets).flat_map(Outlet::destinations).count() == 0
        {
            self.kept -= count as f64;
        }
    }
}
