//! How far a replay has come, and who is in each slot.

use super::matching::{self, Point};
use super::paths::{self, Paths};
use super::places::{Pairings, Places, Rows, Vacant};
use super::record::{Exchange, Record};
use super::recording::NOBODY;
use super::stored::{Cache, Packed};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Where a replay is in its record.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    /// How often it has been through.
    pub laps: u64,
    /// Indices of the interval that it is in, and of the next exchange.
    pub interval: usize,
    pub next: usize,
    /// By the record's clock, s.
    pub time: f64,
}

impl Cursor {
    pub fn at_start(record: &Record, laps: u64) -> Self {
        Self { laps, interval: 0, next: 0, time: record.samples[0].time }
    }
}

/// One class of grains at one inlet. A bed has a few more or fewer grains than the record has
/// slots, and these lists take up the difference where it matters least.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entrance<Holder> {
    /// Slots without a grain, each with where that should have entered.
    pub slots: VecDeque<(u32, Point)>,
    /// Grains that have entered, and have no slot yet.
    pub grains: VecDeque<Holder>,
}

impl<Holder> Entrance<Holder> {
    pub fn with<Other>(&self, other: impl FnMut(&Holder) -> Other) -> Entrance<Other> {
        Entrance { slots: self.slots.clone(), grains: self.grains.iter().map(other).collect() }
    }
}

/// Between two steps the back end has the grains, and this knows them by id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// The stage that the record is of.
    pub stage: usize,
    pub cursor: Cursor,
    pub holders: Packed<u64>,
    /// For each class and each inlet in turn.
    pub entrances: Vec<Entrance<u64>>,
    pub vacant: Vec<Vacant>,
    #[serde(skip)]
    pub paths: Cache<Paths>,
    #[serde(skip)]
    pub pairings: Pairings,
}

impl Playback {
    /// Gives each grain of the bed the slot that is nearest to it at the record's start.
    pub fn begin(record: &Record, inlets: usize, places: &Places, rows: &Rows) -> Self {
        let classes = record.classes.of_kind.len();
        let empty = Entrance { slots: VecDeque::new(), grains: VecDeque::new() };
        let mut entrances = vec![empty; classes * inlets];
        let mut holders = vec![NOBODY; record.slots.len()];
        for class in 0..classes {
            let (slots, held) = (paths::slots_of(record, class), places.of_class(class));
            let mut from = places.points(class);
            let mut to = paths::points(record, &record.samples[0], &slots);
            let spare = latest_entries(record, class, held.len().abs_diff(slots.len()));
            let fewer = if from.len() < to.len() { &mut from } else { &mut to };
            fewer.extend(spare.iter().map(|exchange| exchange.entry));
            for (from, to) in matching::pair(&from, &to).into_iter().enumerate() {
                let id = held.get(from).map(|&row| rows.grains[row as usize].id);
                let entrance = |spare: &Exchange| class * inlets + spare.inlet as usize;
                match (id, slots.get(to as usize)) {
                    (Some(id), Some(&slot)) => holders[slot] = id,
                    (Some(id), None) => {
                        entrances[entrance(spare[to as usize - slots.len()])].grains.push_back(id);
                    }
                    (None, slot) => {
                        let spare = spare[from - held.len()];
                        entrances[entrance(spare)]
                            .slots
                            .extend(slot.map(|&it| (it as u32, spare.entry)));
                    }
                }
            }
        }
        Self {
            stage: record.stage,
            cursor: Cursor::at_start(record, 0),
            holders: Packed(holders),
            entrances,
            vacant: Vec::new(),
            paths: Cache::default(),
            pairings: Cache::default(),
        }
    }
}

/// So many of the record's last exchanges, of this class if it has any.
pub fn latest_entries(record: &Record, class: usize, count: usize) -> Vec<&Exchange> {
    let all = record.exchanges.iter().rev();
    let own = all.clone().filter(|exchange| record.class_of(exchange) == class);
    own.cycle().chain(all.cycle()).take(count).collect()
}
