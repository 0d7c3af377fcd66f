//! One step of a replay: the record's exchanges, done to whoever holds each slot.

use super::matching::Point;
use super::paths::{Interval, Paths};
use super::places::{Places, Rows};
use super::playback::{Cursor, Entrance, Playback, latest_entries};
use super::record::{Exchange, Record, double, leeway};
use super::recording::NOBODY;
use crate::flow::{Turnstile, has_come};
use crate::random;
use scree_core::model::Columns;
use scree_core::state::{Entry, QueuedGrain};
use scree_core::{Grain, Vec3};

/// A step ends with the first lap by which this share of a turnover has left.
const STEP: f64 = 0.9;

/// Grains that leave within this share of a turnover of each other are dealt among their slots at
/// random. Otherwise each would follow one cycle of paths for ever.
const DEALT: f64 = 0.005;
const FEWEST_DEALT: usize = 8;

/// The shortest step, s.
const INSTANT: f64 = 1e-9;

/// What ends a step early.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub seconds: f64,
    pub removed: u64,
    pub day: f64,
}

/// A grain in the bed, with what it has gathered in this step.
#[derive(Clone, Copy, Debug)]
struct Holder {
    row: u32,
    /// The exposure is counted up to this day, and grows at this rate.
    day: f64,
    rate: f64,
    exposure: f64,
    wear: f64,
}

impl Holder {
    fn new(row: u32, day: f64) -> Self {
        Self { row, day, rate: 0.0, exposure: 0.0, wear: 0.0 }
    }

    /// From `today` on, it has another rate.
    fn expose(&mut self, today: f64, rate: f64) {
        self.exposure += self.rate * (today - self.day);
        (self.day, self.rate) = (today, rate);
    }

    /// Adds what it has gathered to its columns.
    fn settle(mut self, today: f64, rows: &mut Rows) -> u32 {
        self.expose(today, 0.0);
        let columns = rows.columns(self.row);
        columns[Columns::EXPOSURE] += self.exposure;
        columns[Columns::WEAR] += self.wear;
        self.row
    }
}

pub struct Player<'a, 'b> {
    record: &'a Record,
    paths: &'a Paths,
    turnstile: &'a mut Turnstile<'b>,
    rows: &'a mut Rows,
    cursor: Cursor,
    holders: Vec<Option<Holder>>,
    /// Room for those of the next lap.
    spare: Vec<Option<Holder>>,
    entrances: Vec<Entrance<Holder>>,
    /// For each class, how many places of the bed are vacant.
    room: Vec<usize>,
    /// How many grains have had to go on from another inlet than their own.
    pub diverted: u64,
}

impl<'a, 'b> Player<'a, 'b> {
    pub fn new(
        (record, paths, playback): (&'a Record, &'a Paths, &Playback),
        (places, rows): (&Places, &'a mut Rows),
        turnstile: &'a mut Turnstile<'b>,
    ) -> Option<Self> {
        let (day, mut found) = (turnstile.totals.day, 0);
        let mut holder = |&id: &u64| {
            let row = places.row_of(id);
            found += usize::from(row.is_some());
            row.map(|row| Holder::new(row, day))
        };
        let holders = playback.holders.iter().map(&mut holder).collect();
        let mut entrance = |it: &Entrance<u64>| Entrance {
            slots: it.slots.clone(),
            grains: it.grains.iter().filter_map(&mut holder).collect(),
        };
        let entrances = playback.entrances.iter().map(&mut entrance).collect();
        let room = (0..record.classes.of_kind.len()).map(|class| places.room(class)).collect();
        let (cursor, diverted) = (playback.cursor, 0);
        (found == rows.grains.len()).then_some(Self {
            record,
            paths,
            turnstile,
            rows,
            cursor,
            holders,
            spare: Vec::new(),
            entrances,
            room,
            diverted,
        })
    }

    fn interval(&self) -> Interval<'a> {
        self.paths.interval(self.record, self.cursor.interval)
    }

    fn inlets(&self) -> usize {
        self.turnstile.model.inlets.len()
    }

    /// How many places are vacant, if that is too many for the record to hold.
    pub fn shortage(&self) -> Option<usize> {
        Some(self.room.iter().sum()).filter(|&room| room > leeway(self.holders.len()))
    }

