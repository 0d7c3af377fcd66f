//! The grains at outlets, inlets and box faces, which reach the host with the outcome of a step.
//!
//! A place that has been asked about is watched for some steps. The host has a copy of the grains
//! that are in the watched places, and the sums over all others. So it can select, remove and insert
//! those grains, and still knows the sums over all, without waiting for the device.

use super::{Store, Sums};
use crate::device::{Array, Device, Grid, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::backend::{Place, Trial, WallLoad};
use scree_core::grain::Inertias;
use scree_core::{Grain, Model, Vec3};

/// A place is watched for so many steps after it was last asked about.
const STEPS_WATCHED: u32 = 8;

/// Unless it then had more grains than this.
const MOST_WATCHED: usize = 1 << 13;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "Place")]
struct DevicePlace {
    bounds: [Vec3; 2], // as Aabb
    inside: u64,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Watch {
    places: Array<DevicePlace>,
    /// How many grains are in them. It is 0 between looks.
    count: Array<u32>,
    /// These three are of those grains in any order, as far as there is room.
    slots: Array<u32>,
    grains: Array<Grain>,
    columns: Array<f64>,
    /// For each block those of all its grains, and then for each those of the others.
    sums: Array<Sums>,
    gravity: Vec3,
}

/// A [`scree_core::backend::Trial`], and the greatest speed of a grain that outran its reach.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Measure {
    overlap: f64,
    overshoot: f64,
    misfit: f64,
    effort: f64,
    pub top_speed: f64,
    spared: f64,
}

