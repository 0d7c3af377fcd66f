//! Keeps the last turnover of a stage's flow, as the stage goes on.

use super::matching::Point;
use super::record::{Classes, Conditions, Exchange, Lattice, Record, Sample, leeway, single};
use super::stored::{Cache, Packed};
use scree_core::geometry::Aabb;
use scree_core::model::Columns;
use scree_core::record::{Event, Passage};
use scree_core::{Grain, Model};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, VecDeque};

/// Samples in a turnover. A grain's path counts as straight between two.
const SAMPLES: usize = 16;

/// In place of an id.
pub const NOBODY: u64 = u64::MAX;

/// All ranks' grains at one time.
pub struct Census {
    pub time: f64,
    /// See [`Sample::drawn`].
    pub drawn: u64,
    pub conditions: Conditions,
    pub grains: Vec<Grain>,
    /// For each of them.
    pub wear: Vec<f64>,
}

/// A grain that has entered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Arrival {
    id: u64,
    inlet: u32,
    position: Point,
    wear: f64,
}

/// A slot whose grain has left, and the number of that exchange since the recording began.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Vacancy {
    slot: u32,
    number: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    record: Record,
    /// How many exchanges have been dropped from its start.
    dropped: usize,
    /// For each slot, its grain's id, and that grain's wear at the last sample or at its entry.
    holders: Packed<u64>,
    wear: Packed<f64>,
    /// For each class. One of the two is empty.
    vacancies: Vec<VecDeque<Vacancy>>,
    arrivals: Vec<VecDeque<Arrival>>,
    #[serde(skip)]
    slots: Cache<HashMap<u64, u32>>,
}

impl Recording {
    pub fn new(model: &Model, stage: usize, mut census: Census) -> Self {
        let mut radii = Vec::from_iter(model.kinds.iter().map(|it| it.radius.unwrap_or_default()));
        census.grains.iter().for_each(|grain| radii[grain.kind as usize] = grain.radius);
        let classes = Classes::new(model, radii);
        let inlets =
            model.inlets.iter().map(|it| it.region.bounds().intersection(&model.domain.bounds));
        let bed = Aabb::around(census.grains.iter().map(|grain| grain.position));
        let all = inlets.fold(bed, |all, inlet| all.union(&inlet));
        let bounds = all.grown(0.25 * all.size().max() + model.largest_radius);
        let step = single(bounds.size() / f64::from(u16::MAX));
        let record = Record {
            stage,
            lattice: Lattice { corner: single(bounds.min), step },
            slots: census.grains.iter().map(|grain| classes.of(grain.kind) as u32).collect(),
            classes,
            samples: Vec::new(),
            exchanges: Packed::default(),
            wall_loads: Vec::new(),
            fault: None,
        };
        let mut recording = Self {
            record,
            dropped: 0,
            holders: census.grains.iter().map(|grain| grain.id).collect(),
            wear: Packed(std::mem::take(&mut census.wear)),
            vacancies: vec![VecDeque::new(); model.kinds.len()],
            arrivals: vec![VecDeque::new(); model.kinds.len()],
            slots: Cache::default(),
        };
        census.wear.clone_from(&recording.wear);
        recording.add_sample(model, &census);
        recording
    }

    pub fn stage(&self) -> usize {
        self.record.stage
    }

    /// See [`Record::fault`].
    pub fn fault(&self) -> Option<&str> {
        self.record.fault.as_deref()
    }

    fn slots(&mut self) -> &mut HashMap<u64, u32> {
        let held = self.holders.iter().copied().zip(0..).filter(|(id, _)| *id != NOBODY);
        self.slots.0.get_or_insert_with(|| held.collect())
    }

    /// Takes in the events of a step of `duration` seconds. Their exits are spread over it.
    pub fn add_events(&mut self, events: &[Event], duration: f64) {
        let exits = events.iter().filter(|it| matches!(it.passage, Passage::Outlet(_))).count();
        let mut to_come = exits;
        for &Event { time, passage, id, kind, position, ref columns, .. } in events {
            let (class, position) = (self.record.classes.of(kind), single(position));
            let wear = columns[Columns::WEAR];
            if let Passage::Inlet(inlet) = passage {
                self.arrivals[class].push_back(Arrival { id, inlet: inlet as u32, position, wear });
            } else if let Some(slot) = self.slots().remove(&id) {
                self.holders[slot as usize] = NOBODY;
                if let Passage::Outlet(outlet) = passage {
                    to_come -= 1;
                    let number = self.dropped + self.record.exchanges.len();
                    self.vacancies[class].push_back(Vacancy { slot, number });
                    self.record.exchanges.push(Exchange {
                        time: time - duration * to_come as f64 / exits as f64,
                        slot,
                        outlet: outlet as u32,
                        inlet: 0,
                        wear: (wear - self.wear[slot as usize]) as f32,
                        exit: position,
                        entry: position,
                    });
                }
            } else {
                self.arrivals[class].retain(|arrival| arrival.id != id);
            }
            if !self.vacancies[class].is_empty()
                && let Some(arrival) = self.arrivals[class].pop_front()
                && let Some(vacancy) = self.vacancies[class].pop_front()
            {
                let slot = vacancy.slot as usize;
                self.slots().insert(arrival.id, vacancy.slot);
                (self.holders[slot], self.wear[slot]) = (arrival.id, arrival.wear);
                self.note_entry(vacancy, arrival.inlet, arrival.position);
            }
        }
    }

