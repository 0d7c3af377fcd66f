//! The bodies that wait at an inlet, and finding room for them.

use super::context::StepContext;
use super::fuel::has_come;
use super::mix::MixCounter;
use super::outlet::whole;
use crate::obstacles::Obstacles;
use crate::sphere_grid::{Sphere, SphereGrid};
use crate::{periodic, random};
use rand::RngExt;
use scree_core::backend::Place;
use scree_core::geometry::Aabb;
use scree_core::model::{Columns, Feed, Inlet};
use scree_core::record::Totals;
use scree_core::state::{Entry, QueuedGrain};
use scree_core::{Grain, Model, Result, Snapshot, Vec3};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};

/// The most places that one inlet tries after one step.
const MOST_TRIES: usize = 1 << 18;

/// The places that it tries for each body, if the inlet is large enough to make that worthwhile.
const TRIES_EACH: usize = 16;

/// The most fresh bodies that wait while a replay has no place of their size.
const DRAWN_AHEAD: usize = 256;

/// The state of one inlet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    /// Sent here by outlets, in the order of the days on which they may enter, and then of their exits.
    returned: VecDeque<QueuedGrain>,
    /// Drawn from the feed, and still without room.
    fresh: VecDeque<QueuedGrain>,
    #[serde(rename = "dealer")]
    counter: MixCounter,
    /// How many have been drawn from the feed.
    drawn: u64,
    /// The bodies that the rate has allowed and that have not entered.
    credit: f64,
    /// Likewise for a rate by mass, kg.
    #[serde(default)]
    mass_credit: f64,
    /// How many were due after the last step and found no room.
    overdue: u64,
    /// For how long there have been such bodies, s.
    crowded_for: f64,
    /// Whether none of them entered after the last step.
    blocked: bool,
    /// The backlog that was last warned of.
    reported: u64,
}

impl Queue {
    pub fn suits(&self, model: &Model) -> bool {
        let known = |grain: &QueuedGrain| {
            (grain.kind as usize) < model.kinds.len() && crate::scales::allows(model, grain.radius)
        };
        self.returned.iter().chain(&self.fresh).all(known)
    }

    /// The grains that were sent here.
    pub fn returned(&self) -> impl Iterator<Item = &QueuedGrain> {
        self.returned.iter()
    }

    pub fn returned_mut(&mut self) -> impl Iterator<Item = &mut QueuedGrain> {
        self.returned.iter_mut()
    }

    /// It may enter from the day `ready` on.
    pub fn receive(&mut self, entry: Entry, ready: f64) {
        let grain = QueuedGrain { ready, ..QueuedGrain::new(Some(entry.body.id), entry) };
        self.returned.insert(self.returned.partition_point(|other| other.ready <= ready), grain);
    }

    /// How many of those that were sent here may enter on this day.
    pub fn ready(&self, day: f64) -> usize {
        self.returned.partition_point(|grain| has_come(grain.ready, day))
    }

    /// Those, and the fresh ones that are overdue.
    pub fn waiting(&self, day: f64) -> u64 {
        self.overdue.max(self.ready(day) as u64)
    }

    pub fn is_feeding(&self, inlet: &Inlet, day: f64) -> bool {
        self.supply(inlet, day) > 0 && !self.blocked
    }

    /// A warning, when bodies have waited for a while, and again for each tenfold backlog.
    pub fn backlog_warning(&mut self, model: &Model, inlet: &Inlet, time: f64) -> Option<String> {
        let patience = 2.0 * crate::scales::grain_time(model);
        if self.crowded_for < patience || self.overdue <= self.reported.saturating_mul(10) {
            return None;
        }
        self.reported = self.overdue;
        Some(format!(
            "inlet `{}` is crowded: at {time:.4} s, {} particles are waiting for room; enlarge its \
             region, give it a velocity, or lower the rate",
            inlet.name, self.overdue
        ))
    }

    fn supply(&self, inlet: &Inlet, day: f64) -> u64 {
        let feed = inlet.feed.as_ref().map_or(0, |feed| feed.count.unwrap_or(u64::MAX));
        let queued = (self.ready(day) + self.fresh.len()) as u64;
        feed.saturating_sub(self.drawn).saturating_add(queued)
    }