    /// Returns how long it has played, s.
    pub fn play(&mut self, limits: Limits) -> f64 {
        let (start, mut elapsed) = (self.turnstile.totals.time, 0.0);
        if limits.removed == 0 {
            return INSTANT;
        }
        self.set_rates();
        loop {
            let interval = self.interval();
            let next = interval.split(self.cursor.next).1.first();
            let due = next.map_or(interval.end.time, |exchange| exchange.time);
            if elapsed + (due - self.cursor.time) > limits.seconds {
                self.cursor.time += limits.seconds - elapsed;
                return limits.seconds;
            }
            elapsed += due - std::mem::replace(&mut self.cursor.time, due);
            self.turnstile.totals.time = start + elapsed;
            let is_over = if let Some(exchange) = next {
                self.exchange(exchange);
                let Turnstile { outcome, totals, .. } = &self.turnstile;
                outcome.removed >= limits.removed
                    || has_come(limits.day, totals.day)
                    || outcome.unrouted.is_some()
            } else {
                self.next_interval();
                let is_long =
                    self.turnstile.outcome.removed as f64 >= STEP * self.holders.len() as f64;
                self.cursor.interval == 0 && is_long || self.shortage().is_some()
            };
            if is_over {
                return elapsed.max(INSTANT);
            }
        }
    }

    fn rate_at(&self, point: Vec3) -> f64 {
        self.turnstile.model.fuel.exposure.as_ref().map_or(0.0, |rate| rate.at(&point))
    }

    /// Gives each grain the rate of exposure of the middle of its way through this interval.
    fn set_rates(&mut self) {
        let Some(field) = &self.turnstile.model.fuel.exposure else { return };
        let (interval, today) = (self.interval(), self.turnstile.totals.day);
        let (done, to_come) = interval.split(self.cursor.next);
        let middle = |it: &Exchange| 0.5 * interval.share(it.time);
        for (holder, &rate) in self.holders.iter_mut().zip(&self.paths.rates[self.cursor.interval])
        {
            holder.iter_mut().for_each(|holder| holder.expose(today, rate));
        }
        let leaving = to_come.iter().map(|it| (it.slot as usize, interval.leaving(it, middle(it))));
        let entered =
            done.iter().map(|it| (it.slot as usize, interval.entered(it.slot, 0.5 + middle(it))));
        for (slot, point) in leaving.chain(entered) {
            self.holders[slot].iter_mut().for_each(|it| it.expose(today, field.at(&point)));
        }
        for index in 0..self.entrances.len() {
            let rate = field.at(&double(self.entry_ahead(index, 0)));
            self.entrances[index].grains.iter_mut().for_each(|it| it.expose(today, rate));
        }
    }

    fn next_interval(&mut self) {
        let worn = &self.interval().end.wear;
        for (holder, &wear) in self.holders.iter_mut().zip(worn.iter()) {
            holder.iter_mut().for_each(|holder| holder.wear += f64::from(wear));
        }
        self.cursor.interval += 1;
        if self.cursor.interval + 1 == self.record.samples.len() {
            self.cursor = Cursor::at_start(self.record, self.cursor.laps + 1);
            let (next_slot, next) = (&self.paths.next_slot, &mut self.spare);
            next.resize(self.holders.len(), None);
            self.holders.iter().zip(next_slot).for_each(|(it, &slot)| next[slot as usize] = *it);
            std::mem::swap(&mut self.holders, next);
            for (slot, _) in self.entrances.iter_mut().flat_map(|it| &mut it.slots) {
                *slot = next_slot[*slot as usize];
            }
        }
        self.set_rates();
    }

    fn exchange(&mut self, exchange: &Exchange) {
        self.deal(exchange);
        self.cursor.next += 1;
        let (class, inlets, inlet) =
            (self.record.class_of(exchange), self.inlets(), exchange.inlet as usize);
        if let Some(mut holder) = self.holders[exchange.slot as usize].take() {
            holder.wear += f64::from(exchange.wear);
            let row = holder.settle(self.turnstile.count_exit(), self.rows);
            let body = Grain { position: double(exchange.exit), ..self.rows.grains[row as usize] };
            self.turnstile
                .leave(exchange.outlet as usize, Entry::new(body, self.rows.columns(row)));
            self.room[class] += 1;
            self.entrances[class * inlets + inlet].slots.push_back((exchange.slot, exchange.entry));
            self.fill(class * inlets + inlet);
        }
        // Those that wait come before a fresh feed.
        let waiting = (inlet..inlet + inlets).map(|other| (other % inlets, false));
        for (inlet, feeds) in waiting.chain([(inlet, true)]) {
            while self.room[class] > 0 && self.admit(class, inlet, feeds) {
                self.room[class] -= 1;
            }
        }
        self.divert(class);
    }

