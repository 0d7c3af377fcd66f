//! The bodies and their contact memories between steps.
//!
//! A body's slot says nothing of its place, and changes only when bodies come and go. All that a
//! step does follows from the bodies in slot order, so a snapshot needs no layout.

use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::backend::Motion;
use scree_core::geometry::Aabb;
use scree_core::grain::Builds;
use scree_core::{Grain, Memory, Model, Snapshot, Vec3};

/// So many bodies are packed at a time, which bounds the room that it takes.
pub(crate) const BATCH: usize = 1 << 18;

/// Where a body's memories are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    start: u32,
    count: u32,
}

/// A [`scree_core::grain::Build`], or all zeros for a sphere.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Build {
    inertia: [[f64; 3]; 3],
    turning: [[f64; 3]; 3],
    leverage: f64,
    /// Over the radius.
    thickness: f64,
}

/// Within a step, ghosts and their memories follow this rank's own.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Store {
    bodies: Array<Grain>,
    rows: Array<Row>,
    /// Those that the reach was planned for, m/s. A step that is tried again keeps them.
    pub speeds: Array<f32>,
    /// With gaps between the rows.
    memories: Array<Memory>,
    /// For each kind. Empty if all are spheres.
    builds: Array<Build>,
    owned: u32,
    owned_memories: u32,
}

arguments!(Store);

/// What is known of the bodies without fetching them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub motion: Motion,
    /// The greatest speed with its share of spin, m/s.
    pub top_drive: f64,
    /// Around the centres.
    pub bounds: Aabb,
}

impl Store {
    pub fn new(device: &Device, model: &Model) -> Self {
        let builds = Builds::of(model);
        let build = |kind: u32| {
            let unit = Grain::sphere(0, kind, Vec3::zeros(), 1.0, 1.0);
            builds.get(&unit).map_or(Build::zeroed(), |build| Build {
                inertia: build.inertia.into(),
                turning: build.turning.into(),
                leverage: build.leverage,
                thickness: model.thickness_of(&unit),
            })
        };
        let kinds = if builds.is_empty() { 0 } else { model.kinds.len() as u32 };
        let all: Vec<Build> = (0..kinds).map(build).collect();
        Self { builds: Array::of(device, &all), ..Self::default() }
    }

    pub fn owned(&self) -> usize {
        self.owned as usize
    }

    /// Ghosts included.
    pub fn slots(&self) -> usize {
        self.bodies.len()
    }

    pub fn clear(&mut self, device: &Device) {
        (self.owned, self.owned_memories) = (0, 0);
        self.drop_ghosts(device);
    }

    pub fn drop_ghosts(&mut self, device: &Device) {
        self.bodies.extend_to(device, self.owned());
        self.rows.extend_to(device, self.owned());
        self.speeds.extend_to(device, self.owned());
        self.memories.extend_to(device, self.owned_memories as usize);
    }

    pub fn add_ghosts(&mut self, device: &Device, ghosts: &Snapshot) {
        let row = |start: &mut u32, &count: &u32| {
            let row = Row { start: *start, count };
            *start = start.saturating_add(count);
            Some(row)
        };
        let rows: Vec<Row> = ghosts.held.iter().scan(self.memories.len() as u32, row).collect();
        self.bodies.append(device, &ghosts.bodies);
        self.rows.append(device, &rows);
        self.memories.append(device, &ghosts.memories);
        self.speeds.extend_to(device, self.bodies.len());
    }

    pub fn add(&mut self, device: &Device, arrivals: &Snapshot) {
        self.drop_ghosts(device);
        self.add_ghosts(device, arrivals);
        (self.owned, self.owned_memories) = (self.bodies.len() as u32, self.memories.len() as u32);
    }

    /// Forgets all memories, for a kernel to write up to `count` new ones.
    pub fn renew_memories(&mut self, device: &Device, count: usize) {
        self.memories.resize(device, count);
        self.owned_memories = count as u32;
    }

    pub fn summarise(&self, device: &Device, gravity: &Vec3) -> Summary {
        let mut all = Summary { motion: Motion::default(), top_drive: 0.0, bounds: Aabb::EMPTY };
        for part in device.reduce::<[f64; 12]>("summarise", self.owned(), &[self, gravity]) {
            let [
                translational,
                rotational,
                potential,
                speed_squared,
                top_squared,
                top_drive,
                corners @ ..,
            ] = part;
            let [min, max]: [Vec3; 2] = bytemuck::cast(corners);
            all.motion = all.motion.and(Motion {
                bodies: 0,
                translational_energy: translational,
                rotational_energy: rotational,
                potential_energy: potential,
                speed_squared,
                top_speed: top_squared.sqrt(),
            });
            all.top_drive = all.top_drive.max(top_drive);
            all.bounds = all.bounds.union(&Aabb { min, max });
        }
        all.motion.bodies = self.owned.into();
        all
    }
}