impl Measure {
    pub fn trial(&self) -> Trial {
        let Self { overlap, overshoot, misfit, effort, spared, .. } = *self;
        Trial { overlap, overshoot, misfit, effort, spared: spared as u64 }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Findings {
    measure: Measure,
    sums: [Sums; 2],
    picked: u64,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Loads {
    /// These two are for each wall contact, and then each anchored constraint.
    pub of_contact: Array<[Vec3; 2]>, // as Load
    pub walls: Array<u32>,
    pub of_wall: Array<[Vec3; 2]>, // as Load
}

arguments!(Watch, Loads);

/// The host's copy of a grain.
pub(crate) struct Watched {
    pub slot: u32,
    pub grain: Grain,
    pub columns: Vec<f64>,
}

/// What a look has shown, and what the host has done to the grains since.
pub(crate) struct Seen {
    /// All their grains are among those below.
    places: Vec<Place>,
    /// In order of slot.
    pub grains: Vec<Watched>,
    others: Sums,
    /// Until grains come or go.
    all: Option<Sums>,
}

impl Seen {
    pub fn covers(&self, place: &Place) -> bool {
        self.places.contains(place)
    }

    /// Whether a grain with its centre here would be among [`Self::grains`].
    pub fn covers_point(&self, center: &Vec3) -> bool {
        self.places.iter().any(|place| place.contains(center))
    }

    /// For whatever adds or removes some.
    pub fn change(&mut self) -> &mut Vec<Watched> {
        self.all = None;
        &mut self.grains
    }

    pub fn add(&mut self, slot: usize, grain: Grain, columns: &[f64]) {
        self.change().push(Watched { slot: slot as u32, grain, columns: columns.to_vec() });
    }

    /// Over all grains.
    pub fn sums(&mut self, inertias: &Inertias, gravity: &Vec3) -> Sums {
        let each = self.grains.iter().map(|it| Sums::of(&it.grain, inertias, gravity));
        *self.all.get_or_insert_with(|| each.fold(self.others, Sums::and))
    }
}

/// What one read brings.
pub(crate) struct Outcome {
    pub measure: Measure,
    pub wall_loads: Vec<WallLoad>,
    pub seen: Seen,
}

pub(crate) struct Watcher {
    watch: Watch,
    findings: Array<Findings>,
    /// Each with the steps for which it is still to be watched.
    wanted: Vec<(Place, u32)>,
    /// As the device has them.
    places: Vec<Place>,
    /// For the grains in the watched places, and in one more too.
    rooms: [usize; 2],
    /// Which of those is in use.
    room: usize,
}

impl Watcher {
    pub fn new(device: &Device, model: &Model) -> Self {
        let watch =
            Watch { count: Array::of(device, &[0]), gravity: model.gravity, ..Watch::default() };
        let findings = Array::of(device, &[Findings::zeroed()]);
        Self { watch, findings, wanted: Vec::new(), places: Vec::new(), rooms: [0; 2], room: 0 }
    }

    /// Notes that a place was asked about, and had so many grains.
    pub fn keep_watching(&mut self, place: Place, grains: usize) {
        self.wanted.retain(|(other, _)| *other != place);
        self.wanted.extend((grains <= MOST_WATCHED).then_some((place, STEPS_WATCHED)));
    }

    pub fn end_step(&mut self) {
        self.wanted
            .retain_mut(|(_, steps)| steps.checked_sub(1).map(|left| *steps = left).is_some());
    }

    /// Readies a look by a kernel of so many blocks, at the watched places and perhaps one more.
    /// With no block, nothing is looked at.
    pub fn prepare(
        &mut self,
        device: &Device,
        store: &Store,
        blocks: usize,
        more: Option<Place>,
    ) -> &Watch {
        let places: Vec<Place> = self.wanted.iter().map(|(place, _)| *place).chain(more).collect();
        if places != self.places {
            let on_device = |place: &Place| {
                let (Place::Inside(bounds) | Place::Outside(bounds)) = place;
                let inside = matches!(place, Place::Inside(_)).into();
                DevicePlace { bounds: [bounds.min, bounds.max], inside }
            };
            self.watch.places.assign(device, &places.iter().map(on_device).collect::<Vec<_>>());
            self.places = places;
        }
        self.room = more.is_some().into();
        let (watch, room) = (&mut self.watch, if blocks > 0 { self.rooms[self.room] } else { 0 });
        watch.slots.resize(device, room);
        watch.grains.resize(device, room);
        watch.columns.resize(device, room * store.width as usize);
        watch.sums.resize(device, 2 * blocks);
        watch
    }

    /// Ends the reductions of that kernel and of those that left `measures`, and waits for them.
    /// If there was too little room for the grains, no place is covered.
    pub fn finish(&mut self, device: &Device, measures: &Array<Measure>, loads: &Loads) -> Outcome {
        let watch = &self.watch;
        let items = [measures.len(), watch.sums.len(), loads.walls.len()].into_iter().max();
        let grid = Grid { blocks: 1 + loads.of_wall.len(), ..Grid::reducing(items.unwrap_or(0)) };
        device.run_on("finish", grid, &[measures, watch, loads, &self.findings]);

        let (findings, loads) =
            (self.findings.request_all(device), loads.of_wall.request_all(device));
        let (slots, grains) = (watch.slots.request_all(device), watch.grains.request_all(device));
        let columns = watch.columns.request_all(device).take();
        let Findings { measure, sums: [all, others], picked } = findings.take()[0];
        let (picked, width) = (picked as usize, columns.len() / watch.slots.len().max(1));
        let mut seen = Seen { places: Vec::new(), grains: Vec::new(), others: all, all: Some(all) };
        if picked <= watch.slots.len() {
            let picks = slots.take().into_iter().zip(grains.take()).take(picked).enumerate();
            for (at, (slot, grain)) in picks {
                let columns = columns[at * width..][..width].to_vec();
                seen.grains.push(Watched { slot, grain, columns });
            }
            seen.grains.sort_unstable_by_key(|it| it.slot);
            (seen.places, seen.others) = (self.places.clone(), others);
        }
        let wanted = picked + picked / 4 + 16;
        if watch.sums.len() > 0 && !(picked + picked / 16..2 * wanted).contains(&watch.slots.len())
        {
            self.rooms[self.room] = wanted;
        }
        let load = |[force, torque]: [Vec3; 2]| WallLoad { force, torque };
        Outcome { measure, wall_loads: loads.take().into_iter().map(load).collect(), seen }
    }

    /// At the grains as they are, in the watched places and perhaps one more.
    pub fn look(&mut self, device: &Device, store: &Store, more: Option<Place>) -> Seen {
        let grid = Grid::reducing(store.owned());
        let mut once = || {
            let watch = self.prepare(device, store, grid.blocks, more);
            device.run_on("look", grid, &[store, watch]);
            self.finish(device, &Array::default(), &Loads::default()).seen
        };
        let seen = once();
        if more.is_none_or(|place| seen.covers(&place)) { seen } else { once() }
    }
}
