//! Where a record's slots are between its samples, and how its end joins its start.

use super::matching::{self, Point};
use super::record::{Exchange, Record, Sample, double, single};
use scree_core::Vec3;
use scree_core::model::Field;

/// What follows from a record, and is dear to work out.
#[derive(Debug)]
pub struct Paths {
    /// For each slot at the record's end, the one at its start that goes on from there.
    pub next_slot: Vec<u32>,
    /// For each class and each inlet in turn, the indices of its exchanges.
    pub by_entrance: Vec<Vec<u32>>,
    /// For each interval between two samples, the mean way of the grains that stayed inside, m.
    drifts: Vec<Vec3>,
    /// The exposure's table, and for each interval its rate at the middle of each slot's way.
    table: Option<Field>,
    pub rates: Vec<Vec<f64>>,
}

impl Paths {
    pub fn of(record: &Record, inlets: usize) -> Self {
        let classes = record.classes.of_kind.len();
        let (mut next_slot, mut by_entrance) =
            (vec![0; record.slots.len()], vec![Vec::new(); classes * inlets]);
        for class in 0..classes {
            let slots = slots_of(record, class);
            let [end, start] =
                [record.last(), &record.samples[0]].map(|it| points(record, it, &slots));
            for (&slot, next) in slots.iter().zip(matching::pair(&end, &start)) {
                next_slot[slot] = slots[next as usize] as u32;
            }
        }
        for (index, exchange) in (0..).zip(record.exchanges.iter()) {
            by_entrance[record.class_of(exchange) * inlets + exchange.inlet as usize].push(index);
        }
        let drift = |index: usize| {
            let interval = Interval::new(record, index, Vec3::zeros());
            let all: Vec3 = (0..record.slots.len()).map(|slot| interval.way(slot)).sum();
            let exchanged: Vec3 =
                interval.exchanges.iter().map(|it| interval.way(it.slot as usize)).sum();
            (all - exchanged)
                / record.slots.len().saturating_sub(interval.exchanges.len()).max(1) as f64
        };
        let drifts = (0..record.samples.len() - 1).map(drift).collect();
        Self { next_slot, by_entrance, drifts, table: None, rates: Vec::new() }
    }

    /// Works out [`Self::rates`], unless they are of this table already.
    pub fn expose_to(&mut self, record: &Record, table: &Field) {
        if self.table.as_ref() != Some(table) {
            let rates = |index: usize| {
                let interval = self.interval(record, index);
                (0..record.slots.len()).map(|slot| table.at(&interval.staying(slot, 0.5))).collect()
            };
            self.rates = (0..self.drifts.len()).map(rates).collect();
            self.table = Some(table.clone());
        }
    }

    pub fn interval<'a>(&self, record: &'a Record, index: usize) -> Interval<'a> {
        Interval::new(record, index, self.drifts[index])
    }
}

pub fn slots_of(record: &Record, class: usize) -> Vec<usize> {
    (0..record.slots.len()).filter(|&slot| record.slots[slot] as usize == class).collect()
}

pub fn points(record: &Record, sample: &Sample, slots: &[usize]) -> Vec<Point> {
    slots.iter().map(|&slot| record.lattice.point(sample.positions[slot])).collect()
}

/// From one sample to the next. A `share` is of its time.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    record: &'a Record,
    pub start: &'a Sample,
    pub end: &'a Sample,
    pub exchanges: &'a [Exchange],
    drift: Vec3,
}

impl<'a> Interval<'a> {
    fn new(record: &'a Record, index: usize, drift: Vec3) -> Self {
        let (start, end) = (&record.samples[index], &record.samples[index + 1]);
        Self {
            record,
            start,
            end,
            exchanges: &record.exchanges[start.exchanges..end.exchanges],
            drift,
        }
    }

    fn position(&self, sample: &Sample, slot: usize) -> Vec3 {
        double(self.record.lattice.point(sample.positions[slot]))
    }

    fn way(&self, slot: usize) -> Vec3 {
        self.position(self.end, slot) - self.position(self.start, slot)
    }

    pub fn share(&self, time: f64) -> f64 {
        (time - self.start.time) / (self.end.time - self.start.time)
    }

    /// Its exchanges that come before the record's with the index `next`, and the rest.
    pub fn split(&self, next: usize) -> (&'a [Exchange], &'a [Exchange]) {
        self.exchanges.split_at(next - self.start.exchanges)
    }

    /// Where a grain is that stays inside.
    pub fn staying(&self, slot: usize, share: f64) -> Vec3 {
        self.position(self.start, slot).lerp(&self.position(self.end, slot), share)
    }

    /// One that is yet to leave. It speeds up as it nears the outlet.
    pub fn leaving(&self, exchange: &Exchange, share: f64) -> Vec3 {
        let part = (share / self.share(exchange.time)).powi(2).min(1.0);
        self.position(self.start, exchange.slot as usize).lerp(&double(exchange.exit), part)
    }

    /// One that has entered. It is soon on the bed, and then moves with that.
    pub fn entered(&self, slot: u32, share: f64) -> Vec3 {
        self.position(self.end, slot as usize) - self.drift * (1.0 - share)
    }

    /// Where all slots are at a time, just before the exchange with the index `next`.
    pub fn all_at(&self, time: f64, next: usize) -> Vec<Point> {
        let (share, (done, to_come)) = (self.share(time), self.split(next));
        let slots = 0..self.record.slots.len();
        let mut all: Vec<_> = slots.map(|slot| single(self.staying(slot, share))).collect();
        to_come.iter().for_each(|it| all[it.slot as usize] = single(self.leaving(it, share)));
        done.iter().for_each(|it| all[it.slot as usize] = single(self.entered(it.slot, share)));
        all
    }
}