    /// Swaps the grain that is about to leave with one of those that will soon.
    fn deal(&mut self, exchange: &Exchange) {
        let Cursor { laps, next, .. } = self.cursor;
        let width = ((DEALT * self.holders.len() as f64) as usize).max(FEWEST_DEALT);
        let draw = random::branch(self.turnstile.model.seed, [4, laps, next as u64]);
        let Some(other) = self.record.exchanges.get(next + (draw % width as u64) as usize) else {
            return;
        };
        let [own, others] = [exchange, other].map(|it| it.slot as usize);
        if (self.record.slots[own], exchange.outlet) == (self.record.slots[others], other.outlet)
            && self.holders[own].and(self.holders[others]).is_some()
        {
            self.holders.swap(own, others);
        }
    }

    /// Where a grain enters that has `before` others ahead of it at an entrance without a slot.
    fn entry_ahead(&self, entrance: usize, before: usize) -> Point {
        let own = &self.paths.by_entrance[entrance];
        let next = own.partition_point(|&index| (index as usize) < self.cursor.next) + before;
        self.record.exchanges[own.get(next % own.len().max(1)).map_or(0, |&it| it as usize)].entry
    }

    /// Lets one grain in, if there is one. An inlet that the record has not seen in use takes none.
    fn admit(&mut self, class: usize, inlet: usize, feeds: bool) -> bool {
        let (index, classes) = (class * self.inlets() + inlet, &self.record.classes);
        let fits =
            |it: &QueuedGrain| classes.of(it.kind) == class && classes.fits(it.kind, it.radius);
        if self.paths.by_entrance[index].is_empty() {
            return false;
        }
        let Some(grain) = self.turnstile.next_at(inlet, feeds, fits) else { return false };
        let Entrance { slots, grains } = &self.entrances[index];
        let entry =
            double(slots.front().map_or_else(|| self.entry_ahead(index, grains.len()), |it| it.1));
        let (body, columns) = self.turnstile.enter(inlet, grain, entry);
        let holder = Holder::new(self.rows.push(body, &columns), self.turnstile.totals.day);
        let rate = self.rate_at(entry);
        self.entrances[index].grains.push_back(Holder { rate, ..holder });
        self.fill(index);
        true
    }

    /// Gives an entrance's grains its slots.
    fn fill(&mut self, entrance: usize) {
        while !self.entrances[entrance].slots.is_empty()
            && let Some(mut holder) = self.entrances[entrance].grains.pop_front()
            && let Some((slot, _)) = self.entrances[entrance].slots.pop_front()
        {
            let (interval, now) = (self.interval(), self.cursor.time);
            let middle = interval.entered(slot, interval.share(now).midpoint(1.0));
            holder.expose(self.turnstile.totals.day, self.rate_at(middle));
            self.holders[slot as usize] = Some(holder);
        }
    }

    /// If the routes send more to an inlet than the record did, its heap spills over to another.
    fn divert(&mut self, class: usize) {
        let own = class * self.inlets()..(class + 1) * self.inlets();
        let most = leeway(self.holders.len()) / 2;
        if let Some(from) = own.clone().find(|&it| self.entrances[it].grains.len() > most)
            && let Some(to) = own.max_by_key(|&it| self.entrances[it].slots.len())
            && !self.entrances[to].slots.is_empty()
        {
            let holder = self.entrances[from].grains.pop_front();
            self.entrances[to].grains.extend(holder);
            self.fill(to);
            self.diverted += 1;
        }
    }

    /// Notes where it has come to. Returns the wishes for [`Places::assign`].
    pub fn finish(self, playback: &mut Playback) -> Vec<Vec<(Point, Option<u32>)>> {
        let (today, mut wishes) = (self.turnstile.totals.day, vec![Vec::new(); self.room.len()]);
        let points = self.interval().all_at(self.cursor.time, self.cursor.next);
        for ((holder, point), &class) in
            self.holders.iter().zip(points).zip(self.record.slots.iter())
        {
            wishes[class as usize].extend(holder.map(|holder| (point, Some(holder.row))));
        }
        for (index, entrance) in self.entrances.iter().enumerate() {
            let wish =
                |(before, it): (usize, &Holder)| (self.entry_ahead(index, before), Some(it.row));
            wishes[index / self.inlets()].extend(entrance.grains.iter().enumerate().map(wish));
        }
        for (class, &room) in self.room.iter().enumerate() {
            wishes[class]
                .extend(latest_entries(self.record, class, room).iter().map(|it| (it.entry, None)));
        }
        let mut id = |holder: &Holder| {
            let row = holder.settle(today, self.rows);
            self.rows.grains[row as usize].id
        };
        playback.holders =
            self.holders.iter().map(|it| it.as_ref().map_or(NOBODY, &mut id)).collect();
        playback.entrances = self.entrances.iter().map(|it| it.with(&mut id)).collect();
        playback.cursor = self.cursor;
        wishes
    }
}