    /// A slot that waits for its next grain stands where that will enter.
    fn note_entry(&mut self, Vacancy { slot, number }: Vacancy, inlet: u32, entry: Point) {
        let Record { exchanges, samples, lattice, .. } = &mut self.record;
        if let Some(index) = number.checked_sub(self.dropped) {
            exchanges[index] = Exchange { inlet, entry, ..exchanges[index] };
        }
        for sample in samples.iter_mut().rev().take_while(|it| self.dropped + it.exchanges > number)
        {
            sample.positions[slot as usize] = lattice.site(entry);
        }
    }

    pub fn wants_sample(&self) -> bool {
        let Record { exchanges, slots, .. } = &self.record;
        exchanges.len() - self.record.last().exchanges > slots.len() / SAMPLES
    }

    /// Whether the bed has grown so much that the recording should begin again.
    pub fn is_outgrown(&self) -> bool {
        self.arrivals.iter().map(VecDeque::len).sum::<usize>() > leeway(self.holders.len())
    }

    /// Adds one, and forgets what came before the last turnover.
    pub fn add_sample(&mut self, model: &Model, census: &Census) {
        let (count, lattice) = (self.holders.len(), self.record.lattice);
        // The slot of a grain that has escaped stays where it was last seen.
        let last = self.record.samples.last().map(|sample| sample.positions.clone());
        let mut positions = last.unwrap_or_else(|| Packed(vec![[0; 3]; count]));
        let mut worn = Packed(vec![0.0; if model.fuel.wear { count } else { 0 }]);
        for (grain, &wear) in census.grains.iter().zip(&census.wear) {
            if !self.record.classes.fits(grain.kind, grain.radius) {
                self.record.fault.get_or_insert_with(|| {
                    format!(
                        "the particles of kind `{}` differ in size, so they cannot take each \
                         other's places; give each size a kind",
                        model.kinds[grain.kind as usize].name
                    )
                });
            }
            let Some(slot) = self.slots().get(&grain.id).map(|&it| it as usize) else { continue };
            positions[slot] = lattice.site(single(grain.position));
            if let Some(worn) = worn.get_mut(slot) {
                *worn = (wear - std::mem::replace(&mut self.wear[slot], wear)) as f32;
            }
        }
        let Record { samples, exchanges, .. } = &mut self.record;
        let Census { time, drawn, conditions, .. } = *census;
        let grains = census.grains.len() as u64;
        let so_far = exchanges.len();
        samples.push(Sample {
            time,
            exchanges: so_far,
            grains,
            drawn,
            conditions,
            positions,
            wear: worn,
        });
        while let [_, second, _, ..] = &samples[..]
            && let past = second.exchanges
            && exchanges.len() - past >= count
        {
            samples.remove(0);
            exchanges.drain(..past);
            samples.iter_mut().for_each(|sample| sample.exchanges -= past);
            self.dropped += past;
        }
    }

    /// After the stage's last sample. Slots that are still vacant get the entries of those before.
    pub fn finish(mut self, wall_loads: Vec<[[f64; 3]; 2]>) -> Record {
        for (class, vacancies) in std::mem::take(&mut self.vacancies).into_iter().enumerate() {
            let Some(first) = vacancies.front() else { continue };
            let filled = &self.record.exchanges[..first.number.saturating_sub(self.dropped)];
            let like = filled.iter().rev().filter(|it| self.record.class_of(it) == class);
            let examples: Vec<Exchange> = like.take(vacancies.len()).copied().collect();
            if examples.is_empty() {
                let why =
                    "particles left in it, and none came back; send them to an inlet that is on";
                self.record.fault.get_or_insert(why.into());
            }
            for (vacancy, example) in vacancies.into_iter().zip(examples.iter().cycle()) {
                self.note_entry(vacancy, example.inlet, example.entry);
            }
        }
        Record { wall_loads, ..self.record }
    }
}