/// The arrays through which a few of the bodies reach the host.
#[derive(Default)]
pub(crate) struct Picker {
    /// A count, and then so many slots.
    picked: Array<u32>,
    ids: Array<u64>,
    slots: Array<u32>,
    counts: Array<u32>,
    bodies: Array<Grain>,
    memories: Array<Memory>,
    floats: Array<f32>,
}

impl Picker {
    /// An empty list, for a kernel to `pick` slots into.
    pub fn begin(&mut self, device: &Device, store: &Store) -> &Array<u32> {
        self.picked.begin_picking(device, store.slots());
        &self.picked
    }

    /// The slots that it picked, in order.
    pub fn finish(&self, device: &Device) -> Vec<u32> {
        self.picked.picks(device)
    }

    /// Of the bodies whose centres are in `bounds`, or of those whose centres are not.
    pub fn by_place(
        &mut self,
        device: &Device,
        store: &Store,
        bounds: &Aabb,
        inside: bool,
    ) -> Vec<u32> {
        let (corners, inside) = ([bounds.min, bounds.max], u32::from(inside));
        let picked = self.begin(device, store);
        device.run("pick_by_place", store.owned(), &[store, &corners, &inside, picked]);
        self.finish(device)
    }

    /// `ids` is not empty.
    pub fn by_id(&mut self, device: &Device, store: &Store, mut ids: Vec<u64>) -> Vec<u32> {
        ids.sort_unstable();
        self.ids.assign(device, &ids);
        self.begin(device, store);
        device.run("pick_by_id", store.owned(), &[store, &self.ids, &self.picked]);
        self.finish(device)
    }

    /// Empty if the device has failed. Without `memories`, the bodies hold none.
    pub fn fetch(
        &mut self,
        device: &Device,
        store: &Store,
        slots: &[u32],
        memories: bool,
    ) -> Snapshot {
        let mut snapshot = Snapshot::default();
        snapshot.bodies.reserve_exact(slots.len());
        for slots in slots.chunks(BATCH) {
            self.slots.assign(device, slots);
            self.bodies.resize(device, slots.len());
            self.counts.resize(device, slots.len());
            device.run(
                "pack_bodies",
                slots.len(),
                &[store, &self.slots, &self.bodies, &self.counts],
            );
            snapshot.bodies.extend(self.bodies.to_vec(device));
            if memories {
                let mut starts = self.counts.to_vec(device);
                snapshot.held.extend(&starts);
                let total =
                    starts.iter_mut().fold(0, |sum, held| sum + std::mem::replace(held, sum));
                self.counts.assign(device, &starts);
                self.memories.resize(device, total as usize);
                device.run(
                    "pack_memories",
                    slots.len(),
                    &[store, &self.slots, &self.counts, &self.memories],
                );
                snapshot.memories.extend(self.memories.to_vec(device));
            }
        }
        snapshot.held.resize(slots.len(), 0);
        if device.has_failed() { Snapshot::default() } else { snapshot }
    }

    /// The values at these slots.
    pub fn floats(&mut self, device: &Device, values: &Array<f32>, slots: &[u32]) -> Vec<f32> {
        self.slots.assign(device, slots);
        self.floats.resize(device, slots.len());
        device.run("pack_floats", slots.len(), &[values, &self.slots, &self.floats]);
        self.floats.read(device, 0..slots.len())
    }

    /// Takes out the bodies in these slots, which are in order. The last bodies fill the holes.
    pub fn remove(&mut self, device: &Device, store: &mut Store, slots: &[u32]) {
        let left = store.owned - slots.len() as u32;
        let staying = (left..store.owned).filter(|slot| slots.binary_search(slot).is_err());
        let moves: Vec<u32> =
            slots.iter().zip(staying).flat_map(|(&hole, from)| [hole, from]).collect();
        self.slots.assign(device, &moves);
        device.run("fill_holes", moves.len() / 2, &[&*store, &self.slots]);
        store.owned = left;
        store.drop_ghosts(device);
    }
}