    /// Inserts as many of the bodies that are due as have room, and returns them. Collective.
    pub fn admit(
        &mut self,
        context: &mut StepContext,
        index: usize,
        now: &Totals,
        next_id: &mut u64,
    ) -> Result<Snapshot> {
        let (model, inlet) = (context.model, &context.model.inlets[index]);
        let supply = self.supply(inlet, now.day);
        let bounds = periodic::clip(&model.domain, &inlet.region.bounds());
        // Trying more places than the inlet has would only cost time while it is full.
        let places = bounds.size().map(|length| (length / model.smallest_radius).max(1.0));
        let most_tries = ((0.25 * places.product()) as usize).clamp(2 * TRIES_EACH, MOST_TRIES);
        let due = if let Some(rate) = inlet.mass_rate {
            self.mass_credit += rate * context.duration;
            self.due_by_mass(model, inlet, now, most_tries / 4)
        } else if let Some(rate) = inlet.rate {
            // An idle inlet saves up for one body only, so that no burst follows.
            let earned = rate * context.duration;
            self.credit = (self.credit + earned).min(supply.max(1) as f64 + earned.min(0.999));
            whole(self.credit).min(supply)
        } else {
            supply
        };
        let mut entered = Snapshot::default();
        if due > 0 {
            let tries =
                (due.saturating_mul(TRIES_EACH as u64) as usize).clamp(2 * TRIES_EACH, most_tries);
            let mut batch = self.next_batch(model, inlet, now, (due as usize).min(tries / 4));
            let seed = random::branch(model.seed, [1, index as u64, now.steps]);
            let found = find_room(context, inlet, &bounds, &batch, tries, seed)?;
            for grain in batch.drain(found.len()..).rev() {
                let queue = if grain.id.is_some() { &mut self.returned } else { &mut self.fresh };
                queue.push_front(grain);
            }
            let mut orientations = random::stream(seed, [1, 0, 0]);
            for (mut grain, position) in batch.into_iter().zip(found) {
                if model.kinds[grain.kind as usize].shape.is_some() {
                    grain.orientation = random::orientation(&mut orientations);
                }
                let id = grain.id.unwrap_or_else(|| std::mem::replace(next_id, *next_id + 1));
                let body = Grain { position, velocity: inlet.velocity, ..grain.body(id) };
                let mut columns = grain.columns;
                // Forces may have been applied for the first time while it waited.
                columns.resize(context.columns.0.len(), 0.0);
                Columns::age(&mut columns, -now.time, -now.day);
                entered.push(Entry::new(body, &columns));
            }
        }
        if !entered.bodies.is_empty() {
            let at_home = |entry: &Entry| {
                context.partition.owner(&entry.body.position) == context.comm.rank()
            };
            let mut mine = Snapshot::default();
            mine.extend(entered.iter().filter(at_home));
            context.comm.agree(context.storage.insert(&mine))?;
        }
        if inlet.rate.is_some() {
            self.credit -= entered.bodies.len() as f64;
        } else if inlet.mass_rate.is_some() {
            self.mass_credit -= entered.bodies.iter().map(|body| body.mass).sum::<f64>();
        }
        self.overdue = due - entered.bodies.len() as u64;
        self.blocked = due > 0 && entered.bodies.is_empty();
        // A feed without a rate is meant to keep its inlet full.
        let meant =
            inlet.rate.or(inlet.mass_rate).is_none() && self.ready(now.day) == 0 && !self.blocked;
        let crowded = self.overdue > 0 && !meant;
        self.crowded_for = if crowded { self.crowded_for + context.duration } else { 0.0 };
        Ok(entered)
    }

    /// How many of the first bodies of the supply the mass credit is enough for. It weighs `most`,
    /// and takes any further ones to be like those.
    fn due_by_mass(&mut self, model: &Model, inlet: &Inlet, now: &Totals, most: usize) -> u64 {
        let (ready, supply, mut mass) = (self.ready(now.day), self.supply(inlet, now.day), 0.0);
        for due in 0..most {
            if due == ready + self.fresh.len() && (due as u64) < supply {
                let drawn = inlet.feed.as_ref().and_then(|feed| self.draw(model, feed, now));
                self.fresh.extend(drawn);
            }
            let next =
                if due < ready { self.returned.get(due) } else { self.fresh.get(due - ready) };
            let Some(next) = next else {
                self.mass_credit = self.mass_credit.min(mass + model.greatest_mass());
                return due as u64;
            };
            mass += next.mass;
            if mass > self.mass_credit * (1.0 + 1e-9) {
                return due as u64;
            }
        }
        whole(most as f64 * (self.mass_credit / mass).max(1.0)).min(supply)
    }

    fn draw(&mut self, model: &Model, feed: &Feed, now: &Totals) -> Option<QueuedGrain> {
        let body = self.counter.draw(model, &feed.mix, now)?;
        self.drawn += 1;
        Some(QueuedGrain::new(None, Entry::new(body, &model.columns.firsts())))
    }

    /// Takes the first body that `fits` and may enter now. Only with the inlet's `feed` may that be a
    /// fresh one, of which a few are drawn ahead.
    pub fn take(
        &mut self,
        model: &Model,
        feed: Option<&Feed>,
        now: &Totals,
        fits: impl Fn(&QueuedGrain) -> bool,
    ) -> Option<QueuedGrain> {
        self.overdue = 0;
        if let Some(at) = self.returned.iter().take(self.ready(now.day)).position(&fits) {
            return self.returned.remove(at);
        }
        let feed = feed?;
        while !self.fresh.iter().any(&fits)
            && self.fresh.len() < DRAWN_AHEAD
            && feed.count.is_none_or(|count| self.drawn < count)
        {
            let drawn = self.draw(model, feed, now)?;
            self.fresh.push_back(drawn);
        }
        self.fresh.remove(self.fresh.iter().position(fits)?)
    }

    /// Takes the first `count` bodies of the supply, returned ones before fresh ones.
    fn next_batch(
        &mut self,
        model: &Model,
        inlet: &Inlet,
        now: &Totals,
        count: usize,
    ) -> Vec<QueuedGrain> {
        let next = || {
            let returned = self.returned.pop_front_if(|grain| has_come(grain.ready, now.day));
            let queued = returned.or_else(|| self.fresh.pop_front());
            queued.or_else(|| self.draw(model, inlet.feed.as_ref()?, now))
        };
        std::iter::from_fn(next).take(count).collect()
    }
}

/// Places for `batch` up to the first grain that finds none. If others could overtake it, small
/// grains would take all the room in a crowded inlet, and change the mix.
///
/// All ranks draw the same places and each strikes out those that its own bodies take up, so no
/// body crosses the network.
fn find_room(
    context: &StepContext,
    inlet: &Inlet,
    bounds: &Aabb,
    batch: &[QueuedGrain],
    tries: usize,
    seed: u64,
) -> Result<Vec<Vec3>> {
    let (model, domain) = (context.model, &context.model.domain);
    let mut stream = random::stream(seed, [0; 3]);
    let (StepContext { stage, poses, parts, .. }, plates) = (context, &context.plates.obstacles());
    let obstacles = Obstacles { model, stage, poses, parts, plates };
    let mut places = Vec::new();
    // The first holds up all the others, so it gets more tries.
    let first = batch.iter().take(1).cycle().take(2 * TRIES_EACH);
    for grain in batch.iter().cycle().take(tries).chain(first) {
        let share = Vec3::from_fn(|_, _| stream.random());
        let center = inlet.region.place(bounds, grain.radius, &share);
        let sphere = Sphere { center, radius: grain.radius };
        let filter = &model.kinds[grain.kind as usize].filter;
        if obstacles.spare(&sphere, filter, &inlet.region) && !bounds.is_empty() {
            places.push((filter, Sphere { center: periodic::wrap(domain, center), ..sphere }));
        }
    }
    let shifts = periodic::shifts(domain);
    let near_domain = domain.bounds.grown(2.0 * model.largest_radius);
    let collides = |grid: &SphereGrid, sphere: &Sphere| {
        let images = shifts.iter().map(|shift| Sphere { center: sphere.center + shift, ..*sphere });
        images
            .filter(|image| near_domain.contains(&image.center))
            .any(|image| grid.overlaps(&image))
    };

    let near = context
        .storage
        .select(Place::Inside(periodic::cover(domain, bounds.grown(model.largest_radius))));
    let grid: SphereGrid = near.iter().flatten().map(Sphere::from).collect();
    // The last word says whether any rank failed to look.
    let mut taken = vec![0u64; places.len().div_ceil(64)];
    for (index, (_, sphere)) in places.iter().enumerate() {
        taken[index / 64] |= u64::from(collides(&grid, sphere)) << (index % 64);
    }
    taken.push(u64::from(near.is_err()));
    context.comm.union(&mut taken);
    if taken.pop() != Some(0) {
        context.comm.agree(near)?;
    }

    let is_free = |index: usize| taken[index / 64] >> (index % 64) & 1 == 0;
    // Positive numbers are in the order of their bits.
    let mut free: BTreeMap<_, _> = (places.into_iter().enumerate())
        .filter(|(index, _)| is_free(*index))
        .map(|(index, (filter, place))| ((place.radius.to_bits(), index), (filter, place.center)))
        .collect();
    let mut newcomers = SphereGrid::default();
    // Each takes the narrowest place that is wide enough, whichever grain it was drawn for.
    let place = |&QueuedGrain { kind, radius, .. }: &QueuedGrain| {
        let own = &model.kinds[kind as usize].filter;
        let sphere = free
            .extract_if((radius.to_bits(), 0).., |_, (filter, _)| *filter == own)
            .map(|(_, (_, center))| Sphere { center, radius })
            .find(|sphere| !collides(&newcomers, sphere))?;
        newcomers.add(sphere);
        Some(sphere.center)
    };
    Ok(batch.iter().map_while(place).collect())
}
